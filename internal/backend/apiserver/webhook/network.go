// Package webhook calls admission and conversion webhooks for the in-memory API server.
package webhook

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/rehearse/rehearse/internal/base/kube"
)

// Network is the handlers that one server can reach. The zero value reaches none.
type Network struct {
	// Loopback adds the servers that listen on this machine.
	Loopback bool

	mu       sync.Mutex
	handlers map[string]http.Handler
	reviews  atomic.Int64
	// converters holds the URLs that stand in for those of CRDs, by kind.
	converters sync.Map
}

// Expose returns the URL of a handler.
func (n *Network) Expose(handler http.Handler) string {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.handlers == nil {
		n.handlers = map[string]http.Handler{}
	}
	host := fmt.Sprintf("webhook-%d.rehearse.invalid:443", len(n.handlers)+1)
	n.handlers[host] = handler
	return "https://" + host
}

func (n *Network) nextUID() types.UID {
	return types.UID(fmt.Sprintf("00000000-0000-4000-8000-%012d", n.reviews.Add(1)))
}

// address is where a configuration says that its webhook is.
func address(given *string, serviceNamespace, serviceName string) string {
	if given != nil {
		return *given
	}
	return "https://" + serviceName + "." + serviceNamespace + ".svc"
}

// post sends a review to a handler, on the caller's goroutine, and decodes the answer.
func (n *Network) post(ctx context.Context, address string, authority []byte, timeout time.Duration, review, answer any) (err error) {
	target, err := url.Parse(address)
	if err != nil {
		return err
	}
	n.mu.Lock()
	handler := n.handlers[target.Host]
	n.mu.Unlock()
	if handler == nil && n.Loopback && isLoopback(target.Hostname()) {
		handler = overTLS(authority)
	}
	if handler == nil {
		return fmt.Errorf("%s cannot be reached: the in-memory API calls only the webhooks of controllers that Rehearse runs", address)
	}
	body, err := json.Marshal(review)
	if err != nil {
		return err
	}
	// The caller's values, such as those that tell the tap whose request this is, stay behind.
	callCtx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	if target.Path == "" {
		target.Path = "/"
	}
	target.RawQuery = "timeout=" + timeout.String()
	request := httptest.NewRequestWithContext(callCtx, http.MethodPost, target.String(), bytes.NewReader(body))
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json")
	defer func() {
		if reason := recover(); reason != nil {
			err = fmt.Errorf("the connection to %s broke: %v", address, reason)
		}
	}()
	response := httptest.NewRecorder()
	handler.ServeHTTP(response, request)
	switch {
	case callCtx.Err() != nil:
		return fmt.Errorf("%s did not answer: %w", address, callCtx.Err())
	case response.Code < http.StatusOK || response.Code > http.StatusPartialContent:
		return kube.Refusal(response.Code, response.Body.Bytes())
	default:
		return json.Unmarshal(response.Body.Bytes(), answer)
	}
}
