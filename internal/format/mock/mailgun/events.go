package mailgun

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/mail"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jarcoal/httpmock"

	"github.com/rehearse/rehearse/internal/format/mock"
)

const (
	// Events are late by default, so that code which trusts an immediate look-up is caught.
	defaultLag       = time.Second
	defaultRetention = 24 * time.Hour

	defaultPageSize, maxPageSize = 100, 300
)

// event is the acceptance of one mail for one recipient.
type event struct {
	ID        string  `json:"id"`
	Event     string  `json:"event"`
	Timestamp float64 `json:"timestamp"`
	LogLevel  string  `json:"log-level"`
	Recipient string  `json:"recipient"`
	Message   struct {
		Headers map[string]string `json:"headers"`
	} `json:"message"`
	Tags          []string          `json:"tags"`
	UserVariables map[string]string `json:"user-variables"`

	// position orders all of an account's events, from 1.
	position int
	at       time.Time
}

// search is one request for a page.
type search struct {
	filter    filter
	from, to  time.Time
	ascending bool
	limit     int
	// The page lies beyond the position after, or else ends before the position before, in the
	// search's own direction. With last it is the final page.
	after, before int
	last          bool
}

func (s *Server) events(request *http.Request) *http.Response {
	domain, page := httpmock.MustGetSubmatch(request, 1), httpmock.MustGetSubmatch(request, 2)
	if refusal := s.refuse(request, domain); refusal != nil {
		return refusal
	}
	query, err := queryOf(request, page)
	if err != nil {
		return failure(http.StatusBadRequest, "the paging link is not valid")
	}
	wanted, err := parseSearch(query)
	if err != nil {
		return failure(http.StatusBadRequest, err.Error())
	}
	if current := exchangeOf(request); current.reply.Accepts() {
		current.accept(mock.Receipt{Body: mock.Form(query)})
	}

	items := wanted.page(s.visibleEvents(domain))
	// An empty page links to itself, so that a caller can poll it.
	next, previous := wanted.after, wanted.before
	if len(items) > 0 {
		next, previous = items[len(items)-1].position, items[0].position
	}
	return jsonResponse(http.StatusOK, map[string]any{"items": items, "paging": map[string]string{
		"first":    link(request, domain, query, "after", 0),
		"next":     link(request, domain, query, "after", next),
		"previous": link(request, domain, query, "before", previous),
		"last":     link(request, domain, query, "last", 1),
	}})
}

func (s *Server) visibleEvents(domain string) []event {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	var visible []event
	position := 0
	for _, message := range s.ledger {
		age := time.Since(message.Accepted)
		for _, recipient := range message.recipients() {
			position++
			if strings.EqualFold(message.Domain, domain) && age >= s.lag && age < s.retention {
				visible = append(visible, newEvent(message, recipient, position))
			}
		}
	}
	return visible
}

func newEvent(message Message, recipient string, position int) event {
	accepted := event{
		ID: "event-" + strconv.Itoa(position), Event: "accepted", LogLevel: "info",
		Timestamp: float64(message.Accepted.UnixMicro()) / 1e6,
		Recipient: bareAddress(recipient), Tags: append([]string{}, message.Options["tag"]...),
		UserVariables: map[string]string{}, position: position, at: message.Accepted,
	}
	accepted.Message.Headers = map[string]string{
		"message-id": strings.Trim(message.ID, "<>"),
		"from":       message.From, "to": strings.Join(message.To, ", "), "subject": message.Subject,
	}
	for name := range message.Variables {
		accepted.UserVariables[name] = message.Variables.Get(name)
	}
	return accepted
}

// page picks the search's page from events, which are oldest first.
func (s search) page(events []event) []event {
	direction := 1
	if !s.ascending {
		direction = -1
		slices.Reverse(events)
	}
	items := []event{}
	for _, candidate := range events {
		beyond := s.after == 0 || direction*(candidate.position-s.after) > 0
		short := s.before == 0 || direction*(candidate.position-s.before) < 0
		if beyond && short && s.matches(candidate) {
			items = append(items, candidate)
		}
	}
	if s.before != 0 || s.last {
		return items[max(len(items)-s.limit, 0):]
	}
	return items[:min(len(items), s.limit)]
}

func (s search) matches(candidate event) bool {
	return s.filter(candidate) && !candidate.at.Before(s.from) && (s.to.IsZero() || !candidate.at.After(s.to))
}

// parseSearch reads a query. A search runs from begin toward end; with no end, ascending gives
// the direction, and the default is newest first.
func parseSearch(query url.Values) (search, error) {
	begin, beginErr := parseTime(query, "begin")
	end, endErr := parseTime(query, "end")
	if err := cmp.Or(beginErr, endErr); err != nil {
		return search{}, err
	}
	limit, err := strconv.Atoi(cmp.Or(query.Get("limit"), strconv.Itoa(defaultPageSize)))
	if err != nil || limit < 1 || limit > maxPageSize {
		return search{}, fmt.Errorf("limit must be between 1 and %d", maxPageSize)
	}
	direction := query.Get("ascending")
	if direction != "" && direction != "yes" && direction != "no" {
		return search{}, errors.New("ascending must be yes or no")
	}
	filter, err := parseFilters(query)
	if err != nil {
		return search{}, err
	}
	wanted := search{filter: filter, limit: limit, ascending: direction == "yes", last: query.Has("last")}
	if !begin.IsZero() && !end.IsZero() && !begin.Equal(end) {
		if direction != "" && wanted.ascending != end.After(begin) {
			return search{}, errors.New("ascending contradicts the order of begin and end")
		}
		wanted.ascending = end.After(begin)
	}
	wanted.from, wanted.to = end, begin
	if wanted.ascending {
		wanted.from, wanted.to = begin, end
	}
	// Only our own links have these, and without them both are zero.
	wanted.after, _ = strconv.Atoi(query.Get("after"))
	wanted.before, _ = strconv.Atoi(query.Get("before"))
	return wanted, nil
}

func parseTime(query url.Values, name string) (time.Time, error) {
	text := query.Get(name)
	if text == "" {
		return time.Time{}, nil
	}
	if seconds, err := strconv.ParseFloat(text, 64); err == nil {
		return time.UnixMicro(int64(seconds * 1e6)), nil
	}
	parsed, err := mail.ParseDate(text)
	if err != nil {
		return time.Time{}, fmt.Errorf("%s must be an RFC 2822 date or seconds since 1970", name)
	}
	return parsed, nil
}

// queryOf returns the request's own query, or the one that a paging link has in its path.
func queryOf(request *http.Request, page string) (url.Values, error) {
	if page == "" {
		return request.URL.Query(), nil
	}
	text, err := base64.RawURLEncoding.DecodeString(page)
	if err != nil {
		return nil, err
	}
	return url.ParseQuery(string(text))
}

// link returns an absolute URL, on the host that the caller used, for another page of query.
func link(request *http.Request, domain string, query url.Values, cursor string, position int) string {
	page := withPrefix(query, "")
	for _, name := range []string{"after", "before", "last"} {
		page.Del(name)
	}
	page.Set(cursor, strconv.Itoa(position))
	address := url.URL{
		Scheme: cmp.Or(request.URL.Scheme, "http"),
		Host:   cmp.Or(request.Host, request.URL.Host),
		Path:   "/v3/" + domain + "/events/" + base64.RawURLEncoding.EncodeToString([]byte(page.Encode())),
	}
	if request.TLS != nil {
		address.Scheme = "https"
	}
	return address.String()
}
