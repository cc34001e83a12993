package mailgun

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	sdk "github.com/mailgun/mailgun-go/v5"
	"github.com/mailgun/mailgun-go/v5/events"
)

const (
	// tokenVariable is the custom variable that ties a mail's events to its intent.
	tokenVariable = "delivery-token"

	// The SDK has no timeout of its own.
	sendTimeout   = 15 * time.Second
	lookUpTimeout = time.Minute

	// clockSlack widens a look-up, in case Mailgun's clock is behind ours.
	clockSlack = 10 * time.Minute
	// maxRetention is as far back as a look-up goes.
	maxRetention = 30 * 24 * time.Hour

	minRateLimitWait, defaultRateLimitWait, maxRateLimitWait = time.Second, time.Minute, 15 * time.Minute
	// unreachableWait follows a failure to connect, and accountWait a refused key or domain.
	unreachableWait, accountWait = 30 * time.Second, 5 * time.Minute

	maxExplanation = 300
)

// mailer is the only code that talks to Mailgun. No error from it holds the API key.
type mailer struct {
	client *sdk.Client
	domain string
	hide   *strings.Replacer
}

func newMailer(settings Settings, httpClient *http.Client) (*mailer, error) {
	client := sdk.NewMailgun(settings.APIKey)
	client.SetHTTPClient(httpClient)
	credentials := base64.StdEncoding.EncodeToString([]byte("api:" + settings.APIKey))
	hide := strings.NewReplacer(credentials, "[hidden]", settings.APIKey, "[hidden]")
	return &mailer{client: client, domain: settings.Domain, hide: hide}, client.SetAPIBase(settings.APIBase)
}

// refusal is an error which proves that the mail was not sent.
type refusal struct {
	why string
	// wait is how soon the same mail may be offered again. Zero means never.
	wait time.Duration
}

func (r *refusal) Error() string { return r.why }

// send returns the message ID. After any error but a *refusal, the mail may have gone.
func (m *mailer) send(ctx context.Context, mail letter, token string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	message := sdk.NewMessage(m.domain, mail.from, mail.subject, mail.text, mail.to)
	if err := message.AddVariable(tokenVariable, token); err != nil {
		return "", &refusal{why: m.explain(err)}
	}
	response, err := m.client.Send(ctx, message)
	switch {
	case err != nil:
		return "", m.classify(err)
	case response.ID == "":
		return "", errors.New("the reply has no message ID")
	}
	return response.ID, nil
}

func (m *mailer) classify(err error) error {
	why := m.explain(err)
	if network, ok := errors.AsType[*net.OpError](err); ok && network.Op == "dial" {
		return &refusal{why: why, wait: unreachableWait}
	}
	reply, ok := errors.AsType[*sdk.UnexpectedResponseError](err)
	if !ok || reply.Actual/100 != 4 || reply.Actual == http.StatusRequestTimeout {
		return errors.New(why)
	}
	switch reply.Actual {
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge:
		return &refusal{why: why}
	case http.StatusTooManyRequests:
		return &refusal{why: why, wait: rateLimitWait(reply.Header)}
	}
	return &refusal{why: why, wait: accountWait}
}

// rateLimitWait reads the reset header itself: it is in milliseconds, and the SDK takes it for seconds.
func rateLimitWait(header http.Header) time.Duration {
	reset, err := strconv.ParseInt(header.Get("X-RateLimit-Reset"), 10, 64)
	if err != nil {
		return defaultRateLimitWait
	}
	return min(max(time.Until(time.UnixMilli(reset)), minRateLimitWait), maxRateLimitWait)
}

// find returns the ID of the mail that carries token, or "" if Mailgun's events show none since
// that time. An error says nothing either way.
func (m *mailer) find(ctx context.Context, token string, since time.Time) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, lookUpTimeout)
	defer cancel()
	pages := m.client.ListEvents(m.domain, &sdk.ListEventOptions{
		Begin:          time.Now().Add(-min(time.Since(since), maxRetention) - clockSlack),
		ForceAscending: true,
		Limit:          300,
		Filter:         map[string]string{"event": events.EventAccepted},
	})
	var page []events.Event
	for pages.Next(ctx, &page) {
		for _, event := range page {
			if id := acceptedWith(event, token); id != "" {
				return id, nil
			}
		}
	}
	if err := pages.Err(); err != nil {
		return "", errors.New(m.explain(err))
	}
	if pages.Items == nil {
		// The SDK takes any JSON object, such as a proxy's, for an empty page.
		return "", errors.New("the reply has no list of events")
	}
	return "", nil
}

func acceptedWith(event events.Event, token string) (messageID string) {
	accepted, ok := event.(*events.Accepted)
	if !ok {
		return ""
	}
	if variables, _ := accepted.UserVariables.(map[string]any); variables[tokenVariable] != token {
		return ""
	}
	// Events leave out the angle brackets that the reply to a send has.
	return "<" + strings.Trim(accepted.Message.Headers.MessageID, "<>") + ">"
}

// explain turns an error into one short line that is safe to log and store, even if the other end
// echoed the request.
func (m *mailer) explain(err error) string {
	text := err.Error()
	if reply, ok := errors.AsType[*sdk.UnexpectedResponseError](err); ok {
		var body struct{ Message string }
		if json.Unmarshal(reply.Data, &body) != nil || body.Message == "" {
			body.Message = string(reply.Data)
		}
		text = fmt.Sprintf("Mailgun answered %d: %s", reply.Actual, body.Message)
	}
	text = strings.Join(strings.Fields(m.hide.Replace(text)), " ")
	return strings.ToValidUTF8(text[:min(len(text), maxExplanation)], "")
}
