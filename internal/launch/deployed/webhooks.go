package deployed

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/rehearse/rehearse/internal/base/httpbody"
	"github.com/rehearse/rehearse/internal/base/kube"
)

// Webhooks goes through the API server's proxy, since this machine has no route to a pod.
func (i *instance) Webhooks() http.Handler {
	return http.HandlerFunc(func(writer http.ResponseWriter, request *http.Request) {
		body, err := httpbody.Read(request.Body, request.ContentLength, httpbody.Limit)
		if err != nil {
			http.Error(writer, err.Error(), httpbody.Status(err))
			return
		}
		for ctx := request.Context(); ctx.Err() == nil && i.Err() == nil; pause(ctx) {
			if err = i.forward(writer, request, body); err == nil {
				return
			}
		}
		http.Error(writer, fmt.Sprintf("port %d of its pod: %v", i.webhookPort(), errors.Join(err, i.Err())), http.StatusBadGateway)
	})
}

// forward writes nothing unless the controller has answered.
func (i *instance) forward(writer http.ResponseWriter, request *http.Request, body []byte) error {
	i.mutex.Lock()
	serving := i.serving
	i.mutex.Unlock()
	if len(serving) == 0 {
		return errors.New("no pod runs")
	}
	relayed := request.Clone(request.Context())
	relayed.URL = &url.URL{
		Scheme: "http", Host: kube.Host, RawQuery: request.URL.RawQuery,
		Path: fmt.Sprintf("/api/v1/namespaces/%s/pods/https:%s:%d/proxy%s", i.wiring.Namespace, serving[0], i.webhookPort(), request.URL.Path),
	}
	relayed.Body, relayed.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	response, err := i.wiring.World.Transport().RoundTrip(relayed)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	reply, err := httpbody.Read(response.Body, response.ContentLength, httpbody.Limit)
	if httpbody.IsTooLarge(err) {
		http.Error(writer, "the webhook's reply: "+err.Error(), http.StatusInternalServerError)
		return nil
	}
	if err != nil {
		return err
	}
	// A Status comes from the API server, which could not reach the pod.
	if response.StatusCode >= http.StatusBadRequest && bytes.Contains(reply, []byte(`"kind":"Status"`)) {
		return kube.Refusal(response.StatusCode, reply)
	}
	writer.Header().Set("Content-Type", response.Header.Get("Content-Type"))
	writer.WriteHeader(response.StatusCode)
	_, _ = writer.Write(reply)
	return nil
}
