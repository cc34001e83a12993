package apiserver

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apiserver/pkg/admission"

	"github.com/rehearse/rehearse/internal/backend/apiserver/store"
	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
	"github.com/rehearse/rehearse/internal/backend/apiserver/webhook"
)

var (
	mutatingWebhooks   = admissionv1.Resource("mutatingwebhookconfigurations")
	validatingWebhooks = admissionv1.Resource("validatingwebhookconfigurations")
)

// mutate is the admission that comes before validation. live is nil for a new object.
func (c *call) mutate(object strategy.Object, live *store.Version) (strategy.Object, error) {
	if c.internal {
		return object, nil
	}
	if live == nil {
		if err := c.checkOpen(object); err != nil {
			return nil, err
		}
	}
	if c.kind.Group == rbacv1.GroupName {
		if err := c.checkGrant(object, live); err != nil {
			return nil, err
		}
	}
	if admit := c.kind.Rules.Admit; admit != nil && c.subresource == "" {
		if err := admit(cluster{c.Server}, object, copyOf(live)); err != nil {
			return nil, err
		}
	}
	if configurations := c.configurations(mutatingWebhooks); len(configurations) > 0 {
		request := c.admission(object, copyOf(live))
		if err := c.webhooks.Mutate(c.ctx, configurations, request); err != nil {
			return nil, err
		}
		if err := managedfields.ValidateManagedFields(request.Object.GetManagedFields()); err != nil {
			request.Object.SetManagedFields(object.GetManagedFields())
		}
		object = request.Object
		if err := c.checkPlace(object); err != nil {
			return nil, err
		}
	}
	c.dropRepeatedOwners(object)
	return object, nil
}

// confirm is the admission that comes after validation.
func (c *call) confirm(object strategy.Object, live *store.Version) error {
	if confirm := c.kind.Rules.Confirm; confirm != nil && c.subresource == "" {
		var old strategy.Object
		if live != nil {
			old = live.Object
		}
		if err := confirm(cluster{c.Server}, object, old); err != nil {
			return err
		}
	}
	configurations := c.configurations(validatingWebhooks)
	if len(configurations) == 0 {
		return nil
	}
	return c.webhooks.Validate(c.ctx, configurations, c.admission(object, copyOf(live)))
}

func (c *call) admitDeletion(stored *store.Version, options *metav1.DeleteOptions) error {
	if c.kind.Resource() == namespaces && slices.Contains([]string{metav1.NamespaceDefault, metav1.NamespaceSystem, metav1.NamespacePublic}, c.name) {
		return apierrors.NewForbidden(namespaces, c.name, errors.New("this namespace may not be deleted"))
	}
	mutating, validating := c.configurations(mutatingWebhooks), c.configurations(validatingWebhooks)
	if len(mutating)+len(validating) == 0 || c.subresource != "" {
		return nil
	}
	live, err := c.view(stored)
	if err != nil {
		return err
	}
	request := c.admission(nil, copyOf(live))
	options.TypeMeta = metav1.TypeMeta{APIVersion: metaVersion, Kind: "DeleteOptions"}
	request.Operation, request.Options = admission.Delete, options
	if err := c.webhooks.Mutate(c.ctx, mutating, request); err != nil {
		return err
	}
	return c.webhooks.Validate(c.ctx, validating, request)
}

func copyOf(version *store.Version) strategy.Object {
	if version == nil {
		return nil
	}
	return strategy.Copy(version.Object)
}

// checkOpen refuses a new object whose namespace or CRD is missing or going.
func (c *call) checkOpen(object strategy.Object) error {
	name := cmp.Or(object.GetName(), object.GetGenerateName())
	if c.isTerminating(c.kind) {
		return apierrors.NewForbidden(c.kind.Resource(), object.GetName(), errors.New("create not allowed while custom resource definition is terminating"))
	}
	switch object.(type) {
	case *admissionv1.ValidatingAdmissionPolicyBinding, *admissionv1.MutatingAdmissionPolicyBinding:
		// To store a binding and not enforce it would let through what a cluster refuses.
		return notImplemented("admission policies")
	}
	if c.namespace == "" {
		return nil
	}
	namespace := c.store.Get(namespaces, "", c.namespace)
	if namespace == nil {
		return apierrors.NewNotFound(namespaces, c.namespace)
	}
	if namespace.Object.(*corev1.Namespace).Status.Phase != corev1.NamespaceTerminating {
		return nil
	}
	err := apierrors.NewForbidden(c.kind.Resource(), name, fmt.Errorf("unable to create new content in namespace %s because it is being terminated", c.namespace))
	err.ErrStatus.Details.Causes = []metav1.StatusCause{{
		Type: corev1.NamespaceTerminatingCause, Message: fmt.Sprintf("namespace %s is being terminated", c.namespace), Field: "metadata.namespace",
	}}
	return err
}

// configurations returns those of one sort that may apply. No webhook judges admission's own kinds.
func (c *call) configurations(sort schema.GroupResource) []strategy.Object {
	if c.internal || c.kind.Group == admissionv1.GroupName || c.store.Count(sort) == 0 {
		return nil
	}
	return cluster{c.Server}.List(sort, "")
}

func (c *call) admission(object, old strategy.Object) *webhook.Request {
	subject := cmp.Or(object, old)
	request := &webhook.Request{
		Kind: c.kind, Body: c.bodyKind(), Namespace: c.namespace, Name: cmp.Or(c.name, subject.GetName()), Subresource: c.subresource,
		Object: object, Old: old, DryRun: c.dryRun, User: c.user(), Authorizer: c.authorizer(), Convert: c.convert, Warn: c.warn,
	}
	options := &metav1.UpdateOptions{DryRun: c.query["dryRun"], FieldManager: c.query.Get("fieldManager"), FieldValidation: c.fieldValidation}
	options.TypeMeta = metav1.TypeMeta{APIVersion: metaVersion, Kind: "UpdateOptions"}
	request.Operation, request.Options = admission.Update, options
	if old == nil {
		request.Operation, options.Kind = admission.Create, "CreateOptions"
	}
	if c.kind.Resource() == namespaces {
		request.Namespace, request.NamespaceLabels = request.Name, labels.Merge(nil, subject.GetLabels())
	} else if namespace := c.store.Get(namespaces, "", c.namespace); namespace != nil {
		request.NamespaceLabels = labels.Merge(nil, namespace.Meta().Labels)
	}
	return request
}
