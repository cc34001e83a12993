package check

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rehearse/rehearse/internal/diff"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/kube"
)

// snapshot is the normalised state of a run at one moment, by normalised key.
type snapshot map[kube.Key]*group

// group is the objects that share a normalised key: one, unless their names are generated.
type group struct {
	count int
	// fields holds each leaf as JSON, or as a sorted JSON list where several share a path.
	fields map[string]string
	// sample is the true key of one of the objects.
	sample     kube.Key
	controller string
	// incidental objects are the cluster's own, and no controller has touched them.
	incidental bool
	// ambient objects are the cluster's own, so whether they exist is not a controller's doing.
	ambient bool
}

// clusterRun reports whether the cluster's own controllers write a kind's status and dependents.
func clusterRun(kind schema.GroupKind) bool {
	switch kind.Group {
	case "apps", "batch", "autoscaling", "policy", "apiextensions.k8s.io":
		return true
	case "":
		return slices.Contains([]string{"Pod", "Service", "PersistentVolumeClaim", "PersistentVolume", "Namespace", "Node", "ReplicationController", "ResourceQuota"}, kind.Kind)
	}
	return false
}

// derived reports whether an object is the like of a ReplicaSet or a pod, which depends on the
// road taken as well as on the end reached.
func derived(r *record) bool {
	if r.maker != "" || r.given {
		return false
	}
	owner := metav1.GetControllerOfNoCopy(r.object)
	return owner != nil && clusterRun(kindOf(*owner)) || r.key.Group == "apps" || r.key.Group == "" && r.key.Kind == "Pod"
}

func (w *world) snapshot() snapshot {
	n := newNormaliser(w)
	state := snapshot{}
	leaves := map[kube.Key]map[string][]string{}
	for _, r := range w.records {
		if !r.live || r.key.IsChatter() || derived(r) {
			continue
		}
		key := n.key(r.key)
		if state[key] == nil {
			ambient := r.maker == "" && !r.given
			state[key] = &group{sample: r.key, controller: w.responsible(r), ambient: ambient, incidental: ambient && r.editor == ""}
			leaves[key] = map[string][]string{}
		}
		state[key].count++
		f := flattener{normaliser: n, leaves: leaves[key], secret: diff.IsSecret(key, "data")}
		for name, value := range r.object.Object {
			if name != "status" || !clusterRun(key.GroupKind()) {
				f.walk(diff.Field("", name), name, value)
			}
		}
	}
	for key, g := range state {
		g.fields = make(map[string]string, len(leaves[key]))
		for path, values := range leaves[key] {
			g.fields[path] = joinLeaves(values)
		}
	}
	return state
}

func joinLeaves(values []string) string {
	if len(values) == 1 {
		return values[0]
	}
	if slices.Contains(values, anything) {
		return anything
	}
	slices.Sort(values)
	return "[" + strings.Join(values, ",") + "]"
}

func (s snapshot) keys() []kube.Key { return slices.SortedFunc(maps.Keys(s), kube.Key.Compare) }

// countPath stands in a Difference for the number of objects under one normalised name.
const countPath = "(objects)"

// EndState returns the normalised state after the last step: each object's fields, by path, as
// JSON. It leaves out what the cluster made by itself, and hides the values of Secrets.
func EndState(h *history.History) map[string]map[string]string {
	state := map[string]map[string]string{}
	for key, g := range newWorld(h).advance(endOfSteps(h)).snapshot() {
		if g.incidental {
			continue
		}
		fields := map[string]string{countPath: strconv.Itoa(g.count)}
		for path, value := range g.fields {
			if diff.IsSecret(key, path) {
				fields[path] = diff.Hidden
			} else if value != anything {
				fields[path] = value
			}
		}
		name := strings.ToLower(key.GroupKind().String()) + "/" + key.Name
		if key.Namespace != "" && g.sample.Namespace != h.Namespace {
			name += " in " + key.Namespace
		}
		state[name] = fields
	}
	return state
}
