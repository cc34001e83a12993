package tap

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/rehearse/rehearse/internal/backend/apiserver"
	"github.com/rehearse/rehearse/internal/base/httpbody"
	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/engine/clock"
	"github.com/rehearse/rehearse/internal/engine/record"
	"github.com/rehearse/rehearse/internal/format/mock"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
)

// countedBody has no end, and counts what is read of it.
type countedBody struct{ read int }

func (b *countedBody) Read(buffer []byte) (int, error) {
	b.read += len(buffer)
	return len(buffer), nil
}

func TestAHugeBodyIsRefusedUnreadAndRecorded(t *testing.T) {
	server, err := apiserver.New(apiserver.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	service, err := mock.Service{Routes: []mock.Route{{Name: "put", Request: "POST /files", Replies: []scenario.Reply{{Status: 201}}}}}.Define()
	if err != nil {
		t.Fatal(err)
	}
	client, recorded := &kube.Client{Transport: server}, &history.History{}
	connection := New(Config{
		Upstream: server, Client: client, Kinds: kube.NewDirectory(client, server.Catalog()),
		Recorder: record.New(recorded, time.Second), Clock: clock.New(history.Real), Intercept: func(call *Call) (*http.Response, error) { return call.Send() },
	}).Connect("shop", nil)

	for _, test := range []struct {
		transport      http.RoundTripper
		path           string
		limit, entries int
	}{
		{connection, "/api/v1/namespaces/default/configmaps", httpbody.APILimit, 1},
		{connection, "/api/v1/namespaces/default/services/web/proxy/files", httpbody.Limit, 1},
		{connection, "/version", httpbody.APILimit, 0},
		{connection.Mock("store", service.New()), "/files", httpbody.Limit, 1},
	} {
		for declared, mayRead := range map[int64]int{300 << 20: 0, -1: test.limit + 1<<20} {
			body, before := &countedBody{}, len(recorded.Entries)
			request := httptest.NewRequest(http.MethodPost, test.path, body)
			request.ContentLength = declared
			response, err := test.transport.RoundTrip(request)
			if err != nil {
				t.Fatal(err)
			}
			reply, _ := io.ReadAll(response.Body)
			entries := recorded.Entries[before:]
			if response.StatusCode != http.StatusRequestEntityTooLarge || !strings.Contains(string(reply), "large") || body.read > mayRead || len(entries) != test.entries {
				t.Errorf("%s, length %d: %d %s, after %d bytes and with %d entries", test.path, declared, response.StatusCode, reply, body.read, len(entries))
			}
			for _, entry := range entries {
				if (entry.Request == nil || entry.Request.Code != response.StatusCode) && (entry.Call == nil || entry.Call.Code != response.StatusCode) {
					t.Errorf("%s is recorded as %+v %+v", test.path, entry.Request, entry.Call)
				}
			}
		}
	}
}
