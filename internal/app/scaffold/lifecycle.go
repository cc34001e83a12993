package scaffold

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/base/vars"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
)

// maxChildren keeps a scenario short.
const maxChildren = 12

// lifecycle is a scenario in which one sample is created, changed and deleted.
type lifecycle struct {
	// file is empty for a sample that was made from its CRD.
	file     string
	sample   *kube.Object
	fixtures []*kube.Object
	size     int
	children []child
}

// child is an object that the controller made for the sample.
type child struct {
	// kind and name are as a step spells them. namespace is empty for the scenario's.
	kind, name, namespace string
	// controlled says that the sample is its controlling owner, and gone that it went with the sample.
	controlled, gone bool
}

// kindName spells a custom kind with its group, in case a built-in kind has the same name.
func kindName(object *kube.Object) string {
	kind := object.GroupVersionKind()
	if scheme.Scheme.Recognizes(kind) {
		kind.Group = ""
	}
	return schema.GroupKind{Group: kind.Group, Kind: strings.ToLower(kind.Kind)}.String()
}

func (l lifecycle) reference() string { return kindName(l.sample) + "/" + l.sample.GetName() }

func (l lifecycle) creation() (steps []ordered) {
	for _, object := range append(slices.Clone(l.fixtures), l.sample) {
		steps = append(steps, field("apply", vars.EscapeData(object.Object)))
	}
	return steps
}

func (l lifecycle) steps() []ordered {
	steps := l.creation()
	var after []ordered
	for _, one := range l.children {
		object := field("object", one.kind+"/"+one.name).with("namespace", one.namespace)
		if one.gone {
			after = append(after, field("expectGone", one.kind+"/"+one.name).with("namespace", one.namespace))
		}
		if one.controlled {
			object = object.with("ownedBy", l.reference())
		}
		steps = append(steps, field("expect", object))
	}
	labelled := field("metadata", field("labels", field("stage", "changed")))
	return slices.Concat(steps, []ordered{
		field("patch", field("object", l.reference()).with("merge", labelled)), field("delete", l.reference()), field("expectGone", l.reference()),
	}, after)
}

func document(name, controller string) ordered {
	return field("apiVersion", scenario.APIVersion).with("kind", "Scenario").with("name", name).with("controller", controller)
}

func scenarioText(controller string, lifecycles []lifecycle) ([]byte, error) {
	var documents [][]byte
	var names []string
	for _, l := range lifecycles {
		name := fmt.Sprintf("the %s %s is created, changed and deleted", l.sample.GetKind(), l.sample.GetName())
		if slices.Contains(names, name) {
			name += ", from " + l.file
		}
		names = append(names, name)
		origin := "The sample is the smallest that its CRD accepts."
		if l.file != "" {
			origin = "The sample is from " + l.file + "."
		}
		text, err := yamlfile.Marshal(document(name, controller).with("description", vars.Escape(origin)).
			with("tags", []string{"create", "update", "delete"}).with("steps", l.steps()))
		if err != nil {
			return nil, err
		}
		documents = append(documents, text)
	}
	return append([]byte("# yaml-language-server: $schema=../"+schemaFile+"\n"), bytes.Join(documents, []byte("---\n"))...), nil
}
