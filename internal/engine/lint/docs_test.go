package lint_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rehearse/rehearse/internal/engine/lint"
	"github.com/rehearse/rehearse/internal/engine/step"
	"github.com/rehearse/rehearse/internal/format/mock"
	"github.com/rehearse/rehearse/internal/format/project"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
	"github.com/rehearse/rehearse/internal/launch/operator"
)

// example is a block of YAML in the manual, made into a whole file whose lines are the page's.
type example struct {
	page, text string
	isProject  bool
}

var (
	yamlBlock   = regexp.MustCompile("(?ms)(<!-- not linted: [^\n]+ -->\\s*)?^( *)```ya?ml\n(.*?)^ *```")
	projectKey  = regexp.MustCompile(`(?m)^(controllers|mocks|quiet):|^kind: Project`)
	stepList    = regexp.MustCompile(`\A(\s*#.*\n)*\s*- `)
	environment = regexp.MustCompile(`\$\{env\.(\w+)\}`)
	// readersOwn marks an example about the reader's imagined controller, whose kinds nobody knows.
	readersOwn = regexp.MustCompile(`(?i)\b(shop|store|billing)`)
)

func manual(t *testing.T) map[string]string {
	front, frontErr := filepath.Glob("../../../*.md")
	pages, err := filepath.Glob("../../../docs/*.md")
	if err := errors.Join(frontErr, err); err != nil {
		t.Fatal(err)
	}
	texts := map[string]string{}
	for _, page := range append(pages, front...) {
		content, err := os.ReadFile(page)
		if err != nil {
			t.Error(err)
		}
		texts[page] = string(content)
	}
	return texts
}

// examples reads each block as a whole file, some of its top-level fields, or a list of steps.
// Any other has the line <!-- not linted: reason --> above it.
func examples(t *testing.T) (all []example) {
	for page, content := range manual(t) {
		for _, found := range yamlBlock.FindAllStringSubmatchIndex(content, -1) {
			// Package baseline reads its own example.
			if found[2] >= 0 || strings.Contains(content[found[6]:found[7]], "kind: Baseline") {
				continue
			}
			text := strings.ReplaceAll("\n"+content[found[6]:found[7]], "\n"+content[found[4]:found[5]], "\n")
			above := strings.Repeat("\n", strings.Count(content[:found[6]], "\n")-1)
			defaults := []string{"apiVersion: rehearse/v1", "kind: Scenario", "name: example", "controller: [foo, mailgun, shop]", "steps: [restart]"}
			isProject := projectKey.MatchString(text)
			if isProject {
				defaults = []string{"apiVersion: rehearse/v1", "kind: Project"}
				if !strings.Contains(text, "kind: Project") {
					defaults = append(defaults, "mocks: {mail: {type: mailgun}, billing: {routes: {any: /}}}")
				}
			} else if stepList.MatchString(text) {
				above += "steps:"
			}
			text = above + text
			for _, line := range defaults {
				if key, _, _ := strings.Cut(line, " "); !strings.Contains("\n"+text, "\n"+key) {
					text += line + "\n"
				}
			}
			for _, variable := range environment.FindAllStringSubmatch(text, -1) {
				t.Setenv(variable[1], "1")
			}
			all = append(all, example{page, text, isProject})
		}
	}
	return all
}

func TestEveryExampleInTheManual(t *testing.T) {
	all, operators := examples(t), builtIn(t)
	if len(all) < 15 {
		t.Errorf("only %d examples were found", len(all))
	}
	// The reader's controllers have, of each mock, the declaration with the most routes.
	readers := &operator.Operator{Mocks: map[string]mock.Definition{}, Previous: &operator.Operator{}, Replicas: 2}
	operators["shop"] = readers
	for _, example := range all {
		if !example.isProject {
			continue
		}
		declared, err := project.Parse(example.page, []byte(example.text))
		if err != nil {
			t.Error(err)
			continue
		}
		for name := range declared.Controllers {
			if operators[name] == nil {
				operators[name] = readers
			}
		}
		for name, definition := range declared.Mocks {
			if len(definition.Routes) > len(readers.Mocks[name].Routes) {
				readers.Mocks[name] = definition
			}
		}
	}
	for _, example := range slices.DeleteFunc(all, func(example example) bool { return example.isProject }) {
		scenarios, err := scenario.Parse(example.page, []byte(example.text))
		for _, s := range scenarios {
			if s.Name == "example" { // A fragment may follow any step.
				s.Steps = append([]scenario.Step{{Verb: step.Restore{}}}, s.Steps...)
			}
		}
		own := readersOwn.MatchString(strings.Replace(example.text, "mailgun, shop]", "", 1))
		for _, mistake := range yamlfile.Split(lint.Scenarios(scenarios, operators, err)) {
			imagined := strings.Contains(mistake.Error(), fs.ErrNotExist.Error()) || own && strings.Contains(mistake.Error(), "the server has no kind")
			if !imagined {
				t.Error(mistake)
			}
		}
	}
}

func TestTheManualNamesEveryField(t *testing.T) {
	var text strings.Builder
	for _, content := range manual(t) {
		text.WriteString(content)
	}
	var walk func(format reflect.Type)
	walk = func(format reflect.Type) {
		if kind := format.Kind(); kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map {
			walk(format.Elem())
		} else if kind == reflect.Struct {
			for _, property := range yamlfile.Properties(format) {
				if !strings.Contains(text.String(), "`"+property.Name+"`") && !strings.Contains(text.String(), property.Name+":") {
					t.Errorf("no page names the field %s of %s", property.Name, format.Name())
				}
				walk(property.Type)
			}
		}
	}
	walk(scenario.Format())
	for _, definition := range scenario.Definitions() {
		walk(definition.File)
	}
	walk(project.Format())
}
