package webhook_test

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"testing/synctest"

	admissionv1 "k8s.io/api/admission/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/rehearse/rehearse/fakes"
	"github.com/rehearse/rehearse/internal/backend"
	"github.com/rehearse/rehearse/internal/backend/apiserver"
	"github.com/rehearse/rehearse/internal/backend/remote/remotetest"
	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/launch/operator"
	"github.com/rehearse/rehearse/internal/launch/webhook"
)

const manifests = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: validating}
webhooks:
  - name: refuse.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {service: {namespace: system, name: webhooks, path: /refuse}}
    rules: [{apiGroups: [""], apiVersions: [v1], resources: [secrets], operations: [CREATE]}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: mutating}
webhooks:
  - name: label.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {url: "https://webhooks.test/label"}
    rules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE]}]
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: boxes.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Box, plural: boxes}
  conversion:
    strategy: Webhook
    webhook: {conversionReviewVersions: [v1], clientConfig: {service: {namespace: system, name: webhooks, path: /convert}}}
  versions:
    - {name: v1, served: true, storage: true, schema: &any {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
    - {name: v2, served: true, storage: false, schema: *any}
`

// controller is a Launcher, and each of its instances. It refuses Secrets, labels ConfigMaps, and notes
// in each Box the version that it converted it to.
type controller struct {
	operator.Instance
	up                atomic.Bool
	launched, running atomic.Int32
}

func (*controller) InProcess() bool               { return true }
func (*controller) Prepare(context.Context) error { return nil }
func (c *controller) Kill()                       { c.running.Add(-1) }
func (c *controller) Webhooks() http.Handler      { return c }

func (c *controller) Launch(context.Context, operator.Wiring) (operator.Instance, error) {
	c.launched.Add(1)
	c.running.Add(1)
	return c, nil
}

func (c *controller) target() http.Handler {
	if c.up.Load() {
		return c
	}
	return nil
}

func (*controller) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	var admission admissionv1.AdmissionReview
	var conversion apiextensionsv1.ConversionReview
	w.Header().Set("Content-Type", "application/json")
	switch path, body := request.URL.Path, json.NewDecoder(request.Body); {
	case path == "/convert" && body.Decode(&conversion) == nil:
		conversion.Response = &apiextensionsv1.ConversionResponse{UID: conversion.Request.UID, Result: metav1.Status{Status: metav1.StatusSuccess}}
		for _, raw := range conversion.Request.Objects {
			box, _ := kube.Decode(raw.Raw)
			box.Object["apiVersion"], box.Object["convertedTo"] = conversion.Request.DesiredAPIVersion, conversion.Request.DesiredAPIVersion
			conversion.Response.ConvertedObjects = append(conversion.Response.ConvertedObjects, runtime.RawExtension{Object: box})
		}
		_ = json.NewEncoder(w).Encode(conversion)
	case path == "/refuse" && body.Decode(&admission) == nil:
		admission.Response = &admissionv1.AdmissionResponse{UID: admission.Request.UID, Result: &metav1.Status{Message: "no secrets"}}
		_ = json.NewEncoder(w).Encode(admission)
	case path == "/label" && body.Decode(&admission) == nil:
		admission.Response = &admissionv1.AdmissionResponse{
			UID: admission.Request.UID, Allowed: true, PatchType: new(admissionv1.PatchTypeJSONPatch),
			Patch: []byte(`[{"op":"add","path":"/metadata/labels","value":{"seen":"yes"}}]`),
		}
		_ = json.NewEncoder(w).Encode(admission)
	default:
		http.NotFound(w, request)
	}
}

func shop(t *testing.T) *operator.Operator {
	op := &operator.Operator{Name: "My Shop"}
	files := operator.Files{FS: fstest.MapFS{"all.yaml": {Data: []byte(manifests)}}, Manifests: []string{"all.yaml"}}
	if err := files.ReadInto(op, apiserver.Catalog); err != nil {
		t.Fatal(err)
	}
	return op
}

// routesWebhooks is one run on a started backend.
func routesWebhooks(t *testing.T, b backend.Backend) {
	op, served := shop(t), &controller{}
	op.Launcher = served
	r := remotetest.Open(t, b, op.CRDs...)
	proxy, err := webhook.Install(t.Context(), r.World, r.Client, op, served.target)
	r.Must(err)

	for _, state := range []struct{ up, bypass bool }{{true, false}, {true, true}, {false, false}} {
		served.up.Store(state.up)
		proxy.Bypass(state.bypass)
		r.Must(proxy.Ready(t.Context()))
		asked := state.up && !state.bypass

		secret := &kube.Object{Object: map[string]any{"metadata": map[string]any{"generateName": "s-", "namespace": r.Namespace()}}}
		if _, err := r.Client.Create(t.Context(), r.Resource("secret"), secret); (err != nil) != asked || (asked && !strings.Contains(err.Error(), "no secrets")) {
			t.Errorf("%+v: creating a Secret: %v", state, err)
		}
		if labels := r.Create("configmap", "metadata: {generateName: c-}").GetLabels(); (labels["seen"] == "yes") != asked {
			t.Errorf("%+v: a ConfigMap has the labels %v", state, labels)
		}
		box := r.Create("boxes.v2.example.com", "metadata: {generateName: b-}")
		stored, err := r.Client.Get(t.Context(), r.Resource("boxes.v1.example.com"), r.Namespace(), box.GetName())
		r.Must(err)
		r.Must(r.Sync(t.Context()))
		if stored.Object["convertedTo"] != "example.com/v1" || (served.launched.Load() == 0) != state.up {
			t.Errorf("%+v: %d standbys gave %v", state, served.launched.Load(), stored)
		}
	}
	remotetest.Eventually(t, "the standbys have ended", func() bool { return served.running.Load() == 0 })
}

func TestAnOperatorWithNoWebhookHasNoProxy(t *testing.T) {
	proxy, err := webhook.Install(t.Context(), nil, nil, &operator.Operator{}, nil)
	proxy.Bypass(true)
	if proxy != nil || err != nil || proxy.Ready(t.Context()) != nil {
		t.Error(proxy, err)
	}
}

func TestWebhooksAreRoutedOnTheFakeInABubble(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { routesWebhooks(t, fakes.Backend()) })
}

func TestReadySaysWhyTheServerDoesNotAnswer(t *testing.T) {
	op := shop(t)
	r := remotetest.Open(t, fakes.Backend(), op.CRDs...)
	proxy, err := webhook.Install(t.Context(), r.World, r.Client, op, func() http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "refused", http.StatusBadGateway) })
	})
	r.Must(err)
	if err := proxy.Ready(t.Context()); err == nil || !strings.HasSuffix(err.Error(), "does not answer: refused") {
		t.Error(err)
	}
}

func TestAHugeReplyIsAFailureOfTheWebhook(t *testing.T) {
	op := shop(t)
	r := remotetest.Open(t, fakes.Backend(), op.CRDs...)
	proxy, err := webhook.Install(t.Context(), r.World, r.Client, op, func() http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			piece := make([]byte, 1<<20)
			for range 300 {
				_, _ = w.Write(piece)
			}
		})
	})
	r.Must(err)
	reply := httptest.NewRecorder()
	proxy.ServeHTTP(reply, httptest.NewRequest(http.MethodPost, "/admit/label", strings.NewReader("{}")))
	if reply.Code != http.StatusInternalServerError || !strings.Contains(reply.Body.String(), "larger than 32 MiB") {
		t.Errorf("%d %.100q", reply.Code, reply.Body)
	}
}
