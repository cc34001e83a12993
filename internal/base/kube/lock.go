package kube

import "context"

type lockHeldKey struct{}

// WithLockHeld marks requests whose caller holds a mutex across them, as fake clientsets do.
// Holding such a request back would stall the virtual clock, so the scheduler never does.
func WithLockHeld(ctx context.Context) context.Context {
	return context.WithValue(ctx, lockHeldKey{}, true)
}

// LockHeld reports whether ctx comes from WithLockHeld.
func LockHeld(ctx context.Context) bool { return ctx.Value(lockHeldKey{}) != nil }
