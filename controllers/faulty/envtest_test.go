//go:build envtest

package faulty_test

import (
	"testing"

	"github.com/rehearse/rehearse/controllers/faulty"
	"github.com/rehearse/rehearse/envtest"
	"github.com/rehearse/rehearse/internal/explore"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

func TestTheSecondMailIsSentOnEnvtestToo(t *testing.T) {
	entry := entryNamed(t, "mailgun-tutorial")
	finding := faulty.FirstError(explored(t, entry, *entry.Faulty, explore.Options{Seed: 1, FailFast: true, Out: t.TempDir()}))
	if finding == nil || finding.Check != scenario.CheckEffects {
		t.Fatal("the second mail was not found on the fake")
	}
	failsAlike(t, newJudge(t, started(t, envtest.Backend(envtest.Options{})), *entry.Faulty), *finding)
}
