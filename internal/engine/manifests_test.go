package engine_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/fstest"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/rehearse/rehearse/fakes"
	"github.com/rehearse/rehearse/internal/backend"
	"github.com/rehearse/rehearse/internal/engine"
	"github.com/rehearse/rehearse/internal/engine/lint"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history/verdict"
	"github.com/rehearse/rehearse/internal/launch/inprocess"
	"github.com/rehearse/rehearse/internal/launch/operator"
)

func version(name, field string, stored bool) string {
	return fmt.Sprintf("{name: %s, served: true, storage: %t, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {%s}}}}}}", name, stored, field)
}

func definition(kind, more string) string {
	return fmt.Sprintf("---\n{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %[1]ss.example.com}, "+
		"spec: {group: example.com, scope: Namespaced, names: {kind: %[2]s, plural: %[1]ss}, %[3]s}}\n", strings.ToLower(kind), kind, more)
}

// shipping is a release that lists one kind, and whose webhook refuses every Secret in its own name.
func shipping(release, lists, crds string) inprocess.Controller {
	manifests := crds + fmt.Sprintf(`---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: shop}, rules: [{apiGroups: [""], resources: [%s], verbs: [list]}]}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: shop}, webhooks: [{name: a.example.com,
  sideEffects: None, admissionReviewVersions: [v1], clientConfig: {service: {name: s, namespace: s, path: /%s}},
  rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [secrets]}]}]}`, lists, release)
	return inprocess.Controller{
		Name: "shop", FS: fstest.MapFS{"all.yaml": {Data: []byte(manifests)}}, Manifests: []string{"all.yaml"},
		Start: func(ctx context.Context, env inprocess.Env) error {
			manager, err := ctrl.NewManager(env.Config, env.ManagerOptions(ctrl.Options{}))
			if err != nil {
				return err
			}
			manager.GetWebhookServer().Register("/"+release, &admission.Webhook{Handler: admission.HandlerFunc(
				func(context.Context, admission.Request) admission.Response {
					return admission.Denied("refused by " + release)
				})})
			manager.GetWebhookServer().Register("/convert", http.HandlerFunc(convertVersion))
			go kubernetes.NewForConfigOrDie(env.Config).CoreV1().RESTClient().Get().Namespace(env.Namespace).Resource(lists).Do(ctx)
			return manager.Start(ctx)
		},
	}
}

func convertVersion(w http.ResponseWriter, request *http.Request) {
	var review apiextensionsv1.ConversionReview
	_ = json.NewDecoder(request.Body).Decode(&review)
	review.Response = &apiextensionsv1.ConversionResponse{UID: review.Request.UID, Result: metav1.Status{Status: metav1.StatusSuccess}}
	for _, raw := range review.Request.Objects {
		object := &unstructured.Unstructured{}
		_ = object.UnmarshalJSON(raw.Raw)
		object.SetAPIVersion(review.Request.DesiredAPIVersion)
		review.Response.ConvertedObjects = append(review.Response.ConvertedObjects, runtime.RawExtension{Object: object})
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(review)
}

func TestAnUpgradeReplacesTheManifests(t *testing.T) { upgradeReplacesTheManifests(t, fakes.Backend()) }

func upgradeReplacesTheManifests(t *testing.T, on backend.Backend) {
	const size, colour = "size: {type: integer}", "size: {type: integer}, colour: {type: string}"
	const converted = "conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {service: {name: s, namespace: s, path: /convert}}}}, "
	store := func(apiVersion, spec string) string {
		return "{apiVersion: example.com/" + apiVersion + ", kind: Store, metadata: {name: s}, spec: " + spec + "}"
	}
	refusedBy := func(release string) string {
		return "- {apply: {apiVersion: v1, kind: Secret, metadata: {name: s}}, rejected: {message: refused by " + release + "}}"
	}
	previous := shipping("old", "pods", definition("Store", "versions: ["+version("v1", size+", legacy: {type: string}", true)+"]"))
	play := func(crds string, later ...string) verdict.Result {
		op, err := inprocess.Load(after(previous, shipping("new", "services", crds)))
		if err != nil {
			t.Fatal(err)
		}
		operators := map[string]*operator.Operator{"shop": op}
		s := story(t, "shop", append([]string{"- apply: " + store("v1", "{size: 1, legacy: x}"), refusedBy("old"), upgrade, refusedBy("new")}, later...)...)
		if mistakes := lint.Scenario(s, operators); len(mistakes) > 0 {
			t.Fatal(mistakes)
		}
		return engine.New(engine.Config{Backend: on, Operators: operators}).Judge(t.Context(), verdict.Job{Scenario: s, SkipProbes: true})
	}

	result := play(definition("Store", "versions: ["+version("v1", colour, true)+"]")+definition("Shelf", "versions: ["+version("v1", size, true)+"]"),
		"- apply: "+store("v1", "{size: 1, colour: red}"), "- apply: {apiVersion: example.com/v1, kind: Shelf, metadata: {name: s}}")
	if wantPass(t, result); len(result.Notes) > 0 || len(result.UsedRules["shop"]) == 0 {
		t.Errorf("each release must be held to its own role: %v, %v", result.Notes, result.UsedRules)
	}
	wantPass(t, play(definition("Store", converted+"versions: ["+version("v1", size, false)+", "+version("v2", colour, true)+"]"),
		"- apply: "+store("v2", "{size: 2, colour: red}"), "- expect: {object: store/s, match: {spec: {size: 2, colour: red}}}"))
	wantFinding(t, play(definition("Store", "versions: ["+version("v2", size, true)+"]")), verdict.Fail, scenario.CheckExpect, "storedVersions")
}
