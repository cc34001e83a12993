// Package webhook routes an API server's admission and conversion calls to the controller under
// test, across its restarts.
package webhook

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/rehearse/rehearse/internal/backend"
	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/launch/operator"
)

const (
	probeLabel = "rehearse.invalid/probe"

	// A server gets this long to pick a configuration up. The count bounds the wait where the clock
	// stands still.
	pickUpTime     = time.Minute
	pickUpAttempts = 20_000
)

var notInNames = regexp.MustCompile(`[^a-z0-9]+`)

// Install points the world's server at the operator's webhooks, and returns once the server uses
// them. target gives the running controller's handler, or nil while it is down. The Proxy is nil
// when the operator has no webhook.
func Install(ctx context.Context, world backend.World, client *kube.Client, op *operator.Operator, target func() http.Handler) (*Proxy, error) {
	converted := op.Converted()
	if len(op.Webhooks) == 0 && len(converted) == 0 {
		return nil, nil
	}
	proxy := &Proxy{target: target, standby: &standby{op: op, world: world}}
	endpoint, err := world.Expose(proxy)
	if err != nil {
		return nil, fmt.Errorf("webhooks of %s: %w", op.Name, err)
	}
	setup := installer{world: world, client: client, endpoint: endpoint, proxy: proxy}
	for _, definition := range converted {
		if err := setup.conversion(ctx, definition); err != nil {
			return nil, fmt.Errorf("conversion webhook of %s: %w", definition.Name, err)
		}
	}
	// Scaffolds give every project's configurations the same names.
	prefix := strings.TrimSuffix(notInNames.ReplaceAllString("rehearse-"+strings.ToLower(op.Name), "-"), "-")
	for i, configuration := range op.Webhooks {
		if err := setup.admission(ctx, configuration, prefix, i); err != nil {
			return nil, fmt.Errorf("%s: %w", kube.KeyOf(configuration), err)
		}
	}
	return proxy, nil
}

// Uninstall removes the admission webhooks. Until a server has noticed, the proxy admits everything.
func (p *Proxy) Uninstall(ctx context.Context, client *kube.Client) (err error) {
	if p == nil {
		return nil
	}
	p.uninstalled.Store(true)
	for _, configuration := range p.configurations {
		err = errors.Join(err, client.Delete(ctx, resourceOf(configuration.Kind), "", configuration.Name, metav1.DeleteOptions{}))
	}
	return err
}

func resourceOf(kind string) kube.Resource {
	return kube.Resource{Group: admissionv1.GroupName, Version: "v1", Kind: kind, Plural: strings.ToLower(kind) + "s"}
}

type installer struct {
	proxy    *Proxy
	world    backend.World
	client   *kube.Client
	endpoint backend.Endpoint
}

func (s installer) clientConfig(path string) map[string]any {
	return map[string]any{"url": s.endpoint.URL + path, "caBundle": base64.StdEncoding.EncodeToString(s.endpoint.CABundle)}
}

// pathOf returns the path at which a clientConfig, as shipped, expects the controller.
func pathOf(servicePath, address string) string {
	if parsed, err := url.Parse(address); err == nil && address != "" {
		servicePath = parsed.Path
	}
	return "/" + strings.TrimPrefix(servicePath, "/")
}

// admission creates a configuration with one more webhook in front, which refuses a dry run that
// is labelled for it. That refusal shows that the server has the configuration and can reach us.
func (s installer) admission(ctx context.Context, shipped *kube.Object, prefix string, index int) error {
	namespace := s.world.Namespace()
	token := fmt.Sprintf("n%d", index)
	probe := fmt.Sprintf("%s.%s.%s.probe.invalid", token, prefix, namespace)
	hooks := []any{map[string]any{
		"name": probe, "clientConfig": s.clientConfig(probePath),
		"admissionReviewVersions": []any{"v1"}, "sideEffects": "None", "failurePolicy": "Fail", "timeoutSeconds": int64(30),
		"objectSelector": map[string]any{"matchLabels": map[string]any{probeLabel: token}},
		"rules": []any{map[string]any{
			"operations": []any{"CREATE"}, "apiGroups": []any{""}, "apiVersions": []any{"v1"}, "resources": []any{"configmaps"},
		}},
	}}
	own, _, _ := unstructured.NestedSlice(shipped.Object, "webhooks")
	for _, item := range own {
		hook, _ := item.(map[string]any)
		if hook == nil {
			continue
		}
		servicePath, _, _ := unstructured.NestedString(hook, "clientConfig", "service", "path")
		address, _, _ := unstructured.NestedString(hook, "clientConfig", "url")
		hook["clientConfig"] = s.clientConfig(admitPrefix + pathOf(servicePath, address))
		hooks = append(hooks, hook)
	}
	configuration := &kube.Object{Object: map[string]any{"apiVersion": shipped.GetAPIVersion(), "kind": shipped.GetKind(), "webhooks": hooks}}
	configuration.SetName(prefix + "-" + shipped.GetName())
	if _, err := s.client.Create(ctx, resourceOf(shipped.GetKind()), configuration); err != nil {
		return err
	}
	s.proxy.configurations = append(s.proxy.configurations, kube.KeyOf(configuration))

	body := fmt.Sprintf(`{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"rehearse-probe","labels":{%q:%q}}}`, probeLabel, token)
	return pickedUp(func() (bool, error) {
		code, reply, err := s.post(ctx, "/api/v1/namespaces/"+namespace+"/configmaps?dryRun=All", body)
		switch {
		case err != nil || !strings.Contains(reply, probe):
			return false, err
		case strings.Contains(reply, probeAnswer):
			return true, nil
		}
		return false, fmt.Errorf("the API server cannot reach this machine: %w", kube.Refusal(code, []byte(reply)))
	})
}

func (s installer) conversion(ctx context.Context, shipped *apiextensionsv1.CustomResourceDefinition) error {
	var servicePath, address string
	if hook := shipped.Spec.Conversion.Webhook; hook != nil && hook.ClientConfig != nil {
		servicePath = ptr.Deref(ptr.Deref(hook.ClientConfig.Service, apiextensionsv1.ServiceReference{}).Path, "")
		address = ptr.Deref(hook.ClientConfig.URL, "")
	}
	path := convertPrefix + pathOf(servicePath, address)
	if router, routes := s.world.(backend.ConversionRouter); routes {
		router.RouteConversions(schema.GroupKind{Group: shipped.Spec.Group, Kind: shipped.Spec.Names.Kind}, s.endpoint.URL+path)
		return nil
	}
	return s.patchConversion(ctx, shipped, path)
}

// patchConversion also adds a printer column that is this endpoint's alone, and so shows that the server has the
// new address.
func (s installer) patchConversion(ctx context.Context, shipped *apiextensionsv1.CustomResourceDefinition, path string) error {
	spec, clientConfig := shipped.Spec.DeepCopy(), s.clientConfig(path)
	clientConfig["service"] = nil

	served := slices.IndexFunc(spec.Versions, func(version apiextensionsv1.CustomResourceDefinitionVersion) bool { return version.Served })
	if served < 0 {
		return nil
	}
	version, column := &spec.Versions[served], fmt.Sprintf("rehearse-%s-%x", s.world.Namespace(), crc32.ChecksumIEEE([]byte(s.endpoint.URL)))
	version.AdditionalPrinterColumns = append(version.AdditionalPrinterColumns,
		apiextensionsv1.CustomResourceColumnDefinition{Name: column, Type: "string", Priority: 1, JSONPath: ".metadata.name"})
	patch, err := json.Marshal(map[string]any{"spec": map[string]any{
		"versions": spec.Versions, "conversion": map[string]any{"webhook": map[string]any{"clientConfig": clientConfig}},
	}})
	if err != nil {
		return err
	}
	crds := kube.Resource{Group: apiextensionsv1.GroupName, Version: "v1", Kind: "CustomResourceDefinition", Plural: "customresourcedefinitions"}
	if _, err := s.client.Patch(ctx, crds, "", shipped.Name, kube.Patch{Type: types.MergePatchType, Body: patch}); err != nil {
		return err
	}

	kind := kube.Resource{Group: spec.Group, Version: version.Name, Plural: spec.Names.Plural, Namespaced: spec.Scope == apiextensionsv1.NamespaceScoped}
	return pickedUp(func() (bool, error) {
		shown, err := s.client.HasColumn(ctx, kind, s.world.Namespace(), column)
		if errors.As(err, new(*apierrors.StatusError)) {
			return false, nil
		}
		return shown, err
	})
}

// pickedUp polls with no pause between requests.
func pickedUp(ask func() (bool, error)) error {
	deadline := time.Now().Add(pickUpTime)
	for attempt := 0; attempt < pickUpAttempts && time.Now().Before(deadline); attempt++ {
		if done, err := ask(); done || err != nil {
			return err
		}
	}
	return errors.New("the API server stored it but never began to use it")
}

func (s installer) post(ctx context.Context, path, body string) (code int, reply string, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+kube.Host+path, strings.NewReader(body))
	if err != nil {
		return 0, "", err
	}
	request.Header.Set("Accept", "application/json")
	request.Header.Set("Content-Type", "application/json")
	response, err := s.world.Transport().RoundTrip(request)
	if err != nil {
		return 0, "", err
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	return response.StatusCode, string(text), errors.Join(err, ctx.Err())
}
