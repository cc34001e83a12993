package worker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/rehearse/rehearse/internal/backend"
	"github.com/rehearse/rehearse/internal/base/kube"
)

// backendClient is a worker's view of the backend that the command runs.
type backendClient struct {
	server   http.RoundTripper
	describe sync.Once
	name     string
	traits   backend.Traits
	// serial numbers the names of worlds and exposed handlers.
	serial  atomic.Int64
	exposed sync.Map
}

func (b *backendClient) Name() string                { return b.name }
func (b *backendClient) Traits() backend.Traits      { return b.traits }
func (b *backendClient) Start(context.Context) error { return nil }
func (b *backendClient) Stop() error                 { return nil }

func (b *backendClient) Open(ctx context.Context, setup backend.Setup) (backend.World, error) {
	asked := openRequest{World: fmt.Sprintf("world-%d", b.serial.Add(1)), Seed: setup.Seed}
	for _, crd := range setup.CRDs {
		encoded, err := json.Marshal(crd)
		if err != nil {
			return nil, err
		}
		asked.CRDs = append(asked.CRDs, encoded)
	}
	// The request lasts as long as the world does. Only the opening is bound to ctx.
	lifetime, end := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, end)()
	stream, err := post(lifetime, b.server, "/open", asked)
	if err != nil {
		end()
		return nil, err
	}
	world := &worldClient{backend: b, name: asked.World, end: end, advanced: make(chan struct{}), ended: make(chan struct{})}
	decoder := json.NewDecoder(stream)
	var head openReply
	if err := decoder.Decode(&head); err != nil {
		end()
		return nil, errors.Join(err, stream.Close())
	}
	world.namespace, world.catalog = head.Namespace, kube.NewCatalog(head.Resources)
	go world.receive(decoder, stream, setup.OnChange)
	if err := world.await(ctx, head.Changes); err != nil {
		end()
		return nil, err
	}
	return world, nil
}

func (b *backendClient) serveExposed(w http.ResponseWriter, r *http.Request) {
	if handler, found := b.exposed.Load(r.Host); found {
		handler.(http.Handler).ServeHTTP(w, r)
	} else {
		http.Error(w, "the run that served this has ended", http.StatusGone)
	}
}

type worldClient struct {
	backend   *backendClient
	name      string
	namespace string
	catalog   *kube.Catalog
	end       context.CancelFunc
	ended     chan struct{}

	mu      sync.Mutex
	hosts   []string
	changes int
	// advanced is closed and replaced at each change.
	advanced chan struct{}
}

func (w *worldClient) Transport() http.RoundTripper { return w }
func (w *worldClient) Catalog() *kube.Catalog       { return w.catalog }
func (w *worldClient) Namespace() string            { return w.namespace }

func (w *worldClient) receive(decoder *json.Decoder, stream io.Closer, onChange func(kube.Change)) {
	defer close(w.ended)
	defer stream.Close()
	for {
		var change kube.Change
		if decoder.Decode(&change) != nil {
			return
		}
		if onChange != nil {
			onChange(change)
		}
		w.mu.Lock()
		w.changes++
		close(w.advanced)
		w.advanced = make(chan struct{})
		w.mu.Unlock()
	}
}

func (w *worldClient) received() (changes int, advanced <-chan struct{}) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.changes, w.advanced
}

// await returns once OnChange has been called that many times.
func (w *worldClient) await(ctx context.Context, changes int) error {
	for {
		received, advanced := w.received()
		if received >= changes {
			return nil
		}
		select {
		case <-advanced:
		case <-w.ended:
			return errors.New("the run has ended")
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (w *worldClient) RoundTrip(request *http.Request) (*http.Response, error) {
	sent := request.Clone(request.Context())
	sent.URL.Scheme, sent.URL.Host, sent.Host, sent.RequestURI = "http", w.name, "", ""
	response, err := w.backend.server.RoundTrip(sent)
	if err != nil {
		return nil, err
	}
	changes, err := strconv.Atoi(response.Header.Get(changesHeader))
	if err == nil {
		err = w.await(request.Context(), changes)
	}
	if err != nil {
		return nil, errors.Join(err, response.Body.Close())
	}
	response.Header.Del(changesHeader)
	response.Request = request
	return response, nil
}

func (w *worldClient) Sync(ctx context.Context) error {
	state, err := call[progress](ctx, w.backend.server, "/"+w.name+"/sync", nil)
	if err != nil {
		return err
	}
	return w.await(ctx, state.Changes)
}

func (w *worldClient) Pending() string {
	state, err := call[progress](context.Background(), w.backend.server, "/"+w.name+"/pending", nil)
	if err != nil {
		return err.Error()
	}
	if received, _ := w.received(); state.Pending == "" && received < state.Changes {
		return "changes are on their way"
	}
	return state.Pending
}

func (w *worldClient) Expose(handler http.Handler) (backend.Endpoint, error) {
	host := fmt.Sprintf("exposed-%d", w.backend.serial.Add(1))
	w.backend.exposed.Store(host, handler)
	w.mu.Lock()
	w.hosts = append(w.hosts, host)
	w.mu.Unlock()
	return call[backend.Endpoint](context.Background(), w.backend.server, "/"+w.name+"/expose", exposeRequest{Host: host})
}

func (w *worldClient) Close(ctx context.Context) error {
	_, err := call[struct{}](ctx, w.backend.server, "/"+w.name+"/close", nil)
	w.end()
	<-w.ended
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, host := range w.hosts {
		w.backend.exposed.Delete(host)
	}
	return err
}
