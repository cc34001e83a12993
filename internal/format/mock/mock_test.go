package mock_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rehearse/rehearse/internal/base/vars"
	"github.com/rehearse/rehearse/internal/format/mock"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

type replies = []scenario.Reply

var billing = mock.Service{Routes: []mock.Route{
	{Name: "open", Request: "POST /v1/accounts", Effect: true, IdempotencyKey: "Idempotency-Key",
		Replies: replies{{Status: 201, JSON: map[string]any{"id": "acct-${CALL}"}}}},
	{Name: "files", Request: "/v1/{rest...}", Replies: replies{{Body: "file ${path.rest} ${query.v} $${CALL}"}}},
	{Name: "get", Request: "GET /v1/accounts/{id}", Replies: replies{
		{JSON: map[string]any{"id": "${path.id}", "state": "pending"}},
		{JSON: map[string]any{"id": "${path.id}", "state": "active"}, Headers: map[string]string{"Location": "/${path.id}"}},
	}},
	{Name: "mine", Request: "GET /v1/accounts/me?full=1", Replies: replies{{Status: 204}}},
	{Name: "raw", Request: "PUT /v1/accounts/{id}:close", Replies: replies{{Body: `{"n": ${CALL}, "id": "${path.id}"}`, Headers: map[string]string{"Content-Type": "application/json"}}}},
}}

// caller makes calls to one run's mock.
type caller struct {
	*testing.T
	mock.Mock
	header   http.Header
	receipts []mock.Receipt
}

func start(t *testing.T, service mock.Service) *caller {
	definition, err := service.Define()
	if err != nil {
		t.Fatal(err)
	}
	return &caller{T: t, Mock: definition.New()}
}

// expect makes a call such as "POST /v1/accounts", with a header's name and value after it, and
// compares what came of it.
func (c *caller) expect(line, body, want string) {
	c.Helper()
	words := strings.Fields(line)
	ctx, cancel := context.WithTimeout(c.Context(), time.Hour)
	defer cancel()
	request := httptest.NewRequestWithContext(ctx, words[0], words[1], strings.NewReader(body))
	if len(words) > 2 {
		request.Header.Set(words[2], words[3])
	}
	got, _ := c.Route(request)
	response, err := c.Call(request, func(receipt mock.Receipt) {
		c.receipts = append(c.receipts, receipt)
		got += map[[2]bool]string{{}: " accepted", {true, false}: " effect", {false, true}: " replay"}[[2]bool{receipt.Effect, receipt.Replay}]
	})
	if err == nil {
		var text []byte
		text, err = io.ReadAll(response.Body)
		got, c.header = got+fmt.Sprintf(" %d %s", response.StatusCode, text), response.Header
	}
	if err != nil {
		got += " (" + err.Error() + ")"
	}
	if got = strings.TrimSpace(got); got != want {
		c.Errorf("%s\ngot  %s\nwant %s", line, got, want)
	}
}

func (c *caller) script(route string, replies ...scenario.Reply) {
	if err := c.Script(route, replies); err != nil {
		c.Fatal(err)
	}
}

func TestRoutesAndReplies(t *testing.T) {
	for range 2 { // Each run starts afresh.
		c := start(t, billing)
		c.expect("POST /v1/accounts", "", `open effect 201 {"id":"acct-1"}`)
		c.expect("POST /v1/accounts", "", `open effect 201 {"id":"acct-2"}`)
		c.expect("GET /v1/accounts/a", "", `get accepted 200 {"id":"a","state":"pending"}`)
		c.expect("GET /v1/accounts/me", "", `get accepted 200 {"id":"me","state":"active"}`)
		c.expect("GET /v1/accounts/a", "", `get accepted 200 {"id":"a","state":"active"}`)
		c.expect("GET /v1/accounts/me?a=b&full=1", "", `mine accepted 204`)
		c.expect("DELETE /v1/accounts/a?v=2", "", `files accepted 200 file accounts/a 2 ${CALL}`)
		c.expect("GET /v2/accounts", "", `404`)
	}
}

func TestACallersTextStaysText(t *testing.T) {
	c := start(t, billing)
	const id = "%22%2F%24%7BCALL%7D%0D%0AX:%2525"
	c.expect("PUT /v1/accounts/"+id+":close", "", `raw accepted 200 {"n": 1, "id": "\"/${CALL}\r\nX:%25"}`)
	c.expect("GET /v1/accounts/7", "", `get accepted 200 {"id":"7","state":"pending"}`)
	c.expect("GET /v1/accounts/"+id, "", `get accepted 200 {"id":"\"/${CALL}\r\nX:%25","state":"active"}`)
	if got := c.header.Get("Location"); got != `/"/${CALL}%0D%0AX:%25` {
		t.Errorf("got the header %q", got)
	}
}

func TestScriptsAndIdempotencyKeys(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := start(t, billing)
		c.script("open", scenario.Reply{Status: 503}, scenario.Reply{Break: scenario.BreakDrop}, scenario.Reply{Status: 500, Accept: new(true)},
			scenario.Reply{Break: scenario.BreakCut}, scenario.Reply{Break: scenario.BreakHang, Accept: new(false)}, scenario.Reply{JSON: []any{"${CALL}"}})
		c.expect("POST /v1/accounts Idempotency-Key a", "", `open 503 {"message":"Service Unavailable"}`)
		c.expect("POST /v1/accounts Idempotency-Key a", "", `open effect (EOF)`)
		c.expect("POST /v1/accounts Idempotency-Key a", "", `open replay 201 {"id":"acct-1"}`)
		c.expect("POST /v1/accounts Idempotency-Key b", "", `open effect 500 {"message":"Internal Server Error"}`)
		c.expect("POST /v1/accounts Idempotency-Key b", "", `open replay 201 {"id":"acct-2"}`)
		c.expect("POST /v1/accounts", "", `open effect 201 {"id":" (unexpected EOF)`)
		c.expect("POST /v1/accounts", "", `open (context deadline exceeded)`)
		c.expect("POST /v1/accounts", "", `open effect 201 ["4"]`)
		c.expect("POST /v1/accounts", "", `open effect 201 ["5"]`)
		c.script("open", scenario.Reply{})
		c.expect("POST /v1/accounts", "", `open effect 201 {"id":"acct-6"}`)
	})
}

func TestReceiptsHoldTheDecodedBody(t *testing.T) {
	c := start(t, mock.Service{Routes: []mock.Route{{Name: "r", Request: "/"}}})
	c.expect("POST / Content-Type application/x-www-form-urlencoded", `{"n": 9007199254740993}`, "r accepted 200")
	c.expect("POST / Content-Type application/x-www-form-urlencoded", `a=1&b=2&b=3`, "r accepted 200")
	c.expect("POST / Content-Type multipart/form-data;boundary=X", "--X\r\nContent-Disposition: form-data; name=a\r\n\r\n1\r\n--X--\r\n", "r accepted 200")
	c.expect("POST /", `words`, "r accepted 200")
	c.expect("GET /?q=1", ``, "r accepted 200")
	want := `[{"body":{"n":9007199254740993}},{"body":{"a":"1","b":["2","3"]}},{"body":{"a":"1"}},{"body":"words"},{"body":{"q":"1"}}]`
	if got := vars.JSON(c.receipts); got != want {
		t.Errorf("got %s", got)
	}
}

func TestAGoHandler(t *testing.T) {
	counter := func() http.Handler {
		mux, count := http.NewServeMux(), 0
		mux.HandleFunc("POST /add", func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			if count += len(body); len(body) == 0 {
				w.WriteHeader(http.StatusBadRequest)
			}
			fmt.Fprint(w, count)
		})
		mux.HandleFunc("/panic", func(http.ResponseWriter, *http.Request) { panic("oops") })
		return mux
	}
	c := start(t, mock.Service{Handler: counter, Routes: []mock.Route{{Name: "add", Request: "POST /add", Effect: true, IdempotencyKey: "Key"}}})
	c.expect("POST /add Key a", "xx", "add effect 200 2")
	c.expect("POST /add Key a", "xx", "add replay 200 2")
	c.expect("POST /add", "", "add 400 2")
	c.script("add", scenario.Reply{Status: 429, Body: "later"}, scenario.Reply{Status: 202})
	c.expect("POST /add", "x", "add 429 later")
	c.expect("POST /add", "x", "add effect 202 3")

	c = start(t, mock.Service{Handler: counter})
	c.expect("POST /add", "x", "any accepted 200 1")
	c.expect("GET /panic", "", "any (the mock's handler panicked: oops)")
	c.expect("GET /other", "", "404")
}

func TestMistakes(t *testing.T) {
	define := func(routes ...mock.Route) error { _, err := mock.Service{Routes: routes}.Define(); return err }
	c := start(t, billing)
	for want, err := range map[string]error{
		`needs routes or a handler`:  define(),
		`did you mean "POST"?`:       define(mock.Route{Name: "r", Request: "PSOT /a"}),
		`takes a method and a path`:  define(mock.Route{Name: "r", Request: "GET https://example.com/a"}),
		`write {name}`:               define(mock.Route{Name: "r", Request: "GET /a/:id"}),
		`take the same requests`:     define(mock.Route{Name: "r", Request: "GET /{a}"}, mock.Route{Name: "s", Request: "GET /{b}"}),
		`did you mean "open"?`:       c.Script("opne", nil),
		`did you mean "id"?`:         c.Script("get", replies{{Body: "${path.di}"}}),
		`for the Mailgun mock alone`: c.Script("get", replies{{Lag: new(time.Second)}}),
		`"A B" cannot name a header`: c.Script("get", replies{{Headers: map[string]string{"A B": ""}}}),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
