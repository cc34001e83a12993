package explore

import (
	"encoding/base64"
	"net/http"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/rehearse/rehearse/internal/check"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/kube"
	"github.com/rehearse/rehearse/internal/scenario"
)

// plantBefore puts a stranger's object in place before the steps that led to this point.
func (p *point) plantBefore(stranger scenario.Manifest) {
	name := "a stranger first at " + stranger.Object.GetNamespace() + "/" + kube.KeyOf(stranger.Object).String()
	if p.previous == nil {
		planted := p.add(name, scenario.Step{Wait: new(settling)})
		planted.keep, planted.given = 0, []scenario.Manifest{stranger}
		return
	}
	from := endOfAct(p.scenario.Steps, p.previous.act)
	ending := []scenario.Step{{Apply: []scenario.Manifest{stranger}}}
	for _, step := range p.scenario.Steps[from : p.act+1] {
		if !step.Expects() && !isFault(step) {
			ending = append(ending, step)
		}
	}
	planted := p.add(name, ending...)
	planted.keep, planted.probes = from, p.probesAreCheap()
}

// plantWhereDeleted plants strangers under the names that a controller tried to delete in this
// step, though nothing was ever there.
func (p *point) plantWhereDeleted() {
	existed := map[kube.Key]bool{}
	models := map[string]*kube.Object{}
	var missing []kube.Key
	p.eachEntry(func(act int, entry *history.Entry) {
		if entry.Change != nil {
			key := kube.KeyOf(entry.Change.Object)
			existed[key] = existed[key] || act <= p.act
			models[key.GroupKind().String()] = entry.Change.Object
		}
		if r := entry.Request; r != nil && act == p.act && r.Verb == "delete" && r.Code == http.StatusNotFound && !slices.Contains(missing, r.Key) {
			missing = append(missing, r.Key)
		}
	})
	for _, key := range missing {
		model := models[key.GroupKind().String()]
		if key.Group == "" && slices.Contains([]string{"ConfigMap", "Secret", "ServiceAccount"}, key.Kind) {
			model = &kube.Object{Object: map[string]any{"apiVersion": "v1", "kind": key.Kind}}
		}
		if model != nil && !existed[key] && !key.IsChatter() && !holdsOthers(key) && p.steadyName(key) != "" &&
			!slices.ContainsFunc(p.inventory[p.act], func(h check.Holding) bool { return h.Reconciled && h.Key.GroupKind() == key.GroupKind() }) {
			p.plantBefore(p.stranger(model, key))
		}
	}
}

const strangerData = "a stranger's"

// stranger returns an object like the model, under a given name, that bears no sign of any
// controller. It has none of the model's data, which may be secret and would be saved.
func (s *survey) stranger(model *kube.Object, key kube.Key) scenario.Manifest {
	fields, _ := s.portableValue(model.Object).(map[string]any)
	object := &kube.Object{Object: fields}
	delete(fields, "metadata")
	delete(fields, "status")
	object.SetName(portable(s.history, key.Name))
	if key.Namespace != s.history.Namespace {
		object.SetNamespace(portable(s.history, key.Namespace))
	}

	switch key.GroupKind().String() {
	case "ConfigMap":
		delete(fields, "binaryData")
		fields["data"] = map[string]any{"note": strangerData}
	case "Secret":
		fields["type"] = "Opaque"
		data, _ := fields["data"].(map[string]any)
		for name := range data {
			data[name] = base64.StdEncoding.EncodeToString([]byte(strangerData))
		}
	case "Service":
		if address, _, _ := unstructured.NestedString(fields, "spec", "clusterIP"); address != "None" {
			unstructured.RemoveNestedField(fields, "spec", "clusterIP")
		}
		unstructured.RemoveNestedField(fields, "spec", "clusterIPs")
		unstructured.RemoveNestedField(fields, "spec", "healthCheckNodePort")
		spec, _ := fields["spec"].(map[string]any)
		ports, _ := spec["ports"].([]any)
		for _, item := range ports {
			port, _ := item.(map[string]any)
			delete(port, "nodePort")
		}
	case "Job.batch":
		unstructured.RemoveNestedField(fields, "spec", "selector")
		unstructured.RemoveNestedField(fields, "spec", "template", "metadata")
	case "PersistentVolumeClaim":
		unstructured.RemoveNestedField(fields, "spec", "volumeName")
	}
	return scenario.Manifest{At: s.scenario.At, Object: object}
}

// portableValue copies part of an object so that it holds in another run.
func (s *survey) portableValue(value any) any {
	switch value := value.(type) {
	case string:
		return portable(s.history, value)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = s.portableValue(item)
		}
		return items
	case map[string]any:
		fields := make(map[string]any, len(value))
		for name, field := range value {
			fields[name] = s.portableValue(field)
		}
		return fields
	}
	return value
}
