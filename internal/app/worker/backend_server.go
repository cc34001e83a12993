package worker

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/rehearse/rehearse/internal/backend"
	"github.com/rehearse/rehearse/internal/base/kube"
)

const (
	// changesHeader says how many changes the world had reported when a response began. A worker
	// holds the response until it has passed on that many, which keeps the two in order.
	changesHeader = "Rehearse-Changes"
	closeTimeout  = 2 * time.Minute
)

// openRequest asks for a world. The worker names it, and that name is the host of its API requests.
type openRequest struct {
	World string
	CRDs  []json.RawMessage
	Seed  int64
}

// openReply starts the answer to an openRequest. The world's changes follow it, until it is closed.
type openReply struct {
	Namespace string
	Resources []kube.Resource
	Changes   int
}

// progress is a world's state when it answered a call.
type progress struct {
	Changes int
	Pending string
}

type exposeRequest struct{ Host string }

// backendServer serves the command's backend to one worker. A world lasts no longer than the
// request that opened it, so a worker that crashes leaves nothing on the API server.
type backendServer struct {
	backend backend.Backend
	crds    *crdCache
	worker  http.RoundTripper

	mu     sync.Mutex
	worlds map[string]*servedWorld
	ended  bool
	opened sync.WaitGroup
}

// serveBackend serves a worker until its link closes and its worlds are closed.
func serveBackend(link net.Conn, from backend.Backend, crds *crdCache, worker http.RoundTripper) {
	s := &backendServer{backend: from, crds: crds, worker: worker, worlds: map[string]*servedWorld{}}
	mux := http.NewServeMux()
	mux.HandleFunc("POST link/open", s.open)
	mux.Handle("POST link/{world}/sync", onWorld(s, func(ctx context.Context, served *servedWorld, _ struct{}) (progress, error) {
		err := served.world.Sync(ctx)
		return progress{Changes: served.reported()}, err
	}))
	mux.Handle("POST link/{world}/pending", onWorld(s, func(_ context.Context, served *servedWorld, _ struct{}) (progress, error) {
		pending := served.world.Pending()
		return progress{Changes: served.reported(), Pending: pending}, nil
	}))
	mux.Handle("POST link/{world}/expose", onWorld(s, func(_ context.Context, served *servedWorld, handler exposeRequest) (backend.Endpoint, error) {
		return served.world.Expose(relay(s.worker, handler.Host))
	}))
	mux.Handle("POST link/{world}/close", onWorld(s, func(_ context.Context, served *servedWorld, _ struct{}) (struct{}, error) {
		return struct{}{}, served.close()
	}))
	// API paths go past the mux, which would clean them.
	serve(link, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if served := s.lookUp(r.Host); served != nil {
			served.api.ServeHTTP(w, r)
		} else if r.Host == "link" {
			mux.ServeHTTP(w, r)
		} else {
			panic(http.ErrAbortHandler)
		}
	}))
	s.mu.Lock()
	s.ended = true
	s.mu.Unlock()
	s.opened.Wait()
}

func onWorld[Question, Answer any](s *backendServer, answer func(context.Context, *servedWorld, Question) (Answer, error)) http.Handler {
	return answering(func(r *http.Request, question Question) (none Answer, _ error) {
		served := s.lookUp(r.PathValue("world"))
		if served == nil {
			return none, fmt.Errorf("%s is closed", r.PathValue("world"))
		}
		return answer(r.Context(), served, question)
	})
}

func (s *backendServer) lookUp(world string) *servedWorld {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.worlds[world]
}

func (s *backendServer) setWorld(world string, to *servedWorld) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.worlds[world] = to; to == nil {
		delete(s.worlds, world)
	}
}

// begin counts a world that serveBackend must wait for. It returns false once the link has closed.
func (s *backendServer) begin() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.ended {
		s.opened.Add(1)
	}
	return !s.ended
}

func (s *backendServer) open(w http.ResponseWriter, r *http.Request) {
	if !s.begin() {
		return
	}
	defer s.opened.Done()
	var asked openRequest
	var served *servedWorld
	err := decode(r.Body, &asked)
	if err == nil {
		served, err = s.openWorld(r.Context(), asked)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	defer func() { _ = served.close() }() // Unless the worker crashed, it has closed the world and has the error.
	s.setWorld(asked.World, served)
	defer s.setWorld(asked.World, nil)

	encoder := json.NewEncoder(w)
	err = encoder.Encode(openReply{Namespace: served.world.Namespace(), Resources: served.world.Catalog().All(), Changes: served.reported()})
	for err == nil && http.NewResponseController(w).Flush() == nil {
		select {
		case <-served.wake:
		case <-r.Context().Done():
			return
		}
		for _, change := range served.take() {
			if err == nil {
				err = encoder.Encode(change)
			}
		}
	}
}

// servedWorld is one open world, with the changes that have yet to be sent.
type servedWorld struct {
	world backend.World
	api   http.Handler
	close func() error
	wake  chan struct{}

	mu     sync.Mutex
	unsent []kube.Change
	count  int
}

func (s *backendServer) openWorld(ctx context.Context, asked openRequest) (*servedWorld, error) {
	crds, err := s.crds.intern(asked.CRDs)
	if err != nil {
		return nil, err
	}
	served := &servedWorld{wake: make(chan struct{}, 1)}
	if served.world, err = s.backend.Open(ctx, backend.Setup{CRDs: crds, Seed: asked.Seed, OnChange: served.report}); err != nil {
		return nil, err
	}
	served.close = sync.OnceValue(func() error {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), closeTimeout)
		defer cancel()
		return served.world.Close(ctx)
	})
	api := relay(served.world.Transport(), asked.World)
	api.ModifyResponse = func(response *http.Response) error {
		response.Header.Set(changesHeader, strconv.Itoa(served.reported()))
		return nil
	}
	served.api = api
	return served, nil
}

func (s *servedWorld) report(change kube.Change) {
	s.mu.Lock()
	s.unsent = append(s.unsent, change)
	s.count++
	s.mu.Unlock()
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

func (s *servedWorld) reported() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.count
}

func (s *servedWorld) take() []kube.Change {
	s.mu.Lock()
	defer s.mu.Unlock()
	unsent := s.unsent
	s.unsent = nil
	return unsent
}

// crdCache gives a backend the same pointer each time for the same CRD, as Setup promises.
type crdCache struct{ byDigest sync.Map }

func (c *crdCache) intern(encoded []json.RawMessage) ([]*apiextensionsv1.CustomResourceDefinition, error) {
	var crds []*apiextensionsv1.CustomResourceDefinition
	for _, data := range encoded {
		digest := sha256.Sum256(data)
		crd, found := c.byDigest.Load(digest)
		if !found {
			crd = new(apiextensionsv1.CustomResourceDefinition)
			if err := json.Unmarshal(data, crd); err != nil {
				return nil, err
			}
			crd, _ = c.byDigest.LoadOrStore(digest, crd)
		}
		crds = append(crds, crd.(*apiextensionsv1.CustomResourceDefinition))
	}
	return crds, nil
}
