package mailgun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// An unclear send is looked up at intervals that double between these.
	minLookUpWait, maxLookUpWait = time.Second, 5 * time.Minute

	// Storing what Mailgun answered gets this many tries, and this long in all.
	storeTries   = 5
	storeTimeout = 10 * time.Second
)

// deliver takes the object's mail one step on, and says when to look again (zero: no need).
//
// Mailgun has no idempotency key, so this is at least once with duplicates suppressed: an intent
// is stored before every send, and an intent with no receipt is looked up before it is repeated.
func (r *reconciler) deliver(ctx context.Context, object mailObject, mail letter) (time.Duration, error) {
	known := readRecord(object)
	switch {
	case known.pending():
		return r.resolve(ctx, object, mail)
	case known.refusedMail == mail.digest():
		return 0, nil
	}
	if wait := time.Until(known.retryAt); wait > 0 {
		return wait, nil
	}
	return r.send(ctx, object, mail)
}

// resolve finds out what became of an intent that has no receipt.
func (r *reconciler) resolve(ctx context.Context, object mailObject, mail letter) (time.Duration, error) {
	intent := readRecord(object)
	// Absence counts only if the look-up began after the wait was over.
	age := time.Since(intent.started)
	if age < minLookUpWait {
		return minLookUpWait - max(age, 0), nil
	}
	id, err := r.mailer.find(ctx, intent.token, intent.started)
	switch {
	case err != nil:
		ctrl.LoggerFrom(ctx).Error(err, "Cannot look up an unconfirmed mail; will not resend until it can be")
		return min(age, maxLookUpWait), nil
	case id != "":
		ctrl.LoggerFrom(ctx).Info("Found the unconfirmed mail in Mailgun's events", "messageID", id)
		return 0, r.conclude(ctx, object, record{messageID: id})
	case age < r.settings.ResendAfter:
		return min(age, maxLookUpWait, r.settings.ResendAfter-age), nil
	}
	return r.send(ctx, object, mail)
}

func (r *reconciler) send(ctx context.Context, object mailObject, mail letter) (time.Duration, error) {
	// Every attempt has one token, which outlasts the UID if the object is restored meanwhile.
	intent := record{token: cmp.Or(readRecord(object).token, string(object.GetUID())), started: time.Now()}
	if err := r.store(ctx, object, intent); err != nil {
		return 0, fmt.Errorf("store the intent to send: %w", err)
	}

	// A shutdown waits for the send and its receipt. The deadline leaves the event of even the
	// slowest send half the wait to appear in, before any replica would send again.
	ctx = context.WithoutCancel(ctx)
	sending, cancel := context.WithDeadline(ctx, intent.started.Add(r.settings.ResendAfter/2))
	defer cancel()
	id, err := r.mailer.send(sending, mail, intent.token)

	log := ctrl.LoggerFrom(ctx)
	if refused, ok := errors.AsType[*refusal](err); ok {
		log.Info("The mail was not taken", "reason", refused.why)
		outcome := record{refusal: refused.why, refusedMail: mail.digest()}
		if refused.wait > 0 {
			outcome = record{refusal: refused.why, retryAt: time.Now().Add(refused.wait)}
		}
		return refused.wait, r.conclude(ctx, object, outcome)
	}
	if err != nil {
		log.Info("The mail may have been sent; will look it up", "reason", err.Error())
		return minLookUpWait, nil
	}
	log.Info("Sent the mail", "messageID", id)
	return 0, r.conclude(ctx, object, record{messageID: id})
}

// conclude replaces the object's intent with its outcome. What Mailgun answered is known only
// here, so a failed write is tried again on a fresh copy of the same object, never of a namesake.
func (r *reconciler) conclude(ctx context.Context, object mailObject, outcome record) error {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	intent := readRecord(object)
	for try := 1; ; try++ {
		err := r.store(ctx, object, outcome)
		if err == nil {
			return nil
		}
		if try < storeTries {
			err = refresh(ctx, r.client, object)
		}
		if err != nil {
			return fmt.Errorf("store the outcome of a send: %w", err)
		}
		// A receipt stands, and a refusal speaks only for its own attempt.
		if now := readRecord(object); now.sent() || !outcome.sent() && !now.started.Equal(intent.started) {
			return nil
		}
	}
}

// store writes a record under an optimistic lock, so of two passes that read the same object only
// one succeeds. Cluster API's patch helper will not do: it locks only conditions.
func (r *reconciler) store(ctx context.Context, object mailObject, next record) error {
	changed := object.DeepCopyObject().(mailObject)
	next.writeTo(changed)
	if equality.Semantic.DeepEqual(changed, object) {
		return nil
	}
	if err := r.client.Patch(ctx, changed, client.MergeFromWithOptions(object, client.MergeFromWithOptimisticLock{})); err != nil {
		return err
	}
	next.writeTo(object)
	object.SetResourceVersion(changed.GetResourceVersion())
	object.SetGeneration(changed.GetGeneration())
	return nil
}
