package supervisor

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyIdleTimeCountsAgainstAWebhookServer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		ctx, stop := untilIdle(t.Context(), func() bool { return time.Since(began) <= 20*time.Second })
		defer stop()
		if <-ctx.Done(); time.Since(began) != 30*time.Second {
			t.Errorf("gave up after %v", time.Since(began))
		}
	})
}
