package remote

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/base/proc"
	"github.com/rehearse/rehearse/internal/base/upgrade"
)

var (
	namespaces = kube.Resource{Version: "v1", Kind: "Namespace", Plural: "namespaces"}
	crds       = kube.Resource{Group: apiextensionsv1.GroupName, Version: "v1", Kind: "CustomResourceDefinition", Plural: "customresourcedefinitions"}
)

// server is a connection to an API server, and the state that runs share.
type server struct {
	access          Access
	realControllers bool
	base            *url.URL
	transport       http.RoundTripper
	// upgrading speaks HTTP/1.1, since HTTP/2 cannot switch to SPDY.
	upgrading   http.RoundTripper
	client      *kube.Client
	definitions *definitions
	// watchdog is nil on a disposable server.
	watchdog *proc.Watchdog[leftovers]
	identity func() (identity, error)
	// discarding says that the server is about to be thrown away, so that nothing need be removed from it.
	discarding atomic.Bool
}

func connect(ctx context.Context, access Access, realControllers bool) (*server, error) {
	s, err := newServer(access, realControllers)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	if _, err := s.client.Discover(ctx); err != nil {
		return nil, fmt.Errorf("%s: %w; check that the server runs and accepts these credentials", s.base, err)
	}
	if !access.Disposable {
		if s.watchdog, err = crashCleanup.Start(leftovers{Kubeconfig: access.Kubeconfig}); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func newServer(access Access, realControllers bool) (*server, error) {
	config, err := clientcmd.RESTConfigFromKubeConfig(access.Kubeconfig)
	if err != nil {
		return nil, err
	}
	config.DisableCompression = true
	base, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, err
	}
	transport, err := rest.TransportFor(config)
	if err != nil {
		return nil, err
	}
	config.NextProtos = []string{"http/1.1"}
	upgrading, err := rest.TransportFor(config)
	if err != nil {
		return nil, err
	}
	s := &server{access: access, realControllers: realControllers, base: base, transport: transport, upgrading: upgrading, identity: lazyIdentity(access.Host)}
	s.client = &kube.Client{Transport: s}
	s.definitions = &definitions{server: s, ready: map[string]*apiextensionsv1.CustomResourceDefinition{}}
	return s, nil
}

func (s *server) disconnect() error {
	defer utilnet.CloseIdleConnectionsFor(s.transport)
	defer utilnet.CloseIdleConnectionsFor(s.upgrading)
	if s.access.Disposable {
		return nil
	}
	defer s.watchdog.Stop()
	ctx, cancel := context.WithTimeout(context.Background(), cleanupTimeout)
	defer cancel()
	return s.definitions.uninstall(ctx)
}

// RoundTrip sends a request to the server under our own credentials, whatever its host.
func (s *server) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Host, request.RequestURI = "", ""
	request.URL.Scheme, request.URL.Host = s.base.Scheme, s.base.Host
	if prefix := strings.TrimSuffix(s.base.Path, "/"); prefix != "" {
		request.URL.Path, request.URL.RawPath = prefix+request.URL.Path, ""
	}
	request.Header.Del("Authorization")
	request.Header.Del("Accept-Encoding")
	if upgrade.Requested(request) {
		return s.upgrading.RoundTrip(request)
	}
	return s.transport.RoundTrip(request)
}

const (
	wholeObjects = "application/json"
	onlyMetadata = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json"
)

// stream starts a GET, and returns the body unless the server refused.
func (s *server) stream(ctx context.Context, path string, query url.Values, accept string) (io.ReadCloser, error) {
	target := url.URL{Path: path, RawQuery: query.Encode()}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", accept)
	request.Header.Set("User-Agent", "rehearse")
	response, err := s.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		defer func() { _ = response.Body.Close() }()
		body, _ := io.ReadAll(response.Body)
		return nil, kube.Refusal(response.StatusCode, body)
	}
	return response.Body, nil
}

// area is a part of a kind: a namespace's objects, or one object.
type area struct{ namespace, name string }

func (a area) holds(key kube.Key) bool {
	return a.namespace == key.Namespace && (a.name == "" || a.name == key.Name)
}

// listing is the content of an area at one revision.
type listing struct {
	area     area
	revision revision
	objects  []*kube.Object
}

// list reads an area. With no resourceVersion in the query it has all that was committed before.
func (s *server) list(ctx context.Context, resource kube.Resource, where area, query url.Values, accept string) (listing, error) {
	if where.name != "" {
		query.Set("fieldSelector", metav1.ObjectNameField+"="+fields.EscapeValue(where.name))
	}
	body, err := s.stream(ctx, resource.Path(where.namespace, "", ""), query, accept)
	if err != nil {
		return listing{}, err
	}
	defer func() { _ = body.Close() }()
	var list struct {
		Metadata metav1.ListMeta   `json:"metadata"`
		Items    []json.RawMessage `json:"items"`
	}
	if err := json.NewDecoder(body).Decode(&list); err != nil {
		return listing{}, err
	}
	found := listing{area: where, revision: parseRevision(list.Metadata.ResourceVersion)}
	for _, item := range list.Items {
		object, err := kube.Decode(item)
		if err != nil {
			return listing{}, err
		}
		object.SetAPIVersion(resource.APIVersion())
		object.SetKind(resource.Kind)
		found.objects = append(found.objects, object)
	}
	return found, nil
}

// revision is a resourceVersion. Those of one kind are ordered.
type revision uint64

func parseRevision(resourceVersion string) revision {
	number, _ := strconv.ParseUint(resourceVersion, 10, 64)
	return revision(number)
}

func revisionOf(object *kube.Object) revision { return parseRevision(object.GetResourceVersion()) }

// retry calls attempt until it succeeds, with exponential back-off. If ctx ends first, it returns
// the last failure that ctx did not cause.
func retry(ctx context.Context, attempt func() error) error {
	var last error
	backoff := wait.Backoff{Duration: 2 * time.Millisecond, Factor: 2, Cap: 250 * time.Millisecond, Steps: math.MaxInt}
	if err := backoff.DelayFunc().Until(ctx, true, true, func(context.Context) (bool, error) {
		err := attempt()
		if last == nil || ctx.Err() == nil {
			last = err
		}
		return err == nil, nil
	}); err != nil {
		return fmt.Errorf("%w: %w", err, last)
	}
	return nil
}
