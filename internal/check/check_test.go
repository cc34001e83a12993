package check_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/check"
	"github.com/rehearse/rehearse/internal/format/mock"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

func TestCleanup(t *testing.T) {
	cases{
		"everything goes": {func(s *script) {
			s.shopWithChild()
			s.create(shop, "event/e")
			s.create(user, "cm/fixture")
			s.remove(user, "shop/a")
			s.remove(cluster, "cm/a")
		}, nil},
		"an orphan stays, with its dependents": {func(s *script) {
			s.shopWithChild()
			s.create(shop, "secret/a", s.ownedBy("cm/a"))
			s.orphan(user, "shop/a", "cm/a")
		}, nil},
		"a fixture's child stays": {func(s *script) {
			s.create(user, "mall/m")
			s.create(shop, "cm/a", s.ownedBy("mall/m"))
		}, nil},
		"a restored object with no owner stays, and only it is reported": {func(s *script) {
			s.create(shop, "cm/a")
			s.create(shop, "secret/a", s.ownedBy("cm/a"))
			s.restore("cm/a", "secret/a")
		}, finds("error cleanup: configmap/a, which shop made, stayed")},
		"the controller orphans its own": {func(s *script) {
			s.shopWithChild()
			s.orphan(shop, "shop/a", "cm/a")
		}, finds("configmap/a, which shop made, stayed")},
		"a finalizer never clears": {func(s *script) {
			s.shopWithChild()
			s.terminate("shop/a", "example.com/f")
		}, finds("shop/a was deleted and never went away: nothing cleared the finalizer example.com/f")},
		"a child's finalizer holds its owner": {func(s *script) {
			s.shopWithChild()
			s.terminate("shop/a", "foregroundDeletion")
			s.terminate("cm/a", "example.com/f")
		}, finds("configmap/a was deleted and never went away")},
		"a fixture waits for someone else": {func(s *script) {
			s.create(user, "mall/m")
			s.terminate("mall/m", "example.com/f")
		}, nil},
	}.run(t, func(s *script) []verdict.Finding {
		expectFindings(s.t.(*testing.T), check.Run(s.History))
		waits := len(check.Leftovers(s.History)) > 0
		s.mark(history.CleanupEnded)
		findings := check.Run(s.History)
		if waits != (len(findings) > 0) {
			s.t.Errorf("Leftovers has something to wait for: %v", waits)
		}
		return findings
	})
}

// retries fails with a doubling back-off, and ends the run some time after the last failure.
func retries(failure history.Entry, end time.Duration) func(*script) {
	return func(s *script) {
		s.shopWithChild()
		failure.Controller = shop
		for wait := 5 * time.Millisecond; wait < time.Second; wait *= 2 {
			s.now += wait
			s.add(failure)
		}
		s.now += end
		s.checkpoint()
	}
}

// conflicts has each of some changes followed by refused updates, and then changes the object once more.
func conflicts(changes, each int) func(*script) {
	return func(s *script) {
		s.shopWithChild()
		for n := range changes {
			key := s.update(user, "shop/a", fmt.Sprintf(`{spec: {n: %d}}`, n+2)).Key
			for range each {
				s.now += time.Second
				s.add(history.Entry{Controller: shop, Request: &history.Request{Verb: "update", Key: key, Code: 409}})
			}
		}
		s.checkpoint()
		s.update(user, "shop/a", `{spec: {n: 0}}`)
	}
}

func TestSettles(t *testing.T) {
	request := func(verb, kind string, code int, fault scenario.Action) history.Entry {
		return history.Entry{Request: &history.Request{Verb: verb, Key: kube.Key{Kind: kind, Name: "a"}, Code: code, Error: "it is invalid", Fault: fault}}
	}
	logged := history.Entry{Log: &history.Log{Text: "no luck", Error: true}}
	cases{
		"a field flips": {func(s *script) {
			s.shopWithChild()
			for n := range 20 {
				s.update(shop, "shop/a", fmt.Sprintf(`{status: {n: %d}}`, n%2))
			}
			s.mark(history.Restless)
		}, finds("error settles: shop never came to rest: with no new input it changed shop/a")},
		"no object to name":       {func(s *script) { s.mark(history.Restless, "it polls") }, finds("error settles: the run never came to rest: it polls")},
		"a refusal recurs":        {retries(request("update", "Service", 422, ""), time.Second), finds("warning settles: shop was still failing to update service/a at the end: it is invalid")},
		"a refusal of a Secret":   {retries(request("update", "Secret", 422, ""), time.Second), finds("secret/a at the end: 422 Unprocessable")},
		"an error recurs":         {retries(logged, time.Second), finds("warning settles: shop was still logging errors at the end: no luck")},
		"the errors stopped":      {retries(logged, time.Minute), nil},
		"the errors are injected": {retries(request("update", "Service", 500, scenario.FaultError), time.Second), nil},
		"a finalizer is removed after the refusals": {func(s *script) {
			retries(request("update", "Shop", 422, ""), time.Second)(s)
			deleted := &kube.Object{Object: map[string]any{"kind": "Shop", "metadata": map[string]any{"name": "a", "deletionTimestamp": "2000-01-01T00:00:00Z"}}}
			s.add(history.Entry{Change: &history.Change{Object: deleted}})
			s.add(history.Entry{Controller: shop, Request: request("update", "Shop", 200, "").Request})
		}, finds("warning settles: shop tried again and again to update shop/a, and never succeeded")},
		"a fault causes conflicts": {func(s *script) {
			s.mark(history.FaultFired)
			retries(request("update", "Service", 409, ""), time.Second)(s)
			s.update(user, "shop/a", `{spec: {n: 2}}`)
		}, nil},
		"one change draws every conflict": {conflicts(1, 6), finds("warning settles: shop tried again and again to update shop/a, and never succeeded")},
		"each change draws a conflict":    {conflicts(6, 1), nil},
		"it looks for an object":          {retries(request("get", "Service", 404, ""), time.Second), nil},
	}.run(t, runChecks)
}

func TestAliveAndUnanswered(t *testing.T) {
	cases{
		"the harness stops it": {func(s *script) { s.mark(history.Crashed); s.mark(history.Stopped) }, nil},
		"it panics twice and dies": {func(s *script) {
			s.mark(history.Panicked, "panic: runtime error: index out of range [3]", "stack")
			s.mark(history.Panicked, "panic: runtime error: index out of range [4]", "stack")
			s.mark(history.Exited, "exit status 2")
		}, finds("error alive: shop panicked: runtime error: index out of range [3]")},
		"it exits": {func(s *script) { s.mark(history.Exited, "exit status 1") }, finds("error alive: shop exited: exit status 1")},
		"it leaks": {func(s *script) { s.mark(history.Leaked) }, finds("warning alive: goroutines of shop outlived it")},
		"it edits its cache": {func(s *script) {
			s.add(history.Entry{Controller: shop, Mark: &history.Mark{Kind: history.CacheMutated, Key: &kube.Key{Kind: "Shop", Name: "a"}, Paths: []string{"spec.n"}}})
		}, finds("error cache: shop changed shop/a (spec.n)")},
		"no route": {func(s *script) {
			s.add(history.Entry{Controller: shop, Call: &history.Call{Mock: "billing", Method: "GET", URL: "/v2?key=secret"}})
		}, finds("error expect: shop called GET /v2, and mock billing has no such route")},
		"no support": {func(s *script) {
			s.add(history.Entry{Controller: shop, Request: &history.Request{Verb: "create", Key: kube.Key{Kind: "Pod", Name: "p"}, Subresource: "exec", Code: 501}})
		}, finds("error expect: this backend does not support shop's request to create pod/p/exec")},
	}.run(t, runChecks)
}

func probed(during func(*script)) func(*script) {
	return func(s *script) {
		s.shopWithChild()
		s.effect()
		s.call("get", "pending", mock.Receipt{})
		s.mark(history.ProbeBegan, "a restart")
		during(s)
		s.mark(history.ProbeEnded)
		s.update(shop, "cm/a", `{data: {after: probe}}`)
	}
}

func TestIdempotent(t *testing.T) {
	polls := func(reply string) func(*script) {
		return probed(func(s *script) { s.call("get", reply, mock.Receipt{}); s.update(shop, "cm/a", edit) })
	}
	cases{
		"an Event and a replay": {probed(func(s *script) {
			s.create(shop, "event/e")
			s.call("replay", "", mock.Receipt{Effect: true, Replay: true})
		}), nil},
		"a change":         {polls("pending"), finds("error idempotent: at rest, after a restart and with no new input, shop changed configmap/a (data.a)")},
		"a new reply":      {polls("active"), nil},
		"an effect":        {probed((*script).effect), finds("error idempotent: at rest, a restart made shop call open")},
		"a needless write": {probed(func(s *script) { s.update(shop, "cm/a") }), finds("warning idempotent")},
	}.run(t, func(s *script) []verdict.Finding { return check.Idempotent(s.History) })
}

func TestRepairs(t *testing.T) {
	deleted := func(then func(*script)) func(*script) {
		return func(s *script) {
			s.shopWithChild()
			s.checkpoint()
			s.remove(user, "cm/a")
			then(s)
		}
	}
	gone := finds("error repairs: configmap/a, a child of shop/a, was deleted and shop did not bring it back")
	cases{
		"it stays away":                    {deleted(func(*script) {}), gone},
		"cleanup does not excuse it":       {deleted(func(s *script) { s.mark(history.CleanupBegan); s.remove(user, "shop/a") }), gone},
		"another's object does not do":     {deleted(func(s *script) { s.create(shop, "cm/b") }), gone},
		"it comes back":                    {deleted(func(s *script) { s.create(shop, "cm/a", s.ownedBy("shop/a")) }), nil},
		"it comes back under another name": {deleted(func(s *script) { s.create(shop, "cm/b", s.ownedBy("shop/a")) }), nil},
		"its owner goes":                   {deleted(func(s *script) { s.remove(user, "shop/a") }), nil},
		"the controller is stopped":        {deleted(func(s *script) { s.mark(history.Stopped) }), nil},
		"a restore":                        {func(s *script) { s.shopWithChild(); s.checkpoint(); s.restore("cm/a") }, nil},
		"a pod that has run to its end": {func(s *script) {
			s.create(user, "shop/a")
			s.create(shop, "pod/p", s.ownedBy("shop/a"), `{status: {phase: Succeeded}}`)
			s.remove(user, "pod/p")
		}, nil},
	}.run(t, func(s *script) []verdict.Finding { return check.Repairs(s.History) })
}

func TestWaive(t *testing.T) {
	s := newScript(t, 1)
	probed(func(s *script) {
		s.update(shop, "cm/a", `{data: {seen: "1"}}`)
		s.update(shop, "cm/a", `{data: {count: "1"}}`)
	})(s)
	findings := check.Idempotent(s.History)
	const idempotent = scenario.CheckIdempotent
	for name, c := range map[string]struct {
		waivers []scenario.Waiver
		silent  bool
	}{
		"the one that it shows": {[]scenario.Waiver{*findings[0].Waiver}, true},
		"the whole check":       {[]scenario.Waiver{{Check: idempotent}}, true},
		"a short name":          {[]scenario.Waiver{{Check: idempotent, Kind: "cm"}}, true},
		"both fields":           {[]scenario.Waiver{{Check: idempotent, Path: "data.seen"}, {Check: idempotent, Path: "data.count"}}, true},
		"one field":             {[]scenario.Waiver{{Check: idempotent, Path: "data.seen"}}, false},
		"another check":         {[]scenario.Waiver{{Check: scenario.CheckSettles}}, false},
		"another kind":          {[]scenario.Waiver{{Check: idempotent, Kind: "Secret"}}, false},
		"another verb":          {[]scenario.Waiver{{Check: idempotent, Verbs: []string{"delete"}}}, false},
	} {
		kept, waived := check.Waive(findings, func(string) []scenario.Waiver { return c.waivers }, catalog)
		if len(kept)+len(waived) != 1 || (len(waived) == 1) != c.silent {
			t.Errorf("%s: kept %d and waived %d", name, len(kept), len(waived))
		}
	}
}

func TestAPathDoesNotWaiveADelete(t *testing.T) {
	s := newScript(t, 1)
	s.create(user, "cm/a")
	s.remove(shop, "cm/a")
	kept, _ := check.Waive(check.Run(s.History), func(string) []scenario.Waiver {
		return []scenario.Waiver{{Check: scenario.CheckOwnership, Path: "data"}}
	}, catalog)
	expectFindings(t, kept, "shop deleted configmap/a")
}

func TestACauseIgnoresNames(t *testing.T) {
	causeOf := func(run int, name string) string {
		s := newScript(t, run)
		s.create(user, name)
		s.remove(shop, name)
		return check.Run(s.History)[0].Cause
	}
	if one := causeOf(1, "cm/a"); one != causeOf(2, "cm/b") || one == causeOf(1, "secret/a") {
		t.Errorf("the cause %q should go by kind and not by name", one)
	}
}

func TestNoSecretIsShown(t *testing.T) {
	play := func(run int, value string) *script {
		s := newScript(t, run)
		s.mark(history.FaultFired)
		s.create(user, "secret/a", `{data: {key: b2xkLXZhbHVl}}`)
		s.update(shop, "secret/a", `{data: {key: `+value+`}}`)
		s.checkpoint()
		return s
	}
	s := play(3, "bmV3LXZhbHVl")
	findings := append(check.Run(s.History), check.NewBaseline(play(1, "b2xkLXZhbHVl").History).Recovers(s.History)...)
	expectFindings(t, findings, "ownership", "recovers")
	shown := fmt.Sprint(findings, check.EndState(s.History))
	for _, secret := range []string{"LXZhbHVl", "-value"} {
		if strings.Contains(shown, secret) {
			t.Errorf("a secret is shown in %s", shown)
		}
	}
}

func BenchmarkRun(b *testing.B) {
	for _, shops := range []int{10, 1000} {
		s := newScript(b, 1)
		for n := range shops {
			owner, child := fmt.Sprint("shop/s", n), fmt.Sprint("cm/s", n)
			s.create(user, owner)
			s.create(shop, child, s.ownedBy(owner))
			s.update(shop, child, edit)
		}
		s.mark(history.CleanupEnded)
		b.Run(fmt.Sprint(shops, " objects"), func(b *testing.B) {
			for b.Loop() {
				check.Run(s.History)
			}
		})
	}
}
