package check

import (
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/rehearse/rehearse/internal/kube"
)

// claimants returns the StatefulSets, oldest first and alive or not, whose templates give a claim
// its name. Such a claim is part of its StatefulSet, though by default no owner reference says so.
func (w *world) claimants(claim kube.Key) []*record {
	if claim.Group != "" || claim.Kind != "PersistentVolumeClaim" {
		return nil
	}
	var sets []*record
	for _, r := range w.records {
		if r.key.Group != "apps" || r.key.Kind != "StatefulSet" || r.key.Namespace != claim.Namespace {
			continue
		}
		templates, _, _ := unstructured.NestedSlice(r.object.Object, "spec", "volumeClaimTemplates")
		if slices.ContainsFunc(templates, func(item any) bool {
			template, _ := item.(map[string]any)
			name, _, _ := unstructured.NestedString(template, "metadata", "name")
			ordinal, named := strings.CutPrefix(claim.Name, name+"-"+r.key.Name+"-")
			_, err := strconv.ParseUint(ordinal, 10, 32)
			return named && err == nil
		}) {
			sets = append(sets, r)
		}
	}
	return sets
}

// parent returns what controls an object, or else the latest StatefulSet that claims it, or nil.
func (w *world) parent(state *kube.Object) *record {
	if uid := controllingUID(state); uid != "" {
		return w.byUID[uid]
	}
	if sets := w.claimants(kube.KeyOf(state)); len(sets) > 0 {
		return sets[len(sets)-1]
	}
	return nil
}

// claimProtection keeps a claim for as long as a pod mounts it.
const claimProtection = "kubernetes.io/pvc-protection"

// mounted reports whether a pod keeps an object from being deleted, which no controller can hurry.
func (w *world) mounted(state *kube.Object) bool {
	return slices.Contains(state.GetFinalizers(), claimProtection) && slices.ContainsFunc(w.records, func(r *record) bool {
		if !r.live || r.key.Group != "" || r.key.Kind != "Pod" || r.key.Namespace != state.GetNamespace() {
			return false
		}
		volumes, _, _ := unstructured.NestedSlice(r.object.Object, "spec", "volumes")
		return slices.ContainsFunc(volumes, func(item any) bool {
			volume, _ := item.(map[string]any)
			name, _, _ := unstructured.NestedString(volume, "persistentVolumeClaim", "claimName")
			return name == state.GetName()
		})
	})
}
