package remote

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"sync"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rehearse/rehearse/internal/base/kube"
)

// installedAnnotation marks the CRDs that Rehearse installed, and so may replace.
const installedAnnotation = "rehearse/installed"

// definitions installs the CRDs of runs, and keeps them for later runs.
type definitions struct {
	server *server

	mutex sync.Mutex
	// ready has, by name, the CRDs that the server is known to serve as they are.
	ready map[string]*apiextensionsv1.CustomResourceDefinition
	// installed names those that are ours to change and remove.
	installed []string
	catalog   *kube.Catalog
	// newKinds says that the garbage collector may not know every kind yet.
	newKinds bool
}

// ensure returns the server's catalog once it serves all of wanted.
func (d *definitions) ensure(ctx context.Context, wanted []*apiextensionsv1.CustomResourceDefinition) (*kube.Catalog, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	defer cancel()

	missing := slices.DeleteFunc(slices.Clone(wanted), func(crd *apiextensionsv1.CustomResourceDefinition) bool {
		return d.ready[crd.Name] == crd
	})
	for _, crd := range missing {
		d.catalog = nil
		delete(d.ready, crd.Name)
		if err := d.install(ctx, crd); err != nil {
			return nil, fmt.Errorf("CRD %s: %w", crd.Name, err)
		}
	}
	for _, crd := range missing {
		if err := d.server.awaitServed(ctx, crd); err != nil {
			return nil, fmt.Errorf("CRD %s: %w", crd.Name, err)
		}
		d.ready[crd.Name] = crd
	}
	if d.newKinds && d.server.realControllers {
		if err := d.server.awaitCollector(ctx); err != nil {
			return nil, fmt.Errorf("waiting for the garbage collector to learn the new kinds: %w", err)
		}
	}
	d.newKinds = false
	if d.catalog == nil {
		catalog, err := d.server.client.Discover(ctx)
		if err != nil {
			return nil, err
		}
		d.catalog = catalog
	}
	return d.catalog, nil
}

func (d *definitions) install(ctx context.Context, crd *apiextensionsv1.CustomResourceDefinition) error {
	wanted, err := asInstalled(crd)
	if err != nil {
		return err
	}
	present, err := d.server.client.Get(ctx, crds, "", crd.Name)
	switch {
	case apierrors.IsNotFound(err):
	case err != nil:
		return err
	case present.GetAnnotations()[installedAnnotation] == "":
		if !sameSpecExcept(present, wanted, "conversion") {
			return errors.New("the cluster has another definition, which Rehearse did not install and will not replace; update or delete it yourself")
		}
		return nil
	case present.GetDeletionTimestamp() == nil && sameSpecExcept(present, wanted, "conversion"):
		d.own(crd.Name)
		present.Object["spec"] = wanted.Object["spec"]
		present.SetLabels(wanted.GetLabels())
		_, err := d.server.client.Update(ctx, crds, present, "")
		return err
	default:
		// An update would give no sign of when the new schema is in force.
		if err := d.server.removeUnusedCRD(ctx, crd.Name); err != nil {
			return err
		}
	}
	d.own(crd.Name)
	d.newKinds = true
	_, err = d.server.client.Create(ctx, crds, wanted)
	return err
}

func (d *definitions) own(name string) {
	if !slices.Contains(d.installed, name) {
		d.installed = append(d.installed, name)
		d.server.watchdog.Update(func(left *leftovers) { left.CRDs = append(left.CRDs, name) })
	}
}

// release notes that a run is about to change a CRD, and reports whether it is one of ours.
func (d *definitions) release(name string) bool {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.catalog = nil
	delete(d.ready, name)
	return slices.Contains(d.installed, name)
}

// disableConversion makes objects readable after the webhook that converted them has gone.
func (d *definitions) disableConversion(ctx context.Context, changed []string) error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	patch := kube.Patch{Type: types.MergePatchType, Body: []byte(`{"spec":{"conversion":{"strategy":"None","webhook":null}}}`)}
	for _, name := range d.installed {
		crd := d.ready[name]
		converts := crd != nil && crd.Spec.Conversion != nil && crd.Spec.Conversion.Strategy == apiextensionsv1.WebhookConverter
		if !converts && !slices.Contains(changed, name) {
			continue
		}
		delete(d.ready, name)
		if _, err := d.server.client.Patch(ctx, crds, "", name, patch); err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return nil
}

func (d *definitions) uninstall(ctx context.Context) error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	var errs []error
	for _, name := range d.installed {
		if err := d.server.removeUnusedCRD(ctx, name); err != nil {
			errs = append(errs, fmt.Errorf("CRD %s stays: %w", name, err))
		}
	}
	return errors.Join(errs...)
}

// asInstalled returns a CRD as the server would store it for us.
func asInstalled(crd *apiextensionsv1.CustomResourceDefinition) (*kube.Object, error) {
	crd = &apiextensionsv1.CustomResourceDefinition{
		TypeMeta:   metav1.TypeMeta{APIVersion: crds.APIVersion(), Kind: crds.Kind},
		ObjectMeta: metav1.ObjectMeta{Name: crd.Name, Labels: crd.Labels, Annotations: maps.Clone(crd.Annotations)},
		Spec:       *crd.Spec.DeepCopy(),
	}
	apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(crd)
	metav1.SetMetaDataAnnotation(&crd.ObjectMeta, installedAnnotation, "true")
	body, err := json.Marshal(crd)
	if err != nil {
		return nil, err
	}
	return kube.Decode(body)
}

func sameSpecExcept(a, b *kube.Object, field string) bool {
	spec := func(crd *kube.Object) map[string]any {
		fields, _, _ := unstructured.NestedMap(crd.Object, "spec")
		delete(fields, field)
		return fields
	}
	return reflect.DeepEqual(spec(a), spec(b))
}

// awaitServed waits until discovery lists exactly the served versions of a CRD, and they answer.
func (s *server) awaitServed(ctx context.Context, crd *apiextensionsv1.CustomResourceDefinition) error {
	var refusal error
	err := retry(ctx, func() error {
		present, err := s.getCRD(ctx, crd.Name)
		if err != nil {
			return err
		}
		names := apihelpers.FindCRDCondition(present, apiextensionsv1.NamesAccepted)
		if names != nil && names.Status == apiextensionsv1.ConditionFalse {
			refusal = fmt.Errorf("its names are refused: %s", names.Message)
			return nil
		}
		if !apihelpers.IsCRDConditionTrue(present, apiextensionsv1.Established) {
			return errors.New("it is not established")
		}
		if err := s.checkVersions(ctx, present); err != nil {
			return err
		}
		return s.skipCreateDelay(ctx, present)
	})
	return errors.Join(err, refusal)
}

func (s *server) checkVersions(ctx context.Context, crd *apiextensionsv1.CustomResourceDefinition) error {
	catalog, err := s.client.Discover(ctx)
	if err != nil {
		return err
	}
	for _, version := range crd.Spec.Versions {
		if !version.Served {
			continue
		}
		resource, err := catalog.ForVersion(schema.GroupVersionKind{Group: crd.Spec.Group, Version: version.Name, Kind: crd.Spec.Names.Kind})
		if err != nil {
			return err
		}
		// The server sets up a kind's cache on first use, and refuses watches until it is ready.
		watch, err := s.stream(ctx, resource.Path("", "", ""), url.Values{"watch": {"true"}, "resourceVersion": {"0"}}, wholeObjects)
		if err != nil {
			return err
		}
		_ = watch.Close()
	}
	return nil
}

// skipCreateDelay backdates a CRD. A server delays each create of a new kind by two seconds, so that
// other API servers can catch up. A disposable server is the only one.
func (s *server) skipCreateDelay(ctx context.Context, crd *apiextensionsv1.CustomResourceDefinition) error {
	if !s.access.Disposable {
		return nil
	}
	apihelpers.FindCRDCondition(crd, apiextensionsv1.Established).LastTransitionTime = metav1.NewTime(time.Now().Add(-time.Minute))
	body, err := json.Marshal(map[string]any{"status": map[string]any{"conditions": crd.Status.Conditions}})
	if err != nil {
		return err
	}
	_, err = s.client.Patch(ctx, crds, "", crd.Name, kube.Patch{Type: types.MergePatchType, Body: body, Subresource: "status"})
	return err
}

func (s *server) getCRD(ctx context.Context, name string) (*apiextensionsv1.CustomResourceDefinition, error) {
	body, err := s.stream(ctx, crds.Path("", name, ""), nil, wholeObjects)
	if err != nil {
		return nil, err
	}
	defer func() { _ = body.Close() }()
	crd := &apiextensionsv1.CustomResourceDefinition{}
	return crd, json.NewDecoder(body).Decode(crd)
}

// removeUnusedCRD deletes one of our CRDs, unless that would delete somebody's objects with it.
func (s *server) removeUnusedCRD(ctx context.Context, name string) error {
	crd, err := s.getCRD(ctx, name)
	if apierrors.IsNotFound(err) || err == nil && crd.Annotations[installedAnnotation] == "" {
		return nil
	} else if err != nil {
		return err
	}
	for _, version := range crd.Spec.Versions {
		resource := kube.Resource{Group: crd.Spec.Group, Version: version.Name, Plural: crd.Spec.Names.Plural}
		found, err := s.list(ctx, resource, area{}, url.Values{"limit": {"1"}}, onlyMetadata)
		if err != nil && !apierrors.IsNotFound(err) {
			return err
		}
		if len(found.objects) > 0 {
			return fmt.Errorf("the cluster has objects of this kind that no run made, such as %q", found.objects[0].GetName())
		}
	}
	if err := s.client.Delete(ctx, crds, "", name, metav1.DeleteOptions{}); err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	return s.awaitGone(ctx, crds, name)
}

func (s *server) awaitGone(ctx context.Context, resource kube.Resource, name string) error {
	return retry(ctx, func() error {
		_, err := s.client.Get(ctx, resource, "", name)
		if apierrors.IsNotFound(err) {
			return nil
		}
		return cmp.Or(err, fmt.Errorf("%s is still there", resource.Key("", name)))
	})
}
