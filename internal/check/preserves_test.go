package check_test

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/check"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

type act = func(*script)

func acts(all ...act) act {
	return func(s *script) {
		for _, each := range all {
			each(s)
		}
	}
}

func password(s *script) string {
	return fmt.Sprintf(`{data: {password: %s}}`, base64.StdEncoding.EncodeToString(fmt.Append(nil, s.run, s.version)))
}

func addMember(suffix string) act {
	return func(s *script) { s.create(shop, "pod/m-"+suffix, `{metadata: {generateName: m-}}`) }
}

// database is a first step.
func database(s *script) {
	s.shopWithChild()
	s.create(shop, "statefulset/db", `{spec: {template: {spec: {image: one}}}}`)
	s.create(shop, "pvc/data")
	s.create(shop, "secret/a", password(s), fmt.Sprintf(`{data: {host: %s}}`, base64.StdEncoding.EncodeToString([]byte(s.Namespace))))
	addMember("first")(s)
	s.checkpoint()
}

func recreate(name string) act {
	return func(s *script) { s.remove(shop, name); s.create(shop, name) }
}

func rollTo(image string) act {
	return func(s *script) { s.update(shop, "statefulset/db", `{spec: {template: {spec: {image: `+image+`}}}}`) }
}

func refuse(verb, name string, code int, message string) act {
	return func(s *script) {
		s.add(history.Entry{Controller: shop, Request: &history.Request{Verb: verb, Key: kube.KeyOf(s.objects[name]), Code: code, Error: message}})
	}
}

func rest(s *script) { s.mark(history.Rest) }

// lossesFound judges a run with a fault after the first step by some checks, as the engine does.
func lossesFound(t *testing.T, faultFree, faulted act, places map[int]int, names ...scenario.Check) (found []verdict.Finding) {
	s := newScript(t, 9)
	database(s)
	s.add(history.Entry{Mark: &history.Mark{Kind: history.FaultFired, Action: scenario.FaultDelay, Verb: "list"}})
	faulted(s)
	s.checkpoint()
	baseline := baselineOf(t, acts(database, faultFree)).Renumbered(places)
	for _, c := range check.All {
		if slices.Contains(names, c.Name) {
			found = append(found, c.Judge(check.Evidence{History: s.History, Baseline: baseline, Earlier: found}).Findings...)
		}
	}
	return found
}

func TestPreserves(t *testing.T) {
	idle, next := acts(), (*script).checkpoint
	replace := recreate("statefulset/db")
	deleted := finds("error preserves: under the fault, shop deleted statefulset/db, which every fault-free run keeps")
	remove := func(actor, name string) act { return func(s *script) { s.remove(actor, name) } }
	create := func(name string) act { return func(s *script) { s.create(shop, name) } }
	update := func(actor, name, patch string) act { return func(s *script) { s.update(actor, name, patch) } }
	newPassword := func(s *script) { s.update(shop, "secret/a", password(s)) }
	newSecret := func(s *script) { s.create(shop, "secret/b", password(s)) }
	everyMinute := func(s *script) {
		for i := range 3 {
			s.now += time.Minute
			rollTo(fmt.Sprint("v", s.version, i))(s)
		}
	}
	forbidden := refuse("delete", "statefulset/db", 403, "the webhook denied it")
	for name, c := range map[string]struct {
		faultFree, faulted act
		want               []string
	}{
		"nothing":                       {idle, idle, nil},
		"recreated":                     {idle, replace, deleted},
		"recreated on purpose":          {replace, replace, nil},
		"on purpose, in a later step":   {acts(replace, next), acts(next, replace), nil},
		"on purpose, in an earlier one": {acts(next, replace), acts(replace, next), nil},
		"once more than on purpose":     {replace, acts(replace, rest, replace), deleted},
		"before it is deleted for good": {acts(next, remove(shop, "statefulset/db")), acts(replace, next, remove(shop, "statefulset/db")), deleted},
		"after an earlier life": {acts(remove(shop, "statefulset/db"), next, create("statefulset/db"), next),
			acts(remove(shop, "statefulset/db"), next, create("statefulset/db"), next, replace), deleted},
		"ahead of the garbage collector": {remove(cluster, "cm/a"), remove(shop, "cm/a"), nil},
		"deleted by the scenario anyway": {acts(remove(user, "cm/a"), create("cm/a")), acts(remove(user, "cm/a"), create("cm/a"), rest, recreate("cm/a")), nil},
		"a rollback":                     {create("cm/b"), acts(create("cm/b"), recreate("cm/b")), nil},
		"what only the fault made":       {idle, acts(create("cm/b"), rest, remove(shop, "cm/b")), nil},
		"a duplicate":                    {idle, acts(addMember("other"), rest, remove(shop, "pod/m-first")), nil},
		"the only member":                {idle, acts(remove(shop, "pod/m-first"), addMember("other")), finds("deleted pod/m-first")},
		"a failed pod":                   {idle, acts(update(cluster, "pod/m-first", `{status: {phase: Failed}}`), remove(shop, "pod/m-first"), addMember("other")), nil},
		"an eviction": {idle, func(s *script) {
			request := s.remove(shop, "pod/m-first")
			request.Verb, request.Subresource = "create", "eviction"
		}, finds("deleted pod/m-first")},

		"rolled and back":           {idle, acts(rollTo("two"), rollTo("one")), finds("error preserves: under the fault, shop rolled the pods of statefulset/db")},
		"rolled in two stages":      {rollTo("three"), acts(rollTo("two"), rollTo("three")), nil},
		"rolled again a step later": {acts(rollTo("two"), next), acts(rollTo("two"), next, rollTo("one"), rollTo("two")), finds("spec.template.spec.image")},
		"rolled on a timer":         {acts(everyMinute, next), acts(everyMinute, next, everyMinute), nil},
		"rolled while it is new":    {create("statefulset/b"), acts(create("statefulset/b"), rest, update(shop, "statefulset/b", `{spec: {template: {a: b}}}`)), nil},
		"scaled":                    {idle, update(shop, "statefulset/db", `{spec: {replicas: 2}}`), nil},
		"a rival's label":           {idle, update(shop, "statefulset/db", `{spec: {template: {metadata: {labels: {`+scenario.RivalLabel+`: "1"}}}}}`), nil},

		"a new password":      {idle, newPassword, finds("error preserves: under the fault, shop overwrote the generated value data.password of secret/a")},
		"a rotated password":  {newPassword, newPassword, nil},
		"a value that is not": {idle, update(shop, "secret/a", `{data: {host: eA==}}`), nil},
		"a password just stored": {newSecret, func(s *script) { newSecret(s); s.update(shop, "secret/b", password(s)) },
			finds("warning preserves: under the fault, shop overwrote")},

		"a forbidden delete":        {idle, forbidden, finds("tried to delete statefulset/db, which every fault-free run keeps; only a refusal stopped it: the webhook denied it")},
		"forbidden without a fault": {forbidden, acts(forbidden, next, forbidden), nil},
		"a precondition":            {idle, refuse("delete", "statefulset/db", 409, ""), nil},
		"not found":                 {idle, refuse("delete", "statefulset/db", 404, ""), nil},
		"an invalid template":       {idle, refuse("update", "statefulset/db", 422, `"db" is invalid: [spec.template.spec.containers: Required value]`), finds("tried to roll statefulset/db")},
		"another invalid field":     {idle, refuse("update", "statefulset/db", 422, `"db" is invalid: spec.replicas: Invalid value: -1`), nil},
		"a smaller claim": {idle, refuse("patch", "pvc/data", 422, `"data" is invalid: spec.resources.requests.storage: Forbidden: field can not be less than status.capacity`),
			finds("tried to shrink persistentvolumeclaim/data")},
	} {
		t.Run(name, func(t *testing.T) {
			found := lossesFound(t, c.faultFree, c.faulted, nil, scenario.CheckPreserves)
			expectFindings(t, found, c.want...)
			if len(found) > 0 && found[0].Object.Kind == "Secret" && !strings.Contains(found[0].Diff[0].Want+found[0].Diff[0].Got, `"(hidden)""(hidden`) {
				t.Errorf("a Secret's value shows in %v", found[0].Diff)
			}
		})
	}
}

func TestPreservesAfterARewind(t *testing.T) {
	edit := func(s *script) { s.update(user, "shop/a", `{spec: {size: 2}}`) }
	create := func(name string) act { return func(s *script) { s.create(shop, name) } }
	twice := func(name string) act { return acts(recreate(name), rest, recreate(name)) }
	for name, c := range map[string]struct {
		step   act
		kind   string
		undoes act
		want   []string
	}{
		"a roll is undone":             {acts(edit, rollTo("two")), "shop/a", acts(rollTo("one"), rollTo("two")), nil},
		"a replacement is undone":      {acts(edit, recreate("cm/a")), "shop/a", twice("cm/a"), nil},
		"that of a StatefulSet":        {acts(edit, recreate("statefulset/db")), "shop/a", twice("statefulset/db"), finds("warning preserves")},
		"a new child is deleted":       {acts(edit, create("cm/b")), "shop/a", recreate("cm/b"), finds("warning preserves")},
		"a new claim is deleted":       {acts(edit, create("pvc/b")), "shop/a", recreate("pvc/b"), finds("error preserves")},
		"another child is deleted":     {acts(edit, rollTo("two")), "shop/a", recreate("cm/a"), finds("error preserves")},
		"the child's cache is the old": {acts(edit, recreate("cm/a")), "cm/a", recreate("cm/a"), finds("error preserves")},
		"the root is not seen":         {func(s *script) { s.create(user, "shop/b"); s.create(shop, "cm/b") }, "shop/a", recreate("cm/b"), finds("error preserves")},
		"a workload that was rolled while new": {func(s *script) {
			s.create(shop, "statefulset/b")
			s.update(shop, "statefulset/b", `{spec: {template: {a: b}}}`)
		},
			"cm/a", func(s *script) { s.update(shop, "statefulset/b", `{spec: {template: {a: c}}}`) }, finds("error preserves")},
		"a repaired child": {func(s *script) { s.remove(user, "cm/a"); s.create(shop, "cm/a") }, "cm/a", recreate("cm/a"), finds("error preserves")},
	} {
		t.Run(name, func(t *testing.T) {
			rewind := func(s *script) {
				s.checkpoint()
				s.add(history.Entry{Mark: &history.Mark{Kind: history.FaultFired, Rewind: &history.Rewind{Kind: kube.KeyOf(s.objects[c.kind]).GroupKind(), Step: 1}}})
			}
			expectFindings(t, lossesFound(t, c.step, acts(c.step, rewind, c.undoes), map[int]int{0: 0, 1: 1, 2: 1}, scenario.CheckPreserves), c.want...)
		})
	}
}

func TestOneLossIsOneError(t *testing.T) {
	for want, faulted := range map[string]act{
		"error recovers: while a list was slow, shop deleted persistentvolumeclaim/data":  recreate("pvc/data"),
		"error recovers: after the fault healed, persistentvolumeclaim/data is missing":   func(s *script) { s.remove(shop, "pvc/data") },
		"error recovers: after the fault healed, statefulset/db is not as it was":         rollTo("two"),
		"error preserves: under the fault, shop rolled the pods of statefulset/db, which": acts(rollTo("two"), rollTo("one")),
	} {
		expectFindings(t, lossesFound(t, acts(), faulted, nil, scenario.CheckRecovers, scenario.CheckPreserves), want)
	}
}
