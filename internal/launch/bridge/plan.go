package bridge

import (
	"time"

	"github.com/rehearse/rehearse/internal/launch/operator"
)

// Each wake-up costs a round trip, so in a long wait the timers that only repeat are put off.
const (
	// calmRatio bounds any delay to this part of the time for which nothing new has happened.
	calmRatio = 8
	// silenceRatio bounds a ticker's delay to this part of the time for which it has done nothing.
	silenceRatio = 256
	// rapidSpan is the longest timer that counts as rapid. Those are put off once they have woken the
	// program rapidLimit times for nothing, by leastRapidDelay or more.
	rapidSpan       = operator.RapidSpan
	rapidLimit      = 3000
	leastRapidDelay = 10 * time.Millisecond
	// renewalCalm is how long a lease is renewed on time after anything new. With shortcuts, and no standby to
	// put to sleep meanwhile, shortRenewalCalm is.
	renewalCalm      = time.Minute
	shortRenewalCalm = 10 * time.Second
)

// plan decides when the program is next woken.
type plan struct {
	wait      operator.Wait
	shortcuts bool
	// timers is the report of the last step, which was at stepped.
	timers  report
	stepped int64
	// renewed is the last step at which renewals were not held.
	renewed int64
	// futile counts the rapid wake-ups since one last led to traffic.
	futile int64
}

func (p *plan) note(told step, r report, traffic bool) {
	rapid := r.RapidWakeups - p.timers.RapidWakeups
	switch {
	case !traffic:
		p.futile += rapid
	case rapid > 0 && rapid == r.Wakeups-p.timers.Wakeups && told.Now <= p.timers.Rapid:
		p.futile = 0
	}
	if told.HoldRenewals == 0 {
		p.renewed = told.Now
	}
	p.timers, p.stepped = r, told.Now
}

// delayAfter is how long a timer may be put off past an instant: a part of the calm so far. It shrinks towards
// the end of the wait, so that the program has caught up by then.
func (p *plan) delayAfter(instant, ratio int64) int64 {
	if p.wait.Until.IsZero() {
		return 0
	}
	return max(0, min((instant-p.wait.Since.UnixNano())/ratio, (p.wait.Until.UnixNano()-instant)/2))
}

func (p *plan) nextRenewal() int64 {
	calm, ratio := renewalCalm, int64(calmRatio)
	if p.shortcuts {
		if ratio = 1; !p.wait.HasStandby {
			calm = shortRenewalCalm
		}
	}
	if !p.wait.Alone || p.renewed-p.wait.Since.UnixNano() < int64(calm) {
		return p.timers.Renewal
	}
	return max(p.timers.Renewal, p.renewed+p.delayAfter(p.renewed, ratio))
}

func (p *plan) next() int64 {
	delay := p.delayAfter(p.stepped, calmRatio)
	rapid := p.timers.Rapid
	if p.futile > rapidLimit {
		rapid = max(rapid, p.stepped+max(delay, int64(leastRapidDelay)))
	}
	tick := min(max(p.timers.Tick, p.stepped+delay), p.timers.LatestTick)
	return min(p.timers.Exact, rapid, tick, p.nextRenewal())
}

func (p *plan) stepAt(now int64) step {
	if next := p.nextRenewal(); next > now && next != p.timers.Renewal {
		return step{Now: now, HoldRenewals: 1}
	}
	return step{Now: now}
}

// sleeps reports whether a standby is to sleep through the rest of the wait. That begins while its leader still renews
// on time, so when it next looks it finds a renewal that it has not seen, and waits anew.
func (p *plan) sleeps(now int64) bool {
	return p.wait.Standby && now-p.wait.Since.UnixNano() >= int64(renewalCalm/2) && now < p.wait.Until.UnixNano()
}
