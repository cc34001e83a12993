package check

import (
	"fmt"
	"slices"

	"github.com/rehearse/rehearse/internal/check/model"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// available is the conventional condition that holds for as long as any pod serves, even an old one.
const available = "Available"

// ReadyConditions holds the conditions by which controllers say that an object is ready, if those are
// not the conventional ones.
type ReadyConditions map[string][]string

func (named ReadyConditions) of(controller string) []string {
	if types := named[controller]; len(types) > 0 {
		return types
	}
	return []string{"Ready", available}
}

func judgeTruthful(e Evidence) Outcome {
	found, cluster, judged := newFindings(e.History), model.New(e.History), false
	for _, at := range model.Checkpoints(e.History) {
		claims, unready := e.ReadyConditions.falseClaims(cluster.Advance(at))
		for _, claim := range claims {
			found.add(at, claim.finding(cluster))
		}
		judged = judged || unready
	}
	if !judged {
		return nothingToJudge("no object with a condition such as Ready had a workload that was not ready")
	}
	return Outcome{Findings: found.list}
}

// MayCorrect reports whether a status is now false in a way that a controller which polls would put right.
func (named ReadyConditions) MayCorrect(h *history.History) bool {
	claims, _ := named.falseClaims(model.New(h).Advance(len(h.Entries)))
	return slices.ContainsFunc(claims, func(claim falseClaim) bool { return !claim.namesGeneration() || claim.wasTrue(h) })
}

// falseClaim is a condition that says that a root is ready, and a workload that is not.
type falseClaim struct {
	root      *model.Record
	condition model.Condition
	workload  model.Workload
}

// falseClaims also reports whether there was anything to be wrong about.
func (named ReadyConditions) falseClaims(cluster *model.Cluster) (claims []falseClaim, unready bool) {
	for _, root := range cluster.Records {
		controller := cluster.Reconciler(root.Key.GroupKind())
		if !root.Live || !cluster.IsRoot(root) || model.Terminating(root.Object) || root.StatusGiven || cluster.Stopped[controller] {
			continue
		}
		conditions := model.Conditions(root.Object)
		// Ready may then mean that the old pods serve.
		rollingOut := slices.ContainsFunc(conditions, func(c model.Condition) bool {
			return c.True && (c.Type == "Progressing" || c.Type == "Reconciling" || complaint.MatchString(c.Type))
		})
		for _, condition := range conditions {
			if !slices.Contains(named.of(controller), condition.Type) {
				continue
			}
			for _, workload := range cluster.Workloads(root) {
				if workload.Newest().Serves() {
					continue
				}
				unready = true
				isCurrent := condition.Generation == 0 || condition.Generation == root.Object.GetGeneration()
				if condition.True && isCurrent && (!workload.Serves() || condition.Type != available && !rollingOut) {
					claims = append(claims, falseClaim{root, condition, workload})
				}
			}
		}
	}
	return claims, unready
}

func (c falseClaim) namesGeneration() bool {
	return c.condition.Generation != 0 || c.root.Object.GetGeneration() == 1
}

// wasTrue reports whether one of the newest pods has been ready.
func (c falseClaim) wasTrue(h *history.History) bool {
	pods := c.workload.Newest().Pods
	return slices.ContainsFunc(h.Entries, func(entry history.Entry) bool {
		return entry.Change != nil && slices.ContainsFunc(pods, func(pod *model.Record) bool {
			return pod.Object.GetUID() == entry.Change.Object.GetUID() && model.IsReady(&model.Record{Object: entry.Change.Object})
		})
	})
}

func (c falseClaim) finding(cluster *model.Cluster) verdict.Finding {
	pods := "no pod of " + c.workload.Key.String()
	if c.workload.Key.Kind == "Pod" {
		pods = "none of its pods"
	}
	finding := verdict.Finding{
		Check: scenario.CheckTruthful, Controller: cluster.Reconciler(c.root.Key.GroupKind()), Object: &c.root.Key, Cause: c.condition.Type + " with no pod",
		Message: fmt.Sprintf("%s says %s, and %s is ready", c.root.Key, c.condition.Type, pods),
		Diff:    []verdict.Difference{{Path: "status.conditions[type=" + c.condition.Type + "].status", Want: `"False"`, Got: isTrue}},
	}
	if !c.workload.Serves() {
		return finding
	}
	finding.Cause = c.condition.Type + " in a rollout"
	finding.Message = fmt.Sprintf("%s says %s for generation %d, and only old pods of %s are ready",
		c.root.Key, c.condition.Type, c.root.Object.GetGeneration(), c.workload.Key)
	if !c.namesGeneration() {
		finding.Severity, finding.Cause = verdict.SeverityWarning, "perhaps "+finding.Cause
		finding.Message = fmt.Sprintf("%s says %s, and only old pods of %s are ready", c.root.Key, c.condition.Type, c.workload.Key)
		finding.Detail = "This is only a warning, because the status has no observedGeneration, and so may be about the old spec."
	}
	return finding
}
