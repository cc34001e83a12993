package fooruntime

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	foov1 "github.com/rehearse/rehearse/controllers/foo/apis/example/v1alpha1"
	"github.com/rehearse/rehearse/controllers/foo/internal/desired"
)

// The controller reports a bad name too, so Foos stay writable while the webhook is down.
//
// +kubebuilder:webhookconfiguration:mutating=false,name=foo-runtime
// +kubebuilder:webhook:name=validate.foos.example.com,path=/validate-foo,mutating=false,failurePolicy=ignore,sideEffects=None,groups=example.com,resources=foos,versions=v1alpha1,verbs=create;update,admissionReviewVersions=v1,serviceName=foo-runtime,serviceNamespace=foo-system

// validator refuses a deploymentName that no Deployment can have. An empty one may yet be filled
// in, so it gets a warning.
type validator struct{}

func (validator) ValidateCreate(_ context.Context, foo *foov1.Foo) (admission.Warnings, error) {
	name, path := foo.Spec.DeploymentName, field.NewPath("spec", "deploymentName")
	problem := desired.CheckName(name)
	switch {
	case problem == nil:
		return nil, nil
	case name == "":
		return admission.Warnings{path.String() + " is empty, so this Foo has no Deployment"}, nil
	}
	kind := foov1.SchemeGroupVersion.WithKind("Foo").GroupKind()
	return nil, apierrors.NewInvalid(kind, foo.Name, field.ErrorList{field.Invalid(path, name, problem.Error())})
}

// ValidateUpdate lets a stored name stand, or a Foo with a bad one could never shed a finalizer.
func (v validator) ValidateUpdate(ctx context.Context, before, after *foov1.Foo) (admission.Warnings, error) {
	if before.Spec.DeploymentName == after.Spec.DeploymentName {
		return nil, nil
	}
	return v.ValidateCreate(ctx, after)
}

func (validator) ValidateDelete(context.Context, *foov1.Foo) (admission.Warnings, error) {
	return nil, nil
}
