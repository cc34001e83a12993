package equiv

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/check/model"
	"github.com/rehearse/rehearse/internal/history/diff"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// upgrade compares a cluster that was upgraded with a fresh install. Unlike a fault, an upgrade may leave its mark:
// what does no harm is ignored, and what a release may have chosen to keep is a guess.
type upgrade struct {
	fresh, before, after State
	cluster              *model.Cluster
	// at is the entry of the upgrade.
	at int
}

// CompareAcrossUpgrade lists how a cluster differs from a fresh install at the checkpoint of a step. It was upgraded at
// an entry, from the state before.
func (r *Reference) CompareAcrossUpgrade(step int, before State, at int, cluster *model.Cluster) []Mismatch {
	found := r.Compare(step, cluster)
	if len(found) == 0 {
		return nil
	}
	u := upgrade{fresh: r.checkpoints[step][0], before: before, after: Snapshot(cluster), cluster: cluster, at: at}
	found = slices.DeleteFunc(found, u.isHistory)
	memory := u.memory(found)
	found = dropFields(found, u.isHarmless)
	for i := range found {
		switch m := &found[i]; {
		case m.Got > m.Want:
			m.Guess = cmp.Or(u.guessSurplus(*m), memory)
		case m.Got < m.Want:
			m.Guess = memory
		case m.Certain() && m.Source == nil:
			certain := slices.DeleteFunc(slices.Clone(m.Fields), func(d verdict.Difference) bool { return u.guessField(m.Key, d) != "" })
			if len(certain) == 0 {
				m.Guess = u.guessField(m.Key, m.Fields[0])
			} else if m.Guess = memory; memory == "" {
				m.Fields = certain
			}
		}
	}
	return found
}

// record returns an object of a mismatch: one from the upgraded cluster, or if that has too few, from the fresh one.
func (u upgrade) record(m Mismatch) model.Record {
	states := []State{u.after, u.fresh}
	if m.Got < m.Want {
		slices.Reverse(states)
	}
	for _, state := range states {
		if live := state.live[m.Key]; len(live) > 0 {
			return live[0]
		}
		for _, live := range state.live {
			if live[0].Key == m.Example {
				return live[0]
			}
		}
	}
	return model.Record{Key: m.Example, Object: &kube.Object{}}
}

var claimKinds = sets.New("PersistentVolumeClaim", "PersistentVolume")

// isHistory reports whether a mismatch is about what no release can change: work that has finished, a claim that
// outlasts its use, what the scenario or a release's setup supplied, or an object that is stored at another version.
func (u upgrade) isHistory(m Mismatch) bool {
	r := u.record(m)
	if fresh := u.fresh.live[m.Key]; m.Got == m.Want && len(fresh) > 0 && fresh[0].Object.GetAPIVersion() != r.Object.GetAPIVersion() {
		return true
	}
	supplied := r.Given && u.cluster.Reconciler(m.Key.GroupKind()) == ""
	return model.Finished(r.Object) || m.Got > m.Want && (supplied || claimKinds.Has(m.Key.GroupKind().String()))
}

// memory names something that was rightly kept from the previous release, and from which any other difference may follow.
func (u upgrade) memory(all []Mismatch) string {
	for _, m := range all {
		differsIn := func(path string) bool {
			return slices.ContainsFunc(m.Fields, func(d verdict.Difference) bool { return diff.Covers(path, d.Path) })
		}
		switch {
		case u.record(m).Given && u.cluster.Reconciler(m.Key.GroupKind()) != "" && differsIn("spec"):
			return "the outcome of a default that the previous release stored in " + m.Key.String()
		case workloads.Has(m.Key.GroupKind().String()) && differsIn("spec.selector"):
			return "the outcome of keeping the selector of " + m.Key.String() + ", which cannot be changed"
		case m.Got < m.Want && slices.ContainsFunc(all, func(kept Mismatch) bool {
			return kept.Got > kept.Want && kept.Key.GroupKind() == m.Key.GroupKind() && u.record(kept).FirstSeen < u.at
		}):
			return "the outcome of keeping a " + m.Key.Kind + " under the name that the previous release gave it"
		}
	}
	return ""
}

// isHarmless reports whether a field only describes an object and a fresh install lacks it. The check cleanup
// tells whether an old finalizer is still cleared.
func (u upgrade) isHarmless(key kube.Key, d verdict.Difference) bool {
	if d.Path == "metadata.finalizers" {
		return d.Got != ""
	}
	return d.Want == "" && (describes(d.Path) || diff.Covers("status", d.Path) && u.isUnchanged(key, d))
}

func describes(path string) bool {
	return strings.Contains(path, "metadata.labels") || strings.Contains(path, "metadata.annotations")
}

func (u upgrade) isUnchanged(key kube.Key, d verdict.Difference) bool {
	earlier := u.before.groups[key]
	return earlier != nil && earlier.fields[d.Path] == d.Got
}

// immutableFields holds, by kind, the fields that the API server lets nobody change.
var immutableFields = map[string][]string{
	"Deployment.apps":                       {"spec.selector"},
	"DaemonSet.apps":                        {"spec.selector"},
	"StatefulSet.apps":                      {"spec.selector", "spec.serviceName", "spec.volumeClaimTemplates", "spec.podManagementPolicy"},
	"Job.batch":                             {"spec.selector", "spec.template", "spec.completions", "spec.completionMode"},
	"Pod":                                   {"spec"},
	"PersistentVolumeClaim":                 {"spec"},
	"Service":                               {"spec.clusterIP", "spec.clusterIPs"},
	"Secret":                                {"type"},
	"RoleBinding.rbac.authorization.k8s.io": {"roleRef"},
	"ClusterRoleBinding.rbac.authorization.k8s.io": {"roleRef"},
}

// guessField says why a release may have chosen to leave a field unlike a fresh install's, or returns "".
func (u upgrade) guessField(key kube.Key, d verdict.Difference) string {
	switch {
	case slices.ContainsFunc(immutableFields[key.GroupKind().String()], func(path string) bool { return diff.Covers(path, d.Path) }):
		return "a field that cannot be changed"
	case !u.isUnchanged(key, d) || d.Path == "metadata.finalizers":
		return ""
	case d.Want == "":
		return "a field that the previous release left"
	case diff.Covers("metadata", d.Path) || diff.Covers("status", d.Path):
		return "a record of how the object was made"
	}
	return ""
}

var (
	workloads = sets.New("Deployment.apps", "StatefulSet.apps", "DaemonSet.apps", "ReplicaSet.apps", "CronJob.batch", "Pod")
	// dataKinds hold what a release is right not to delete.
	dataKinds = sets.New("Secret", "Namespace")
)

// guessSurplus says why an object that a fresh install lacks may be meant, or returns "". One that still runs pods
// is stranded, and so is one that the new release has made again under another name.
func (u upgrade) guessSurplus(m Mismatch) string {
	old, kind := u.record(m), m.Key.GroupKind().String()
	if m.Want == 0 && old.FirstSeen > u.at {
		return "something that the new release made in order to take over"
	}
	successor := slices.IndexFunc(u.cluster.Records, func(r *model.Record) bool {
		return r.Live && r.Creator != "" && r.FirstSeen > u.at && r.Key.GroupKind() == m.Key.GroupKind() && model.ControllingUID(r.Object) == model.ControllingUID(old.Object)
	})
	scaledDown := slices.Equal(valuesAt(old.Object.Object, []string{"spec", "replicas"}), []string{"0"})
	switch {
	case workloads.Has(kind) && !scaledDown:
		return ""
	case successor < 0 || scaledDown || dataKinds.Has(kind):
		return "something that the previous release left, and that does no harm"
	case m.Want == 0 && areRevisions(old.Key.Name, u.cluster.Records[successor].Key.Name):
		return "an earlier revision"
	}
	return ""
}

// areRevisions reports whether two names differ only in a last part that looks like a number or a hash.
func areRevisions(one, other string) bool {
	stem := strings.LastIndexAny(one, "-.") + 1
	return stem > 0 && len(one) == len(other) && one[:stem] == other[:stem] && strings.ContainsAny(one[stem:]+other[stem:], "0123456789")
}
