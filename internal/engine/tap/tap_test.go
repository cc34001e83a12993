package tap_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tidwall/gjson"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rehearse/rehearse/fakes"
	"github.com/rehearse/rehearse/internal/backend"
	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/engine/clock"
	"github.com/rehearse/rehearse/internal/engine/record"
	"github.com/rehearse/rehearse/internal/engine/tap"
	"github.com/rehearse/rehearse/internal/history"
)

// fixture is a tap in front of an in-memory API server.
type fixture struct {
	*tap.Tap
	t        *testing.T
	recorder *record.Recorder
	direct   *kube.Client
	// intercept stands for the faults. By default it sends the call.
	intercept func(*tap.Call) (*http.Response, error)
}

var configMaps = kube.Resource{Version: "v1", Kind: "ConfigMap", Plural: "configmaps", Namespaced: true}

// inBubble runs a test on a virtual clock, where synctest.Wait shows what is blocked.
func inBubble(t *testing.T, name history.Clock, seed int64, test func(*fixture)) {
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{t: t, recorder: record.New(&history.History{}, time.Second), intercept: func(c *tap.Call) (*http.Response, error) { return c.Send() }}
		world, err := fakes.Backend().Open(t.Context(), backend.Setup{OnChange: f.recorder.Change})
		f.must(err)
		defer func() { f.must(world.Close(context.Background())) }()
		f.direct = &kube.Client{Transport: world.Transport()}
		f.Tap = tap.New(tap.Config{
			Upstream: world.Transport(), Client: f.direct, Kinds: kube.NewDirectory(f.direct, world.Catalog()), Recorder: f.recorder,
			Clock: clock.New(name), Mirrored: true, Seed: seed, Intercept: func(c *tap.Call) (*http.Response, error) { return f.intercept(c) },
		})
		test(f)
	})
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) create(through http.RoundTripper, name string) error {
	object := &kube.Object{Object: map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"namespace": "default", "name": name}}}
	_, err := (&kube.Client{Transport: through}).Create(f.t.Context(), configMaps, object)
	return err
}

func (f *fixture) releaseAll() {
	for released := true; released; released = f.Release(false) {
		synctest.Wait()
	}
}

func (f *fixture) requests() (names []string) {
	f.recorder.With(func(h *history.History) {
		for _, entry := range h.Entries {
			if entry.Request != nil {
				names = append(names, fmt.Sprint(entry.Request.Key.Name, " ", entry.Request.Code))
			}
		}
	})
	return names
}

// watch opens a watch, and returns a function that gives the events that have come since it was last called.
func (f *fixture) watch(connection *tap.Connection, query string) func() string {
	var mutex sync.Mutex
	var seen []string
	go func() {
		request := httptest.NewRequestWithContext(f.t.Context(), http.MethodGet, "http://api/api/v1/namespaces/default/configmaps?watch=true&"+query, nil)
		response, err := connection.RoundTrip(request)
		if err != nil {
			f.t.Error(err)
			return
		}
		defer response.Body.Close()
		for lines := bufio.NewScanner(response.Body); lines.Scan(); {
			event := gjson.Parse(lines.Text())
			mutex.Lock()
			seen = append(seen, strings.TrimSpace(event.Get("type").Str+" "+event.Get("object.metadata.name").Str))
			mutex.Unlock()
		}
	}()
	f.releaseAll()
	return func() string {
		f.releaseAll()
		mutex.Lock()
		defer mutex.Unlock()
		text := strings.Join(slices.DeleteFunc(seen, func(event string) bool { return strings.HasSuffix(event, "kube-root-ca.crt") }), ", ")
		seen = nil
		return text
	}
}

func (f *fixture) want(got, want string) {
	f.t.Helper()
	if got != want {
		f.t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheSeedDecidesTheOrderOfHeldRequests(t *testing.T) {
	order := func(seed int64, names ...string) (served string) {
		inBubble(t, history.Virtual, seed, func(f *fixture) {
			connection := f.Connect("shop", nil)
			for _, name := range names {
				go func() { _, _ = (&kube.Client{Transport: connection}).Get(f.t.Context(), configMaps, "default", name) }()
				synctest.Wait()
			}
			f.want(fmt.Sprint(f.requests()), "[]")
			f.releaseAll()
			served = fmt.Sprint(f.requests())
		})
		return served
	}
	orders := map[string]bool{}
	for seed := range int64(8) {
		served := order(seed, "a", "b", "c", "d")
		if other := order(seed, "d", "c", "b", "a"); other != served {
			t.Errorf("seed %d gives %s or %s, by the order of arrival", seed, served, other)
		}
		orders[served] = true
	}
	if len(orders) < 4 {
		t.Errorf("8 seeds gave only %v", orders)
	}
}

func TestAnOpenTapHoldsNothing(t *testing.T) {
	inBubble(t, history.Virtual, 0, func(f *fixture) {
		done := f.Open()
		f.must(f.create(f.Connect("shop", nil), "a"))
		done()
		f.want(fmt.Sprint(f.requests()), "[a 201]")
	})
}

func TestNothingPassesAClosedConnection(t *testing.T) {
	inBubble(t, history.Virtual, 0, func(f *fixture) {
		connection, held := f.Connect("shop", nil), make(chan error)
		go func() { held <- f.create(connection, "held") }()
		synctest.Wait()
		connection.Close()
		if <-held == nil || f.create(connection, "later") == nil || f.Release(false) || !connection.Status().Drained {
			t.Error("a request went through, or is still there")
		}
		f.want(fmt.Sprint(f.requests()), "[]")
	})
}

func TestACrashAfterAWriteKeepsTheWrite(t *testing.T) {
	inBubble(t, history.Unscheduled, 0, func(f *fixture) {
		f.intercept = func(call *tap.Call) (*http.Response, error) {
			_, _ = call.Send()
			return nil, call.Crash()
		}
		connection := f.Connect("shop", nil)
		if err := f.create(connection, "a"); !errors.Is(err, syscall.ECONNRESET) || !connection.Status().Crashed {
			t.Errorf("got %v and %+v", err, connection.Status())
		}
		_, err := f.direct.Get(t.Context(), configMaps, "default", "a")
		f.must(err)
	})
}

func TestAWaitingCallPutsOffRest(t *testing.T) {
	inBubble(t, history.Unscheduled, 0, func(f *fixture) {
		f.intercept = func(call *tap.Call) (*http.Response, error) {
			f.must(call.Wait(time.Hour))
			return call.Send()
		}
		go func() { _ = f.create(f.Connect("shop", nil), "a") }()
		time.Sleep(time.Hour - 1)
		f.want(fmt.Sprint(f.Delaying(), f.InFlight(), f.requests()), "true true []")
		time.Sleep(2 * time.Nanosecond)
		f.want(fmt.Sprint(f.Delaying(), f.InFlight(), f.requests()), "false false [a 201]")
	})
}

func TestARoleRefusesBeforeAnyFault(t *testing.T) {
	inBubble(t, history.Unscheduled, 0, func(f *fixture) {
		f.intercept = nil
		if err := f.create(f.Connect("shop", func(*history.Request) bool { return false }), "a"); !apierrors.IsForbidden(err) {
			t.Errorf("got %v", err)
		}
	})
}

func TestManyWritersAreAllRecorded(t *testing.T) {
	inBubble(t, history.Unscheduled, 0, func(f *fixture) {
		connection := f.Connect("shop", nil)
		defer connection.Close()
		events := f.watch(connection, "")
		var writers sync.WaitGroup
		for i := range 50 {
			writers.Go(func() { _ = f.create(connection, fmt.Sprint("map-", i)) })
		}
		writers.Wait()
		f.want(fmt.Sprint(strings.Count(events(), "ADDED"), strings.Count(fmt.Sprint(f.requests()), " 201"), f.InFlight()), "50 50 false")
	})
}

func (f *fixture) filter(options tap.FilterOptions) (filter *tap.WatchFilter, effects *int) {
	effects = new(int)
	options.Kind, options.OnEffect = configMaps.GroupKind(), func(string) { *effects++ }
	return f.FilterWatches(options), effects
}

func TestAFilterHoldsEventsInOrder(t *testing.T) {
	inBubble(t, history.Virtual, 0, func(f *fixture) {
		filtered, other := f.Connect("shop", nil), f.Connect("other", nil)
		defer filtered.Close()
		defer other.Close()
		events, others := f.watch(filtered, ""), f.watch(other, "")
		filter, effects := f.filter(tap.FilterOptions{Controller: "shop"})
		f.must(f.create(f.direct.Transport, "a"))
		f.want(events()+"|"+others(), "|ADDED a")
		f.want(fmt.Sprint(filter.ReleaseHeld(), *effects), "true 1")
		f.must(f.create(f.direct.Transport, "b"))
		f.want(events(), "ADDED a")
		f.want(fmt.Sprint(filter.Remove(), filter.Remove()), "true false")
		f.want(events(), "ADDED b")
	})
}

func TestAFilterThatDropsExpiresTheWatch(t *testing.T) {
	inBubble(t, history.Virtual, 0, func(f *fixture) {
		connection := f.Connect("shop", nil)
		defer connection.Close()
		events := f.watch(connection, "")
		filter, _ := f.filter(tap.FilterOptions{Drop: true})
		f.must(f.create(f.direct.Transport, "a"))
		f.want(events(), "")
		filter.Remove()
		f.want(fmt.Sprint(events(), " ", filter.Relisted()), "ERROR false")
		events = f.watch(connection, "sendInitialEvents=true&allowWatchBookmarks=true&resourceVersionMatch=NotOlderThan")
		f.want(fmt.Sprint(events(), " ", filter.Relisted()), "ADDED a, BOOKMARK true")
	})
}

func TestAFilterShowsThePastAndThenCatchesUp(t *testing.T) {
	inBubble(t, history.Virtual, 0, func(f *fixture) {
		f.must(f.create(f.direct.Transport, "old"))
		past := f.recorder.Objects()
		f.must(f.direct.Delete(t.Context(), configMaps, "default", "old", metav1.DeleteOptions{}))
		f.must(f.create(f.direct.Transport, "new"))
		filter, _ := f.filter(tap.FilterOptions{Past: past})
		connection := f.Connect("shop", nil)
		defer connection.Close()
		events := f.watch(connection, "resourceVersion=0")
		f.want(events(), "ADDED old")
		filter.Remove()
		f.want(events(), "DELETED old, ADDED new")
		f.Resend()
		f.want(events(), "MODIFIED new")
	})
}
