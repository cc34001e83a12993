package recording

import (
	"encoding/json"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/engine/step"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
)

// serverFields are in the metadata of what a client has read and sends back.
var serverFields = []string{
	"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds", "managedFields", "selfLink",
}

func sortedKeys[V any](fields map[string]V) []string { return slices.Sorted(maps.Keys(fields)) }

// stepsOf returns the steps that do what the command's write at an entry did.
func (d *draft) stepsOf(i int) (steps []scenario.Step) {
	request := d.request(i)
	if request.Code >= http.StatusMultipleChoices {
		return d.rejectedStep(i)
	}
	for _, write := range request.Writes {
		var verb scenario.Verb
		switch {
		case isDelete(request) || request.Subresource == "eviction":
			verb = d.deletion(request, write.Object())
		case write.Before == nil && write.After != nil:
			verb = d.creation(request, write.After)
		case write.After != nil && request.Verb != "create":
			verb = d.change(request, write)
		}
		if verb != nil {
			steps = append(steps, scenario.Step{Verb: verb})
		}
	}
	return steps
}

// rejectedStep keeps a write that was refused for what it said. A conflict or an overload is chance.
func (d *draft) rejectedStep(i int) []scenario.Step {
	request := d.request(i)
	if !slices.Contains([]int{http.StatusBadRequest, http.StatusForbidden, http.StatusUnprocessableEntity}, request.Code) ||
		strings.Contains(request.Error, "is forbidden: User ") || strings.Contains(request.Error, "because it is being terminated") {
		return nil
	}
	var verb scenario.Verb
	switch before := d.stateAt(request.Key, i); {
	case before != nil && request.Verb == "delete":
		verb = d.deletion(request, before)
	case request.Body == nil:
	case before != nil && request.Verb != "create":
		verb = d.change(request, history.Write{Before: before})
	case request.Subresource == "" && (request.Body.Patch == "" || request.Body.Patch == types.ApplyPatchType):
		verb = d.creation(request, nil)
	}
	if verb == nil {
		return nil
	}
	// The message may quote a value, and a webhook may give any reason.
	rejection := &scenario.Rejection{}
	if request.Code == http.StatusUnprocessableEntity && !strings.Contains(request.Error, "webhook") {
		rejection.Reason = string(metav1.StatusReasonInvalid)
	}
	for _, words := range [...]string{unknownField, "denied the request"} {
		if strings.Contains(request.Error, words) {
			rejection = &scenario.Rejection{Message: words}
		}
	}
	return []scenario.Step{{Verb: verb, Rejected: rejection}}
}

const unknownField = "unknown field"

// stateAt returns an object as it was at an entry, or nil.
func (s *source) stateAt(key kube.Key, end int) *kube.Object {
	for _, entry := range slices.Backward(s.History.Entries[:end]) {
		if change := entry.Change; change != nil && kube.KeyOf(change.Object) == key {
			return s.states.Of(history.Delivery{Type: change.Type, UID: change.Object.GetUID(), ResourceVersion: change.Object.GetResourceVersion()})
		}
	}
	return nil
}

func (d *draft) deletion(request *history.Request, object *kube.Object) scenario.Verb {
	verb := step.Delete{Selection: step.Selection{Object: d.ref(object)}}
	if cascade := metav1.DeletionPropagation(request.Cascade); cascade != metav1.DeletePropagationBackground {
		verb.Cascade = cascade
	}
	return verb
}

// sentData decodes a write's body, which may be nil.
func sentData(body *history.Body) (data any) {
	if body != nil {
		_ = kjson.Unmarshal(body.JSON, &data) // The tap kept only valid JSON.
	}
	return data
}

// creation takes the object as it was stored, or nil if it was refused.
func (d *draft) creation(request *history.Request, stored *kube.Object) scenario.Verb {
	key, object := request.Key, &kube.Object{}
	object.Object, _ = sentData(request.Body).(map[string]any)
	switch {
	case stored != nil:
		if key = kube.KeyOf(stored); object.Object == nil {
			object = stored.DeepCopy()
		}
		object.SetGenerateName("")
	case object.Object == nil:
		return nil
	}
	if request.Body != nil {
		object.SetGroupVersionKind(key.GroupKind().WithVersion(request.Body.Version))
	}
	kind := object.GroupVersionKind()
	object.Object = d.tidy(request, kind, object.Object, "", false)
	if key.IsNamespace() && d.namespaces[key.Name] == ownNamespace {
		// The run has made it already.
		delete(object.Object, "spec")
		return d.patch(d.refTo(key, ""), types.MergePatchType, object.Object, "", key)
	}
	if isSecret(key) {
		d.secrets.inWrite(object.Object)
	}
	object.Object = d.data("", object.Object).(map[string]any)
	ref := d.refTo(key, kind.Version)
	object.SetGroupVersionKind(kind)
	object.SetName(ref.Name)
	object.SetNamespace(ref.Namespace)
	return step.Apply{Manifests: []scenario.Manifest{{Object: object}}}
}

// change keeps a patch as it is. An update or a server-side apply becomes the merge patch with the same effect.
// The write has no After if it was refused.
func (d *draft) change(request *history.Request, write history.Write) scenario.Verb {
	key, ref, kind := kube.KeyOf(write.Before), d.ref(write.Before), write.Before.GroupVersionKind()
	patchType, body, subresource := types.MergePatchType, sentData(request.Body), request.Subresource
	switch {
	case request.Body != nil && request.Body.Patch != "" && request.Body.Patch != types.ApplyPatchType:
		patchType, kind.Version = request.Body.Patch, request.Body.Version
	case write.After != nil:
		if body = mergePatch(write.Before.Object, write.After.Object); subresource == "scale" {
			subresource = ""
		}
	case request.Verb == "update" && subresource != "scale":
		body = mergePatch(write.Before.Object, body)
	}
	ref.Kind = d.kindName(kind)
	if subresource == "scale" {
		kind = schema.GroupVersionKind{Group: "autoscaling", Version: "v1", Kind: "Scale"}
	}
	if operations, isList := body.([]any); isList {
		return d.patch(ref, patchType, slices.DeleteFunc(operations, func(item any) bool {
			operation, _ := item.(map[string]any)
			pointer, _ := operation["path"].(string)
			return slices.Contains(serverFields, strings.TrimPrefix(pointer, "/metadata/"))
		}), subresource, key)
	}
	fields, _ := body.(map[string]any)
	return d.patch(ref, patchType, d.tidy(request, kind, fields, subresource, true), subresource, key)
}

func mergePatch(before, after any) any {
	// Both were decoded from JSON.
	from, _ := json.Marshal(before)
	to, _ := json.Marshal(after)
	patch, _ := jsonpatch.CreateMergePatch(from, to)
	return sentData(&history.Body{JSON: patch})
}

// patch is nil if there is nothing in it.
func (d *draft) patch(ref scenario.Ref, patchType types.PatchType, body any, subresource string, key kube.Key) scenario.Verb {
	if reflect.ValueOf(body).Len() == 0 {
		return nil
	}
	if isSecret(key) {
		body = d.secrets.inWrite(body)
	}
	return step.Patch{Selection: step.Selection{Object: ref}, Type: patchType, Body: d.data("", body), Subresource: subresource}
}

// tidy copies an object or a patch without what names it, what is the server's, and what the server would ignore.
func (d *draft) tidy(request *history.Request, kind schema.GroupVersionKind, fields map[string]any, subresource string, isPatch bool) map[string]any {
	top := field{}
	if !strings.Contains(request.Error, unknownField) {
		top.schema = d.kinds.Schema(kind)
	}
	fields = withoutUnknown(top, fields, isPatch).(map[string]any)
	for _, name := range slices.Concat(serverFields, []string{"name", "namespace"}) {
		unstructured.RemoveNestedField(fields, "metadata", name)
	}
	unstructured.RemoveNestedField(fields, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	unstructured.RemoveNestedField(fields, "metadata", "labels", corev1.LabelMetadataName)
	for _, path := range [...][]string{{"metadata", "annotations"}, {"metadata", "labels"}, {"metadata"}} {
		if inner, isMap, _ := unstructured.NestedMap(fields, path...); isMap && len(inner) == 0 {
			unstructured.RemoveNestedField(fields, path...)
		}
	}
	maps.DeleteFunc(fields, func(name string, _ any) bool {
		ignored := name == "status" && subresource != "status" || name == "spec" && subresource == "status"
		return name == "apiVersion" || name == "kind" || ignored && d.hasStatus(kind.GroupKind())
	})
	return fields
}
