package scenario

import (
	"cmp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rehearse/rehearse/internal/vars"
	"github.com/rehearse/rehearse/internal/yamlfile"
)

func (f named) fill(step *Step, _ *reader) { step.Name = cmp.Or(step.Name, f.Name) }

func (f settling) fill(step *Step, _ *reader) { step.NoSettle = f.Settle != nil && !*f.Settle }

func (f writing) fill(step *Step, r *reader) {
	f.named.fill(step, r)
	f.settling.fill(step, r)
	if f.Rejected == nil {
		return
	}
	switch step.Source.Get("rejected").Value {
	case true:
		step.Rejected = &Rejection{}
	case false:
	default:
		step.Rejected = (*Rejection)(f.Rejected)
	}
}

func (f expecting) fill(step *Step, r *reader) {
	f.named.fill(step, r)
	step.Within, step.Holds = f.Within, f.Holds
}

// count returns a count that is known now. One that waits for a variable goes to step.CountFrom.
func (f counting) count(step *Step, r *reader) *int {
	if f.Count == nil {
		return nil
	}
	if _, only := vars.Only(f.Count.Text); only {
		step.CountFrom = f.Count.Text
		return nil
	}
	count := new(int)
	yamlfile.Decode(f.Count, "count", count, r.Mistakes)
	return count
}

func (f target) ref(step *Step, r *reader) Ref {
	if f.Object == "" {
		return Ref{At: step.At} // The decoder has said why.
	}
	return *r.ref(step.Source.Get("object"), f.Namespace)
}

func (f *applyFile) fill(step *Step, r *reader) {
	f.writing.fill(step, r)
	before := r.Added()
	if step.Apply = r.objects(f.Objects); step.Apply == nil && r.Added() == before && !r.misread {
		r.Add(f.Objects.At, "apply has no objects")
	}
	owner := r.ref(step.Source.Get("ownedBy"), "")
	for i, manifest := range step.Apply {
		if owner != nil && manifest.OwnedBy != nil {
			r.Add(step.Locate("ownedBy"), "ownedBy is set both beside apply and inside it")
		}
		step.Apply[i].OwnedBy = cmp.Or(manifest.OwnedBy, owner)
		switch own := manifest.Object.GetNamespace(); {
		case f.Namespace == "":
		case own == "":
			manifest.Object.SetNamespace(f.Namespace)
		case own != f.Namespace:
			r.Add(step.Locate("namespace"), "namespace %q differs from the object's own, %q", f.Namespace, own)
		}
	}
}

func (f *patchFile) fill(step *Step, r *reader) {
	f.writing.fill(step, r)
	patch := &Patch{Object: f.ref(step, r), Subresource: f.Subresource}
	step.Patch = patch
	given := 0
	if step.Source.Get("merge") != nil {
		patch.Type, patch.Body, given = types.MergePatchType, f.Merge, given+1
	}
	if step.Source.Get("strategic") != nil {
		patch.Type, patch.Body, given = types.StrategicMergePatchType, f.Strategic, given+1
	}
	if step.Source.Get("json") != nil {
		operations := make([]any, len(f.JSON))
		for i, operation := range f.JSON {
			operations[i] = operation.data(r)
		}
		patch.Type, patch.Body, given = types.JSONPatchType, operations, given+1
	}
	if step.Source.Get("json").IsBlank() {
		r.Add(step.Locate("json"), "json has no operations")
	}
	if given != 1 {
		r.addFollowing(step.Source.At, "patch needs exactly one of merge, json and strategic")
	}
}

func (f operation) data(r *reader) map[string]any {
	data := map[string]any{"op": f.Op, "path": f.Path}
	if f.Path != "" && !strings.HasPrefix(f.Path, "/") && !strings.HasPrefix(f.Path, "${") {
		r.Add(f.Source.Locate(f.Source.At, "path"), "path takes a JSON pointer; did you mean %q?", "/"+strings.ReplaceAll(f.Path, ".", "/"))
	}
	var needs string
	switch f.Op {
	case "add", "replace", "test":
		needs, data["value"] = "value", f.Value
	case "move", "copy":
		needs, data["from"] = "from", f.From
	}
	if needs != "" && f.Source.Get(needs) == nil {
		r.addFollowing(f.Source.At, "op %s needs %q", f.Op, needs)
	}
	for _, key := range [...]string{"value", "from"} {
		if f.Op != "" && key != needs && f.Source.Get(key) != nil {
			r.Add(f.Source.Locate(f.Source.At, key), "op %s takes no %s, and would ignore it", f.Op, key)
		}
	}
	return data
}

var cascades = map[string]metav1.DeletionPropagation{
	"background": metav1.DeletePropagationBackground,
	"foreground": metav1.DeletePropagationForeground,
	"orphan":     metav1.DeletePropagationOrphan,
}

func (f *deleteFile) fill(step *Step, r *reader) {
	f.writing.fill(step, r)
	step.Delete = &Delete{Object: f.ref(step, r), Cascade: cascades[f.Cascade]}
}

func (f *expectFile) fill(step *Step, r *reader) {
	f.expecting.fill(step, r)
	expect := &Expect{Labels: f.Labels, Count: f.count(step, r), Match: f.Match, CEL: f.CEL, Unchanged: f.Unchanged}
	step.Expect = expect
	switch source := step.Source; {
	case (source.Get("object") == nil) == (source.Get("kind") == nil):
		r.addFollowing(source.At, "expect needs either object, as KIND/NAME, or kind")
	case source.Get("object") != nil:
		expect.Object = target{f.Object, f.namespaced}.ref(step, r)
		if f.Object == "" && source.Get("object").Kind == yamlfile.Scalar {
			r.Add(step.Locate("object"), "object is empty")
		}
		for _, key := range [...]string{"labels", "count"} {
			if source.Get(key) != nil {
				r.Add(step.Locate(key), "%s goes with kind, which selects several objects, and not with object", key)
			}
		}
	case f.Name != "":
		r.Add(step.Locate("name"), "name is unclear here: write \"object: %s/%s\" for one object, or put the step's name beside expect", f.Kind, f.Name)
	case f.Kind == "" || strings.Contains(f.Kind, "/"):
		r.Add(step.Locate("kind"), "kind takes a kind alone, such as pods; KIND/NAME goes in object")
	default:
		expect.Object = Ref{At: source.Get("kind").At, Kind: f.Kind, Namespace: f.Namespace}
	}
	if expect.Unowned = f.OwnedBy == "none"; !expect.Unowned {
		expect.OwnedBy = r.ref(step.Source.Get("ownedBy"), "")
	}
	r.refuseEmpty(step, "match", "cel")
	if step.Source.Get("unchanged") != nil && !f.Unchanged {
		r.addFollowing(step.Locate("unchanged"), "unchanged: false checks nothing; capture a field and compare it in cel to see a change")
	}
}

// refuseEmpty records the fields that are there, and would check nothing.
func (r *reader) refuseEmpty(step *Step, keys ...string) {
	for _, key := range keys {
		node := step.Source.Get(key)
		if node == nil {
			continue
		}
		if len(node.Fields)+len(node.Items) == 0 && (node.Text == "" || node.Kind == yamlfile.Null) {
			r.addFollowing(step.Locate(key), "an empty %s checks nothing", key)
		}
		for _, item := range node.Items {
			if item.Text == "" {
				r.addFollowing(item.At, "an empty %s checks nothing", key)
			}
		}
	}
}

func (f *expectGoneFile) fill(step *Step, r *reader) {
	f.expecting.fill(step, r)
	step.ExpectGone = new(f.ref(step, r))
}

func (f *expectEventFile) fill(step *Step, r *reader) {
	f.expecting.fill(step, r)
	step.ExpectEvent = &ExpectEvent{
		Object: r.ref(step.Source.Get("object"), f.Namespace),
		Type:   f.Type, Reason: f.Reason, Message: f.Message, Count: f.count(step, r),
	}
	r.refuseEmpty(step, "reason", "message")
	if step.ExpectEvent.Object == nil && f.Namespace != "" {
		r.Add(step.Locate("namespace"), "namespace goes with object")
	}
	if len(without(step.Source, "name", "within", "holds").Fields) == 0 {
		r.addFollowing(step.Source.At, "expectEvent checks nothing: give an object, type, reason, message or count")
	}
}

func (f *expectCallsFile) fill(step *Step, r *reader) {
	f.expecting.fill(step, r)
	step.ExpectCalls = &ExpectCalls{Mock: f.Mock, Route: f.Route, Count: f.count(step, r), Match: f.Match}
	r.refuseEmpty(step, "route", "match")
}

func (f *expectMailFile) fill(step *Step, r *reader) {
	f.expecting.fill(step, r)
	step.ExpectMail = &ExpectMail{Count: f.count(step, r), From: f.From, To: f.To, Subject: f.Subject, Text: f.Text}
	r.refuseEmpty(step, "from", "to", "subject", "text")
}

func (f *captureFile) fill(step *Step, r *reader) {
	f.named.fill(step, r)
	step.Within = f.Within
	step.Capture = &Capture{As: f.As, Object: f.ref(step, r), Path: f.Path}
	if f.As == "" {
		return
	}
	r.checkNewVariable(step.Locate("as"), f.As)
	if r.row.Get(f.As) != nil {
		r.Add(step.Locate("as"), "%s is a variable of the cases already", f.As)
	}
	r.captures[f.As] = true
}

func (f *mockFile) fill(step *Step, r *reader) {
	step.Mock = &Mock{Name: f.Mock, Route: f.Route, Replies: f.List(step.Source, r.Mistakes)}
}

func (f *waitFile) fill(step *Step, r *reader) {
	f.named.fill(step, r)
	f.settling.fill(step, r)
	step.Wait = &f.For
}

func (f lifecycleFile) lifecycle(step *Step, r *reader) *Lifecycle {
	f.fill(step, r)
	if controller := step.Source.Get("controller"); controller != nil && controller.Value == true {
		return &Lifecycle{} // restart: true
	}
	return &Lifecycle{Controller: f.Controller}
}

func (f *restartFile) fill(step *Step, r *reader) { step.Restart = f.lifecycle(step, r) }

func (f *stopFile) fill(step *Step, r *reader) { step.Stop = f.lifecycle(step, r) }

func (f *startFile) fill(step *Step, r *reader) { step.Start = f.lifecycle(step, r) }

func (f *restoreFile) fill(step *Step, r *reader) {
	f.named.fill(step, r)
	f.settling.fill(step, r)
	step.Restore = &struct{}{}
}

func (f *faultFile) fill(step *Step, r *reader) {
	f.named.fill(step, r)
	step.Fault = &Fault{When: Trigger(f.When), Do: f.Do, Code: f.Code, Times: f.Times, For: f.For}
	if f.Do == "" {
		return
	}
	refuse := func(wrong bool, message string, path ...string) {
		if wrong {
			r.addFollowing(step.Locate(path...), "%s", message)
		}
	}
	when, has := f.When, func(key string) bool { return step.Source.Get(key) != nil }
	refuse(has("code") && f.Do != FaultError, "code goes with do: error", "code")
	refuse(has("code") && (f.Code < 400 || f.Code > 599), "code takes an HTTP status from 400 to 599", "code")
	refuse(has("for") && f.Do != FaultDelay, "for goes with do: delay", "for")
	refuse(f.Do == FaultDelay && f.For == 0, `a delay needs "for", such as for: 30s`, "do")
	refuse(has("times") && f.Times == 0, "times counts from 1", "times")
	refuse(step.Source.Get("when").Get("nth") != nil && when.Nth == 0, "nth counts from 1", "when", "nth")
	refuse(when.Route != "" && when.Mock == "", "route goes with mock", "when", "route")
	refuse(when.Mock != "" && when.Verb+when.Kind+when.Name+when.Subresource != "",
		"a fault hits a mock or the API: mock goes with no verb, kind, name or subresource", "when", "mock")
	refuse(when.Mock != "" && (f.Do.OnWatch() || f.Do == FaultConflict), string(f.Do)+" is a fault of the API, not of a mock", "do")
	refuse(f.Do == FaultConflict && when.Verb != "" && when.Verb != "update" && when.Verb != "patch",
		"a conflict hits an update or a patch", "when", "verb")
	if f.Do.OnWatch() && when.Mock == "" {
		refuse(when.Kind == "", string(f.Do)+" needs a kind, as in when: {kind: Deployment}", "do")
		refuse(has("times"), string(f.Do)+" happens once, and takes no times", "times")
		for _, key := range [...]string{"verb", "name", "subresource", "nth"} {
			unused := step.Source.Get("when").Get(key) != nil && (key != "nth" || f.Do != FaultRewind)
			refuse(unused, string(f.Do)+" spoils the whole watch of a kind, and takes no "+key, "when", key)
		}
	}
}
