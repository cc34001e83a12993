package apiserver

import (
	"errors"
	"fmt"
	"math"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/rehearse/rehearse/internal/backend/apiserver/store"
	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
)

// unsetReplicas stands for replicas that a custom object lacks, and that an edit has to set.
const unsetReplicas = math.MinInt32

// show returns an object as the request's subresource shows it.
func (c *call) show(live *store.Version) (*store.Version, error) {
	if c.subresource != "scale" {
		return live, nil
	}
	scale, err := c.scaleOf(live)
	if errors.As(err, new(strategy.NoReplicasError)) {
		err = apierrors.NewInternalError(err)
	}
	return store.NewVersion(c.bodyKind(), scale), err
}

func (c *call) scaleOf(live *store.Version) (scale *autoscalingv1.Scale, err error) {
	meta := live.Meta()
	scale = &autoscalingv1.Scale{ObjectMeta: metav1.ObjectMeta{
		Name: meta.Name, Namespace: meta.Namespace, UID: meta.UID, ResourceVersion: meta.ResourceVersion, CreationTimestamp: meta.CreationTimestamp,
	}}
	scale.Spec, scale.Status, err = c.kind.Rules.Scale.Get(live.Object)
	return scale, err
}

// scaleOwners moves the ownership of replicas between an object and its scale.
func (c *call) scaleOwners(live *store.Version) *managedfields.ScaleHandler {
	paths := managedfields.ResourcePathMappings{}
	for _, kind := range c.kind.Family.Versions {
		paths[kind.APIVersion()] = nil
		if kind.Rules.Scale != nil {
			paths[kind.APIVersion()] = kind.Rules.Scale.Replicas
		}
	}
	return managedfields.NewScaleHandler(live.Meta().ManagedFields, c.kind.GroupVersion(), paths)
}

func (c *call) scaleToEdit(live *store.Version) (*store.Version, error) {
	scale, err := c.scaleOf(live)
	if errors.As(err, new(strategy.NoReplicasError)) {
		scale.Spec.Replicas = unsetReplicas
	} else if err != nil {
		return nil, err
	}
	scale.ManagedFields, err = c.scaleOwners(live).ToSubresource()
	return store.NewVersion(c.bodyKind(), scale), err
}

// scaled returns the object that an edited scale makes of live.
func (c *call) scaled(live *store.Version, edited strategy.Object) (strategy.Object, error) {
	scale, rules := edited.(*autoscalingv1.Scale), c.kind.Rules.Scale
	if scale.Spec.Replicas == unsetReplicas {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("the spec replicas field %q cannot be empty", rules.Replicas))
	}
	if problems := apivalidation.ValidateNonnegativeField(int64(scale.Spec.Replicas), field.NewPath("spec", "replicas")); len(problems) > 0 && !c.kind.IsCustom() {
		return nil, apierrors.NewInvalid(c.bodyKind().GroupKind(), c.name, problems)
	}
	object := strategy.Copy(live.Object)
	if scale.ResourceVersion != "" {
		object.SetResourceVersion(scale.ResourceVersion)
	}
	entries, err := c.scaleOwners(live).ToParent(scale.ManagedFields)
	if err != nil {
		return nil, err
	}
	object.SetManagedFields(entries)
	return object, rules.Set(object, scale.Spec.Replicas)
}
