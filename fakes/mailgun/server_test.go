package mailgun_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	sdk "github.com/mailgun/mailgun-go/v5"

	"github.com/rehearse/rehearse/fakes/mailgun"
	"github.com/rehearse/rehearse/internal/format/mock"
)

const (
	domain  = "mg.example.com"
	base    = "http://mailgun.invalid"
	sendURL = base + "/v3/" + domain + "/messages"
)

func newClient(t *testing.T, httpClient *http.Client, apiBase string) *sdk.Client {
	t.Helper()
	client := sdk.NewMailgun("key")
	client.SetHTTPClient(httpClient)
	if err := client.SetAPIBase(apiBase); err != nil {
		t.Fatal(err)
	}
	return client
}

func newMessage(subject string, to ...string) *sdk.PlainMessage {
	return sdk.NewMessage(domain, "dev@example.com", subject, "Hello", to...)
}

func script(t *testing.T, server *mailgun.Server, route string, replies ...mailgun.Reply) {
	t.Helper()
	if err := server.Script(route, replies...); err != nil {
		t.Fatal(err)
	}
}

func validForm() url.Values {
	return url.Values{"from": {"dev@example.com"}, "to": {"ops@example.com"}, "subject": {"Hi"}, "text": {"Hello"}}
}

func formRequest(method, address string, form url.Values) *http.Request {
	request := httptest.NewRequest(method, address, strings.NewReader(form.Encode()))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.SetBasicAuth("api", "key")
	return request
}

func do(t *testing.T, server *mailgun.Server, request *http.Request) (*http.Response, string) {
	t.Helper()
	response, err := server.RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	body, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return response, string(body)
}

func Example() {
	server := mailgun.New(mailgun.Options{})
	client := sdk.NewMailgun("any key")
	client.SetHTTPClient(server.Client())
	// Should the line above go missing, this host leads nowhere.
	if err := client.SetAPIBase("http://mailgun.invalid"); err != nil {
		panic(err)
	}

	// Mailgun takes the first mail and then fails to say so.
	if err := server.Script(mailgun.RouteSend, mailgun.Reply{Status: 500, Accept: new(true)}, mailgun.Reply{}); err != nil {
		panic(err)
	}
	message := sdk.NewMessage("mg.example.com", "dev@example.com", "Hi", "Hello", "ops@example.com")
	if _, err := client.Send(context.Background(), message); err != nil {
		_, err = client.Send(context.Background(), message)
		fmt.Println("error of the retry:", err)
	}
	fmt.Println("mails:", len(server.Messages()))
	// Output:
	// error of the retry: <nil>
	// mails: 2
}

func TestLedgerHoldsWhatTheSDKSent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := mailgun.New(mailgun.Options{})
		message := newMessage("Hi", `"Ops, night shift" <ops@example.com>, day@example.com`)
		message.AddBCC("audit@example.com")
		message.AddHeader("Reply-To", "lead@example.com")
		if err := errors.Join(message.AddVariable("token", "t1"), message.AddTag("new")); err != nil {
			t.Fatal(err)
		}
		response, err := newClient(t, server.Client(), base).Send(t.Context(), message)
		if err != nil {
			t.Fatal(err)
		}
		if response.Message != "Queued. Thank you." || !strings.HasPrefix(response.ID, "<") || !strings.HasSuffix(response.ID, "@"+domain+">") {
			t.Errorf("the reply is %+v", response)
		}
		want := []mailgun.Message{{
			ID: response.ID, Accepted: time.Now(), Domain: domain, From: "dev@example.com", Subject: "Hi", Text: "Hello",
			To: []string{`"Ops, night shift" <ops@example.com>`, "day@example.com"}, BCC: []string{"audit@example.com"},
			Headers: url.Values{"Reply-To": {"lead@example.com"}}, Options: url.Values{"tag": {"new"}}, Variables: url.Values{"token": {"t1"}},
		}}
		server.Messages()[0].To[0] = "a caller's copy"
		if diff := cmp.Diff(want, server.Messages()); diff != "" {
			t.Error(diff)
		}
	})
}

func TestIDsAreUniqueAndDoNotDependOnOrder(t *testing.T) {
	idsOf := func(subjects ...string) map[string]string {
		client, ids := newClient(t, mailgun.New(mailgun.Options{}).Client(), base), map[string]string{}
		for _, subject := range subjects {
			response, err := client.Send(t.Context(), newMessage(subject, "ops@example.com"))
			if err != nil {
				t.Fatal(err)
			}
			ids[response.ID] = subject
		}
		return ids
	}
	one, other := idsOf("a", "b", "a"), idsOf("b", "a", "a")
	if len(one) != 3 || !cmp.Equal(one, other) {
		t.Errorf("got %v and %v, want the same three IDs", one, other)
	}
}

func TestBadSendsAreLoggedAndKeptOutOfTheLedger(t *testing.T) {
	with := func(field, value string) *http.Request {
		form := validForm()
		form.Set(field, value)
		return formRequest(http.MethodPost, sendURL, form)
	}
	as := func(user, key string) *http.Request {
		request := with("text", "Hello")
		request.SetBasicAuth(user, key)
		return request
	}
	account := mailgun.Options{Domain: domain, APIKey: "key"}
	for name, test := range map[string]struct {
		options mailgun.Options
		request *http.Request
		status  int
		says    string
	}{
		"no from":         {account, with("from", ""), 400, "from parameter"},
		"no to":           {account, with("to", " , "), 400, "to parameter"},
		"no subject":      {account, with("subject", ""), 400, "subject parameter"},
		"no body":         {account, with("text", ""), 400, "text, html"},
		"too large":       {account, with("text", strings.Repeat("x", 25<<20)), 400, "25 MB"},
		"far too large":   {account, with("text", strings.Repeat("x", 32<<20)), 413, "32 MiB"},
		"1001 recipients": {account, with("cc", strings.Repeat("a@example.com,", 1000)), 400, "1000 recipients"},
		"wrong key":       {account, as("api", "other"), 401, "Forbidden"},
		"wrong user":      {account, as("admin", "key"), 401, "Forbidden"},
		"empty key":       {mailgun.Options{}, as("api", ""), 401, "Forbidden"},
		"wrong domain":    {account, formRequest(http.MethodPost, base+"/v3/example.org/messages", validForm()), 404, "example.org"},
		"wrong path":      {account, formRequest(http.MethodPost, base+"/v3/v3/"+domain+"/messages", validForm()), 404, "Not Found"},
		"wrong method":    {account, formRequest(http.MethodPut, sendURL, validForm()), 404, "Not Found"},
	} {
		t.Run(name, func(t *testing.T) {
			server := mailgun.New(test.options)
			response, body := do(t, server, test.request)
			var reply struct{ Message string }
			if test.status == http.StatusUnauthorized {
				reply.Message = body
			} else if err := json.Unmarshal([]byte(body), &reply); err != nil {
				t.Fatalf("%q is not JSON", body)
			}
			if response.StatusCode != test.status || !strings.Contains(reply.Message, test.says) {
				t.Errorf("got %d %s, want %d and %q", response.StatusCode, body, test.status, test.says)
			}
			if log := server.Requests(); len(log) != 1 || log[0].Status != test.status || len(server.Messages()) != 0 {
				t.Errorf("the log is %v and the ledger %v", log, server.Messages())
			}
		})
	}
}

func TestTemplatesAndOptionsAreJudgedTogether(t *testing.T) {
	half := strings.Repeat("x", 8<<10-len("v:a"))
	for fields, want := range map[string]string{
		"template=welcome":                        "Queued",
		"template=welcome&text=Hello":             "Queued",
		"template=welcome&html=Hello":             "html and template",
		"template=welcome&v:a=HALF&h:b=HALF":      "Queued",
		"template=welcome&v:a=HALF&h:b=HALFx":     "16 KB",
		"template=welcome&o:a=HALF&o:a=HALF&t:b=": "16 KB",
	} {
		form, err := url.ParseQuery("to=ops@example.com&" + strings.ReplaceAll(fields, "HALF", half))
		if err != nil {
			t.Fatal(err)
		}
		response, body := do(t, mailgun.New(mailgun.Options{}), formRequest(http.MethodPost, sendURL, form))
		if !strings.Contains(body, want) || (response.StatusCode == http.StatusBadRequest) == (want == "Queued") {
			t.Errorf("%s gave %d %s, want %q", fields, response.StatusCode, body, want)
		}
	}
}

func TestScriptedRepliesAreAlikeInProcessAndOnASocket(t *testing.T) {
	const broken = -1
	for name, test := range map[string]struct {
		reply         mailgun.Reply
		status, mails int
	}{
		"ordinary":          {mailgun.Reply{}, 200, 1},
		"202":               {mailgun.Reply{Status: 202}, 200, 1},
		"500":               {mailgun.Reply{Status: 500}, 500, 0},
		"accepted then 500": {mailgun.Reply{Status: 500, Accept: new(true)}, 500, 1},
		"200 and lost":      {mailgun.Reply{Accept: new(false)}, 200, 0},
		"accepted and drop": {mailgun.Reply{Break: mailgun.Drop}, broken, 1},
		"refused and drop":  {mailgun.Reply{Break: mailgun.Drop, Accept: new(false)}, broken, 0},
		"cut":               {mailgun.Reply{Break: mailgun.Cut}, broken, 1},
	} {
		for _, way := range []string{"in process", "socket"} {
			t.Run(name+"/"+way, func(t *testing.T) {
				server := mailgun.New(mailgun.Options{})
				script(t, server, mailgun.RouteSend, test.reply)
				client := newClient(t, server.Client(), base)
				if way == "socket" {
					listener := httptest.NewServer(server)
					defer listener.Close()
					client = newClient(t, listener.Client(), listener.URL)
				}
				status := http.StatusOK
				if _, err := client.Send(t.Context(), newMessage("Hi", "ops@example.com")); err != nil {
					status = sdk.GetStatusFromErr(err)
				}
				if status != test.status || len(server.Messages()) != test.mails {
					t.Errorf("got status %d and %d mails, want %d and %d", status, len(server.Messages()), test.status, test.mails)
				}
			})
		}
	}
}

func TestHangAcceptsAndLastsUntilTheCallerGivesUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := mailgun.New(mailgun.Options{})
		script(t, server, mailgun.RouteSend, mailgun.Reply{Break: mailgun.Hang})
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		_, err := newClient(t, server.Client(), base).Send(ctx, newMessage("Hi", "ops@example.com"))
		if !errors.Is(err, context.DeadlineExceeded) || len(server.Messages()) != 1 {
			t.Errorf("got %v and %d mails", err, len(server.Messages()))
		}
	})
}

func TestRepliesComeInTurnAndTheLastRepeats(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := mailgun.New(mailgun.Options{})
		script(t, server, mailgun.RouteSend,
			mailgun.Reply{Status: 429},
			mailgun.Reply{Status: 429, Headers: map[string]string{"X-RateLimit-Reset": "7"}, Body: "slow down"},
			mailgun.Reply{JSON: map[string]any{"id": "<mine@example.com>"}})
		var got []string
		for range 4 {
			response, body := do(t, server, formRequest(http.MethodPost, sendURL, validForm()))
			got = append(got, fmt.Sprintf("%d %s %s", response.StatusCode, response.Header.Get("X-RateLimit-Reset"), body))
		}
		reset := strconv.FormatInt(time.Now().Add(2*time.Second).UnixMilli(), 10)
		mine := `200  {"id":"<mine@example.com>"}`
		if diff := cmp.Diff([]string{"429 " + reset + ` {"message":"Too Many Requests"}`, "429 7 slow down", mine, mine}, got); diff != "" {
			t.Error(diff)
		}
		if ledger := server.Messages(); len(ledger) != 2 || ledger[0].ID != "<mine@example.com>" {
			t.Errorf("the ledger is %v", ledger)
		}
	})
}

func TestScriptRefusesMistakes(t *testing.T) {
	server := mailgun.New(mailgun.Options{})
	for says, err := range map[string]error{
		`did you mean "send"`:   server.Script("sned"),
		"reply 2 of route send": server.Script("send", mailgun.Reply{}, mailgun.Reply{Status: 42}),
		"negative":              server.Script("events", mailgun.Reply{Lag: new(-time.Second)}),
	} {
		if err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want an error that says %q", err, says)
		}
	}
}

func TestMockGivesEachRunItsOwnAccountAndReportsEffects(t *testing.T) {
	definition := mailgun.Mock()
	if err := definition.New().Script(mailgun.RouteSend, []mailgun.Reply{{Status: 500}}); err != nil {
		t.Fatal(err)
	}
	run := definition.New()
	var routes []string
	var receipts []mock.Receipt
	form := validForm()
	form.Set("bcc", "audit@example.com")
	for _, request := range []*http.Request{
		formRequest(http.MethodPost, sendURL, form),
		formRequest(http.MethodGet, base+"/v3/"+domain+"/events?limit=5", nil),
		formRequest(http.MethodGet, sendURL, nil),
	} {
		route, _ := run.Route(request)
		routes = append(routes, route)
		if _, err := run.Call(request, func(receipt mock.Receipt) { receipts = append(receipts, receipt) }); err != nil {
			t.Fatal(err)
		}
	}
	want := []mock.Receipt{
		{
			Effect: true,
			Body:   map[string]any{"from": "dev@example.com", "to": "ops@example.com", "bcc": "audit@example.com", "subject": "Hi", "text": "Hello"},
			Mail:   &mock.Mail{From: "dev@example.com", To: []string{"ops@example.com", "audit@example.com"}, Subject: "Hi", Text: "Hello"},
		},
		{Body: map[string]any{"limit": "5"}},
	}
	if diff := cmp.Diff(want, receipts) + cmp.Diff([]string{"send", "events", ""}, routes); diff != "" {
		t.Error(diff)
	}
}
