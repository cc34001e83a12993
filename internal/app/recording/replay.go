package recording

import (
	"context"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/base/vars"
	"github.com/rehearse/rehearse/internal/check/model"
	"github.com/rehearse/rehearse/internal/engine/step"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// snapshot is a replay's objects after one step.
type snapshot struct {
	namespace string
	objects   []*kube.Object
	// events holds every Event so far.
	events []*kube.Object
}

// replayed is one object of a snapshot.
type replayed struct {
	*kube.Object
	snapshot
	leaves map[string]any
}

// replay plays a scenario, and returns its result and the snapshot after each step that it got through.
func (s *source) replay(ctx context.Context, story *scenario.Scenario, nth int64) (verdict.Result, map[int]snapshot) {
	result := s.Judge.Judge(ctx, verdict.Job{Scenario: story, Seed: s.Seed + nth, SkipProbes: true, KeepHistory: true})
	snapshots := map[int]snapshot{}
	if h := result.History; h != nil {
		cluster, read := model.New(h), 0
		var events []*kube.Object
		for _, i := range model.Checkpoints(h) {
			for ; read < i; read++ {
				if change := h.Entries[read].Change; change != nil && kube.IsEvent(change.Object) {
					events = append(events, change.Object)
				}
			}
			taken := snapshot{namespace: h.Namespace, events: events}
			for _, r := range cluster.Advance(i).Records {
				if r.Live {
					taken.objects = append(taken.objects, r.Object)
				}
			}
			snapshots[h.Entries[i].Step] = taken
		}
	}
	return result, snapshots
}

func (s snapshot) lookup(name string) (any, bool, error) {
	return s.namespace, name == "NAMESPACE", nil
}

func (s snapshot) expand(text string) string {
	expanded, _ := vars.Known(text, s.lookup) // The lookup cannot fail.
	return expanded
}

func (s snapshot) expandData(data any) any {
	expanded, _ := vars.Data(data, s.lookup, vars.Known)
	return expanded
}

// selected returns the objects of a key's kind that a step's selection would find.
func (s snapshot) selected(key kube.Key, selection step.Selection) (found []replayed) {
	namespace, wanted := s.expand(selection.Object.Namespace), labels.Set{}
	if namespace == "" && key.Namespace != "" {
		namespace = s.namespace
	}
	for name, value := range selection.Labels {
		wanted[name] = s.expand(value)
	}
	name, wild := strings.CutSuffix(s.expand(selection.Object.Name), "*")
	for _, object := range s.objects {
		other := kube.KeyOf(object)
		if other.GroupKind() == key.GroupKind() && other.Namespace == namespace && wanted.AsSelector().Matches(labels.Set(object.GetLabels())) &&
			(other.Name == name || (wild || name == "") && strings.HasPrefix(other.Name, name)) {
			found = append(found, replayed{object, s, leavesOf(object.Object)})
		}
	}
	return found
}
