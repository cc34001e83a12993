package match_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/check/match"
)

// celTypes are about a Pod. Those that want "" are correct, and must hold of pod.
var celTypes = map[string]string{
	"self.spec.containers.all(c, !has(c.imgae))":                                  `spec.containers[]: unknown field "imgae"`,
	"self.spec.containers.all(i, c, !has(c.imgae))":                               `unknown field "imgae"`,
	"self.spec.containers.filter(c, c.name != '').all(c, !has(c.imgae))":          `unknown field "imgae"`,
	"self.spec.containers.map(c, c.resources).all(r, !has(r.limts))":              `unknown field "limts"`,
	"self.spec.containers.sortBy(c, c.name).all(c, !('imgae' in c))":              `unknown field "imgae"`,
	"self.spec.?initContainers.orValue([]).all(c, !c.?imgae.hasValue())":          `unknown field "imgae"`,
	"!self.spec.?securityContext.optMap(s, has(s.runAsUsr)).orValue(false)":       `unknown field "runAsUsr"`,
	"!self.spec.containers.exists(c, c.ports.exists(p, p.containerPort == '80'))": `never equal`,
	"self.status.conditions.all(c, c.status != true)":                             `status.conditions[].status (text) is compared with true or false`,
	"self.metadata.labels['size'] != 1":                                           `never equal`,
	"self.metadata.labels.all(k, v, v != 1)":                                      `never equal`,
	"self.spec.containers[0].resources.limits.cpu != 1":                           `never equal`,
	"self.metadata.creationTimestamp != timestamp('2020-01-01T00:00:00Z')":        `never equal`,
	"self.metadata.name != self.metadata.generation":                              `never equal`,
	"self.metadata.finalizers != [1]":                                             `never equal`,
	"!(self.metadata.generation in ['1', '2'])":                                   `never equal`,
	"!('app' in self.spec.containers)":                                            `never equal`,
	"!('a b' in self.metadata.labels)":                                            `can never have the key`,
	"self.spec.containers.all(c, c.ports.startsWith('a'))":                        `startsWith does not take`,
	"self.metadata.name.all(c, true)":                                             `a macro takes a list or a map`,
	"self.metadata.generation == self.metadata.generation":                        `is compared with itself`,
	"self.spec.containers.map(c, c.ports).flatten().all(p, !has(p.naem))":         `unknown field "naem"`,
	"self.status.conditions.all(c, c.status != 'false')":                          `is never "false"; did you mean "False"?`,
	"!(self.status.phase in ['Pending', 'Faild'])":                                `is never "Faild"`,
	"self.?status.?phase.orValue('Filed') != 'Fled'":                              ``,
	"'self' != ''": `does not use self`,
	"self.spec.containers.all(c, has(c.image) && c['name'] != '' && size(c) > 0)":      ``,
	"self.spec.containers.map(c, c.name).exists_one(n, n == 'app')":                    ``,
	"self.spec.containers.map(c, {'n': c.name}).all(m, m.n != '')":                     ``,
	"self.spec.all(k, k != '') && 'volumes' in self.spec && self.spec != {}":           ``,
	"self.metadata.name != null && self.?metadata.?generation.orValue('') == ''":       ``,
	"self.spec.containers.all(self, has(self.image))":                                  ``,
	"self.metadata.finalizers + ['c'] == ['a', 'b', 'c']":                              ``,
	"self.metadata.name + '-x' in [1, 'web-x'] && size(self.metadata.name) < 3.5":      ``,
	"quantity(self.metadata.labels.size).compareTo(quantity('1')) == 0":                ``,
	"self.metadata.labels.transformMap(k, v, size(v))['size'] == 5":                    ``,
	"self.metadata.labels.all(k, self.metadata.labels[k].matches('^[a-z0-9]+$'))":      ``,
	"self.metadata.finalizers[size(self.metadata.finalizers) - 1] == 'b'":              ``,
	"self.metadata.name.reverse() == 'bew' && self.metadata.name.indexOf('e') == 1":    ``,
	"type(self.metadata.name) == string && dyn(self.metadata.name) != 1":               ``,
	"lists.range(100000).map(i, i + 1).size() > size(self.metadata.name)":              ``,
	"self.spec.containers.map(c, c.name).distinct().sort().join(',') == 'app,sidecar'": ``,
}

func TestTypesInCEL(t *testing.T) {
	for expression, want := range celTypes {
		err := match.ValidateCEL(known.Schema(pod.GroupVersionKind()), expression)
		if want == "" && err != nil || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s\ngot  %v\nwant %s", expression, err, want)
		}
		if holds, why, err := match.CEL(expression, pod); want == "" && !holds {
			t.Errorf("%s %s: %v", expression, why, err)
		}
	}
	const schemaless = "self.spec.extra.a.all(b, b.c != 1 && b.c != 'x') && self.spec.disk != 1 && self.spec.disk != '1' && self.spec.size != ${n}"
	if err := match.ValidateCEL(known.Schema(shop.GroupVersionKind()), schemaless); err != nil {
		t.Error(err)
	}
}

func TestCELEndsWithinItsLimits(t *testing.T) {
	// Long enough for quadratic work to take minutes, and cheap to make.
	long := "'aaaaaaaaaa'" + strings.Repeat(".replace('a', 'aaaaaaaaaa')", 5)
	for _, expression := range []string{
		"lists.range(200000).distinct()",
		"sets.contains(lists.range(100000), lists.range(100000))",
		"[lists.range(100000)].all(l, l.all(i, i in l))",
		"lists.range(1000).all(i, lists.range(1000).all(j, true))",
		"lists.range(1000).map(i, lists.range(1000000))",
		long + ".replace('a', " + long + ")",
		long + ".indexOf(" + long + ".substring(500000) + 'b')",
		"lists.range(10000).map(i, '').join(" + long + ")",
		long + ".matches('(a?){1000}b')",
		long + ".substring(900000).findAll('a.*b|a')",
		"[" + long + "].all(s, lists.range(100000).all(i, size(s) > 0))",
		"['ab']" + strings.Repeat(".map(s, s + s)", 60),
		"[[1]]" + strings.Repeat(".map(l, dyn([l, l]))", 60),
		"[1]" + strings.Repeat(".map(m, {m: m})", 60),
		"optional.of(1)" + strings.Repeat(".optMap(a, a)", 60),
		"quantity('1e999999999').isGreaterThan(quantity('1'))",
		"[" + strings.Repeat("[] == [],", 5000) + "]",
	} {
		_, _, err := match.CEL("dyn("+expression+") == self || true", pod)
		if !strings.Contains(fmt.Sprint(err), "the limit is") {
			t.Errorf("%.200s: got %v", expression, err)
		}
	}
	if err := match.ValidateCEL(nil, "lists.range(200000).distinct().size() > self.spec.size"); err == nil {
		t.Error("work that needs no object is not refused before the run")
	}
}

func TestAbsentStringDataIsJudgedByTheData(t *testing.T) {
	if match.Object(known, fields("{stringData: null}"), secret) == nil {
		t.Error("a Secret with data matches stringData: null")
	}
}

// FuzzCEL wants every expression to end, and none to break the evaluator or to show a Secret.
func FuzzCEL(f *testing.F) {
	for expression := range celTypes {
		if !strings.Contains(expression, "lists.range") {
			f.Add(expression)
		}
	}
	f.Add("self.stringData.all(k, v, v.split('').distinct().join().findAll('.') == ['%s'.format([k])])")
	f.Fuzz(func(t *testing.T, expression string) {
		for _, object := range []*kube.Object{pod, secret} {
			refusal := match.ValidateCEL(known.Schema(object.GroupVersionKind()), expression)
			_, why, err := match.CEL(expression, object)
			said := fmt.Sprint(refusal, why, err)
			for _, word := range []string{"internal error", "hunter2"} {
				if strings.Contains(said, word) && !strings.Contains(expression, word) {
					t.Error(said)
				}
			}
		}
	})
}
