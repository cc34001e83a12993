package mailgun

import (
	"strings"
	"time"

	infrav1 "github.com/rehearse/rehearse/controllers/mailgun/api/v1alpha1"
)

// record is all that is known of an object's mail. It lives in annotations, and holds at most one
// of an intent, a receipt and a refusal.
type record struct {
	token   string
	started time.Time

	messageID string

	refusal     string
	retryAt     time.Time
	refusedMail string
}

func (r record) sent() bool    { return r.messageID != "" }
func (r record) pending() bool { return r.token != "" && !r.sent() }

func readRecord(object mailObject) record {
	annotations := object.GetAnnotations()
	// A time that someone has spoilt reads as long past.
	started, _ := time.Parse(time.RFC3339Nano, annotations[infrav1.StartedAnnotation])
	retryAt, _ := time.Parse(time.RFC3339Nano, annotations[infrav1.RetryAtAnnotation])
	found := record{
		token:       annotations[infrav1.TokenAnnotation],
		started:     started,
		messageID:   annotations[infrav1.MessageIDAnnotation],
		refusal:     annotations[infrav1.RefusalAnnotation],
		retryAt:     retryAt,
		refusedMail: annotations[infrav1.RefusedMailAnnotation],
	}
	if !found.sent() {
		// A replace can drop the annotations, and leaves status as it was.
		found.messageID = object.GetMailStatus().MessageID
	}
	if found.sent() {
		return record{messageID: found.messageID}
	}
	return found
}

// writeTo replaces the object's record, in memory. A machine's provider ID goes with its receipt.
func (r record) writeTo(object mailObject) {
	annotations := object.GetAnnotations()
	if annotations == nil {
		annotations = map[string]string{}
	}
	for key, value := range map[string]string{
		infrav1.TokenAnnotation:       r.token,
		infrav1.StartedAnnotation:     formatTime(r.started),
		infrav1.MessageIDAnnotation:   r.messageID,
		infrav1.RefusalAnnotation:     r.refusal,
		infrav1.RetryAtAnnotation:     formatTime(r.retryAt),
		infrav1.RefusedMailAnnotation: r.refusedMail,
	} {
		if value == "" {
			delete(annotations, key)
		} else {
			annotations[key] = value
		}
	}
	object.SetAnnotations(annotations)

	if machine, ok := object.(*infrav1.MailgunMachine); ok && r.sent() && machine.Spec.ProviderID == "" {
		machine.Spec.ProviderID = "mailgun://" + strings.Trim(r.messageID, "<>")
	}
}

func formatTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339Nano)
}
