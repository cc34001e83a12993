package recording

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/base/vars"
	"github.com/rehearse/rehearse/internal/check/equiv"
	"github.com/rehearse/rehearse/internal/check/model"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

const ownNamespace = "${NAMESPACE}"

var (
	namespaceField = regexp.MustCompile(`(?i)namespaces?$|^kubernetes\.io/metadata\.name$`)
	uuids          = regexp.MustCompile(`[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
)

// isDistinctive reports whether text that holds a namespace's name is likely to mean that namespace.
func isDistinctive(name string) bool {
	return len(name) >= 8 && strings.ContainsAny(name, "-0123456789")
}

// portable rewrites the values of one test so that they hold in another run.
type portable struct {
	*source
	// namespaces holds what stands for each. inText replaces them inside other text.
	namespaces map[string]string
	inText     *strings.Replacer
}

func (s *source) newPortable(t test) portable {
	p := portable{source: s, namespaces: map[string]string{t.namespace: ownNamespace}}
	for i, other := range slices.DeleteFunc(slices.Clone(t.made), func(name string) bool { return name == t.namespace }) {
		p.namespaces[other] = fmt.Sprintf("%s-%d", ownNamespace, i+2)
	}
	for _, op := range s.Operators {
		// Every run has a controller's own namespace, and it may look in no other.
		if op.Namespace != metav1.NamespaceDefault {
			delete(p.namespaces, op.Namespace)
		}
	}
	delete(p.namespaces, "")
	var pairs []string
	for _, name := range slices.SortedFunc(maps.Keys(p.namespaces), func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) }) {
		forms := []string{".%s.svc", ":serviceaccount:%s:", ":serviceaccounts:%s"}
		if isDistinctive(name) && !s.secrets.isShipped(name) {
			forms = []string{"%s"}
		}
		for _, form := range forms {
			pairs = append(pairs, fmt.Sprintf(form, name), fmt.Sprintf(form, p.namespaces[name]))
		}
	}
	p.inText = strings.NewReplacer(pairs...)
	return p
}

func (p portable) namespace(name string) string { return cmp.Or(p.namespaces[name], name) }

// text rewrites the value of a field with some name.
func (p portable) text(field, value string) string {
	if field == "apiVersion" || field == "kind" {
		return value
	}
	if mapped := p.namespaces[value]; mapped != "" && namespaceField.MatchString(field) {
		return mapped
	}
	return uuids.ReplaceAllStringFunc(p.inText.Replace(vars.Escape(p.secrets.replace(value))), func(uid string) string {
		if r := p.cluster.ByUID[types.UID(uid)]; r != nil {
			if ref := p.ref(r.Object); ref.Namespace == "" {
				return "${uid:" + ref.String() + "}"
			}
		}
		return uid
	})
}

// data is text for every string in a value.
func (p portable) data(field string, value any) any {
	switch value := value.(type) {
	case string:
		return p.text(field, value)
	case replaced:
		return string(value)
	case []any:
		return scenario.Each(value, func(item any) any { return p.data(field, item) })
	case map[string]any:
		fields := make(map[string]any, len(value))
		for name, inner := range value {
			fields[vars.Escape(name)] = p.data(name, inner)
		}
		return fields
	}
	return value
}

// refTo names an object, or with no name a kind. The version may be empty.
func (p portable) refTo(key kube.Key, version string) scenario.Ref {
	ref := scenario.Ref{Kind: p.kindName(schema.GroupVersionKind{Group: key.Group, Version: version, Kind: key.Kind}), Namespace: p.namespace(key.Namespace)}
	if ref.Name = p.inText.Replace(vars.Escape(key.Name)); key.IsNamespace() {
		ref.Name = p.namespace(key.Name)
	}
	if ref.Namespace == ownNamespace {
		ref.Namespace = ""
	}
	return ref
}

// ref names an object whose name may have been generated. The command's own get their names in the scenario.
func (p portable) ref(object *kube.Object) scenario.Ref {
	key := kube.KeyOf(object)
	if r := p.cluster.ByUID[object.GetUID()]; r != nil && !r.Given {
		key.Name = p.lastingName(r)
	}
	return p.refTo(key, object.GroupVersionKind().Version)
}

// lastingName leaves out a name's random suffix, and the hash that the cluster puts in those of a workload's children.
func (p portable) lastingName(r *model.Record) string {
	prefix := model.GeneratedPrefix(r.Object)
	parent := p.cluster.ByUID[model.ControllingUID(r.Object)]
	if parent == nil || !equiv.Derived(r) || !strings.HasPrefix(r.Key.Name, parent.Key.Name) {
		if prefix != "" {
			return prefix + "*"
		}
		return r.Key.Name
	}
	if above := p.lastingName(parent); strings.HasSuffix(above, "*") && !parent.Given && parent.FirstSeen < r.FirstSeen {
		return above
	}
	if prefix == "" && r.Key.Kind == "Pod" {
		return r.Key.Name // A StatefulSet numbers its pods.
	}
	return parent.Key.Name + "-*"
}
