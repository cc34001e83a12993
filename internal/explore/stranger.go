package explore

import (
	"encoding/base64"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/rehearse/rehearse/internal/kube"
	"github.com/rehearse/rehearse/internal/scenario"
)

// plantBefore puts a stranger's object in place before the steps that led to this point.
func (p *point) plantBefore(stranger scenario.Manifest) {
	name := "a stranger first at " + placeOf(stranger)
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

func placeOf(manifest scenario.Manifest) string {
	return manifest.Object.GetNamespace() + "/" + kube.KeyOf(manifest.Object).String()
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
