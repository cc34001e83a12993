package mailgun

import (
	"encoding/base64"
	"errors"
	"net"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/jarcoal/httpmock"

	fakemailgun "github.com/rehearse/rehearse/fakes/mailgun"
)

var (
	testSettings = Settings{Domain: "mg.example.com", APIKey: "key-s3cr3t", APIBase: "http://mailgun.invalid"}
	testLetter   = letter{from: "dev@example.com", to: "ops@example.com", subject: "Hi", text: "Hello"}
)

func mailerOn(t *testing.T, transport http.RoundTripper) *mailer {
	t.Helper()
	m, err := newMailer(testSettings, &http.Client{Transport: transport})
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func answering(t *testing.T, route string, replies ...fakemailgun.Reply) *fakemailgun.Server {
	t.Helper()
	server := fakemailgun.New(fakemailgun.Options{Domain: testSettings.Domain, APIKey: testSettings.APIKey})
	if err := server.Script(route, replies...); err != nil {
		t.Fatal(err)
	}
	return server
}

func failingWith(err error) http.RoundTripper {
	transport := httpmock.NewMockTransport()
	transport.RegisterNoResponder(httpmock.NewErrorResponder(err))
	return transport
}

func TestOnlyProofThatNothingWasSentIsARefusal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const unclear, never = -1, 0
		replying := func(reply fakemailgun.Reply) http.RoundTripper { return answering(t, fakemailgun.RouteSend, reply) }
		limited := func(reset string) http.RoundTripper {
			return replying(fakemailgun.Reply{Status: 429, Headers: map[string]string{"X-RateLimit-Reset": reset}})
		}
		in := func(d time.Duration) string { return strconv.FormatInt(time.Now().Add(d).UnixMilli(), 10) }
		for _, test := range []struct {
			name      string
			transport http.RoundTripper
			wait      time.Duration
		}{
			{"400", replying(fakemailgun.Reply{Status: 400}), never},
			{"413", replying(fakemailgun.Reply{Status: 413}), never},
			{"401", replying(fakemailgun.Reply{Status: 401}), accountWait},
			{"404", replying(fakemailgun.Reply{Status: 404}), accountWait},
			{"429, in milliseconds", limited(in(42 * time.Second)), 42 * time.Second},
			{"429, far off", limited(in(1000 * time.Hour)), maxRateLimitWait},
			{"429, past", limited(in(-time.Hour)), minRateLimitWait},
			{"429, unreadable", limited("soon"), defaultRateLimitWait},
			{"no connection", failingWith(&net.OpError{Op: "dial", Err: errors.New("refused")}), unreachableWait},
			{"reset", failingWith(&net.OpError{Op: "read", Err: errors.New("reset")}), unclear},
			{"408", replying(fakemailgun.Reply{Status: 408}), unclear},
			{"503", replying(fakemailgun.Reply{Status: 503}), unclear},
			{"no ID", replying(fakemailgun.Reply{Body: "{}"}), unclear},
			{"cut", replying(fakemailgun.Reply{Break: fakemailgun.Cut}), unclear},
			{"hang", replying(fakemailgun.Reply{Break: fakemailgun.Hang}), unclear},
		} {
			_, err := mailerOn(t, test.transport).send(t.Context(), testLetter, "token")
			wait := time.Duration(unclear)
			if refused, ok := errors.AsType[*refusal](err); ok {
				wait = refused.wait
			}
			if err == nil || wait != test.wait {
				t.Errorf("%s: got %v with a wait of %v, want %v", test.name, err, wait, test.wait)
			}
		}
	})
}

func TestFindReadsEveryPage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, started := mailerOn(t, answering(t, fakemailgun.RouteSend)), time.Now()
		var last string
		for i := range 302 {
			var err error
			if last, err = m.send(t.Context(), testLetter, "token-"+strconv.Itoa(i)); err != nil {
				t.Fatal(err)
			}
		}
		time.Sleep(time.Minute)
		for _, since := range []time.Time{started, started.Add(time.Minute), {}} {
			if id, err := m.find(t.Context(), "token-301", since); id != last || err != nil {
				t.Errorf("since %v: found %q, %v, want %q", since, id, err, last)
			}
		}
		if id, err := m.find(t.Context(), "token-302", started); id != "" || err != nil {
			t.Errorf("found %q, %v for a mail that was never sent", id, err)
		}
	})
}

func TestAFailedLookUpIsNotAbsence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, reply := range []fakemailgun.Reply{
			{Status: 401}, {Status: 404}, {Status: 500}, {Body: "{}"}, {Body: "<html>"},
			{Break: fakemailgun.Drop}, {Break: fakemailgun.Cut}, {Break: fakemailgun.Hang},
		} {
			if _, err := mailerOn(t, answering(t, fakemailgun.RouteEvents, reply)).find(t.Context(), "token", time.Now()); err == nil {
				t.Errorf("%+v was taken for absence", reply)
			}
		}
	})
}

func TestErrorsHideTheKeyAndStayShort(t *testing.T) {
	credentials := base64.StdEncoding.EncodeToString([]byte("api:" + testSettings.APIKey))
	echo := "bad key " + testSettings.APIKey + "\nAuthorization: Basic " + credentials + strings.Repeat("€", 1000)
	transports := []http.RoundTripper{failingWith(errors.New(echo))}
	for _, reply := range []fakemailgun.Reply{{Status: 401, Body: echo}, {Status: 500, JSON: map[string]string{"message": echo}}} {
		transports = append(transports, answering(t, fakemailgun.RouteSend, reply), answering(t, fakemailgun.RouteEvents, reply))
	}
	for i, transport := range transports {
		m := mailerOn(t, transport)
		_, sendErr := m.send(t.Context(), testLetter, "token")
		_, findErr := m.find(t.Context(), "token", time.Now())
		text := errors.Join(sendErr, findErr).Error()
		leaks := strings.Contains(text, testSettings.APIKey) || strings.Contains(text, credentials)
		if leaks || !strings.Contains(text, "bad key [hidden]") || len(text) > 2*maxExplanation+1 || !utf8.ValidString(text) {
			t.Errorf("case %d: the errors say %q", i, text)
		}
	}
}
