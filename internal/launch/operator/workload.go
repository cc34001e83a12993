package operator

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
)

// IsWorkload reports whether an object keeps pods running, as a controller's Deployment does.
func IsWorkload(object *kube.Object) bool {
	kind := object.GroupVersionKind()
	return kind.Group == appsv1.GroupName && slices.Contains([]string{"Deployment", "StatefulSet", "DaemonSet"}, kind.Kind)
}

// ServiceFor returns the Service among the manifests that a webhook's clientConfig names, or nil.
func ServiceFor(clientConfig map[string]any, manifests []*kube.Object) *corev1.Service {
	name, _, _ := unstructured.NestedString(clientConfig, "service", "name")
	for _, object := range manifests {
		service := &corev1.Service{}
		if object.GetKind() == "Service" && object.GetName() == name && runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, service) == nil {
			return service
		}
	}
	return nil
}

// ofWorkload leaves out the other workloads, and the webhooks whose Services do not lead to this one.
func (r *reader) ofWorkload(manifests []yamlfile.Object) []yamlfile.Object {
	if r.Workload == "" {
		return manifests
	}
	all := objectsOf(manifests)
	var names []string
	var own *kube.Object
	for _, object := range all {
		if IsWorkload(object) {
			names = append(names, object.GetName())
			if object.GetName() == r.Workload {
				own = object
			}
		}
	}
	if own == nil {
		r.failf("workload: %s", yamlfile.Unknown("workload", r.Workload, names))
		return manifests
	}
	podLabels, _, _ := unstructured.NestedStringMap(own.Object, "spec", "template", "metadata", "labels")
	servedElsewhere := func(hook any) bool {
		fields, _ := hook.(map[string]any)
		clientConfig, _ := fields["clientConfig"].(map[string]any)
		service := ServiceFor(clientConfig, all)
		return service != nil && !labels.SelectorFromSet(service.Spec.Selector).Matches(labels.Set(podLabels))
	}
	var kept []yamlfile.Object
	for _, manifest := range manifests {
		object := manifest.Object
		if IsWorkload(object) && object != own {
			continue
		}
		if hooks, found, _ := unstructured.NestedSlice(object.Object, "webhooks"); found {
			if hooks = slices.DeleteFunc(hooks, servedElsewhere); len(hooks) == 0 {
				continue
			}
			manifest.Object = object.DeepCopy()
			manifest.Object.Object["webhooks"] = hooks
		}
		if hook, _, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "conversion", "webhook"); servedElsewhere(hook) {
			manifest = withoutConversion([]yamlfile.Object{manifest})[0]
		}
		kept = append(kept, manifest)
	}
	return kept
}
