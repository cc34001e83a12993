package mailgun

import (
	"strings"
	"testing"

	infrav1 "github.com/rehearse/rehearse/controllers/mailgun/api/v1alpha1"
)

func FuzzComposeAddsNoHeaderAndNoRecipient(f *testing.F) {
	for _, lineBreak := range []string{"\r\n", "\n", "\r", "\v", "\f", "\x00", "\u0085", "\u2028", "\u2029"} {
		header := lineBreak + "Bcc: eve@example.org"
		f.Add("Urgent"+header, "dev@example.com", "hello")
		f.Add("Urgent", "dev@example.com"+header, "hello")
		f.Add("Urgent", "dev@example.com", "hello"+header)
	}
	f.Fuzz(func(t *testing.T, priority, requester, name string) {
		mail, err := compose(infrav1.MailRequest{Priority: priority, Requester: requester}, "Cluster", name, "ops@example.com")
		if err != nil {
			if requester == "dev@example.com" {
				t.Fatalf("a good requester was refused: %v", err)
			}
			return
		}
		if strings.ContainsAny(mail.from+mail.subject, "\r\n\v\f\x00\u0085\u2028\u2029") || mail.to != "ops@example.com" {
			t.Errorf("got %q", mail)
		}
	})
}

func TestComposeKeepsTheRequestAsWritten(t *testing.T) {
	request := infrav1.MailRequest{Priority: "100%d", Request: "Two lines,\n<b>both</b> %s kept.", Requester: " Dev <dev@example.com>\n"}
	got, err := compose(request, "Machine", "worker", "ops@example.com")
	want := letter{
		from: "Dev <dev@example.com>", to: "ops@example.com",
		subject: "[100%d] New Machine worker requested", text: "Hello! One machine please.\n\n" + request.Request,
	}
	if got != want || err != nil {
		t.Errorf("got %q, %v, want %q", got, err, want)
	}
}
