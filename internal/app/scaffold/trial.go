package scaffold

import (
	"cmp"
	"context"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/rehearse/rehearse/internal/app/report"
	"github.com/rehearse/rehearse/internal/backend"
	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/engine"
	"github.com/rehearse/rehearse/internal/engine/lint"
	"github.com/rehearse/rehearse/internal/format/project"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
	"github.com/rehearse/rehearse/internal/launch/executable"
	"github.com/rehearse/rehearse/internal/launch/operator"
)

// randomPart matches what apimachinery's rand.String adds to a name. On the virtual clock it may be the same in every run.
var randomPart = regexp.MustCompile(`-[bcdfghjklmnpqrstvwxz2456789]{5,10}(-|$)`)

// trial runs the controller of the project file, to learn what it does with a sample.
type trial struct {
	repo       *repository
	controller string
	// engine is nil when the controller cannot be run.
	engine    *engine.Engine
	operators map[string]*operator.Operator
	// stuck says that the controller does not start, so that no sample will fare better.
	stuck bool
}

func openTrial(ctx context.Context, repo *repository, name string, on backend.Backend) *trial {
	t := &trial{repo: repo, controller: name}
	if err := t.open(ctx, on); err != nil && ctx.Err() == nil {
		repo.notef("The scenarios have not been run, and so expect nothing of the controller yet: %v", err)
		repo.notef("To have the `expect` steps written, mend that, delete %s, and run `rehearse init` again.", scenarioFile)
	}
	return t
}

func (t *trial) open(ctx context.Context, on backend.Backend) error {
	// The file may be the user's own, from before.
	p, err := project.Load(t.repo.path(projectFile))
	if err != nil {
		return report.MaskMistakes(err, []string{t.repo.path(projectFile)})
	}
	if names := slices.Sorted(maps.Keys(p.Controllers)); len(names) > 0 && p.Controllers[t.controller] == nil {
		t.controller = names[0]
	}
	if on == nil {
		return nil
	}
	if declared := p.Controllers[t.controller]; declared != nil && len(declared.Build) > 0 {
		t.repo.notef("The scenarios have not been run, since `%s` may change your files. Run `rehearse run scenarios`, and add `expect` steps for what the controller makes.",
			strings.Join(declared.Build, " "))
		return nil
	}
	if t.operators, err = executable.Operators(ctx, p, []string{t.controller}); err != nil {
		return err
	}
	if err := t.operators[t.controller].Launcher.Prepare(ctx); err != nil {
		return err
	}
	t.engine = engine.New(engine.Config{Backend: on, Operators: t.operators, Quiet: p.Quiet})
	return nil
}

// observation is what one run showed of a sample.
type observation struct {
	accepted, passed bool
	children         []child
}

func (o observation) score() int {
	return points(4, len(o.children) > 0) + points(2, o.passed) + points(1, o.accepted)
}

// choose returns the first sample that passes and gets children, or else the one that came nearest.
func (t *trial) choose(ctx context.Context, candidates []lifecycle) lifecycle {
	chosen := candidates[0]
	if t.engine == nil {
		return chosen
	}
	var best observation
	for _, candidate := range candidates {
		if seen := t.observe(ctx, candidate, 1); seen.score() > best.score() {
			chosen, best = candidate, seen
		}
		if best.passed && len(best.children) > 0 {
			break
		}
	}
	switch kind := chosen.sample.GetKind(); {
	case t.stuck:
		t.repo.notef("The controller does not start. Mend its entry in %s, delete %s, and run `rehearse init` again.", projectFile, scenarioFile)
	case !best.accepted:
		t.repo.notef("No sample of %s was accepted. Mend it in %s, or delete that file and run `rehearse init --sample FILE`.", kind, scenarioFile)
	case len(best.children) == 0:
		t.repo.notef("The controller made no object for the %s %s. In %s, give it a spec that the controller acts on, and add `expect` steps for what follows.",
			kind, chosen.sample.GetName(), scenarioFile)
		op := t.operators[t.controller]
		if settings := slices.AppendSeq(slices.Clone(op.Args), maps.Values(op.Env)); op.Namespace != "" && strings.Contains(strings.Join(settings, " "), op.Namespace) {
			t.repo.notef("If it watches only the namespace that it is given, put %s for %s in its `args` and `env`.", scenarioNamespace, op.Namespace)
		}
	default:
		chosen.children = inCommon(best.children, t.observe(ctx, chosen, 2).children)
	}
	return chosen
}

// inCommon keeps what two runs agree on. Of names that differ, it keeps their common start.
func inCommon(first, second []child) (common []child) {
	for _, one := range first {
		if !slices.Contains(second, one) {
			longest := ""
			for _, other := range second {
				for end := len(longest); other.kind == one.kind && end < len(one.name); end++ {
					if one.name[end] == '-' && strings.HasPrefix(other.name, one.name[:end+1]) && !slices.Contains(first, other) {
						longest = one.name[:end+1]
					}
				}
			}
			if longest == "" {
				continue
			}
			one.name = longest + "*"
		}
		// A pattern may select other children too, and can claim only what holds for them all.
		for _, other := range first {
			if prefix, isPattern := strings.CutSuffix(one.name, "*"); isPattern && other.kind == one.kind && strings.HasPrefix(other.name, prefix) {
				one.controlled, one.gone = one.controlled && other.controlled, one.gone && other.gone
			}
		}
		if !slices.Contains(common, one) {
			common = append(common, one)
		}
	}
	return common[:min(len(common), maxChildren)]
}

func (t *trial) observe(ctx context.Context, l lifecycle, seed int64) observation {
	if t.stuck || ctx.Err() != nil {
		return observation{}
	}
	// The wait is shorter than an expectation's, so that what appears in it can be expected.
	steps := append(l.creation(), field("wait", "5s"), field("delete", l.reference()), field("expectGone", l.reference()))
	text, err := yamlfile.Marshal(document("trial", t.controller).with("steps", steps))
	if err != nil {
		return observation{}
	}
	stories, err := scenario.Parse(t.repo.path(scenarioFile), text)
	if err != nil || lint.Scenarios(stories, t.operators) != nil {
		return observation{}
	}
	result := t.engine.Judge(ctx, verdict.Job{Scenario: stories[0], Seed: seed, KeepHistory: true})
	if t.stuck = result.Verdict == verdict.Error && result.Unplayed == len(steps); result.History == nil {
		return observation{}
	}
	seen := childrenIn(result.History, l, len(l.fixtures))
	seen.passed = result.Verdict == verdict.Pass
	return seen
}

// childrenIn finds the objects that the controller made once the sample was applied, at that step, and
// that were still there when the sample was deleted, two steps later.
func childrenIn(past *history.History, l lifecycle, applied int) (seen observation) {
	var sample types.UID
	var made []*kube.Object
	deleted := map[types.UID]int{}
	for _, entry := range past.Entries {
		if change := entry.Change; change != nil && change.Type == watch.Deleted {
			deleted[change.Object.GetUID()] = entry.Step
		} else if change != nil && change.Object.GetKind() == l.sample.GetKind() && change.Object.GetName() == l.sample.GetName() {
			sample, seen.accepted = change.Object.GetUID(), true
		}
		if entry.Request != nil && entry.Request.IsWrite() && (entry.Step == applied || entry.Step == applied+1) {
			for _, write := range entry.Request.Writes {
				if write.Before == nil && write.After != nil && write.After.GetUID() != "" && !kube.KeyOf(write.After).IsEventOrLease() {
					made = append(made, write.After)
				}
			}
		}
	}
	for _, object := range made {
		step, wasDeleted := deleted[object.GetUID()]
		if wasDeleted && (step == applied || step == applied+1) {
			continue
		}
		owner := metav1.GetControllerOf(object)
		one := child{kind: kindName(object), name: object.GetName(), controlled: owner != nil && owner.UID == sample, gone: wasDeleted && step >= 0}
		if prefix := object.GetGenerateName(); prefix != "" && strings.HasPrefix(one.name, prefix) {
			one.name = prefix + "*"
		}
		own := points(len(l.sample.GetName()), strings.HasPrefix(one.name, l.sample.GetName()))
		if at := randomPart.FindStringIndex(one.name[own:]); at != nil {
			one.name = one.name[:own+at[0]+1] + "*"
		}
		one.name = strings.ReplaceAll(one.name, past.Namespace, scenarioNamespace)
		if object.GetNamespace() != past.Namespace {
			one.namespace = object.GetNamespace()
			one.controlled = one.controlled && one.namespace == ""
		}
		seen.children = append(seen.children, one)
	}
	slices.SortStableFunc(seen.children, func(a, b child) int {
		return cmp.Or(points(1, b.controlled)-points(1, a.controlled), cmp.Compare(a.kind, b.kind), cmp.Compare(a.name, b.name))
	})
	return seen
}

// runWritten runs the scenario file as `rehearse run` will.
func (t *trial) runWritten(ctx context.Context) (results []report.Result) {
	if t.engine == nil {
		return nil
	}
	file := t.repo.path(scenarioFile)
	if working, err := os.Getwd(); err == nil && working == t.repo.dir {
		file = scenarioFile
	}
	stories, err := scenario.Load(file)
	if err == nil {
		err = lint.Scenarios(stories, t.operators)
	}
	if err != nil {
		t.repo.notef("Mend this before the first run: %v", report.MaskMistakes(err, []string{file}))
		return nil
	}
	for i, story := range stories {
		result := t.engine.Judge(ctx, verdict.Job{Scenario: story, Seed: 1})
		reported := report.Convert(result, report.Origin{Index: i, Scenario: story, Operators: []*operator.Operator{t.operators[t.controller]}})
		for j := range reported.Findings {
			reported.Findings[j].Requests, reported.Findings[j].Logs = nil, nil
		}
		if results = append(results, reported); result.Verdict == verdict.Fail {
			t.repo.notef("`rehearse run scenarios` shows each failure with the controller's last requests and log lines.")
		}
		if t.stuck {
			break
		}
	}
	return results
}
