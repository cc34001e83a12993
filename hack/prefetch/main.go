// Prefetch fills the cache with what the envtest and kind backends would otherwise fetch at their
// start, so that they can then run with no network.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"

	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/rehearse/rehearse/internal/backend/provision/controlplane"
	"github.com/rehearse/rehearse/internal/backend/provision/nodeimage"
)

func main() {
	if err := prefetch(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func prefetch(backends []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	for _, backend := range backends {
		var err error
		switch backend {
		case "envtest":
			_, err = controlplane.Find(ctx, envtest.DefaultBinaryAssetsIndexURL, os.Stderr)
		case "kind":
			_, err = nodeimage.Archive(ctx, os.Stderr)
		default:
			err = fmt.Errorf("unknown backend %q; name envtest or kind", backend)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
