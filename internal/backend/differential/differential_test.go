//go:build envtest

package differential

import (
	"context"
	"flag"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/rehearse/rehearse/envtest"
	"github.com/rehearse/rehearse/fakes"
	"github.com/rehearse/rehearse/internal/backend"
	"github.com/rehearse/rehearse/internal/base/kube"
)

var (
	update      = flag.Bool("update", false, "rewrite the measured part of docs/fidelity.md")
	showWording = flag.Bool("wording", false, "fail where only the words of an error differ")

	crds       []*apiextensionsv1.CustomResourceDefinition
	realServer server
	namespaces atomic.Int64
)

func TestMain(m *testing.M) {
	if err := withRealServer(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func withRealServer(m *testing.M) error {
	content, err := os.ReadFile("testdata/crds.yaml")
	if err != nil {
		return err
	}
	if err := yaml.UnmarshalStrict(content, &crds); err != nil {
		return err
	}
	control := envtest.Backend(envtest.Options{Progress: os.Stderr})
	defer func() { _ = control.Stop() }()
	if err := control.Start(context.Background()); err != nil {
		return err
	}
	// Behaviours keep to their own names, so one world serves all, and it goes with the server.
	if realServer, _, err = open(control); err != nil {
		return err
	}
	realServer.untilTimeout = 30 * time.Second
	m.Run()
	return nil
}

func open(from backend.Backend) (server, backend.World, error) {
	world, err := from.Open(context.Background(), backend.Setup{CRDs: crds, OnChange: func(kube.Change) {}})
	if err != nil {
		return server{}, nil, err
	}
	hooks, err := world.Expose(webhooks())
	return server{transport: world.Transport(), hooks: hooks}, world, err
}

// trial is one script's answers from the real server and from ours.
type trial struct {
	namespace  string
	real, fake []answer
}

func try(ctx context.Context, steps []step) (t trial, err error) {
	t.namespace = fmt.Sprintf("b%dn", namespaces.Add(1))
	fake, world, err := open(fakes.Backend())
	if err != nil {
		return t, err
	}
	defer func() { _ = world.Close(ctx) }()
	var both errgroup.Group
	both.Go(func() (err error) {
		t.fake, err = fake.play(ctx, t.namespace, steps)
		return err
	})
	both.Go(func() (err error) {
		t.real, err = realServer.play(ctx, t.namespace, steps)
		return err
	})
	return t, both.Wait()
}

func TestBehaviours(t *testing.T) {
	t.Parallel()
	all, err := loadBehaviours()
	if err != nil {
		t.Fatal(err)
	}
	var (
		score   totals
		scoring sync.Mutex
		running errgroup.Group
	)
	running.SetLimit(8)
	for _, b := range all {
		running.Go(func() error {
			t.Run(b.file+"/"+b.name, func(t *testing.T) {
				result := judge(t, b)
				other := newFakeClient()
				answers, err := server{transport: other}.play(t.Context(), result.namespace, b.steps)
				scoring.Lock()
				defer scoring.Unlock()
				score.add(b, result, answers, err != nil || other.unsupported.Load())
			})
			return nil
		})
	}
	_ = running.Wait()
	t.Log("\n" + score.table())
	if onlySome := strings.Contains(flag.Lookup("test.run").Value.String(), "/"); !onlySome || *update {
		score.checkDocs(t, all)
	}
}

func judge(t *testing.T, b *behaviour) (result trial) {
	compared := replies
	if *showWording && b.differs == "" {
		compared = wording
	}
	var diff string
	// The real server's caches lag on a busy machine, so a difference has to show twice.
	for range 2 {
		var err error
		if result, err = try(t.Context(), b.steps); err != nil {
			t.Fatal(err)
		}
		if diff = difference(b.steps, result.real, result.fake, compared); diff == "" {
			break
		}
	}
	switch {
	case diff != "" && b.differs == "":
		t.Error(diff)
	case diff == "" && b.differs != "":
		t.Error("this known difference is gone; take out its differs line")
	}
	for i, step := range b.steps {
		if step.has("until") && !(&session{namespace: result.namespace}).holds(result.real[i], step.options["until"]) {
			t.Errorf("the real server never got there: %s\n%.500s", step.text, encode(result.real[i]))
		}
		if testing.Verbose() {
			t.Logf("%d %.80s %.200v", result.real[i].Code, step.text, pick(result.real[i].Body, "message"))
		}
	}
	return result
}
