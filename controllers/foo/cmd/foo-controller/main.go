// Command foo-controller runs the client-go controller for Foos.
package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/kubernetes"
	"k8s.io/component-base/metrics/legacyregistry"
	_ "k8s.io/component-base/metrics/prometheus/workqueue" // Registers the work queue's metrics.

	"github.com/rehearse/rehearse/controllers/foo"
	"github.com/rehearse/rehearse/controllers/foo/generated/clientset/versioned"
	"github.com/rehearse/rehearse/controllers/internal/startup"
)

const (
	name    = "foo-controller"
	workers = 2
)

func main() { startup.Command{Name: name, Run: run}.Main() }

func run(ctx context.Context, flags startup.Flags) error {
	config, leaseNamespace, err := flags.Connect()
	if err != nil {
		return err
	}
	kubeClient, kubeErr := kubernetes.NewForConfig(config)
	fooClient, fooErr := versioned.NewForConfig(config)
	if err := errors.Join(kubeErr, fooErr); err != nil {
		return err
	}

	group, ctx := errgroup.WithContext(ctx)
	// A replica that stands by is ready too, or a rolling update would never finish.
	ok := http.HandlerFunc(func(writer http.ResponseWriter, _ *http.Request) { fmt.Fprint(writer, "ok") })
	group.Go(func() error { return serve(ctx, flags.ProbeAddress, ok, "/healthz", "/readyz") })
	group.Go(func() error { return serve(ctx, flags.MetricsAddress, legacyregistry.Handler(), "/metrics") })
	group.Go(func() error {
		work := func(ctx context.Context) error {
			return foo.Run(ctx, kubeClient, fooClient, foo.Options{Workers: workers})
		}
		if flags.LeaderElect {
			return whileLeading(ctx, config, leaseNamespace, work)
		}
		return work(ctx)
	})
	return group.Wait()
}

// serve answers at paths until ctx ends.
func serve(ctx context.Context, address string, handler http.Handler, paths ...string) error {
	if address == startup.Off || address == "" {
		return nil
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("serve %s: %w", paths[0], err)
	}
	mux := http.NewServeMux()
	for _, path := range paths {
		mux.Handle("GET "+path, handler)
	}
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	context.AfterFunc(ctx, func() { server.Close() })
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
