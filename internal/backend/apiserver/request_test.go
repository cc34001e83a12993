package apiserver_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"strings"
	"sync"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/openapi3"

	"github.com/rehearse/rehearse/internal/backend/apiserver"
	"github.com/rehearse/rehearse/internal/base/kube"
)

func TestTheSeedAloneDecidesUIDsAndNames(t *testing.T) {
	identity := func(seed int64, others ...string) string {
		client := &kube.Client{Transport: start(t, apiserver.Options{Seed: seed})}
		for _, name := range others {
			must(client.Create(t.Context(), foos, newFoo(name)))
		}
		foo := newFoo("")
		foo.SetGenerateName("web-")
		foo = must(client.Create(t.Context(), foos, foo))
		return foo.GetName() + " " + string(foo.GetUID())
	}
	if first, again, other := identity(1), identity(1, "earlier"), identity(2); first != again || first == other {
		t.Errorf("seed 1 gave %s and %s; seed 2 gave %s", first, again, other)
	}
}

func TestAChangeIsReportedAsAClientWouldReadIt(t *testing.T) {
	var last *kube.Object
	server := start(t, apiserver.Options{OnChange: func(change kube.Change) { last = change.Object }})
	for path, body := range map[string]string{
		deploymentsPath: strings.ReplaceAll(deploymentJSON, "NAME", "web"),
		foosPath:        `{"apiVersion":"example.com/v1","kind":"Foo","metadata":{"name":"web"},"spec":{"free":{"a":[1,2.5,null]}}}`,
	} {
		succeed(t, server, http.MethodPost, path, "", body)
		if read := must(kube.Decode(must(io.ReadAll(send(server, http.MethodGet, path+"/web", "", "").Body)))); !reflect.DeepEqual(read, last) {
			t.Errorf("reported %v\nread %v", last, read)
		}
	}
	shared := must((&kube.Client{Transport: server, SharedReplies: true}).Patch(t.Context(), foos, "default", "web", mergePatch(`{"spec":{"replicas":2}}`)))
	if read := must((&kube.Client{Transport: server}).Get(t.Context(), foos, "default", "web")); !reflect.DeepEqual(read, shared) {
		t.Errorf("shared %v\nread %v", shared, read)
	}
}

func TestRacingPatchesAreAllKept(t *testing.T) {
	client := &kube.Client{Transport: start(t, apiserver.Options{})}
	must(client.Create(t.Context(), foos, newFoo("web")))
	var writers sync.WaitGroup
	for writer := range 8 {
		writers.Go(func() {
			for i := range 10 {
				must(client.Patch(t.Context(), foos, "default", "web", mergePatch(fmt.Sprintf(`{"metadata":{"labels":{"l%d-%d":""}}}`, writer, i))))
			}
		})
	}
	writers.Wait()
	if labels := must(client.Get(t.Context(), foos, "default", "web")).GetLabels(); len(labels) != 80 {
		t.Errorf("%d of 80 labels are left", len(labels))
	}
}

func TestAWebhookMayWriteTheObjectThatItJudges(t *testing.T) {
	server := start(t, apiserver.Options{})
	client, calls := &kube.Client{Transport: server}, 0
	must(client.Create(t.Context(), foos, newFoo("web")))
	address := server.Expose(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if calls++; calls == 1 {
			must(client.Patch(r.Context(), foos, "default", "web", mergePatch(`{"metadata":{"labels":{"inner":""}}}`)))
		}
		var review admissionv1.AdmissionReview
		must(0, json.NewDecoder(r.Body).Decode(&review))
		review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
		must(0, json.NewEncoder(w).Encode(review))
	}))
	succeed(t, server, http.MethodPost, "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations", runtime.ContentTypeYAML, `{metadata: {name: a}, webhooks: [{
	  name: a.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {url: "`+address+`"},
	  rules: [{apiGroups: ["*"], apiVersions: ["*"], resources: ["*"], operations: ["*"]}]}]}`)
	patched := must(client.Patch(t.Context(), foos, "default", "web", mergePatch(`{"metadata":{"labels":{"outer":""}}}`)))
	if len(patched.GetLabels()) != 2 || calls != 3 {
		t.Errorf("labels %v after %d calls", patched.GetLabels(), calls)
	}
}

func TestWhatIsNotImplementedIsNamed(t *testing.T) {
	server := start(t, apiserver.Options{})
	const pod = "/api/v1/namespaces/default/pods/web/"
	for _, test := range []struct{ method, path, name string }{
		{http.MethodPost, pod + "exec", "pods/exec"},
		{http.MethodGet, pod + "log", "pods/log"},
		{http.MethodGet, pod + "portforward", "pods/portforward"},
		{http.MethodGet, "/api/v1/namespaces/default/services/web/proxy/a/b", "services/proxy"},
		{http.MethodGet, "/metrics", "/metrics"},
		{http.MethodGet, "/openapi/v2", "OpenAPI v2"},
		{http.MethodPost, "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings", "admission policies"},
		{http.MethodPost, "/apis/admissionregistration.k8s.io/v1/mutatingadmissionpolicybindings", "admission policies"},
	} {
		response := send(server, test.method, test.path, "", `{"metadata":{"name":"a"}}`)
		if err := kube.Refusal(response.StatusCode, must(io.ReadAll(response.Body))); response.StatusCode != http.StatusNotImplemented || !strings.Contains(err.Error(), test.name) {
			t.Errorf("%s: %d %v", test.path, response.StatusCode, err)
		}
	}
}

func TestASchemaThatARealServerRefusesIsAnError(t *testing.T) {
	crd := crds[0].DeepCopy()
	crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["untyped"] = apiextensionsv1.JSONSchemaProps{}
	server := must(apiserver.New(apiserver.Options{CRDs: []*apiextensionsv1.CustomResourceDefinition{crd}}))
	defer server.Close()
	if _, err := (&kube.Client{Transport: server}).Create(t.Context(), foos, newFoo("web")); err == nil || !strings.Contains(err.Error(), "properties[untyped].type: Required value") {
		t.Errorf("got %v", err)
	}
}

func TestDiscoveryAndOpenAPIAgreeWithTheCatalog(t *testing.T) {
	server := start(t, apiserver.Options{})
	discovered := must((&kube.Client{Transport: server}).Discover(t.Context()))
	if !reflect.DeepEqual(discovered.Preferred(), server.Catalog().Preferred()) {
		t.Errorf("discovered %v\nthe catalog has %v", discovered.Preferred(), server.Catalog().Preferred())
	}
	client := clientset(server, "").Discovery()
	must(client.OpenAPISchema())
	root := openapi3.NewRoot(client.OpenAPIV3())
	for _, version := range must(root.GroupVersions()) {
		paths := must(root.GVSpec(version)).Paths.Paths
		for _, resource := range discovered.Preferred() {
			if (schema.GroupVersion{Group: resource.Group, Version: resource.Version}) == version && paths[resource.Path("{namespace}", "{name}", "")] == nil {
				t.Errorf("OpenAPI lacks %s", resource.Kind)
			}
		}
	}
}
