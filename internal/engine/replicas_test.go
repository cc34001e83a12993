package engine_test

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
	"github.com/rehearse/rehearse/internal/launch/inprocess"
)

const (
	killAtCreate  = "- fault: {when: {verb: create, kind: Secret}, do: kill-leader}"
	pauseAtCreate = "- fault: {when: {verb: create, kind: Secret}, do: pause-leader}"
	lease         = 10 * time.Minute
)

// electing is how a replica campaigns.
type electing struct {
	// identity defaults to one of its own.
	identity string
	// lingers is how long it goes on working once it has failed to renew the Lease.
	lingers time.Duration
	panics  bool
}

func (e electing) replicasOf(single inprocess.Controller) inprocess.Controller {
	work := single.Start
	single.Replicas, single.Start = 2, func(ctx context.Context, env inprocess.Env) error {
		identity := resourcelock.ResourceLockConfig{Identity: e.identity}
		if e.identity == "" {
			identity.Identity = rand.Text()
		}
		lock, err := resourcelock.NewFromKubeconfig(resourcelock.LeasesResourceLock, env.Namespace, "copier", identity, env.Config, lease/2)
		if err != nil {
			return err
		}
		working, stop := context.WithCancel(ctx)
		defer stop()
		leaderelection.RunOrDie(ctx, leaderelection.LeaderElectionConfig{
			Lock: lock, LeaseDuration: lease, RenewDeadline: lease / 2, RetryPeriod: lease / 5,
			Callbacks: leaderelection.LeaderCallbacks{OnStartedLeading: func(context.Context) { _ = work(working, env) }, OnStoppedLeading: func() {}},
		})
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(e.lingers):
		}
		if e.panics {
			panic("leader election lost")
		}
		return errors.New("leader election lost")
	}
	return single
}

func TestTheStandbyTakesOverOnceTheLeaseHasRunOut(t *testing.T) {
	for name, fault := range map[string]string{"killed": killAtCreate, "paused": pauseAtCreate} {
		t.Run(name, func(t *testing.T) {
			result := judge(t, electing{panics: true}.replicasOf(copier(copyOnly)), compared, fault, applyA, copiedA, changeA, recopiedA)
			if wantPass(t, result); len(result.Findings) > 0 {
				t.Error(describe(result))
			}
			var fired, tookOver time.Duration
			for _, entry := range result.History.Entries {
				if mark := entry.Mark; mark != nil && mark.Kind == history.FaultFired {
					fired = entry.At
				} else if mark != nil && mark.Kind == history.TookOver && entry.Replica == 2 {
					tookOver = entry.At
				}
			}
			updates := count(result.History, func(e history.Entry) bool {
				return e.Request != nil && e.Request.Verb == "update" && e.Request.Key.Kind == "Secret" && e.Replica == 2
			})
			if tookOver-fired < lease/2 || updates != 1 || marks(result.History, history.StandbyStarted) != 2 || marks(result.History, history.Started) != 1 {
				t.Errorf("replica 2 took over %v after the fault and made %d updates, and the first must then stand by", tookOver-fired, updates)
			}
		})
	}
}

func TestLeadershipCanPassBack(t *testing.T) {
	result := judge(t, electing{}.replicasOf(copier(copyOnly)), compared, killAtCreate, applyA, killAtCreate, applyB, "- restart: {}", changeA, recopiedA)
	if wantPass(t, result); marks(result.History, history.TookOver) != 2 {
		t.Errorf("got %d takeovers", marks(result.History, history.TookOver))
	}
}

func TestALeaderThatWorksOnWithoutItsLeaseFails(t *testing.T) {
	lingering := engineOf(t, electing{lingers: 24 * time.Hour}.replicasOf(copier(copyOnly)))
	// With one write to make, it shows only if the former leader is not overtaken.
	for seed := range int64(10) {
		result := lingering.Judge(t.Context(), verdict.Job{Scenario: story(t, "copier", pauseAtCreate, applyA, applyB), Seed: seed})
		wantFinding(t, result, verdict.Fail, scenario.CheckElection, "went on working after it had lost the Lease")
	}
}

// A pause lets the call through that was on its way, and a kill does not.
func TestAnEffectRepeatedByAPausedLeaderIsOnlyAWarning(t *testing.T) {
	slowToNotice := electing{lingers: 15 * time.Minute}.replicasOf(copier(billOnce))
	const at = "- fault: {when: {mock: billing}, do: "
	wantFinding(t, judge(t, slowToNotice, compared, at+"pause-leader}", applyA), verdict.Pass, scenario.CheckEffects, "which no election prevents")
	wantFinding(t, judge(t, slowToNotice, compared, at+"kill-leader}", applyA), verdict.Fail, scenario.CheckEffects, "twice")
}

func TestTwoLeadersMayDisagreeUntilOneIsDeposed(t *testing.T) {
	signing := electing{lingers: 15 * time.Minute}.replicasOf(starting(func(ctx context.Context, env inprocess.Env) error {
		own := rand.Text()
		return copier(func(p pass) error {
			return p.copy(func(secret *corev1.Secret) { metav1.SetMetaDataAnnotation(&secret.ObjectMeta, "leader", own) })
		}).Start(ctx, env)
	}))
	job := verdict.Job{Scenario: story(t, "copier", pauseAtCreate, applyA, copiedA), SkipProbes: true}
	wantPass(t, engineOf(t, signing).Judge(t.Context(), job))
}

func TestAStandbyThatNeverTakesOverFails(t *testing.T) {
	elected := electing{}.replicasOf(copier(copyOnly))
	campaign := elected.Start
	elected.Start = func(ctx context.Context, env inprocess.Env) error {
		reader, err := client.New(env.Config, client.Options{})
		if err != nil {
			return err
		}
		if reader.Get(ctx, client.ObjectKey{Namespace: env.Namespace, Name: "copier"}, &coordinationv1.Lease{}) == nil {
			<-ctx.Done()
			return nil
		}
		return campaign(ctx, env)
	}
	wantFinding(t, judge(t, elected, killAtCreate, applyA, copiedA), verdict.Fail, scenario.CheckElection, "had not taken over after 50m")
}

func TestAStandbyMayRepeatItsLeadersStartUp(t *testing.T) {
	stamping := func(value func() string) inprocess.Controller {
		elected := electing{}.replicasOf(copier(copyOnly))
		campaign := elected.Start
		elected.Start = func(ctx context.Context, env inprocess.Env) error {
			patch := []byte(`{"metadata":{"labels":{"migrated":"` + value() + `"}}}`)
			_, err := kubernetes.NewForConfigOrDie(env.Config).CoreV1().ConfigMaps(env.Namespace).Patch(ctx, "a", types.MergePatchType, patch, metav1.PatchOptions{})
			return errors.Join(err, campaign(ctx, env))
		}
		return elected
	}
	given := "given: [" + source("a", "{k: one}") + "]"
	wantPass(t, judge(t, stamping(func() string { return "yes" }), given, copiedA))
	wantFinding(t, judge(t, stamping(rand.Text), given, copiedA), verdict.Fail, scenario.CheckElection, "the standby of copier")
}

func TestReplicasNeedAnElection(t *testing.T) {
	unelected := copier(copyOnly)
	unelected.Replicas = 2
	misplaced := electing{}.replicasOf(copier(copyOnly))
	campaign := misplaced.Start
	misplaced.Start = func(ctx context.Context, env inprocess.Env) error {
		env.Namespace = "missing"
		return campaign(ctx, env)
	}
	for want, described := range map[string]inprocess.Controller{
		"no leader election":      unelected,
		"never came to hold it":   misplaced,
		"campaign under one name": electing{identity: "localhost"}.replicasOf(copier(copyOnly)),
	} {
		if result := judge(t, described, applyA); result.Verdict != verdict.Error || !strings.Contains(result.Reason, want) {
			t.Errorf("want no verdict and %q, got %s", want, describe(result))
		}
	}
	wantFinding(t, judge(t, copier(copyOnly), killAtCreate, applyA), verdict.Fail, scenario.CheckExpect, "whose standby has started")
}
