package explore

import (
	"slices"
	"strings"

	"github.com/rehearse/rehearse/internal/base/vars"
	"github.com/rehearse/rehearse/internal/check/model"
	"github.com/rehearse/rehearse/internal/explore/edit"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

// editToBadImage gives a root an image that cannot be pulled, which holds its rollout part way, and then corrects it.
func editToBadImage(c *checkpoint) {
	const most = 3
	images := c.images()
	if len(images) == 0 || !c.canFailPods() {
		return
	}
	for _, root := range c.mainRoots() {
		edits, accepts := c.editsOf(root)
		var fields []string
		for _, e := range edits {
			if bad := imageAfter(e, images); bad != "" && len(fields) < most && !slices.Contains(fields, e.Field) && accepts(e) {
				fields = append(fields, e.Field)
				e.Name += ", which cannot be pulled"
				added := c.addEdit(root, e)
				added.base, added.instead = withFailingPods(c.scenario, bad), nil
				added.checks = append(added.checks, scenario.CheckTruthful)
			}
		}
	}
}

// imageAfter returns a pattern for the image that an edit is likely to give pods, or "". The field is the whole of
// an image that runs now, or its name or version, or else is near the top of the spec and named as an image is.
func imageAfter(e edit.Edit, images []string) string {
	if e.New == nil || strings.ContainsAny(vars.Format(e.New), "{[$*") {
		return ""
	}
	old, next := vars.Format(e.Old), vars.Format(e.New)
	if slices.Contains(images, next) {
		return ""
	}
	for _, image := range images {
		name, tag, _ := strings.Cut(image, ":")
		if e.Old != nil && (old == image || old == name) {
			return strings.Replace(image, old, next, 1)
		}
		if e.Old != nil && (old == tag || strings.Contains(old, ".") && strings.Contains(tag, old)) {
			return name + ":" + strings.Replace(tag, old, next, 1)
		}
	}
	if e.Old == nil && edit.IsImage(e.Field) && strings.Count(e.Field, ".") <= 2 {
		return next
	}
	return ""
}

// images returns those of the pods that run at this checkpoint, unless the scenario made them.
func (c *checkpoint) images() (images []string) {
	for _, item := range c.items() {
		if item.Key.Group != "" || item.Key.Kind != "Pod" || item.Given || model.Finished(item.Object) {
			continue
		}
		for _, leaf := range edit.Leaves(model.Content(item.Object)) {
			if image, isText := leaf.Value.(string); isText && edit.IsImage(leaf.Path) && !slices.Contains(images, image) {
				images = append(images, image)
			}
		}
	}
	return images
}

// canFailPods is false where pods are real, or the scenario decides what becomes of them.
func (c *checkpoint) canFailPods() bool {
	return !c.options.RealPods && !c.scenario.ManualWorkloads && len(c.scenario.FailingPods) == 0
}

func withFailingPods(s *scenario.Scenario, image string) *scenario.Scenario {
	failing := *s
	failing.FailingPods = []scenario.FailingPod{{Image: image, Reason: scenario.PodCannotPull}}
	return &failing
}
