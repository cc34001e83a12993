package apiserver_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/rehearse/rehearse/internal/backend/apiserver"
	"github.com/rehearse/rehearse/internal/base/kube"
)

// scripts holds the requests that the differential tests send, which reach the rules of every kind.
const scripts = "../differential/testdata"

// fuzzed is a request, and an object that is created in a collection before it.
type fuzzed struct {
	collection, existing                      string
	method, target, contentType, accept, body string
}

func (r fuzzed) addTo(f *testing.F) {
	f.Add(r.collection, r.existing, r.method, r.target, r.contentType, r.accept, r.body)
}

// FuzzRequests checks that no request panics or hangs, that a refusal is a Status that changes
// nothing, that it is a 5xx only where a real server's is, and that what is stored can be read.
func FuzzRequests(f *testing.F) {
	definitions := *parse[[]*apiextensionsv1.CustomResourceDefinition](string(must(os.ReadFile(scripts + "/crds.yaml"))))
	addScriptedRequests(f, apiserver.Catalog(definitions))
	addMalformedRequests(f)
	f.Fuzz(func(t *testing.T, collection, existing, method, target, contentType, accept, body string) {
		// The virtual clock ends a watch at once, and makes a panic of a wait that nothing would end.
		synctest.Test(t, func(t *testing.T) {
			fuzzed{collection, existing, method, target, contentType, accept, body}.check(t, definitions)
		})
	})
}

func (r fuzzed) check(t *testing.T, definitions []*apiextensionsv1.CustomResourceDefinition) {
	var changed []*kube.Object
	server := must(apiserver.New(apiserver.Options{CRDs: definitions, OnChange: func(change kube.Change) { changed = append(changed, change.Object) }}))
	defer server.Close()
	for _, request := range []fuzzed{{method: http.MethodPost, target: r.collection, body: r.existing}, r} {
		before := len(changed)
		code, reply := request.sendTo(t, server)
		if code < http.StatusMultipleChoices {
			continue
		}
		var status metav1.Status
		switch err := json.Unmarshal(reply, &status); {
		case err != nil || status.Kind != "Status" || int(status.Code) != code:
			t.Errorf("the refusal %d is no Status: %s", code, reply)
		case len(changed) > before:
			t.Errorf("%d changes despite the refusal %s", len(changed)-before, reply)
		case code >= http.StatusInternalServerError && code != http.StatusNotImplemented && !request.failsOnARealServer(status.Message):
			t.Errorf("%s %s: %d %s", request.method, request.target, code, status.Message)
		}
	}
	for _, object := range changed {
		// A changed definition may no longer be served.
		if resource, served := server.Catalog().ForKind(object.GroupVersionKind().GroupKind()); served {
			for _, accept := range []string{runtime.ContentTypeJSON, tableType} {
				code, reply := fuzzed{method: http.MethodGet, target: resource.Path("", "", ""), accept: accept}.sendTo(t, server)
				if code != http.StatusOK || !json.Valid(reply) {
					t.Errorf("listing %s as %s: %d %s", resource.Plural, accept, code, reply)
				}
			}
		}
	}
}

// sendTo returns the code 0 for a target that no HTTP server would pass on.
func (r fuzzed) sendTo(t *testing.T, server *apiserver.Server) (code int, reply []byte) {
	target, err := url.ParseRequestURI(r.target)
	if err != nil {
		return 0, nil
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	request := &http.Request{
		Method: r.method, URL: target, Body: io.NopCloser(strings.NewReader(r.body)),
		Header: http.Header{"Content-Type": {r.contentType}, "Accept": {r.accept}},
	}
	response := must(server.RoundTrip(request.WithContext(ctx)))
	defer response.Body.Close()
	if reply, err = io.ReadAll(response.Body); err != nil && ctx.Err() == nil {
		t.Errorf("reading the reply: %v", err)
	}
	return response.StatusCode, reply
}

// realFailures are the bad requests that a real server, too, answers with a 5xx.
var realFailures = regexp.MustCompile(strings.Join([]string{
	`^resourceVersion should not be set on objects to be created`,
	`^strconv.ParseUint: `,
	`^invalid resource version: `, // of a watch
	`^Timeout: Too large resource version`,
	`the spec replicas field .* does not exist`,
	`failed calling webhook`,
	`the patch cannot be applied`,
}, "|"))

func (r fuzzed) failsOnARealServer(message string) bool {
	// A real server merges with the same libraries, and passes their errors on as they are.
	media, _, _ := strings.Cut(r.contentType, ";")
	patchType := types.PatchType(strings.TrimSpace(media))
	merged := r.method == http.MethodPatch && (patchType == types.StrategicMergePatchType || patchType == types.ApplyYAMLPatchType)
	return realFailures.MatchString(message) || merged && !strings.HasPrefix(message, "Internal error occurred")
}

const tableType = "application/json;as=Table;g=meta.k8s.io;v=v1"

var (
	scriptedStep = regexp.MustCompile(`(?m)^(get|watch|create|update|edit|delete|merge|json|strategic|apply) (\S+)(?: +@\S+)* *(.*)$`)
	scriptedVerb = map[string]fuzzed{
		"get": {method: http.MethodGet}, "watch": {method: http.MethodGet}, "delete": {method: http.MethodDelete},
		"create": {method: http.MethodPost}, "update": {method: http.MethodPut},
		"edit":      {method: http.MethodPatch, contentType: mergeType},
		"merge":     {method: http.MethodPatch, contentType: mergeType},
		"json":      {method: http.MethodPatch, contentType: string(types.JSONPatchType)},
		"strategic": {method: http.MethodPatch, contentType: string(types.StrategicMergePatchType)},
		"apply":     {method: http.MethodPatch, contentType: string(types.ApplyYAMLPatchType)},
	}
)

// addScriptedRequests seeds each step of the scripts, after the latest object of its kind.
func addScriptedRequests(f *testing.F, catalog *kube.Catalog) {
	files := must(filepath.Glob(scripts + "/behaviours/*.txt"))
	if len(files) == 0 {
		f.Fatal("there are no scripts in " + scripts)
	}
	plain, latest := strings.NewReplacer("\n ", " ", "${NS}", "default"), map[string]string{}
	for _, file := range files {
		for _, step := range scriptedStep.FindAllStringSubmatch(plain.Replace(string(must(os.ReadFile(file)))), -1) {
			verb, request := step[1], scriptedVerb[step[1]]
			path, query, _ := strings.Cut(step[2], "?")
			request.target, request.body = step[2], step[3]
			parts := append(strings.SplitN(path, "/", 3), "", "")
			if resource, err := catalog.Resolve(parts[0]); err == nil {
				query += map[string]string{"watch": "&watch=1", "apply": "&fieldManager=f"}[verb]
				request.collection, request.target = resource.Path("default", "", ""), resource.Path("default", parts[1], parts[2])+"?"+query
				request.body = asJSON(request.body, resource, verb == "create" || verb == "update" || verb == "apply")
			}
			if verb == "create" && parts[1] == "" {
				latest[request.collection], request.collection = request.body, ""
			}
			request.existing = latest[request.collection]
			request.addTo(f)
		}
	}
}

func asJSON(text string, resource kube.Resource, whole bool) string {
	body, err := yaml.YAMLToJSON([]byte(text))
	if err != nil || text == "" {
		return text
	}
	if fields, isObject := bytes.CutPrefix(body, []byte(`{"`)); isObject && whole {
		return `{"apiVersion":"` + resource.APIVersion() + `","kind":"` + resource.Kind + `","` + string(fields)
	}
	return string(body)
}

func addMalformedRequests(f *testing.F) {
	const widgets = "/apis/example.com/v1/namespaces/default/widgets"
	deployment := newDeployment("web")
	binary := string(kube.WrapProtobuf("apps/v1", "Deployment", must(deployment.Marshal())))
	bodies := []string{
		``, `null`, `[null]`, `{"metadata":null,"spec":null}`, `{"metadata":{"name":"web","managedFields":[{}]},"spec":{"replicas":2}}`,
		`{"apiVersion":"example.com/v1","kind":"Widget","metadata":{"name":"web","resourceVersion":"101"},"spec":{"size":1e400},"status":7}`,
		`{"apiVersion":"apps/v1","kind":"Deployment","metadata":{"name":"web"},"spec":{"template":{"spec":{"containers":[null,{"name":{}}]}}}}`,
		`{"spec":{"template":{"spec":{"$setElementOrder/containers":[{"name":[]}],"containers":[{"name":[]}]}}}}`,
		`[{"op":"replace","path":"","value":null}]`, `[{"op":"test","path":""},{"op":"copy","from":"","path":"/spec"}]`,
		"metadata: &a {name: web}\nspec: {<<: *a}", binary,
	}
	forms := []fuzzed{
		scriptedVerb["update"], scriptedVerb["delete"], scriptedVerb["merge"], scriptedVerb["json"], scriptedVerb["strategic"], scriptedVerb["apply"],
		{method: http.MethodPut, contentType: runtime.ContentTypeYAML}, {method: http.MethodPut, contentType: runtime.ContentTypeProtobuf},
	}
	for _, stored := range [][2]string{
		{deploymentsPath, string(must(json.Marshal(deployment)))},
		{widgets, `{"apiVersion":"example.com/v1","kind":"Widget","metadata":{"name":"web"},"spec":{"size":1}}`},
	} {
		collection, existing := stored[0], stored[1]
		for _, body := range bodies {
			for _, form := range forms {
				for _, path := range []string{"/web", "/web/status", "/web/scale"} {
					fuzzed{collection, existing, form.method, collection + path + "?fieldManager=f", form.contentType, cmp.Or(form.contentType, tableType) + ",*/*", body}.addTo(f)
				}
			}
		}
		for _, accept := range []string{tableType, runtime.ContentTypeYAML, runtime.ContentTypeProtobuf, "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"} {
			for _, target := range []string{
				collection + "?limit=1&fieldSelector=metadata.name=web&includeObject=Object", "/apis", "/openapi/v3/apis/example.com/v1",
				collection + "?watch=1&allowWatchBookmarks=1&sendInitialEvents=1&resourceVersionMatch=NotOlderThan&timeoutSeconds=9",
			} {
				fuzzed{collection, existing, http.MethodGet, target, "", accept, ""}.addTo(f)
			}
		}
	}
}
