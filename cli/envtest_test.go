//go:build envtest

package cli

import (
	"os"
	"testing"
)

func TestAPanicOnASharedBackendLeavesNothingAndTheOthersRun(t *testing.T) {
	// The last scenario would see the first one's order, which its controller watches for everywhere.
	f := newFolder(t, map[string]string{"s.yaml": obeying("panic") + passing("with webhooks") + failing("wrong") + obeying("nothing")})
	defer f.withOwnTemp()()
	f.rehearse("run", "s.yaml", "--backend", "fake,envtest", "--controller", "foo=foo-runtime", "--json", "r.json").
		exits(1, "fake   envtest  scenario\nFAIL   FAIL     panic\nok     ok       with webhooks\n")
	const each = "panic: fail alive, with webhooks: pass, wrong: fail expect, nothing: pass"
	f.wantVerdicts("r.json", each+", "+each)
	if disagreements := f.report("r.json").Disagreements; disagreements != nil {
		t.Errorf("the backends disagree: %+v", disagreements)
	}
}

func TestCtrlCStopsTheControlPlane(t *testing.T) {
	f := newFolder(t, map[string]string{
		"rehearse.yaml": projectHead + `controllers: {sleeper: {command: [sh, -c, "touch started; exec sleep 600"]}}`,
		"s.yaml":        story("side by side", "[foo, sleeper]", applyFoo),
	})
	defer f.withOwnTemp()()
	run := f.rehearse("run", "s.yaml", "--backend", "envtest", "--json", "r.json")
	f.awaitFile("started")
	f.must(run.command.Process.Signal(os.Interrupt))
	run.exits(3, "interrupted")
	f.wantVerdicts("r.json", "side by side: error")
}
