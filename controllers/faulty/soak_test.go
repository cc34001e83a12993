package faulty_test

import (
	"flag"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/rehearse/rehearse/controllers/builtin"
	"github.com/rehearse/rehearse/controllers/faulty"
	"github.com/rehearse/rehearse/fakes"
	"github.com/rehearse/rehearse/internal/explore"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

var (
	soakRuns   = flag.Int("runs", 300, "the least number of runs that TestSoak makes")
	soakSeed   = flag.Uint64("seed", 1, "the seed from which TestSoak draws its scenarios and their seeds")
	soakBudget = flag.Duration("budget", 0, "how long TestSoak explores each scenario; with one, it reaches random plans")
)

// subject is a correct controller with one of its scenarios.
type subject struct {
	judge    verdict.Judge
	scenario *scenario.Scenario
}

func correctSubjects(t *testing.T) []subject {
	backend := started(t, fakes.Backend())
	shipped, err := scenario.Load("../../scenarios")
	if err != nil {
		t.Fatal(err)
	}
	var subjects []subject
	references := newJudge(t, backend, builtin.Foo(), builtin.FooRuntime(), builtin.Mailgun())
	for _, s := range shipped {
		subjects = append(subjects, subject{references, s})
	}
	for _, entry := range catalogue(t) {
		s, err := entry.Scenario(entry.Twin)
		if err != nil {
			t.Fatal(err)
		}
		subjects = append(subjects, subject{newJudge(t, backend, append(entry.Others, entry.Twin)...), s})
	}
	return subjects
}

// TestSoak explores the reference controllers and the twins, in a seeded order, and allows no error.
func TestSoak(t *testing.T) {
	began, subjects := time.Now(), correctSubjects(t)
	random := rand.New(rand.NewPCG(*soakSeed, 0))
	runs, explorations := 0, 0
	for ; runs < *soakRuns; explorations++ {
		if explorations%len(subjects) == 0 {
			random.Shuffle(len(subjects), func(i, j int) { subjects[i], subjects[j] = subjects[j], subjects[i] })
		}
		next := subjects[explorations%len(subjects)]
		result := faulty.Explore(t.Context(), next.judge, next.scenario, explore.Options{Seed: int64(random.Int32()), Budget: *soakBudget})
		if result.Verdict != verdict.Pass && result.Verdict != verdict.Skip {
			t.Errorf("%v at %v: %s", next.scenario.Controllers, next.scenario.At, summary(result))
		}
		runs += max(result.Runs, 1)
	}
	t.Logf("%d runs in %d explorations of %d scenarios, in %v", runs, explorations, len(subjects), time.Since(began).Round(time.Second))
}
