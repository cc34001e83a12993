package desired

import (
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// ErrStale ends a pass that began from a Foo that is no longer StillWanted.
var ErrStale = errors.New("the Foo has changed since it was cached")

// IsStale reports whether err only shows that a cache lags behind the server. That is routine: it
// calls for another pass, and not for an error in the log.
func IsStale(err error) bool {
	return errors.Is(err, ErrStale) || apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err)
}
