package apiserver_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/net/websocket"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/rehearse/rehearse/internal/backend/apiserver"
	"github.com/rehearse/rehearse/internal/base/kube"
)

const configMapsPath = "/api/v1/namespaces/default/configmaps"

type event struct {
	Type   watch.EventType
	Object struct {
		Metadata metav1.ObjectMeta
		Code     int
	}
}

func next(t *testing.T, events *json.Decoder) (e event) {
	t.Helper()
	if err := events.Decode(&e); err != nil {
		t.Fatal(err)
	}
	return e
}

func TestAWatcherThatDoesNotReadHoldsNobodyUpAndExpires(t *testing.T) {
	server := start(t, apiserver.Options{})
	succeed(t, server, http.MethodPost, configMapsPath, "", `{"metadata":{"name":"a"}}`)
	succeed(t, server, http.MethodPost, configMapsPath, "", `{"metadata":{"name":"b"}}`)
	client := clientset(server, runtime.ContentTypeProtobuf).CoreV1().ConfigMaps("default")
	page := must(client.List(t.Context(), metav1.ListOptions{Limit: 1}))
	path := configMapsPath + "?watch=1&resourceVersion=" + page.ResourceVersion
	slow, late := json.NewDecoder(send(server, http.MethodGet, path, "", "").Body), json.NewDecoder(send(server, http.MethodGet, path, "", "").Body)
	write := func(from, to int) {
		for i := from; i < to; i++ {
			succeed(t, server, http.MethodPatch, configMapsPath+"/a", mergeType, fmt.Sprintf(`{"data":{"n":"%d"}}`, i))
		}
	}
	write(0, 900)
	for range 900 {
		if e := next(t, late); e.Type != watch.Modified {
			t.Fatalf("a watcher 900 events behind got %+v", e)
		}
	}
	write(900, 1100)
	if e := next(t, slow); e.Type != watch.Error || e.Object.Code != http.StatusGone {
		t.Errorf("a watcher 1100 events behind got %+v", e)
	}
	if err := slow.Decode(&event{}); !errors.Is(err, io.EOF) {
		t.Errorf("after its error the watch gave %v", err)
	}
	expired := <-must(client.Watch(t.Context(), metav1.ListOptions{ResourceVersion: page.ResourceVersion})).ResultChan()
	if err := apierrors.FromObject(expired.Object); !apierrors.IsResourceExpired(err) {
		t.Errorf("a watch in protobuf gave %v", err)
	}
	if _, err := client.List(t.Context(), metav1.ListOptions{Continue: page.Continue}); !apierrors.IsResourceExpired(err) {
		t.Errorf("an old continue token gave %v", err)
	}
}

func TestAWatcherMayFallBehindByAChangeForEachObject(t *testing.T) {
	const objects = 1500
	server := start(t, apiserver.Options{})
	behind := json.NewDecoder(send(server, http.MethodGet, configMapsPath+"?watch=1", "", "").Body)
	for i := range objects {
		succeed(t, server, http.MethodPost, configMapsPath, "", fmt.Sprintf(`{"metadata":{"name":"c%d"}}`, i))
	}
	for i := range objects {
		if e := next(t, behind); e.Type != watch.Added {
			t.Fatalf("event %d is %+v", i, e)
		}
	}
}

func TestAQuietWatchGetsBookmarksAndTimesOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, began := start(t, apiserver.Options{}), time.Now()
		events := json.NewDecoder(send(server, http.MethodGet, configMapsPath+"?watch=1&allowWatchBookmarks=true&timeoutSeconds=600&resourceVersion=100", "", "").Body)
		foo := must((&kube.Client{Transport: server}).Create(t.Context(), foos, newFoo("a")))
		if e := next(t, events); e.Type != watch.Bookmark || e.Object.Metadata.ResourceVersion != foo.GetResourceVersion() || time.Since(began) != time.Minute {
			t.Errorf("after %s: %+v", time.Since(began), e)
		}
		if err := events.Decode(&event{}); !errors.Is(err, io.EOF) || time.Since(began) != 10*time.Minute {
			t.Errorf("after %s: %v", time.Since(began), err)
		}
	})
}

func TestAWaitingWatchEnds(t *testing.T) {
	for want, end := range map[error]func(*apiserver.Server, io.Closer, context.CancelFunc){
		io.EOF:                     func(server *apiserver.Server, _ io.Closer, _ context.CancelFunc) { server.Close() },
		http.ErrBodyReadAfterClose: func(_ *apiserver.Server, body io.Closer, _ context.CancelFunc) { body.Close() },
		context.Canceled:           func(_ *apiserver.Server, _ io.Closer, cancel context.CancelFunc) { cancel() },
	} {
		synctest.Test(t, func(t *testing.T) {
			server, began := start(t, apiserver.Options{}), time.Now()
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			body := must(server.RoundTrip(httptest.NewRequestWithContext(ctx, http.MethodGet, configMapsPath+"?watch=1", nil))).Body
			time.AfterFunc(time.Second, func() { end(server, body, cancel) })
			if _, err := body.Read(make([]byte, 1)); !errors.Is(err, want) || time.Since(began) != time.Second {
				t.Errorf("after %s: got %v, want %v", time.Since(began), err, want)
			}
		})
	}
}

func TestChangingACRDEndsItsWatches(t *testing.T) {
	server := start(t, apiserver.Options{})
	body := send(server, http.MethodGet, foosPath+"?watch=1", "", "").Body
	must((&kube.Client{Transport: server}).Create(t.Context(), foos, newFoo("a")))
	succeed(t, server, http.MethodPatch, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/foos.example.com", mergeType, `{"spec":{"names":{"shortNames":["f"]}}}`)
	if sent := string(must(io.ReadAll(body))); strings.Count(sent, `"type":"ADDED"`) != 1 {
		t.Errorf("the watch sent %s", sent)
	}
	if _, err := server.Catalog().Resolve("f"); err != nil {
		t.Error(err)
	}
	if _, err := start(t, apiserver.Options{}).Catalog().Resolve("f"); err == nil {
		t.Error("the change reached another server")
	}
}

func TestAWatchStreamsOverAWebSocket(t *testing.T) {
	server := start(t, apiserver.Options{})
	listener := httptest.NewServer(server)
	defer listener.Close()
	socket := must(websocket.Dial("ws"+strings.TrimPrefix(listener.URL, "http")+configMapsPath+"?watch=1", "", listener.URL))
	defer func() { _ = socket.Close() }()
	succeed(t, server, http.MethodPost, configMapsPath, "", `{"metadata":{"name":"a"}}`)
	var e event
	if err := websocket.JSON.Receive(socket, &e); err != nil || e.Type != watch.Added || e.Object.Metadata.Name != "a" {
		t.Errorf("got %+v, %v", e, err)
	}
}

func TestAWatchStreamsOverAConnection(t *testing.T) {
	server := start(t, apiserver.Options{})
	listener := httptest.NewServer(server)
	defer listener.Close()
	response := must(listener.Client().Get(listener.URL + configMapsPath + "?watch=1"))
	defer response.Body.Close()
	succeed(t, server, http.MethodPost, configMapsPath, "", `{"metadata":{"name":"a"}}`)
	if e := next(t, json.NewDecoder(response.Body)); e.Type != watch.Added || e.Object.Metadata.Name != "a" {
		t.Errorf("got %+v", e)
	}
}
