package mailgun

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"unicode"

	infrav1 "github.com/rehearse/rehearse/controllers/mailgun/api/v1alpha1"
)

// letter is one mail, ready to send.
type letter struct {
	from, to, subject, text string
}

// compose writes the mail that asks for the Cluster or Machine of that name. Nothing that a user
// wrote can break out of its header: the subject is flattened, and a sender that would need
// flattening is refused, since a mended address would be someone else's.
func compose(request infrav1.MailRequest, kind, name, recipient string) (letter, error) {
	from := strings.TrimSpace(request.Requester)
	switch {
	case from == "":
		return letter{}, errors.New("spec.requester is empty")
	case strings.ContainsFunc(from, breaksHeader):
		return letter{}, errors.New("spec.requester holds a line break or another control character")
	}
	subject := fmt.Sprintf("[%s] New %s %s requested", request.Priority, kind, name)
	return letter{
		from:    from,
		to:      recipient,
		subject: strings.Join(strings.FieldsFunc(subject, breaksHeader), " "),
		text:    fmt.Sprintf("Hello! One %s please.\n\n%s", strings.ToLower(kind), request.Request),
	}, nil
}

func breaksHeader(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp) }

// digest tells one mail from another. Unlike a generation, it survives a restore.
func (l letter) digest() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", []string{l.from, l.to, l.subject, l.text}))
	return fmt.Sprintf("%x", sum[:8])
}
