package engine_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/rehearse/rehearse/controllers/builtin"
	"github.com/rehearse/rehearse/envtest"
	"github.com/rehearse/rehearse/internal/backend"
	"github.com/rehearse/rehearse/internal/engine"
	"github.com/rehearse/rehearse/internal/history/verdict"
	"github.com/rehearse/rehearse/internal/launch/inprocess"
	"github.com/rehearse/rehearse/internal/launch/operator"
	"github.com/rehearse/rehearse/kind"
)

var errWouldRun = errors.New("the scenario would run")

// unopened has a real backend's name and traits, and ends each run that is not skipped at its start.
type unopened struct{ backend.Backend }

func (unopened) Open(context.Context, backend.Setup) (backend.World, error) { return nil, errWouldRun }

// A skip fails no spec, so without this the suites on real servers could pass on next to nothing.
func TestRealBackendsSkipFewShippedScenariosAndNoTag(t *testing.T) {
	operators := map[string]*operator.Operator{}
	for _, described := range builtin.Controllers() {
		loaded, err := inprocess.Load(described)
		if err != nil {
			t.Fatal(err)
		}
		operators[described.Name] = loaded
	}
	all := shipped(t, "")
	for _, on := range []backend.Backend{envtest.Backend(envtest.Options{}), kind.Backend(kind.Options{})} {
		judge := engine.New(engine.Config{Backend: unopened{on}, Operators: operators})
		skipped, runs := 0, map[[2]string]bool{}
		for _, told := range all {
			result := judge.Judge(t.Context(), verdict.Job{Scenario: told})
			if result.Verdict == verdict.Skip {
				skipped++
				continue
			}
			if !strings.Contains(result.Reason, errWouldRun.Error()) {
				t.Fatalf("%s: %s", told.Name, describe(result))
			}
			for _, tag := range told.Tags {
				runs[[2]string{told.Controllers[0], tag}] = true
			}
		}
		t.Logf("%s skips %d of %d", on.Name(), skipped, len(all))
		if 5*skipped > len(all) {
			t.Errorf("%s skips more than one scenario in five", on.Name())
		}
		for _, controller := range []string{"foo", "mailgun"} {
			for _, tag := range []string{"create", "update", "delete", "orphan", "conflict"} {
				if !runs[[2]string{controller, tag}] {
					t.Errorf("%s runs no scenario of %s with the tag %s", on.Name(), controller, tag)
				}
			}
		}
	}
}
