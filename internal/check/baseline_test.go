package check_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rehearse/rehearse/internal/check"
	"github.com/rehearse/rehearse/internal/format/mock"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// busyShop is a correct controller's step, with all that may differ from run to run.
func busyShop(s *script) {
	member := fmt.Sprintf("member-%05d", s.run)
	s.create(user, "shop/a")
	s.create(user, "shop/b")
	owned := s.ownedBy("shop/a")
	s.create(shop, "secret/a", owned, fmt.Sprintf(`{data: {password: cGFzc3dvcmQ%d, user: YWRtaW4=}}`, s.run))
	s.create(shop, "cm/"+member, owned, `{metadata: {generateName: member-}}`)
	s.create(shop, fmt.Sprintf("statefulset/hashed-%d", s.run), owned)
	s.create(shop, "service/a", owned, `{spec: {clusterIP: 10.0.0.1, ports: [{port: 80, nodePort: 30001}]}}`)
	s.create(shop, "cm/a", owned, fmt.Sprintf(`{data: {host: a.%s.svc, member: %s, owner: "is %s"}, binaryData: {random%d: ""}}`,
		s.Namespace, member, s.objects["shop/a"].GetUID(), s.run))
	s.effect()
	s.effect()
	s.update(shop, "shop/a", `{status: {account: acct-1, observedGeneration: 1, address: "10.0.0.1:80", since: "2000-01-01T00:00:01Z", startTime: 946684801,
		conditions: [{type: Ready, status: "True"}, {type: Paid, status: "True", message: "at 2000-01-01T00:00:01Z"}]}}`)
	s.update(shop, "shop/b", `{status: {account: acct-2}}`)
}

func baselineOf(t *testing.T, play func(*script)) *check.Baseline {
	var runs []*history.History
	for run := 1; run <= 2; run++ {
		s := newScript(t, run)
		play(s)
		s.checkpoint()
		runs = append(runs, s.History)
	}
	return check.NewBaseline(runs...)
}

func faulted(then func(*script)) func(*script) {
	return func(s *script) {
		s.mark(history.FaultFired)
		busyShop(s)
		then(s)
	}
}

func changed(name, patch string) func(*script) {
	return faulted(func(s *script) { s.update(shop, name, patch) })
}

func TestRecovers(t *testing.T) {
	baseline := baselineOf(t, busyShop)
	cases{
		"another run":     {faulted(func(*script) {}), nil},
		"a rival's label": {changed("cm/a", `{metadata: {labels: {`+scenario.RivalLabel+`: "1"}}}`), nil},
		"later times and counters": {faulted(func(s *script) {
			s.now += time.Hour
			s.update(shop, "shop/a", `{metadata: {generation: 3}, status: {observedGeneration: 3, since: "2000-01-01T00:50:00Z", startTime: 946686999}}`)
		}), nil},
		"conditions in another order": {changed("shop/a",
			`{status: {conditions: [{type: Paid, status: "True", message: "at 2000-01-01T00:00:03Z"}, {type: Ready, status: "True"}]}}`), nil},
		"other addresses": {faulted(func(s *script) {
			s.update(shop, "service/a", `{spec: {clusterIP: 10.0.0.9, ports: [{port: 80, nodePort: 30009}]}}`)
			s.update(shop, "shop/a", `{status: {address: "10.0.0.9:80"}}`)
		}), nil},
		"what the cluster derives": {faulted(func(s *script) {
			s.create(cluster, "pod/p", s.ownedBy("statefulset/hashed-9"))
			s.create(cluster, "cm/kube-root-ca.crt")
			s.create(shop, "event/e")
		}), nil},
		"accounts opened in another order": {faulted(func(s *script) {
			s.update(shop, "shop/a", `{status: {account: acct-2}}`)
			s.update(shop, "shop/b", `{status: {account: acct-1}}`)
		}), nil},

		"another account":             {changed("shop/b", `{status: {account: acct-3}}`), finds("error recovers: after the fault healed, shop/b is not as it was without the fault: status.account")},
		"a condition":                 {changed("shop/a", `{status: {conditions: [{type: Ready, status: "False"}]}}`), finds("status.conditions[type=Paid].message")},
		"a field beside a random one": {changed("secret/a", `{data: {user: cm9vdA==}}`), finds("secret/a is not as it was without the fault: data.user")},
		"no password at all":          {changed("secret/a", `{data: {password: null}}`), finds("data.password")},
		"a lost owner":                {changed("cm/a", `{metadata: {ownerReferences: null}}`), finds("metadata.ownerReferences")},
		"a stuck deletion":            {faulted(func(s *script) { s.terminate("shop/b", "") }), finds("metadata.deletionTimestamp")},
		"a missing child":             {faulted(func(s *script) { s.remove(shop, "service/a") }), finds("service/a is missing", "status.address")},
		"an extra child":              {faulted(func(s *script) { s.create(shop, "secret/b") }), finds("secret/b exists")},
		"two generated names": {faulted(func(s *script) { s.create(shop, "cm/member-xxxxx", `{metadata: {generateName: member-}}`) }),
			finds("there are 2 of configmap/member-*, against 1")},
		"two random names": {faulted(func(s *script) { s.create(shop, "statefulset/hashed-x") }), finds("there are 2 of statefulset/*, against 1")},
	}.run(t, func(s *script) []verdict.Finding {
		differs := baseline.Differs(s.History, 0)
		s.checkpoint()
		findings := baseline.Recovers(s.History)
		if differs != (len(findings) > 0) {
			s.t.Errorf("Differs = %v", differs)
		}
		return findings
	})
}

func TestEachObjectThatIsWrongInTheSameWayIsNamed(t *testing.T) {
	s := newScript(t, 9)
	s.shopWithChild()
	s.add(history.Entry{Mark: &history.Mark{Kind: history.FaultFired}})
	s.create(shop, "secret/b")
	s.create(shop, "secret/c")
	s.checkpoint()
	found := baselineOf(t, (*script).shopWithChild).Recovers(s.History)
	if len(found) != 1 || found[0].Detail != "Likewise: after the fault healed, secret/c exists; it did not without the fault" {
		t.Errorf("got %+v", found)
	}
}

func TestEffects(t *testing.T) {
	effects := func(first, second int) func(*script) {
		return func(s *script) {
			s.mark(history.FaultFired)
			for range first {
				s.effect()
			}
			s.checkpoint()
			for range second {
				s.effect()
			}
			s.mark(history.Rest)
		}
	}
	baseline := baselineOf(t, effects(1, 1))
	cases{
		"as often":      {effects(1, 1), nil},
		"late":          {effects(0, 2), nil},
		"a replay":      {func(s *script) { effects(1, 1)(s); s.call("open", "", mock.Receipt{Effect: true, Replay: true}) }, nil},
		"ended early":   {func(s *script) { s.mark(history.FaultFired); s.effect() }, nil},
		"more often":    {effects(2, 1), finds("error effects: under the fault, open of mock billing took effect 3 times; without it, twice")},
		"less often":    {effects(0, 0), finds("took effect not at all; without it, twice")},
		"another route": {func(s *script) { effects(1, 1)(s); s.call("close", "", mock.Receipt{Effect: true}) }, finds("close of mock billing took effect once")},
	}.run(t, func(s *script) []verdict.Finding { return baseline.Effects(s.History) })

	s := newScript(t, 3)
	if !baseline.Differs(s.History, 0) {
		t.Error("a run that lacks an effect has not reached the baseline")
	}
	if s.effect(); baseline.Differs(s.History, 0) || !baseline.Differs(s.History, 1) {
		t.Error("a run needs only the effects up to its step")
	}
}

func TestARenumberedBaselineSkipsFaultSteps(t *testing.T) {
	baseline := baselineOf(t, busyShop).Renumbered(map[int]int{1: 0})
	s := newScript(t, 3)
	s.step++
	faulted(func(s *script) { s.effect(); s.remove(shop, "service/a") })(s)
	s.checkpoint()
	expectFindings(t, append(baseline.Effects(s.History), baseline.Recovers(s.History)...), "3 times", "service/a is missing", "status.address")
}

func TestRestores(t *testing.T) {
	const status = `{status: {account: acct-1}}`
	restored := func(before, after func(*script)) func(*script) {
		return func(s *script) {
			s.shopWithChild()
			s.create(user, "mall/m")
			s.update(shop, "shop/a", status)
			before(s)
			s.checkpoint()
			s.restore("mall/m", "shop/a", "cm/a")
			after(s)
		}
	}
	nothing := func(*script) {}
	rebuild := func(s *script) { s.update(shop, "shop/a", status) }
	suspended := func(value string) func(*script) {
		return func(s *script) {
			s.update(shop, "shop/a", `{status: {conditions: [{type: Suspended, status: "`+value+`"}]}}`)
		}
	}
	playMall := func(s *script) { s.update(user, "mall/m", status).Subresource = "status" }
	lost := finds("error recovers: after the restore, shop/a is not as it was before: status.account")
	cases{
		"status is rebuilt":             {restored(nothing, rebuild), nil},
		"status is lost":                {restored(nothing, nothing), lost},
		"a condition that had ended":    {restored(suspended("False"), rebuild), finds("warning recovers: after the restore, shop/a is not as it was before")},
		"a condition that held":         {restored(suspended("True"), rebuild), finds("error recovers: after the restore, shop/a is not as it was before")},
		"a new effect":                  {restored(nothing, func(s *script) { s.effect(); rebuild(s) }), finds("error effects: after the restore, open of mock billing took effect again")},
		"work was waiting":              {restored(func(s *script) { s.mark(history.Stopped) }, (*script).effect), nil},
		"a fixture's status is gone":    {restored(playMall, nothing), nil},
		"a fixture's status comes back": {restored(playMall, func(s *script) { s.step++; playMall(s) }), lost},
	}.run(t, func(s *script) []verdict.Finding {
		baseline := check.NewBaseline()
		differs := baseline.RestoreDiffers(s.History)
		s.checkpoint()
		findings := baseline.Restores(s.History)
		if differs != (len(findings) > 0 && findings[0].Check == scenario.CheckRecovers) {
			s.t.Errorf("RestoreDiffers = %v", differs)
		}
		return findings
	})
}

func TestEndState(t *testing.T) {
	s := newScript(t, 1)
	s.create(cluster, "cm/kube-root-ca.crt")
	s.create(user, "shop/a", `{spec: {host: a.run-1.svc, args: [b, a]}, status: {observedGeneration: 1, members: [b, a]}}`)
	s.create(shop, "secret/a-12345", `{metadata: {generateName: a-, namespace: other}, data: {key: eA==}}`)
	s.mark(history.CleanupBegan)
	s.remove(user, "shop/a")
	want := map[string]map[string]string{
		"shop.example.com/a":  {"(objects)": "1", "spec.host": `"a.${NAMESPACE}.svc"`, "spec.args[0]": `"b"`, "spec.args[1]": `"a"`, "status.members": `["a","b"]`},
		"secret/a-* in other": {"(objects)": "1", "metadata.generateName": `"a-"`, "data.key": `"(hidden)"`},
	}
	if difference := cmp.Diff(want, check.EndState(s.History)); difference != "" {
		t.Error(difference)
	}
}
