package mailgun_test

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	sdk "github.com/mailgun/mailgun-go/v5"
	"github.com/mailgun/mailgun-go/v5/events"

	"github.com/rehearse/rehearse/fakes/mailgun"
)

func send(t *testing.T, client *sdk.Client, subject, to string) (id string) {
	t.Helper()
	message := newMessage(subject, to)
	if err := message.AddVariable("letter", subject); err != nil {
		t.Fatal(err)
	}
	response, err := client.Send(t.Context(), message)
	if err != nil {
		t.Fatal(err)
	}
	return response.ID
}

func lettersOf(page []events.Event) (letters string) {
	for _, event := range page {
		letters += event.(*events.Accepted).UserVariables.(map[string]any)["letter"].(string)
	}
	return letters
}

// list returns each mail's variable, with a bar between pages.
func list(t *testing.T, client *sdk.Client, options sdk.ListEventOptions) string {
	t.Helper()
	var found []string
	var page []events.Event
	pages := client.ListEvents(domain, &options)
	for pages.Next(t.Context(), &page) {
		found = append(found, lettersOf(page))
	}
	if err := pages.Err(); err != nil {
		t.Fatal(err)
	}
	return strings.Join(found, "|")
}

func TestEventsAreSearchedAndPaged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := newClient(t, mailgun.New(mailgun.Options{}).Client(), base)
		at, ids := map[string]time.Time{}, map[string]string{}
		for letter := range strings.SplitSeq("abcde", "") {
			at[letter], ids[letter] = time.Now(), send(t, client, letter, "Team <"+letter+"@example.com>")
			time.Sleep(time.Minute)
		}
		filter := func(name, value string) sdk.ListEventOptions {
			return sdk.ListEventOptions{Filter: map[string]string{name: value}}
		}
		for _, test := range []struct {
			options sdk.ListEventOptions
			want    string
		}{
			{sdk.ListEventOptions{}, "edcba"},
			{sdk.ListEventOptions{Limit: 2}, "ed|cb|a"},
			{sdk.ListEventOptions{Limit: 2, ForceAscending: true, Begin: at["b"]}, "bc|de"},
			{sdk.ListEventOptions{Begin: at["b"]}, "ba"},
			{sdk.ListEventOptions{Begin: at["b"], End: at["d"]}, "bcd"},
			{sdk.ListEventOptions{Begin: at["d"], End: at["b"]}, "dcb"},
			{filter("event", "delivered"), ""},
			{filter("event", "delivered OR accepted"), "edcba"},
			{filter("recipient", "c@example.com"), "c"},
			{filter("message-id", strings.Trim(ids["d"], "<>")), "d"},
			{filter("message-id", ids["d"]), ""},
		} {
			if got := list(t, client, test.options); got != test.want {
				t.Errorf("%+v gave %q, want %q", test.options, got, test.want)
			}
		}

		pages := client.ListEvents(domain, &sdk.ListEventOptions{Limit: 2, ForceAscending: true})
		var first, last, previous []events.Event
		pages.First(t.Context(), &first)
		pages.Last(t.Context(), &last)
		pages.Previous(t.Context(), &previous)
		if got := lettersOf(first) + "|" + lettersOf(last) + "|" + lettersOf(previous); got != "ab|de|bc" {
			t.Errorf("the first page, the last and the one before are %q (error %v)", got, pages.Err())
		}
		if client.ListEvents("example.org", nil).Next(t.Context(), &first) {
			t.Errorf("another domain sees %q", lettersOf(first))
		}
	})
}

func TestEventsAppearLateAndExpire(t *testing.T) {
	for name, test := range map[string]struct {
		route          string
		lag, retention time.Duration
	}{
		"by default":      {"", time.Second, 24 * time.Hour},
		"set on a send":   {mailgun.RouteSend, time.Hour, 2 * time.Hour},
		"set on a search": {mailgun.RouteEvents, time.Minute, time.Hour},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				server := mailgun.New(mailgun.Options{})
				if test.route != "" {
					script(t, server, test.route, mailgun.Reply{Lag: &test.lag, Retention: &test.retention}, mailgun.Reply{})
				}
				client, sent := newClient(t, server.Client(), base), time.Now()
				send(t, client, "a", "ops@example.com")
				var seen []string
				for _, age := range []time.Duration{test.lag - 1, test.lag, test.retention - 1, test.retention} {
					time.Sleep(time.Until(sent.Add(age)))
					seen = append(seen, list(t, client, sdk.ListEventOptions{}))
				}
				if got := strings.Join(seen, ","); got != ",a,a," || len(server.Messages()) != 1 {
					t.Errorf("around its appearance and its expiry the event was %q, with %d mails in the ledger", got, len(server.Messages()))
				}
			})
		})
	}
}

func TestPagingLinksLeadBackToTheListener(t *testing.T) {
	server := mailgun.New(mailgun.Options{})
	script(t, server, mailgun.RouteEvents, mailgun.Reply{Lag: new(time.Duration(0))})
	listener := httptest.NewTLSServer(server)
	defer listener.Close()
	client := newClient(t, listener.Client(), listener.URL)
	send(t, client, "a", "ops@example.com")
	send(t, client, "b", "ops@example.com")
	if got := list(t, client, sdk.ListEventOptions{Limit: 1}); got != "b|a" {
		t.Errorf("got %q", got)
	}
}

func TestBadSearchesAreRefused(t *testing.T) {
	for query, says := range map[string]string{
		"?limit=301":                        "limit",
		"?limit=none":                       "limit",
		"?begin=yesterday":                  "begin",
		"?ascending=true":                   "ascending",
		"?begin=20&end=10&ascending=yes":    "contradicts",
		"?size=>100":                        `\"size\"`,
		"?attachment=a.pdf":                 `\"attachment\"`,
		"?tag=new":                          `\"tag\"`,
		"?subject=a+AND":                    "subject: a term is missing",
		"?subject=OR+a":                     "subject: a term is missing before OR",
		"?tags=(a":                          "tags: a ( has no )",
		"?tags=a)":                          "tags: a ) has no (",
		"?from=%22a":                        "from: a quotation",
		"?to=*@example.com":                 "wildcards",
		"?subject=>5":                       "compares numbers",
		"?to=" + strings.Repeat("(", 20000): "too long",
		"/not.a.page":                       "paging link",
	} {
		response, body := do(t, mailgun.New(mailgun.Options{}), formRequest(http.MethodGet, base+"/v3/"+domain+"/events"+query, nil))
		if response.StatusCode != http.StatusBadRequest || !strings.Contains(body, says) {
			t.Errorf("%s gave %d %s, want 400 and %q", query, response.StatusCode, body, says)
		}
	}
}

func TestFiltersAreHonoured(t *testing.T) {
	server := mailgun.New(mailgun.Options{})
	script(t, server, mailgun.RouteEvents, mailgun.Reply{Lag: new(time.Duration(0))})
	for letter, form := range []url.Values{
		{"from": {"Ann Lee <ann@example.com>"}, "to": {"ops@example.com"}, "subject": {"[Urgent] Three nodes for web-1."}, "o:tag": {"new", "big order"}},
		{"from": {"joann@example.com"}, "to": {"Ops <devops@example.com>"}, "subject": {"Nodes: three, for web-10"}, "o:tag": {"renew"}},
		{"from": {"bob@example.com"}, "to": {"ops@example.com"}, "bcc": {"audit@example.com"}, "subject": {"Farewell - Bob"}},
	} {
		form.Set("text", "Hello")
		form.Set("v:letter", "abc"[letter:letter+1])
		if response, body := do(t, server, formRequest(http.MethodPost, base+"/v3/"+domain+"/messages", form)); response.StatusCode != http.StatusOK {
			t.Fatal(body)
		}
	}
	client := newClient(t, server.Client(), base)
	for query, want := range map[string]string{
		"tags=new":                                     "a",
		`tags="big order"`:                             "a",
		"tags=new AND renew":                           "",
		"tags=NOT new":                                 "bcc",
		"from=ann@example.com":                         "a",
		"from=Ann Lee <ann@example.com>":               "a",
		"to=ops@example.com":                           "acc",
		"to=audit@example.com":                         "",
		"recipient=audit@example.com":                  "c",
		"subject=three nodes":                          "ab",
		`subject="three nodes"`:                        "a",
		"subject=Farewell - Bob":                       "cc",
		"subject=web-1":                                "a",
		"subject=[Urgent] Three nodes for web-1.":      "a",
		"subject=nodes AND NOT urgent":                 "b",
		"subject=Farewell OR nodes urgent":             "acc",
		"subject=(Farewell OR nodes) AND NOT (urgent)": "bcc",
		"subject=nodes&from=joann@example.com":         "b",
		"event=NOT delivered":                          "abcc",
		"event=accepted AND NOT failed":                "abcc",
		"severity=permanent":                           "",
		"subject=":                                     "abcc",
	} {
		filters := map[string]string{}
		for filter := range strings.SplitSeq(query, "&") {
			name, value, _ := strings.Cut(filter, "=")
			filters[name] = value
		}
		// With one event a page, the filters must also survive the paging links.
		if got := strings.ReplaceAll(list(t, client, sdk.ListEventOptions{Filter: filters, ForceAscending: true, Limit: 1}), "|", ""); got != want {
			t.Errorf("%s gave %q, want %q", query, got, want)
		}
	}
}
