package rehearse_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"reflect"
	"regexp"
	"testing"

	"github.com/rehearse/rehearse"
)

// go doc shows nothing of the type behind an alias, so the alias's comment must name its fields.
func TestEachAliasDocumentsItsFields(t *testing.T) {
	file, err := parser.ParseFile(token.NewFileSet(), "rehearse.go", nil, parser.ParseComments)
	must(t, err)
	comments := map[string]string{}
	for node := range ast.Preorder(file) {
		if declared, isType := node.(*ast.TypeSpec); isType {
			comments[declared.Name.Name] = declared.Doc.Text()
		}
	}
	for name, value := range map[string]any{
		"Controller": rehearse.Controller{}, "Env": rehearse.Env{}, "Waiver": rehearse.Waiver{}, "Service": rehearse.Service{},
		"Route": rehearse.Route{}, "Reply": rehearse.Reply{}, "Mail": rehearse.Mail{}, "Fault": rehearse.Fault{}, "Trigger": rehearse.Trigger{},
	} {
		for field := range reflect.TypeOf(value).Fields() {
			if field.IsExported() && !regexp.MustCompile(`\b`+field.Name+`\b`).MatchString(comments[name]) {
				t.Errorf("the comment of %s lacks %s", name, field.Name)
			}
		}
	}
}
