package deployed

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rehearse/rehearse/internal/backend"
	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/launch/loopback"
)

// installedByEngine are the kinds that every controller gets, however it is run.
var installedByEngine = []string{"CustomResourceDefinition", "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"}

// install creates the manifests' objects, the Deployment last. The others stay for later instances.
func (i *instance) install(ctx context.Context) error {
	if err := i.rewire(); err != nil {
		return err
	}
	var namespaces, others []*kube.Object
	for _, manifest := range i.Operator.Manifests {
		switch {
		case manifest == i.workload.manifest || slices.Contains(installedByEngine, manifest.GetKind()):
		case manifest.GetKind() == "Namespace":
			namespaces = append(namespaces, manifest)
		default:
			others = append(others, manifest)
		}
	}
	for _, manifest := range slices.Concat(namespaces, others) {
		if err := i.create(ctx, manifest.DeepCopy()); err != nil {
			return fmt.Errorf("deploying %s: %w", kube.KeyOf(manifest), err)
		}
	}

	secrets, err := i.certificates()
	if err != nil {
		return err
	}
	for _, typed := range append(secrets, i.accountSecret(), i.workload.deployment) {
		fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
		if err != nil {
			return err
		}
		object := &kube.Object{Object: fields}
		if err := i.create(ctx, object); err != nil {
			return fmt.Errorf("deploying %s: %w", kube.KeyOf(object), err)
		}
	}
	return nil
}

// certificates does cert-manager's job: each Secret that the pod needs as a volume gets a serving
// certificate, unless the Secret is there already.
func (i *instance) certificates() ([]runtime.Object, error) {
	authority, err := loopback.NewAuthority()
	if err != nil {
		return nil, err
	}
	certificate, key, err := authority.Issue("localhost")
	var secrets []runtime.Object
	for _, volume := range i.workload.deployment.Spec.Template.Spec.Volumes {
		if source := volume.Secret; source != nil && source.SecretName != i.accountSecret().Name && (source.Optional == nil || !*source.Optional) {
			secrets = append(secrets, newSecret(source.SecretName,
				map[string][]byte{corev1.TLSCertKey: certificate, corev1.TLSPrivateKeyKey: key, "ca.crt": authority.PEM}))
		}
	}
	return secrets, err
}

func (i *instance) create(ctx context.Context, object *kube.Object) error {
	resource, err := i.wiring.World.Catalog().ForVersion(object.GroupVersionKind())
	if err != nil {
		i.wiring.Log(history.Log{Text: fmt.Sprintf("rehearse: %s is not deployed: %v", kube.KeyOf(object), err)})
		return nil
	}
	if resource.Kind == "Namespace" && object.GetName() == i.workload.manifest.GetNamespace() {
		return i.labelNamespace(ctx, resource, object)
	}
	i.moveToNamespace(resource, object)
	run := i.wiring.World.Namespace()
	object.SetLabels(labels.Merge(object.GetLabels(), labels.Set{backend.InstallLabel: run}))

	_, err = i.client.Create(ctx, resource, object)
	if !apierrors.IsAlreadyExists(err) {
		return err
	}
	// An earlier instance made it, or the run's setup objects have one to take its place. Anything else
	// belongs to another installation, which must be neither changed nor joined.
	present, err := i.client.Get(ctx, resource, object.GetNamespace(), object.GetName())
	if err != nil || present.GetLabels()[backend.InstallLabel] == run {
		return err
	}
	if object.GetKind() == "Deployment" || !resource.Namespaced && resource.Kind != "Namespace" {
		return errors.New("the cluster has one already, which the run did not make")
	}
	return nil
}

// labelNamespace gives the controller's namespace its labels, such as that for pod security. The
// scenario's namespace, where a controller may run instead, is left as it is.
func (i *instance) labelNamespace(ctx context.Context, resource kube.Resource, manifest *kube.Object) error {
	if i.wiring.Namespace == i.wiring.World.Namespace() || len(manifest.GetLabels()) == 0 {
		return nil
	}
	body, err := json.Marshal(map[string]any{"metadata": map[string]any{"labels": manifest.GetLabels()}})
	if err == nil {
		_, err = i.client.Patch(ctx, resource, "", i.wiring.Namespace, kube.Patch{Type: types.MergePatchType, Body: body})
	}
	return err
}

// moveToNamespace moves the objects of the Deployment's own namespace to the one that it runs in.
func (i *instance) moveToNamespace(resource kube.Resource, object *kube.Object) {
	isHome := func(namespace string) bool { return namespace == "" || namespace == i.workload.manifest.GetNamespace() }
	if !resource.Namespaced {
		object.SetNamespace("")
	} else if isHome(object.GetNamespace()) {
		object.SetNamespace(i.wiring.Namespace)
	}
	subjects, _ := object.Object["subjects"].([]any)
	for _, subject := range subjects {
		fields, _ := subject.(map[string]any)
		if namespace, _ := fields["namespace"].(string); fields["kind"] == "ServiceAccount" && isHome(namespace) {
			fields["namespace"] = i.wiring.Namespace
		}
	}
}

// uninstall deletes this instance's Deployment and pods at once. The world's Close takes the rest.
func (i *instance) uninstall(ctx context.Context) {
	now := metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), PropagationPolicy: new(metav1.DeletePropagationBackground)}
	ours := metav1.ListOptions{LabelSelector: instanceLabel + "=" + i.id}
	// A failure here shows when the next instance starts, or when the world closes.
	_ = i.apps.Deployments(i.wiring.Namespace).DeleteCollection(ctx, now, ours)
	_ = i.apps.ReplicaSets(i.wiring.Namespace).DeleteCollection(ctx, now, ours)
	_ = i.pods.DeleteCollection(ctx, now, ours)
}
