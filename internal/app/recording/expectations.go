package recording

import (
	"maps"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/base/vars"
	"github.com/rehearse/rehearse/internal/check/equiv"
	"github.com/rehearse/rehearse/internal/check/model"
	"github.com/rehearse/rehearse/internal/engine/step"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history/diff"
)

// look is what a read showed of one object, or with no name in its key of a kind.
type look struct {
	entry   int
	key     kube.Key
	labels  labels.Set
	objects []*kube.Object
}

// lookAt reports false for a read that no expectation can repeat.
func (s *source) lookAt(i int) (look, bool) {
	read := s.request(i)
	l := look{entry: i, key: read.Key}
	selector, err := labels.ConvertSelectorToLabelsMap(read.Labels)
	switch {
	case read.Code != http.StatusOK && read.Code != http.StatusNotFound, read.Key.IsNamespace(), read.Key.GroupKind() == crdKind:
		return l, false
	case !slices.Contains([]string{"", "status", "scale"}, read.Subresource):
		return l, false
	case read.Key.IsEvent():
		for _, shown := range read.Listed {
			if state := s.states.Of(shown); state != nil {
				l.objects = append(l.objects, state)
			}
		}
		return l, read.Verb != "watch"
	case read.Key.Name != "":
	case read.Verb == "watch" && read.Labels != "" && len(read.Listed) == 1:
		l.key = read.Listed[0].Key
	case read.Verb != "list" || read.Key.Namespace == "" || read.Fields != "" || err != nil:
		return l, false
	default:
		l.labels = selector
	}
	for _, shown := range read.Listed {
		if state := s.states.Of(shown); state != nil {
			l.objects = append(l.objects, state)
		} else if shown.Type != watch.Deleted {
			return l, false
		}
	}
	_, served := s.catalog.ForKind(l.key.GroupKind())
	return l, served && !slices.ContainsFunc(l.objects, s.isIncidental)
}

// isIncidental reports whether the cluster made an object that no controller has touched, other than a pod that
// runs. How many ReplicaSets there are, say, depends on the way to a state.
func (s *source) isIncidental(state *kube.Object) bool {
	r := s.cluster.ByUID[state.GetUID()]
	if r == nil || kube.IsEventOrLock(state) {
		return true
	}
	status, _ := state.Object["status"].(map[string]any)
	isPod, isClaim := r.Key.Group == "" && r.Key.Kind == "Pod", r.Key.Group == "" && r.Key.Kind == "PersistentVolumeClaim"
	return !r.Given && r.Creator == "" && r.LastWriter == "" && !isClaim && (!isPod || status["phase"] == "Succeeded" || status["phase"] == "Failed")
}

// expectation returns the step for a look, as far as the replays agree with it, or nil. end is the entry at which
// the test moved on.
func (d *draft) expectation(l look, end int, replays []snapshot) scenario.Verb {
	selection := step.Selection{Object: d.refTo(l.key, "")}
	for name, value := range l.labels {
		if selection.Labels == nil {
			selection.Labels = map[string]string{}
		}
		selection.Labels[name] = d.text(name, value)
	}
	if last := d.stateBefore(l.key, l.entry); len(l.objects) > 0 {
		selection.Object = d.ref(l.objects[0])
	} else if last != nil {
		selection.Object = d.ref(last)
	}
	if l.key.Name == "" {
		selection.Object.Name = ""
	}
	var others []replayed
	for _, replay := range replays {
		found := replay.selected(l.key, selection)
		if len(found) != len(l.objects) && (l.key.Name == "" || len(found) == 0 || len(l.objects) == 0) {
			if stays := d.stateAt(l.key, end) != nil; l.key.Name != "" && stays == (len(l.objects) > 0) && !strings.HasSuffix(selection.Object.Name, "*") {
				d.unrepeated = append(d.unrepeated, selection.String())
			}
			return nil
		}
		others = append(others, found...)
	}
	if len(l.objects) == 0 && l.key.Name != "" {
		return step.ExpectGone{Object: selection.Object}
	}
	expect := step.Expect{Selection: selection}
	if l.key.Name == "" {
		expect.Count = new(len(l.objects))
	}
	if len(l.objects) == 0 {
		return expect
	}
	r := d.cluster.ByUID[l.objects[0].GetUID()]
	expect.Match = d.match(l, end, others)
	if !r.Given || r.LastWriter != "" || len(l.objects[0].GetOwnerReferences()) == 0 {
		expect.OwnedBy, expect.Unowned = d.owner(l, others)
	}
	if r.Given && l.key.Name != "" && expect.Match == nil && expect.OwnedBy == nil && !expect.Unowned && !d.hasDeleted {
		return nil // It only says that the test's own write worked.
	}
	return expect
}

// stateBefore returns the last object that had a name before an entry, or nil.
func (s *source) stateBefore(key kube.Key, entry int) *kube.Object {
	for _, r := range slices.Backward(s.cluster.Records) {
		if r.Key == key && r.FirstSeen < entry {
			return r.Object
		}
	}
	return nil
}

func (d *draft) owner(l look, others []replayed) (owner *scenario.Ref, unowned bool) {
	first := l.objects[0]
	r, parent := d.cluster.ByUID[first.GetUID()], d.cluster.ByUID[model.ControllingUID(first)]
	if parent == nil {
		hasOwner := func(object *kube.Object) bool { return len(object.GetOwnerReferences()) > 0 }
		return nil, len(r.AllOwners) > 0 && !slices.ContainsFunc(l.objects, hasOwner) && !slices.ContainsFunc(others, func(other replayed) bool { return hasOwner(other.Object) })
	}
	ref := d.ref(parent.Object)
	ref.Namespace = ""
	if strings.HasSuffix(ref.Name, "*") || slices.ContainsFunc(others, func(other replayed) bool {
		controller := metav1.GetControllerOfNoCopy(other.Object)
		return controller == nil || controller.Kind != parent.Key.Kind || controller.Name != other.expand(ref.Name)
	}) {
		return nil, false
	}
	return &ref, false
}

// unasserted matches the fields that an expectation says in another way, or that are only wording.
var unasserted = regexp.MustCompile(`^metadata\.(ownerReferences|generateName|managedFields)|onditions\[[^]]*\]\.message$`)

// match returns what controllers had done to the objects of a look, less what differs in the replays.
func (d *draft) match(l look, end int, others []replayed) map[string]any {
	first := l.objects[0]
	r, kind := d.cluster.ByUID[first.GetUID()], first.GroupVersionKind()
	written := d.writtenFields(r)
	var siblings []map[string]any
	for _, object := range l.objects {
		siblings = append(siblings, leavesOf(object.Object))
	}
	var atEnd map[string]any
	if state := d.stateAt(r.Key, end); state != nil {
		atEnd = leavesOf(state.Object)
	}
	top := field{schema: d.kinds.Schema(kind)}
	kept := map[string]any{}
	pick(top, first.Object, func(at field, leaf any) bool {
		if written[at.path] == 0 && !d.isProgress(r, at, leaf) || unasserted.MatchString(at.path) || diff.IsSecret(r.Key, at.path) ||
			!d.repeatable(r, at.path, leaf) || d.secrets.holdsAny(vars.Format(leaf)) ||
			slices.ContainsFunc(siblings, func(leaves map[string]any) bool { return !reflect.DeepEqual(leaves[at.path], leaf) }) {
			return false
		}
		repeated := !slices.ContainsFunc(others, func(other replayed) bool {
			return !reflect.DeepEqual(other.leaves[other.expand(d.inText.Replace(at.path))], other.expandData(d.data(at.name, leaf)))
		})
		if !repeated && reflect.DeepEqual(atEnd[at.path], leaf) {
			d.unrepeated = append(d.unrepeated, r.Key.String()+" "+at.path)
		}
		if repeated {
			kept[at.path] = leaf
		}
		return false
	})
	d.shorten(kept, written)
	picked, _ := pick(top, first.Object, func(at field, _ any) bool { return kept[at.path] != nil }).(map[string]any)

	if l.key.Name != "" {
		earlier := d.matched[r.Key]
		d.matched[r.Key] = picked
		picked = withAbsences(top, picked, earlier, func(path string) bool {
			return !hasField(siblings[0], path) && !slices.ContainsFunc(others, func(other replayed) bool { return hasField(other.leaves, path) }) &&
				strings.ContainsAny(path, ".[")
		})
	}
	if picked == nil {
		return nil
	}
	return d.data("", picked).(map[string]any)
}

// shorten drops the deepest fields of a long match, level by level. Those stay that a test is likeliest to be
// about: the status, what was written again, and what repeats a value of the test's own.
func (d *draft) shorten(leaves map[string]any, written map[string]int) {
	const mostOthers = 20
	byDepth, others := map[int][]string{}, 0
	for path, leaf := range leaves {
		if !diff.Covers("status", path) && written[path] < 2 && !d.givenValues[vars.Format(leaf)] {
			depth := len(diff.Ancestors(path))
			byDepth[depth], others = append(byDepth[depth], path), others+1
		}
	}
	for _, depth := range slices.Backward(slices.Sorted(maps.Keys(byDepth))) {
		if others <= mostOthers {
			return
		}
		for _, path := range byDepth[depth] {
			delete(leaves, path)
			others--
		}
	}
}

func hasField(leaves map[string]any, path string) bool {
	return slices.ContainsFunc(sortedKeys(leaves), func(leaf string) bool { return diff.Covers(path, leaf) })
}

// isProgress reports whether a field says how far the cluster has got with a workload: a count, or a phase. That of a
// test's own Job or Pod would prove nothing.
func (d *draft) isProgress(r *model.Record, at field, leaf any) bool {
	count, isCount := leaf.(int64)
	return equiv.ClusterOwnsStatus(r.Key.GroupKind()) && at.path == "status."+at.name && (isCount && count > 0 || at.name == "phase") && (!r.Given || !d.unverified)
}

// writtenFields counts how often controllers have changed each path, which leaves out the server's defaults.
// Those that a custom resource got as the command created it count, since a CRD or a webhook gave them.
func (s *source) writtenFields(r *model.Record) map[string]int {
	paths := map[string]int{}
	for _, i := range s.edits[r.Object.GetUID()] {
		entry := &s.History.Entries[i]
		request := entry.Request
		if request == nil {
			request = entry.Input
		}
		write := request.Writes[0]
		sent, _ := sentData(request.Body).(map[string]any)
		var before, after map[string]any
		switch {
		case entry.Request != nil && write.Before != nil:
			before, after = write.Before.Object, write.After.Object
		case entry.Request != nil && sent != nil:
			after = sent
		case entry.Request != nil, write.Before == nil && sent != nil && s.isCustom(r.Key.GroupKind()):
			before, after = sent, write.After.Object
		}
		earlier := leavesOf(before)
		for path, leaf := range leavesOf(after) {
			if !reflect.DeepEqual(earlier[path], leaf) {
				paths[path]++
			}
		}
	}
	return paths
}
