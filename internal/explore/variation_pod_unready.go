package explore

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/rehearse/rehearse/internal/check/model"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

// makePodUnready finds readiness that the controller reports and does not watch. It needs the virtual clock.
func makePodUnready(c *checkpoint) {
	pod, found := c.firstNew(func(item model.Item) bool {
		phase, _, _ := unstructured.NestedString(item.Object.Object, "status", "phase")
		return item.Key.Group == "" && item.Key.Kind == "Pod" && !item.Given && phase == "Running"
	})
	if !found || !c.probesAreCheap() {
		return
	}
	if ref, found := c.ref(pod.Object); found {
		unready := map[string]any{"status": map[string]any{"conditions": []any{map[string]any{"type": "Ready", "status": "False"}}}}
		c.addMissedEvent("", patchStep(ref, "status", unready)).checks = []scenario.Check{scenario.CheckTruthful}
	}
}
