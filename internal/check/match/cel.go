package match

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/ext"
	"github.com/google/cel-go/interpreter"
	"k8s.io/apiserver/pkg/cel/library"

	"github.com/rehearse/rehearse/internal/base/kinds"
	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/base/vars"
	"github.com/rehearse/rehearse/internal/history/diff"
)

// celEnvironment has the libraries that a CRD's rules have. It is made on first use.
var celEnvironment = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(
		cel.Variable("self", cel.DynType),
		cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true), cel.DefaultUTCTimeZone(true),
		ext.Strings(), ext.Sets(), ext.Lists(), ext.Encoders(), ext.Math(), ext.TwoVarComprehensions(),
		library.Lists(), library.Regex(), library.Quantity(), library.URLs(), library.IP(), library.CIDR(),
	)
})

// maxCompiled bounds the cache: an expression with a UID in it is new in every run.
const maxCompiled = 4096

type compiled struct {
	program cel.Program
	// fields are the paths that it spells out from self.
	fields []string
	err    error
}

var programs struct {
	sync.Mutex
	byText map[string]compiled
}

func compile(expression string) compiled {
	programs.Lock()
	defer programs.Unlock()
	result, found := programs.byText[expression]
	if !found {
		if programs.byText == nil || len(programs.byText) >= maxCompiled {
			programs.byText = map[string]compiled{}
		}
		result = newProgram(expression)
		programs.byText[expression] = result
	}
	return result
}

func newProgram(expression string) compiled {
	environment, checked, err := check(expression)
	if err != nil {
		return compiled{err: err}
	}
	fields := fieldsRead(checked.NativeRep())
	program, err := environment.Program(checked, metered(checked.NativeRep()))
	return compiled{program, fields, err}
}

func check(expression string) (*cel.Env, *cel.Ast, error) {
	environment, err := celEnvironment()
	if err != nil {
		return nil, nil, err
	}
	if err := checkLength(expression); err != nil {
		return nil, nil, err
	}
	checked, issues := environment.Parse(expression)
	if issues.Err() == nil {
		if err := checkSize(checked.NativeRep()); err != nil {
			return nil, nil, err
		}
		checked, issues = environment.Check(checked)
	}
	if issues.Err() != nil {
		first := issues.Errors()[0]
		message := strings.TrimSuffix(first.Message, " (in container '')")
		message, _, _ = strings.Cut(message, " expecting {") // The parser would list all its tokens.
		if strings.HasPrefix(message, "undeclared reference") && !strings.Contains(expression, "self") {
			message += "; the object is self, as in self.spec.replicas"
		}
		return nil, nil, fmt.Errorf("the CEL does not compile, at character %d: %s", max(first.Location.Column(), 0)+1, message)
	}
	if output := checked.OutputType(); !output.IsAssignableType(cel.BoolType) {
		return nil, nil, fmt.Errorf("the CEL gives %s, and must give true or false", output)
	}
	return environment, checked, nil
}

// evaluate returns the limit of work apart from the errors that another object may not cause.
func (c compiled) evaluate(self map[string]any) (result ref.Val, failure, limit error) {
	result, _, err := c.program.Eval(map[string]any{"self": self, meterName: &meter{operands: map[int64][]ref.Val{}}})
	if errors.As(err, new(interpreter.EvalCancelledError)) {
		return nil, nil, err
	}
	return result, err, nil
}

// CEL evaluates an expression over self. When it does not hold, why says so in a few words, such
// as "is false". A field that is missing, or not yet of use, only keeps it from holding; err is
// for an expression that could never hold.
func CEL(expression string, self *kube.Object) (holds bool, why string, err error) {
	compiled := compile(expression)
	if compiled.err != nil {
		return false, "", compiled.err
	}
	result, err, limit := compiled.evaluate(withStringData(self))
	if limit != nil {
		return false, "", limit
	}
	switch {
	case err != nil && strings.HasPrefix(err.Error(), "no such key: ") && !isSecret(self):
		return false, "needs the field " + strings.TrimPrefix(err.Error(), "no such key: ") + ", which is absent", nil
	case err != nil && isSecret(self):
		return false, "cannot be evaluated on this Secret: a field is absent or of another type", nil
	case err != nil:
		return false, "cannot be evaluated: " + err.Error(), nil
	case result.Type() != types.BoolType:
		return false, "", fmt.Errorf("the CEL gives %s, and must give true or false", result.Type().TypeName())
	case result == types.True:
		return true, "", nil
	}
	return false, "is false" + operands(compiled.fields, self), nil
}

// operands shows the scalar fields that an expression reads, as ", with spec.replicas = 2".
func operands(paths []string, self *kube.Object) string {
	const most, longest = 4, 80
	var shown []string
	for _, path := range paths {
		value, _ := Field(self, path)
		switch value.(type) {
		case nil, []any, map[string]any:
		default:
			if text := diff.JSON(value); len(shown) < most && len(text) <= longest && (!isSecret(self) || !holdsSecret(path)) {
				shown = append(shown, path+" = "+text)
			}
		}
	}
	if shown == nil {
		return ""
	}
	return ", with " + strings.Join(shown, ", ")
}

// fieldsRead lists the paths that an expression spells out from self, each once.
func fieldsRead(tree *ast.AST) []string {
	var paths []string
	ast.PreOrderVisit(tree.Expr(), ast.NewExprVisitor(func(expression ast.Expr) {
		if path, fromSelf := pathOf(expression); fromSelf && path != "" && !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}))
	return paths
}

func pathOf(expression ast.Expr) (path string, fromSelf bool) {
	switch expression.Kind() {
	case ast.IdentKind:
		return "", expression.AsIdent() == "self"
	case ast.SelectKind:
		path, fromSelf = pathOf(expression.AsSelect().Operand())
		return diff.Field(path, expression.AsSelect().FieldName()), fromSelf
	case ast.CallKind:
		call := expression.AsCall()
		picks := slices.Contains([]string{operators.Index, operators.OptIndex, operators.OptSelect}, call.FunctionName())
		if !picks || call.Args()[1].Kind() != ast.LiteralKind {
			return "", false
		}
		path, fromSelf = pathOf(call.Args()[0])
		switch key := call.Args()[1].AsLiteral().Value().(type) {
		case string:
			return diff.Field(path, key), fromSelf
		case int64:
			return fmt.Sprintf("%s[%d]", path, key), fromSelf
		}
	}
	return "", false
}

// standIn takes the place of a variable: a value of any type.
const standIn = "dyn(0)"

// ValidateCEL says why an expression could never hold on an object with this schema, or would
// check nothing. A misspelt field or a wrong type counts, since under has() or != it would pass
// unseen. Variables may stand in it, for values or inside strings.
func ValidateCEL(schema *kinds.Schema, written string) error {
	expression, err := vars.Text(written, func(string) (any, bool, error) { return standIn, true, nil })
	if err != nil {
		return err
	}
	hasVariables := strings.Contains(expression, standIn)
	environment, checked, err := check(expression)
	if err != nil {
		if strings.Contains(expression, "."+standIn) {
			return nil // A variable names a field.
		}
		return err
	}
	if !hasVariables && !usesSelf(checked.NativeRep()) {
		return errors.New("the CEL does not use self, and so checks nothing")
	}
	if err := checkTypes(checked.NativeRep(), environment.Functions(), schema); err != nil || hasVariables {
		return err
	}
	// What is too much work on an empty object is too much on any.
	compiled := compile(expression)
	if compiled.err != nil {
		return compiled.err
	}
	_, _, limit := compiled.evaluate(map[string]any{})
	return limit
}

func usesSelf(tree *ast.AST) bool {
	found := false
	ast.PreOrderVisit(tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) { found = found || e.AsIdent() == "self" }))
	return found
}
