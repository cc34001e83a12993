package step

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/rehearse/rehearse/internal/engine/fault"
	"github.com/rehearse/rehearse/internal/engine/lint"
	"github.com/rehearse/rehearse/internal/engine/run"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
)

// Fault arms a fault for the steps that follow.
type Fault struct{ scenario.Fault }

type faultFile struct {
	When       triggerFile   `yaml:"when" doc:"The call, or the watched kind, that it hits."`
	Do         faultName     `yaml:"do,required" doc:"What happens."`
	Code       int           `yaml:"code" doc:"The HTTP status of an error. The default is 500."`
	Times      int           `yaml:"times" doc:"How many calls in a row it hits, or how many acting steps a drop-watch lasts. The default is 1."`
	For        time.Duration `yaml:"for" doc:"The length of a delay."`
	RetryAfter time.Duration `yaml:"retryAfter" doc:"The Retry-After header of an error. With it, client-go retries by itself."`
	named
}

type faultName scenario.Action

// Enum gives the decoder and the JSON Schema the names in the table of faults.
func (faultName) Enum() (names []string) {
	for _, kind := range fault.All {
		names = append(names, string(kind.Name))
	}
	return names
}

type triggerFile struct {
	Controller  string `yaml:"controller" doc:"Only calls of this controller."`
	Verb        string `yaml:"verb" enum:"get,list,watch,create,update,patch,delete,deletecollection" doc:"The request's verb. The default is any write."`
	Kind        string `yaml:"kind" doc:"The kind, as kubectl names it."`
	Name        string `yaml:"name" doc:"The object's name."`
	Subresource string `yaml:"subresource" doc:"A subresource such as status, or none for the object itself."`
	Mock        string `yaml:"mock" doc:"In place of verb and kind: a call to this mock."`
	Route       string `yaml:"route" doc:"Only calls to this route of the mock."`
	Nth         int    `yaml:"nth" doc:"Which matching call, from 1, counted from this step on."`
}

func (f faultFile) read(step *scenario.Step, r *scenario.Reader) Fault {
	f.fill(step)
	read := Fault{scenario.Fault{When: scenario.Trigger(f.When), Do: scenario.Action(f.Do), Code: f.Code, Times: f.Times, For: f.For, RetryAfter: f.RetryAfter}}
	kind := fault.Named(read.Do)
	if kind.Name == "" {
		return read
	}
	refuse := func(wrong bool, message string, path ...string) {
		if wrong {
			r.AddFollowing(step.Locate(path...), "%s", message)
		}
	}
	when, do := f.When, string(f.Do)
	has := func(key string) bool { return step.Source.Get(key) != nil }
	takes := func(key string) bool { return slices.Contains(kind.Takes, key) }
	refuse(has("code") && !takes("code"), "code goes with do: error", "code")
	refuse(has("code") && (f.Code < 400 || f.Code > 599), "code takes an HTTP status from 400 to 599", "code")
	refuse(has("retryAfter") && !takes("retryAfter"), "retryAfter goes with do: error", "retryAfter")
	refuse(has("retryAfter") && (f.RetryAfter <= 0 || f.RetryAfter%time.Second != 0), "retryAfter takes whole seconds, such as 2s", "retryAfter")
	refuse(has("for") && !takes("for"), "for goes with do: delay", "for")
	refuse(takes("for") && f.For == 0, "a "+do+` needs "for", such as for: 30s`, "do")
	refuse(has("times") && f.Times == 0, "times counts from 1", "times")
	refuse(step.Source.Get("when").Get("nth") != nil && when.Nth == 0, "nth counts from 1", "when", "nth")
	refuse(when.Route != "" && when.Mock == "", "route goes with mock", "when", "route")
	refuse(when.Mock != "" && when.Verb+when.Kind+when.Name+when.Subresource != "",
		"a fault hits a mock or the API: mock goes with no verb, kind, name or subresource", "when", "mock")
	refuse(when.Mock != "" && !takes("mock"), do+" is a fault of the API, not of a mock", "do")
	refuse(read.Do == scenario.FaultConflict && when.Verb != "" && when.Verb != "update" && when.Verb != "patch",
		"a conflict hits an update or a patch", "when", "verb")
	if kind.OnWatch() && when.Mock == "" {
		refuse(when.Kind == "", do+" needs a kind, as in when: {kind: Deployment}", "do")
		refuse(has("times") && !takes("times"), do+" happens once, and takes no times", "times")
		for _, key := range [...]string{"verb", "name", "subresource", "nth"} {
			refuse(step.Source.Get("when").Get(key) != nil && !takes(key), do+" acts on the whole watch of a kind, and takes no "+key, "when", key)
		}
	}
	return read
}

func (f Fault) Traits() scenario.Traits {
	return scenario.Traits{Prepares: !fault.Named(f.Do).Acts, Waits: f.For + f.RetryAfter}
}

func (f Fault) Subject() string { return f.String() }

func (f Fault) Expand(e *scenario.Expander) scenario.Verb {
	for _, text := range []*string{&f.When.Kind, &f.When.Name, &f.When.Subresource, &f.When.Mock, &f.When.Route} {
		*text = e.Text(*text)
	}
	f.When.Controller = e.Controller(f.When.Controller)
	if strings.Contains(f.When.Name, "*") {
		e.Refuse([]string{"when", "name"}, "a fault takes a whole name, with no *: leave name out to hit any object of the kind")
	}
	return f
}

func (f Fault) Marshal(scenario.Step) (any, scenario.Fields) {
	when := f.When
	trigger := scenario.Fields{}.Set("controller", when.Controller).Set("verb", when.Verb).Set("kind", when.Kind).Set("name", when.Name).
		Set("subresource", when.Subresource).Set("mock", when.Mock).Set("route", when.Route).Set("nth", when.Nth)
	return scenario.Fields{}.Always("when", trigger).Set("do", f.Do).Set("code", f.Code).Set("times", f.Times).Set("for", f.For).Set("retryAfter", f.RetryAfter), nil
}

func (f Fault) Lint(l *lint.Linter, step scenario.Step) {
	when := f.When
	l.Controller(step.Locate("when", "controller"), when.Controller)
	if fault.Named(f.Do).NeedsStandby {
		l.Standby(step.Locate("do"), f.Do, when.Controller)
	}
	l.Route(step.Locate("when", "mock"), when.Mock, step.Locate("when", "route"), when.Route)
	resource, known := l.Kind(step.Locate("when", "kind"), when.Kind)
	choices := append([]string{"none"}, resource.Subresources...)
	if known && !lint.Unsettled(when.Subresource) && !slices.Contains(choices, when.Subresource) && l.MayRunOnFake() {
		l.Add(step.Locate("when", "subresource"), "%s: %s", resource.Kind, yamlfile.Unknown("subresource", when.Subresource, choices))
	}
}

func (f Fault) Play(r *run.Run, _ scenario.Step) error {
	armed := &fault.Armed{Fault: f.Fault, Step: r.Step, Before: r.Before, Acted: r.Acted}
	named, err := r.Supervisor.Named(f.When.Controller)
	switch {
	case err != nil:
		return run.Mistake(err)
	case f.When.Mock != "":
		err = r.Mocks.CheckRoute(f.When.Mock, f.When.Route)
	case f.When.Kind != "":
		var t run.Target
		t, err = r.Objects.Resolve(scenario.Ref{Kind: f.When.Kind})
		armed.Kind = t.Resource.GroupKind()
	}
	if err != nil {
		return err
	}
	if f.When.Controller != "" {
		armed.When.Controller = named[0].Name
	}
	if fault.Named(f.Do).Acts {
		r.OweCheckpoint()
	}
	if err = r.Faults.Arm(armed); errors.Is(err, fault.ErrNoSuchPast) {
		return run.Mistake(err)
	}
	return err
}
