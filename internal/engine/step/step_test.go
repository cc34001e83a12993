package step_test

import (
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/rehearse/rehearse"
	_ "github.com/rehearse/rehearse/internal/engine/step"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

// The compiler holds a step to its format, lint and action. These are the parts that it cannot see.
func TestEveryStepIsInTheGoAPIAndTheManual(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/scenarios.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, definition := range scenario.Definitions() {
		key := definition.Key
		if _, found := reflect.TypeFor[*rehearse.Session]().MethodByName(strings.ToUpper(key[:1]) + key[1:]); !found {
			t.Errorf("rehearse.Session has no method for %s", key)
		}
		if !regexp.MustCompile("(?m)^\\| [^|]*`" + key + "`").Match(manual) {
			t.Errorf("docs/scenarios.md has no row for %s", key)
		}
		if traits := reflect.Zero(definition.Verb).Interface().(scenario.Verb).Traits(); !traits.Acts && !traits.Expects && !traits.Reads && !traits.Prepares {
			t.Errorf("%s neither acts, expects, reads nor prepares", key)
		}
	}
}
