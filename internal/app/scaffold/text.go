package scaffold

import (
	"bytes"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/base/vars"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
)

const sampleFolder = "config/samples"

var (
	plainWord = regexp.MustCompile(`^(\.|[-./]*[a-zA-Z][\w./=-]*)$`)
	// keyword matches the words that some YAML reader takes for another type.
	keyword = regexp.MustCompile(`^(?i:y|n|yes|no|on|off|true|false|null)$`)
)

func word(text string) string {
	if plainWord.MatchString(text) && !keyword.MatchString(text) {
		return text
	}
	return strconv.Quote(text)
}

func (l *layout) projectText() []byte {
	var text bytes.Buffer
	fmt.Fprintf(&text, "# yaml-language-server: $schema=%s\napiVersion: rehearse/v1\nkind: Project\ncontrollers:\n  %s:\n", schemaFile, word(l.name))
	list := func(key string, items []string) {
		words := make([]string, len(items))
		for i, item := range items {
			words[i] = word(item)
		}
		if line := strings.Join(words, ", "); len(line) > 80 {
			fmt.Fprintf(&text, "    %s:\n      - %s\n", key, strings.Join(words, "\n      - "))
		} else if line != "" {
			fmt.Fprintf(&text, "    %s: [%s]\n", key, line)
		}
	}
	list("build", l.build)
	list("command", l.command)
	if l.watchesOne {
		text.WriteString("    env: {WATCH_NAMESPACE: \"${NAMESPACE}\"}\n")
	}
	if l.namespace != "" {
		fmt.Fprintf(&text, "    namespace: %s\n", word(l.namespace))
	}
	list("crds", l.crds)
	list("rbac", l.rbac)
	list("webhooks", l.webhooks)
	return text.Bytes()
}

// samples returns one sample of each of the project's kinds, and the built-in objects beside them.
func (l *layout) samples() (own, fixtures []*kube.Object, err error) {
	var listed kustomization
	if err := l.read(sampleFolder+"/kustomization.yaml", &listed); err != nil {
		return nil, nil, err
	}
	if listed.Resources == nil {
		listed.Resources = []string{"."}
	}
	var seen []kube.Key
	for _, file := range listed.Resources {
		for _, object := range l.objects(path.Join(sampleFolder, file)) {
			for _, field := range [][]string{{"status"}, {"metadata", "namespace"}} {
				unstructured.RemoveNestedField(object.Object, field...)
			}
			if spec, written := object.Object["spec"]; written && spec == nil {
				object.Object["spec"] = map[string]any{} // a fresh sample has only a comment there
			}
			kind, key := object.GroupVersionKind(), kube.KeyOf(object)
			isOwn := slices.Contains(l.kinds, kind.GroupKind())
			if isOwn {
				key.Name = ""
			}
			switch {
			case object.GetName() == "" || slices.Contains(seen, key):
				continue
			case isOwn:
				own = append(own, object)
			case scheme.Scheme.Recognizes(kind) && kind.Kind != "Namespace":
				fixtures = append(fixtures, object)
			}
			seen = append(seen, key)
		}
	}
	return own, fixtures, nil
}

// scenarioText returns nil when there is no sample to make a scenario of.
func (l *layout) scenarioText() ([]byte, error) {
	own, fixtures, err := l.samples()
	if err != nil {
		return nil, err
	}
	if len(own) == 0 {
		l.notes = append(l.notes, "No scenario was written, as "+sampleFolder+" has no readable sample of the project's kinds. Add one, and run `rehearse init` again.")
		return nil, nil
	}
	var text bytes.Buffer
	fmt.Fprintf(&text, "# yaml-language-server: $schema=../%s\napiVersion: rehearse/v1\nkind: Scenario\n"+
		"name: the samples are created, changed and deleted\ncontroller: %s\ntags: [create, update, delete]\nsteps:\n", schemaFile, word(l.name))
	for _, object := range slices.Concat(fixtures, own) {
		manifest, err := yamlfile.Marshal(vars.EscapeData(object.Object))
		if err != nil {
			return nil, err
		}
		text.WriteString("  - apply:\n")
		for line := range bytes.Lines(manifest) {
			fmt.Fprintf(&text, "      %s", line)
		}
	}
	text.WriteString("  # Say here what the controller should have done, such as:\n")
	fmt.Fprintf(&text, "  # - expect: {object: deployment/NAME, ownedBy: %s}\n", reference(own[0]))
	for _, object := range own {
		fmt.Fprintf(&text, "  - patch:\n      object: %[1]s\n      merge: {metadata: {labels: {stage: changed}}}\n"+
			"  - expect:\n      object: %[1]s\n      match: {metadata: {labels: {stage: changed}}}\n", reference(object))
	}
	for _, object := range slices.Backward(own) {
		fmt.Fprintf(&text, "  - delete: %[1]s\n  - expectGone: %[1]s\n", reference(object))
	}
	return text.Bytes(), nil
}

// reference names an object with its group, in case a built-in kind has the same name.
func reference(object *kube.Object) string {
	kind := object.GroupVersionKind()
	return word(schema.GroupKind{Group: kind.Group, Kind: strings.ToLower(kind.Kind)}.String() + "/" + object.GetName())
}
