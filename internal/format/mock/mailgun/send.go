package mailgun

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/mail"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/jarcoal/httpmock"

	"github.com/rehearse/rehearse/internal/base/httpbody"
	"github.com/rehearse/rehearse/internal/format/mock"
)

const (
	maxMessageBytes = 25 << 20
	maxOptionBytes  = 16 << 10
	maxRecipients   = 1000
)

// Message is a mail that the mock accepted.
type Message struct {
	// ID is in angle brackets, as in the reply to the send.
	ID       string
	Accepted time.Time
	Domain   string

	From                string
	To, CC, BCC         []string
	Subject, Text, HTML string
	// Headers, Options and Variables are the fields that begin with h:, o: and v:, without that.
	Headers, Options, Variables url.Values
}

func (m Message) recipients() []string { return slices.Concat(m.To, m.CC, m.BCC) }

func (m Message) clone() Message {
	m.To, m.CC, m.BCC = slices.Clone(m.To), slices.Clone(m.CC), slices.Clone(m.BCC)
	m.Headers, m.Options, m.Variables = withPrefix(m.Headers, ""), withPrefix(m.Options, ""), withPrefix(m.Variables, "")
	return m
}

func (s *Server) send(request *http.Request) *http.Response {
	domain := httpmock.MustGetSubmatch(request, 1)
	if refusal := s.refuse(request, domain); refusal != nil {
		return refusal
	}
	form, err := readForm(request)
	if err != nil {
		return failure(httpbody.Status(err), err.Error())
	}
	message, err := newMessage(domain, form)
	if err != nil {
		return failure(http.StatusBadRequest, err.Error())
	}

	current := exchangeOf(request)
	s.mutex.Lock()
	message.ID, message.Accepted = s.newID(message), time.Now()
	if scripted, _ := current.reply.JSON.(map[string]any); scripted["id"] != nil {
		message.ID = fmt.Sprint(scripted["id"])
	}
	if current.reply.Accepts() {
		s.ledger = append(s.ledger, message)
	}
	s.mutex.Unlock()
	if current.reply.Accepts() {
		current.accept(mock.Receipt{
			Effect: true,
			Body:   mock.Form(form),
			Mail:   &mock.Mail{From: message.From, To: message.recipients(), Subject: message.Subject, Text: message.Text},
		})
	}
	return jsonResponse(http.StatusOK, map[string]string{"id": message.ID, "message": "Queued. Thank you."})
}

// newID depends on the mail and on how often it has come, and not on the time or on other mail. So
// two runs that send the same mails, in any order, store the same IDs and can be compared.
func (s *Server) newID(message Message) string {
	digest := sha256.Sum256(fmt.Appendf(nil, "%q", []string{message.From, strings.Join(message.recipients(), ","), message.Subject}))
	prefix, copies := fmt.Sprintf("<%x.", digest[:8]), 0
	for _, earlier := range s.ledger {
		if strings.HasPrefix(earlier.ID, prefix) {
			copies++
		}
	}
	return fmt.Sprintf("%s%d@%s>", prefix, copies+1, message.Domain)
}

// readForm reads a multipart or URL-encoded body. Attachments count toward its size and are dropped.
func readForm(request *http.Request) (url.Values, error) {
	body, err := httpbody.Read(request.Body, request.ContentLength, httpbody.Limit)
	if err != nil {
		return nil, err
	}
	if len(body) > maxMessageBytes {
		return nil, errors.New("the message is larger than 25 MB")
	}
	// Without a MaxBytesReader, ParseForm has a lower limit of its own.
	request.Body = http.MaxBytesReader(nil, io.NopCloser(bytes.NewReader(body)), maxMessageBytes)
	if err = request.ParseForm(); err == nil {
		err = request.ParseMultipartForm(maxMessageBytes)
	}
	if err != nil && !errors.Is(err, http.ErrNotMultipart) {
		return nil, fmt.Errorf("the body is not a valid form: %w", err)
	}
	return request.PostForm, nil
}

func newMessage(domain string, form url.Values) (Message, error) {
	message := Message{
		Domain: domain, From: form.Get("from"),
		To: addresses(form["to"]), CC: addresses(form["cc"]), BCC: addresses(form["bcc"]),
		Subject: form.Get("subject"), Text: form.Get("text"), HTML: form.Get("html"),
		Headers: withPrefix(form, "h:"), Options: withPrefix(form, "o:"), Variables: withPrefix(form, "v:"),
	}
	// A template may have a sender and a subject of its own.
	templated := form.Get("template") != ""
	switch {
	case message.From == "" && !templated:
		return message, errors.New("from parameter is missing")
	case len(message.To) == 0:
		return message, errors.New("to parameter is missing")
	case message.Subject == "" && !templated:
		return message, errors.New("subject parameter is missing")
	case message.Text+message.HTML+form.Get("amp-html") == "" && !templated:
		return message, errors.New("one of the parameters text, html, amp-html and template is needed")
	case message.HTML != "" && templated:
		return message, errors.New("only one of the parameters html and template is allowed")
	case optionBytes(form) > maxOptionBytes:
		return message, errors.New("the parameters that begin with o:, h:, v: and t: are larger than 16 KB together")
	case len(message.recipients()) > maxRecipients:
		return message, fmt.Errorf("there are more than %d recipients", maxRecipients)
	}
	return message, nil
}

func optionBytes(form url.Values) (size int) {
	for name, values := range form {
		if prefix, _, found := strings.Cut(name, ":"); found && slices.Contains([]string{"o", "h", "v", "t"}, prefix) {
			for _, value := range values {
				size += len(name) + len(value)
			}
		}
	}
	return size
}

// addresses splits fields that list several recipients. A comma in a quoted name splits nothing.
func addresses(fields []string) []string {
	var found []string
	for _, field := range fields {
		start, quoted := 0, false
		for i, char := range field + "," {
			switch {
			case char == '"' && !strings.HasSuffix(field[:i], `\`):
				quoted = !quoted
			case char == ',' && (!quoted || i == len(field)):
				if address := strings.TrimSpace(field[start:i]); address != "" {
					found = append(found, address)
				}
				start = i + 1
			}
		}
	}
	return found
}

// bareAddress drops the name from "Name <address>".
func bareAddress(recipient string) string {
	if parsed, err := mail.ParseAddress(recipient); err == nil {
		return parsed.Address
	}
	return recipient
}

func withPrefix(form url.Values, prefix string) url.Values {
	found := url.Values{}
	for field, values := range form {
		if name, ok := strings.CutPrefix(field, prefix); ok {
			found[name] = slices.Clone(values)
		}
	}
	return found
}
