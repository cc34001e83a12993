package model

import (
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/rehearse/rehearse/internal/base/kube"
)

// StatefulSetsOf returns the StatefulSets, oldest first and alive or not, whose templates give a claim
// its name. Such a claim is part of its StatefulSet, though by default no owner reference says so.
func (c *Cluster) StatefulSetsOf(claim kube.Key) []*Record {
	if claim.Group != "" || claim.Kind != "PersistentVolumeClaim" {
		return nil
	}
	var sets []*Record
	for _, r := range c.Records {
		if r.Key.Group != "apps" || r.Key.Kind != "StatefulSet" || r.Key.Namespace != claim.Namespace {
			continue
		}
		templates, _, _ := unstructured.NestedSlice(r.Object.Object, "spec", "volumeClaimTemplates")
		if slices.ContainsFunc(templates, func(item any) bool {
			template, _ := item.(map[string]any)
			name, _, _ := unstructured.NestedString(template, "metadata", "name")
			ordinal, named := strings.CutPrefix(claim.Name, name+"-"+r.Key.Name+"-")
			_, err := strconv.ParseUint(ordinal, 10, 32)
			return named && err == nil
		}) {
			sets = append(sets, r)
		}
	}
	return sets
}

// Parent returns what controls an object, or else the latest StatefulSet that claims it, or nil.
func (c *Cluster) Parent(state *kube.Object) *Record {
	if uid := ControllingUID(state); uid != "" {
		return c.ByUID[uid]
	}
	if sets := c.StatefulSetsOf(kube.KeyOf(state)); len(sets) > 0 {
		return sets[len(sets)-1]
	}
	return nil
}

// claimProtection keeps a claim for as long as a pod mounts it.
const claimProtection = "kubernetes.io/pvc-protection"

// Mounted reports whether an object is a claim that cannot be deleted yet because a pod mounts it.
func (c *Cluster) Mounted(state *kube.Object) bool {
	return slices.Contains(state.GetFinalizers(), claimProtection) && slices.ContainsFunc(c.Records, func(r *Record) bool {
		if !r.Live || r.Key.Group != "" || r.Key.Kind != "Pod" || r.Key.Namespace != state.GetNamespace() {
			return false
		}
		volumes, _, _ := unstructured.NestedSlice(r.Object.Object, "spec", "volumes")
		return slices.ContainsFunc(volumes, func(item any) bool {
			volume, _ := item.(map[string]any)
			name, _, _ := unstructured.NestedString(volume, "persistentVolumeClaim", "claimName")
			return name == state.GetName()
		})
	})
}
