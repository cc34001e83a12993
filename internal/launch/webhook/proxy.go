package webhook

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rehearse/rehearse/internal/base/httpbody"
	"github.com/rehearse/rehearse/internal/base/kube"
)

const (
	admitPrefix   = "/admit"
	convertPrefix = "/convert"
	probePath     = "/probe"
	probeAnswer   = "the probe reached Rehearse"
)

// Proxy stands between an API server and a controller's webhooks. Its methods are safe on nil.
type Proxy struct {
	target              func() http.Handler
	standby             *standby
	bypass, uninstalled atomic.Bool
	configurations      []kube.Key
}

// Bypass admits everything without asking the controller, while it is on. Conversion goes on.
func (p *Proxy) Bypass(on bool) {
	if p != nil {
		p.bypass.Store(on)
	}
}

// Ready returns once the controller's webhook server answers, or at once while it is down.
func (p *Proxy) Ready(ctx context.Context) error {
	if p == nil {
		return nil
	}
	handler := p.target()
	if handler == nil {
		return nil
	}
	// Any answer will do, and an unknown path gets one without calling a webhook.
	request := httptest.NewRequestWithContext(ctx, http.MethodGet, "/rehearse-ready", http.NoBody)
	reply := httptest.NewRecorder()
	handler.ServeHTTP(reply, request)
	if unreached(reply) {
		return fmt.Errorf("the controller's webhook server does not answer: %s", strings.TrimSpace(reply.Body.String()))
	}
	return ctx.Err()
}

// unreached reports whether a reply came from the launcher, because no controller answered.
func unreached(reply *httptest.ResponseRecorder) bool {
	return reply.Code == http.StatusBadGateway || reply.Code == http.StatusServiceUnavailable
}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	httpbody.Draining(http.HandlerFunc(p.serve)).ServeHTTP(w, request)
}

func (p *Proxy) serve(w http.ResponseWriter, request *http.Request) {
	body, err := httpbody.Read(request.Body, request.ContentLength, httpbody.Limit)
	if err != nil {
		http.Error(w, err.Error(), httpbody.Status(err))
		return
	}
	if path, found := strings.CutPrefix(request.URL.Path, admitPrefix); found {
		if p.bypass.Load() || p.uninstalled.Load() || !p.forward(w, request, path, body) {
			answer(w, body, admissionv1.AdmissionResponse{Allowed: true})
		}
	} else if path, found := strings.CutPrefix(request.URL.Path, convertPrefix); found {
		if !p.forward(w, request, path, body) {
			p.standby.serve(w, relay(request, path, body))
		}
	} else {
		answer(w, body, admissionv1.AdmissionResponse{Allowed: p.uninstalled.Load(), Result: &metav1.Status{Message: probeAnswer}})
	}
}

// forward has the controller answer, and reports false if it is down or goes down meanwhile.
func (p *Proxy) forward(w http.ResponseWriter, request *http.Request, path string, body []byte) bool {
	var reply *boundedReply
	// The second try reaches the next instance, if this one ends during the request.
	for range 2 {
		handler := p.target()
		if handler == nil {
			return false
		}
		reply = &boundedReply{recorder: httptest.NewRecorder()}
		handler.ServeHTTP(reply, relay(request, path, body))
		if !unreached(reply.recorder) {
			break
		}
	}
	if reply.size > httpbody.Limit {
		http.Error(w, "the webhook's reply: "+httpbody.TooLargeError{Limit: httpbody.Limit}.Error(), http.StatusInternalServerError)
		return true
	}
	w.Header().Set("Content-Type", reply.Header().Get("Content-Type"))
	w.WriteHeader(reply.recorder.Code)
	_, _ = w.Write(bytes.Join(reply.pieces, nil))
	return true
}

// boundedReply holds a webhook's reply, and past the limit only counts it.
type boundedReply struct {
	recorder *httptest.ResponseRecorder
	pieces   [][]byte
	size     int
}

func (r *boundedReply) Header() http.Header  { return r.recorder.Header() }
func (r *boundedReply) WriteHeader(code int) { r.recorder.WriteHeader(code) }

func (r *boundedReply) Write(piece []byte) (int, error) {
	if r.size == 0 {
		// From the first bytes the recorder settles the status and the content type, as a server would.
		_, _ = r.recorder.Write(piece[:min(len(piece), 512)])
	}
	if r.size += len(piece); r.size <= httpbody.Limit {
		r.pieces = append(r.pieces, bytes.Clone(piece))
	}
	return len(piece), nil
}

func relay(request *http.Request, path string, body []byte) *http.Request {
	relayed := request.Clone(request.Context())
	relayed.URL.Path, relayed.URL.RawPath = path, ""
	relayed.Body, relayed.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	relayed.Header.Del("Accept-Encoding")
	return relayed
}

func answer(w http.ResponseWriter, body []byte, response admissionv1.AdmissionResponse) {
	var review admissionv1.AdmissionReview
	if err := json.Unmarshal(body, &review); err != nil || review.Request == nil {
		http.Error(w, "the body is not an AdmissionReview", http.StatusBadRequest)
		return
	}
	response.UID = review.Request.UID
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(admissionv1.AdmissionReview{TypeMeta: review.TypeMeta, Response: &response})
}
