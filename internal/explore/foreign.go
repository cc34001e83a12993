package explore

import (
	"encoding/base64"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/rehearse/rehearse/internal/base/kube"
	verbs "github.com/rehearse/rehearse/internal/engine/step"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

// applyBefore applies a foreign object before the steps that led to this checkpoint.
func (c *checkpoint) applyBefore(foreign scenario.Manifest) {
	name := placeOf(foreign) + " beforehand"
	if c.previous == nil {
		added := c.add(name, scenario.Step{Verb: verbs.Wait{For: settling}})
		added.keep, added.given = 0, []scenario.Manifest{foreign}
		return
	}
	from := endOfAct(c.scenario.Steps, c.previous.act)
	ending := []scenario.Step{applyStep(foreign)}
	for _, step := range c.scenario.Steps[from : c.act+1] {
		if !step.Expects() && !isFault(step) {
			ending = append(ending, step)
		}
	}
	added := c.add(name, ending...)
	added.keep, added.probes = from, c.probesAreCheap()
}

func placeOf(manifest scenario.Manifest) string {
	return manifest.Object.GetNamespace() + "/" + kube.KeyOf(manifest.Object).String()
}

const foreignData = "foreign"

// foreignObject returns an object like the template, under a given name, with no owner, label or
// annotation. It has none of the template's data, which may be secret and would be saved.
func (s *survey) foreignObject(template *kube.Object, key kube.Key) scenario.Manifest {
	fields, _ := s.portableValue(template.Object).(map[string]any)
	object := &kube.Object{Object: fields}
	delete(fields, "metadata")
	delete(fields, "status")
	object.SetName(s.history.Portable(key.Name))
	if key.Namespace != s.history.Namespace {
		object.SetNamespace(s.history.Portable(key.Namespace))
	}

	switch key.GroupKind().String() {
	case "ConfigMap":
		delete(fields, "binaryData")
		fields["data"] = map[string]any{"note": foreignData}
	case "Secret":
		fields["type"] = "Opaque"
		data, _ := fields["data"].(map[string]any)
		for name := range data {
			data[name] = base64.StdEncoding.EncodeToString([]byte(foreignData))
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
func (s *survey) portableValue(value any) any { return mapTexts(value, s.history.Portable) }

// mapTexts copies part of an object with each text passed through a function. Keys stay as they are.
func mapTexts(value any, replace func(string) string) any {
	switch value := value.(type) {
	case string:
		return replace(value)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = mapTexts(item, replace)
		}
		return items
	case map[string]any:
		fields := make(map[string]any, len(value))
		for name, field := range value {
			fields[name] = mapTexts(field, replace)
		}
		return fields
	}
	return value
}
