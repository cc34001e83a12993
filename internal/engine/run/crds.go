package run

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/retry"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/engine/clock"
	"github.com/rehearse/rehearse/internal/launch/operator"
)

var crdResource = kube.Resource{Group: apiextensionsv1.GroupName, Version: "v1", Kind: "CustomResourceDefinition", Plural: "customresourcedefinitions"}

// upgradedColumn is a printer column that shows when a server has begun to use a new definition.
const upgradedColumn = "rehearse-upgraded"

// replaceCRDs applies the CRDs in which a release differs from the one before. Those that it no longer ships stay,
// as they do after kubectl apply.
func (o *Objects) replaceCRDs(previous, next *operator.Operator) error {
	for _, shipped := range next.CRDs {
		if slices.Contains(previous.CRDs, shipped) {
			continue
		}
		err := retry.RetryOnConflict(retry.DefaultBackoff, func() error { return o.replaceCRD(shipped) })
		if apierrors.IsInvalid(err) {
			key := crdResource.Key("", shipped.Name)
			return Failf(&key, "the new release's %s cannot replace that of the previous one: %v", key, err)
		}
		if err == nil {
			// A kind with a conversion webhook cannot be listed until that is installed, which is awaited in turn.
			err = o.awaitServed(shipped, !slices.Contains(next.Converted(), shipped))
		}
		if err != nil {
			return fmt.Errorf("upgrading the CRD %s: %w", shipped.Name, err)
		}
	}
	return nil
}

func (o *Objects) replaceCRD(shipped *apiextensionsv1.CustomResourceDefinition) error {
	marked := shipped.DeepCopy()
	marked.TypeMeta = metav1.TypeMeta{APIVersion: crdResource.APIVersion(), Kind: crdResource.Kind}
	for i := range marked.Spec.Versions {
		version := &marked.Spec.Versions[i]
		version.AdditionalPrinterColumns = append(version.AdditionalPrinterColumns,
			apiextensionsv1.CustomResourceColumnDefinition{Name: upgradedColumn, Type: "string", Priority: 1, JSONPath: ".metadata.name"})
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(marked)
	if err != nil {
		return err
	}
	present, err := o.client.Get(o.run.Context, crdResource, "", shipped.Name)
	if apierrors.IsNotFound(err) {
		delete(fields, "status")
		_, err = o.client.Create(o.run.Context, crdResource, &kube.Object{Object: fields})
	} else if err == nil {
		replaced := &kube.Object{Object: maps.Clone(present.Object)}
		replaced.Object["spec"] = fields["spec"]
		_, err = o.client.Update(o.run.Context, crdResource, replaced, "")
	}
	return err
}

// awaitServed waits until discovery has each served version of a CRD, and if it can be listed, until it has upgradedColumn.
func (o *Objects) awaitServed(crd *apiextensionsv1.CustomResourceDefinition, listable bool) error {
	isPending := func(version apiextensionsv1.CustomResourceDefinitionVersion) bool {
		resource, err := o.Catalog().ForVersion(schema.GroupVersionKind{Group: crd.Spec.Group, Version: version.Name, Kind: crd.Spec.Names.Kind})
		if err != nil || !version.Served {
			return (err == nil) != version.Served
		}
		if !listable {
			return false
		}
		shown, _ := o.client.HasColumn(o.run.Context, resource, o.run.World.Namespace(), upgradedColumn) // It is asked again.
		return !shown
	}
	for began := time.Now(); time.Since(began) < time.Minute; time.Sleep(clock.Tick) {
		if o.directory.Refresh(o.run.Context); !slices.ContainsFunc(crd.Spec.Versions, isPending) {
			return nil
		}
	}
	return errors.New("the API server stored it but never began to serve it")
}
