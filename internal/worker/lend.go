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
	"github.com/rehearse/rehearse/internal/kube"
)

const (
	// changesHeader tells how many changes the world had reported when a response began. A worker
	// holds the response until it has passed on that many, which keeps the two in order.
	changesHeader = "Rehearse-Changes"
	closeTimeout  = 2 * time.Minute
)

// opening asks for a world. The worker names it, and that name is the host of its API requests.
type opening struct {
	World string
	CRDs  []json.RawMessage
	Seed  int64
}

// opened heads the answer to an opening. The world's changes follow it, until it is closed.
type opened struct {
	Namespace string
	Resources []kube.Resource
	Changes   int
}

// progress is a world's state when it answered a call.
type progress struct {
	Changes int
	Pending string
}

type exposing struct{ Host string }

// lender is the command's side of the worlds that one worker borrows. A world lasts no longer than
// the request that opened it, so a worker's death leaves nothing on the server.
type lender struct {
	backend backend.Backend
	crds    *crdCache
	worker  http.RoundTripper

	mu     sync.Mutex
	loans  map[string]*loan
	ended  bool
	opened sync.WaitGroup
}

// lend serves a worker until its link closes and its worlds are closed.
func lend(link net.Conn, from backend.Backend, crds *crdCache, worker http.RoundTripper) {
	l := &lender{backend: from, crds: crds, worker: worker, loans: map[string]*loan{}}
	mux := http.NewServeMux()
	mux.HandleFunc("POST link/open", l.open)
	mux.Handle("POST link/{world}/sync", onLoan(l, func(ctx context.Context, loan *loan, _ struct{}) (progress, error) {
		err := loan.world.Sync(ctx)
		return progress{Changes: loan.reported()}, err
	}))
	mux.Handle("POST link/{world}/pending", onLoan(l, func(_ context.Context, loan *loan, _ struct{}) (progress, error) {
		pending := loan.world.Pending()
		return progress{Changes: loan.reported(), Pending: pending}, nil
	}))
	mux.Handle("POST link/{world}/expose", onLoan(l, func(_ context.Context, loan *loan, handler exposing) (backend.Endpoint, error) {
		return loan.world.Expose(relay(l.worker, handler.Host))
	}))
	mux.Handle("POST link/{world}/close", onLoan(l, func(_ context.Context, loan *loan, _ struct{}) (struct{}, error) {
		return struct{}{}, loan.close()
	}))
	// API paths go past the mux, which would clean them.
	serve(link, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if loan := l.loan(r.Host); loan != nil {
			loan.api.ServeHTTP(w, r)
		} else if r.Host == "link" {
			mux.ServeHTTP(w, r)
		} else {
			panic(http.ErrAbortHandler)
		}
	}))
	l.mu.Lock()
	l.ended = true
	l.mu.Unlock()
	l.opened.Wait()
}

func onLoan[Question, Answer any](l *lender, answer func(context.Context, *loan, Question) (Answer, error)) http.Handler {
	return answering(func(r *http.Request, question Question) (none Answer, _ error) {
		loan := l.loan(r.PathValue("world"))
		if loan == nil {
			return none, fmt.Errorf("%s is closed", r.PathValue("world"))
		}
		return answer(r.Context(), loan, question)
	})
}

func (l *lender) loan(world string) *loan {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.loans[world]
}

func (l *lender) setLoan(world string, to *loan) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.loans[world] = to; to == nil {
		delete(l.loans, world)
	}
}

// begin counts a world that lend must wait for, unless it is too late.
func (l *lender) begin() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.ended {
		l.opened.Add(1)
	}
	return !l.ended
}

func (l *lender) open(w http.ResponseWriter, r *http.Request) {
	if !l.begin() {
		return
	}
	defer l.opened.Done()
	var asked opening
	var loan *loan
	err := decode(r.Body, &asked)
	if err == nil {
		loan, err = l.newLoan(r.Context(), asked)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	defer func() { _ = loan.close() }() // A worker that lives has asked for this, and has the error.
	l.setLoan(asked.World, loan)
	defer l.setLoan(asked.World, nil)

	encoder := json.NewEncoder(w)
	err = encoder.Encode(opened{Namespace: loan.world.Namespace(), Resources: loan.world.Catalog().All(), Changes: loan.reported()})
	for err == nil && http.NewResponseController(w).Flush() == nil {
		select {
		case <-loan.wake:
		case <-r.Context().Done():
			return
		}
		for _, change := range loan.take() {
			if err == nil {
				err = encoder.Encode(change)
			}
		}
	}
}

// loan is one lent world, with the changes that have yet to be sent.
type loan struct {
	world backend.World
	api   http.Handler
	close func() error
	wake  chan struct{}

	mu     sync.Mutex
	unsent []kube.Change
	count  int
}

func (l *lender) newLoan(ctx context.Context, asked opening) (*loan, error) {
	crds, err := l.crds.intern(asked.CRDs)
	if err != nil {
		return nil, err
	}
	lent := &loan{wake: make(chan struct{}, 1)}
	if lent.world, err = l.backend.Open(ctx, backend.Setup{CRDs: crds, Seed: asked.Seed, OnChange: lent.report}); err != nil {
		return nil, err
	}
	lent.close = sync.OnceValue(func() error {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), closeTimeout)
		defer cancel()
		return lent.world.Close(ctx)
	})
	api := relay(lent.world.Transport(), asked.World)
	api.ModifyResponse = func(response *http.Response) error {
		response.Header.Set(changesHeader, strconv.Itoa(lent.reported()))
		return nil
	}
	lent.api = api
	return lent, nil
}

func (l *loan) report(change kube.Change) {
	l.mu.Lock()
	l.unsent = append(l.unsent, change)
	l.count++
	l.mu.Unlock()
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

func (l *loan) reported() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.count
}

func (l *loan) take() []kube.Change {
	l.mu.Lock()
	defer l.mu.Unlock()
	unsent := l.unsent
	l.unsent = nil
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
