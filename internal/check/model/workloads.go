package model

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Workload is the running pods of one of a root's children. The pods that a controller makes itself count as one.
type Workload struct {
	// Record is the child, or the first of those pods.
	*Record
	// Pods are oldest first.
	Pods []*Record
}

// Workloads returns those of a root. It leaves out Jobs, whose pods are not meant to be ready, and workloads
// whose status the scenario writes.
func (c *Cluster) Workloads(root *Record) (all []Workload) {
	places := map[*Record]int{}
	for _, pod := range c.Records {
		if !pod.Live || pod.Key.Group != "" || pod.Key.Kind != "Pod" || Terminating(pod.Object) || Finished(pod.Object) || c.RootOf(pod) != root {
			continue
		}
		child, counts := pod, true
		for child.Creator == "" && c.Parent(child.Object) != nil && c.Parent(child.Object) != root {
			child = c.Parent(child.Object)
			counts = counts && child.Key.Group != "batch" && !child.StatusGiven
		}
		if !counts {
			continue
		}
		group := child
		if child == pod {
			group = root
		}
		if _, known := places[group]; !known {
			places[group], all = len(all), append(all, Workload{Record: child})
		}
		all[places[group]].Pods = append(all[places[group]].Pods, pod)
	}
	return all
}

// Serves reports whether any of its pods is ready.
func (w Workload) Serves() bool { return slices.ContainsFunc(w.Pods, IsReady) }

// Newest returns the pods that are of the same revision as the newest.
func (w Workload) Newest() Workload {
	type revision struct {
		owner types.UID
		hash  string
	}
	revisionOf := func(pod *Record) revision {
		return revision{ControllingUID(pod.Object), pod.Object.GetLabels()[appsv1.ControllerRevisionHashLabelKey]}
	}
	newest := revisionOf(w.Pods[len(w.Pods)-1])
	w.Pods = slices.DeleteFunc(slices.Clone(w.Pods), func(pod *Record) bool { return revisionOf(pod) != newest })
	return w
}

// IsReady reports whether a pod is.
func IsReady(pod *Record) bool {
	return slices.ContainsFunc(Conditions(pod.Object), func(c Condition) bool { return c.Type == "Ready" && c.True })
}

// HasFailingPods reports whether the newest revision of some workload of a root has no ready pod.
func (c *Cluster) HasFailingPods(root *Record) bool {
	return slices.ContainsFunc(c.Workloads(root), func(w Workload) bool { return !w.Newest().Serves() })
}

// HasFinished reports whether a root has had Pods or Jobs that ran to their end, and has no other pod. Its work is
// then over, whatever its spec says.
func (c *Cluster) HasFinished(root *Record) bool {
	ended := false
	for _, r := range c.Records {
		isPod := r.Key.Group == "" && r.Key.Kind == "Pod"
		if !isPod && r.Key.Group != "batch" && r.Key.Group != "apps" || c.RootOf(r) != root {
			continue
		}
		if Finished(r.Object) {
			ended = true
		} else if r.Live {
			return false
		}
	}
	return ended
}
