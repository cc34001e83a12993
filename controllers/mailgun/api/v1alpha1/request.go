package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// MailRequest is what the mail says.
type MailRequest struct {
	// Priority, such as Urgent, leads the subject.
	// +kubebuilder:default=Normal
	// +optional
	Priority string `json:"priority,omitempty"`

	// Request is the text of the mail, after the greeting.
	// +optional
	Request string `json:"request,omitempty"`

	// Requester is the sender's address. No mail is sent until it is set.
	// +optional
	Requester string `json:"requester,omitempty"`
}

// MailStatus says how far a request has got. The controller can rebuild all of it.
type MailStatus struct {
	// MessageID is Mailgun's ID for the mail, once it has accepted it.
	// +optional
	MessageID string `json:"messageID,omitempty"`

	// Initialization is what Cluster API waits for.
	// +optional
	Initialization Initialization `json:"initialization,omitempty,omitzero"`

	// Conditions holds Ready and Paused.
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=32
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// Initialization reports on the first provisioning.
type Initialization struct {
	// Provisioned is true once Mailgun has accepted the mail.
	// +optional
	Provisioned *bool `json:"provisioned,omitempty"`
}

// The reasons of the Ready condition, beside Cluster API's own for pausing and waiting.
const (
	// ReasonSent means that Mailgun accepted the mail.
	ReasonSent = "Sent"
	// ReasonUnconfirmed means that a send began, and whether Mailgun accepted it is not known yet.
	ReasonUnconfirmed = "Unconfirmed"
	// ReasonPostponed means that Mailgun could not take the mail, and it will be offered again.
	ReasonPostponed = "Postponed"
	// ReasonRefused means that Mailgun will not take the mail as it is.
	ReasonRefused = "Refused"
	// ReasonNoOwner means that the object lost its owner before its mail was confirmed.
	ReasonNoOwner = "NoOwner"
	// ReasonInvalidRequester means that spec.requester cannot be a sender.
	ReasonInvalidRequester = "InvalidRequester"
)

// The controller keeps its record of a delivery in annotations, because a backup or a move
// between management clusters loses status.
const (
	annotationPrefix = "mailgun.infrastructure.cluster.x-k8s.io/"

	// TokenAnnotation and StartedAnnotation are the intent to send: the token that the mail
	// carries, and when the latest attempt began.
	TokenAnnotation   = annotationPrefix + "token"
	StartedAnnotation = annotationPrefix + "started"
	// MessageIDAnnotation is the receipt.
	MessageIDAnnotation = annotationPrefix + "message-id"
	// RefusalAnnotation is why the latest attempt was turned down. It comes with
	// RetryAtAnnotation, or with RefusedMailAnnotation, a digest of the mail not to offer again.
	RefusalAnnotation     = annotationPrefix + "refusal"
	RetryAtAnnotation     = annotationPrefix + "retry-at"
	RefusedMailAnnotation = annotationPrefix + "refused-mail"
)
