package inprocess

import (
	"context"
	"net/http"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/healthz"
)

// webhookServer stands in for controller-runtime's, whose listener would stall the virtual clock.
type webhookServer struct {
	mux     *http.ServeMux
	started chan struct{}
	start   func()
	ended   <-chan struct{}
}

func newWebhookServer(ended <-chan struct{}) *webhookServer {
	started := make(chan struct{})
	return &webhookServer{mux: http.NewServeMux(), started: started, start: sync.OnceFunc(func() { close(started) }), ended: ended}
}

func (s *webhookServer) NeedLeaderElection() bool                { return false }
func (s *webhookServer) Register(path string, hook http.Handler) { s.mux.Handle(path, hook) }
func (s *webhookServer) StartedChecker() healthz.Checker         { return healthz.Ping }
func (s *webhookServer) WebhookMux() *http.ServeMux              { return s.mux }

func (s *webhookServer) Start(ctx context.Context) error {
	s.start()
	<-ctx.Done()
	return nil
}

func (s *webhookServer) ServeHTTP(writer http.ResponseWriter, request *http.Request) {
	select {
	case <-s.started:
		s.mux.ServeHTTP(writer, request)
	case <-s.ended:
		http.Error(writer, "the controller has ended", http.StatusServiceUnavailable)
	case <-request.Context().Done():
		http.Error(writer, "the controller has not started a webhook server", http.StatusServiceUnavailable)
	}
}
