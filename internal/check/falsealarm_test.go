package check_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rehearse/rehearse/internal/check"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

const (
	claimTemplate = `{spec: {volumeClaimTemplates: [{metadata: {name: data}}]}}`
	protected     = `{metadata: {finalizers: [kubernetes.io/pvc-protection]}}`
	mount         = `{spec: {volumes: [{persistentVolumeClaim: {claimName: a}}]}}`
)

func TestClaimsBelongToTheirStatefulSet(t *testing.T) {
	deletes := func(maker, claim string) func(*script) {
		return func(s *script) {
			s.create(maker, "statefulset/a", claimTemplate)
			s.create(cluster, "pvc/"+claim)
			s.remove(shop, "pvc/"+claim)
		}
	}
	cases{
		"its own":        {deletes(shop, "data-a-0"), nil},
		"another's":      {deletes(user, "data-a-0"), finds("which it did not make")},
		"a similar name": {deletes(shop, "data-a-b-0"), finds("which it did not make")},
		"of a recreated owner": {func(s *script) {
			s.create(user, "shop/a")
			s.terminate("shop/a", "example.com/f")
			old := s.objects["shop/a"]
			s.remove(cluster, "shop/a")
			s.create(user, "shop/a")
			s.create(shop, "statefulset/a", claimTemplate, s.ownedBy("shop/a"))
			s.create(cluster, "pvc/data-a-0")
			s.deliver(old)
			s.remove(shop, "pvc/data-a-0")
		}, finds("it belongs to the new one of that name")},
	}.run(t, runChecks)
}

func TestAMountedClaimMayStay(t *testing.T) {
	deleted := func(pod string) func(*script) {
		return func(s *script) {
			s.create(user, "shop/a")
			s.create(shop, "pvc/a", s.ownedBy("shop/a"), protected)
			s.create(user, "pod/p", pod)
			s.terminate("pvc/a", "kubernetes.io/pvc-protection")
			s.mark(history.CleanupEnded)
		}
	}
	cases{
		"mounted": {deleted(mount), nil},
		"unused":  {deleted("{}"), finds("never went away", "did not bring it back")},
	}.run(t, func(s *script) []verdict.Finding { return append(check.Run(s.History), check.Repairs(s.History)...) })
}

func TestAnInstallationIsNoLeak(t *testing.T) {
	atStart := func(given string) func(*script) {
		return func(s *script) {
			s.step = history.BeforeSteps
			s.create(user, given)
			s.create(shop, "secret/ca")
			s.create(shop, "cm/ca", s.ownedBy("secret/ca"))
			s.remove(user, given)
			s.mark(history.CleanupEnded)
		}
	}
	cases{
		"with nothing to reconcile": {atStart("mall/m"), nil},
		"for a given object":        {atStart("shop/a"), finds("secret/ca, which shop made, stayed")},
	}.run(t, runChecks)
}

func TestSlowFights(t *testing.T) {
	turns := func(rounds int, first, second string, between func(*script)) func(*script) {
		return func(s *script) {
			s.Reconciles["scaler"] = []schema.GroupKind{{Group: "example.com", Kind: "Shop"}}
			s.create(user, "shop/a", second)
			for range rounds {
				s.update("scaler", "shop/a", first)
				s.update(shop, "shop/a", second)
				between(s)
			}
		}
	}
	rest := func(s *script) { s.mark(history.Rest) }
	const many, few = `{spec: {size: 5}}`, `{spec: {size: 2}}`
	cases{
		"back and forth":     {turns(5, many, few, rest), finds("error settles: scaler and shop undo each other")},
		"twice":              {turns(2, many, few, rest), nil},
		"each time on input": {turns(5, many, few, func(s *script) { s.create(user, "cm/a") }), nil},
		"requests for work":  {turns(5, `{metadata: {annotations: {due: "1"}}}`, `{metadata: {annotations: {due: "0"}}}`, rest), nil},
	}.run(t, runChecks)
}

// comparing judges a faulted run against fault-free runs of play.
func comparing(t *testing.T, play func(*script), all cases) {
	baseline := baselineOf(t, play)
	all.run(t, func(s *script) []verdict.Finding {
		s.checkpoint()
		return append(baseline.Recovers(s.History), baseline.Effects(s.History)...)
	})
}

// afterFault takes a fault's action, and after a space the verb that it hit.
func afterFault(fault string, plays ...func(*script)) func(*script) {
	return func(s *script) {
		action, verb, _ := strings.Cut(fault, " ")
		s.add(history.Entry{Controller: shop, Mark: &history.Mark{Kind: history.FaultFired, Action: scenario.Action(action), Verb: verb}})
		for _, play := range plays {
			play(s)
		}
	}
}

func TestWhatAFaultMayLeaveBehind(t *testing.T) {
	restartedAt := func(value string) string {
		return `{spec: {template: {metadata: {annotations: {restartedAt: ` + value + `}}}}}`
	}
	play := func(s *script) {
		s.create(user, "shop/a", `{status: {message: "generation 1 took 2s for 3 pods", conditions: [{type: Ready, status: "True"}]}}`)
		s.create(shop, "statefulset/a", restartedAt(`"2000-01-01T00:00:01Z"`))
		s.create(shop, "statefulset/b")
		s.create(shop, "secret/a", fmt.Sprintf(`{data: {password: not-base64-%d}}`, s.run))
		s.create(shop, "cm/a", fmt.Sprintf(`{data: {url: "db://not-base64-%d@a"}}`, s.run))
	}
	then := func(name, patch string) func(*script) {
		return afterFault("error", play, func(s *script) { s.update(shop, name, patch) })
	}
	degraded := func(status string) string {
		return `{status: {conditions: [{type: Ready, status: "True"}, {type: Degraded, status: "` + status + `"}]}}`
	}
	comparing(t, play, cases{
		"an error that has passed": {then("shop/a", degraded("False")), finds("warning recovers")},
		"an error that stays":      {then("shop/a", degraded("True")), finds("error recovers")},
		"a message after retries": {afterFault("error", play, func(s *script) {
			s.now += 2 * time.Minute
			s.update(shop, "shop/a", `{metadata: {generation: 4}, status: {message: "generation 4 took 1m3.5s for 3 pods"}}`)
		}), nil},
		"a message with another count": {then("shop/a", `{status: {message: "generation 1 took 2s for 2 pods"}}`), finds("status.message")},
		"a later restart of pods":      {then("statefulset/a", restartedAt(`"2000-01-01T00:00:04Z"`)), nil},
		"one more restart of pods":     {then("statefulset/b", restartedAt(`"2000-01-01T00:00:04Z"`)), finds("warning recovers")},
		"a lost restart of pods":       {then("statefulset/a", restartedAt("null")), finds("error recovers")},
		"copies of a password differ": {then("secret/a", `{data: {password: not-base64-x}}`),
			finds("data.url of configmap/a does not agree with data.password of secret/a")},
	})
}

func TestWorkOnATimerIsNotCompared(t *testing.T) {
	ticks := func(count int, idle time.Duration) func(*script) {
		return func(s *script) {
			s.create(user, "shop/a")
			for n := range count {
				s.now += time.Minute
				s.create(shop, fmt.Sprint("cm/at-", n))
				s.update(shop, "shop/a", fmt.Sprintf(`{status: {runs: %d}}`, n))
				s.effect()
			}
			s.now += idle
		}
	}
	comparing(t, ticks(4, time.Second), cases{
		"one round more": {afterFault("error", ticks(5, 0)), nil},
		"something else": {afterFault("error", ticks(5, 0), func(s *script) { s.update(shop, "shop/a", `{status: {phase: Failed}}`) }), finds("fault: status.phase")},
	})
	comparing(t, ticks(4, time.Hour), cases{
		"one round more of work that ends": {afterFault("error", ticks(5, 0)), finds("configmap/at-4 exists", "status.runs", "took effect 5 times")},
	})
}

func TestDuplicatesFromAStaleCacheAreAWarning(t *testing.T) {
	member := func(name string) func(*script) {
		return func(s *script) { s.create(shop, "cm/a-"+name, `{metadata: {generateName: a-}}`) }
	}
	prune := func(s *script) { s.remove(shop, "cm/a-11111") }
	comparing(t, member("11111"), cases{
		"two at once":        {afterFault("stale", member("11111"), member("22222"), prune), finds("warning recovers: while its cache lagged, shop created configmap/a-22222")},
		"one after another":  {afterFault("stale", member("11111"), prune, member("22222")), nil},
		"after a lost reply": {afterFault("lost-reply", member("11111"), member("22222"), prune), nil},
	})
}

func TestARestoreResetsCopiesOfAGeneration(t *testing.T) {
	copied := func(before string) func(*script) {
		return func(s *script) {
			s.create(user, "shop/a", `{metadata: {generation: 3}}`)
			s.create(shop, "cm/a", `{metadata: {labels: {from: "`+before+`"}}}`)
			s.checkpoint()
			s.restore("shop/a", "cm/a")
			s.update(shop, "cm/a", `{metadata: {labels: {from: "1"}}}`)
			s.checkpoint()
		}
	}
	cases{
		"a generation":   {copied("3"), nil},
		"another number": {copied("4"), finds("metadata.labels.from")},
	}.run(t, func(s *script) []verdict.Finding { return check.NewBaseline().Restores(s.History) })
}

func TestASlowListIsNoReasonToRecreate(t *testing.T) {
	remake := func(s *script) {
		s.remove(shop, "cm/a")
		s.create(shop, "cm/a", s.ownedBy("shop/a"))
	}
	shopWithChild := (*script).shopWithChild
	comparing(t, shopWithChild, cases{
		"a slow list":  {afterFault("delay watch", shopWithChild, remake), finds("error recovers: while a list was slow, shop deleted configmap/a")},
		"a slow write": {afterFault("delay update", shopWithChild, remake), nil},
		"an old view":  {afterFault("rewind watch", shopWithChild, remake), nil},
	})
	comparing(t, func(s *script) { shopWithChild(s); remake(s) }, cases{
		"as without the fault": {afterFault("delay list", shopWithChild, remake), nil},
	})
}
