package mailgun

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/jarcoal/httpmock"

	"github.com/rehearse/rehearse/internal/format/mock"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

// rateLimitWindow is how far off the reset of a scripted 429 is, unless the reply sets the header.
const rateLimitWindow = 2 * time.Second

// exchange is what one call's responder shares with its caller.
type exchange struct {
	accept func(mock.Receipt)
	reply  scenario.Reply
}

type exchangeKey struct{}

func exchangeOf(request *http.Request) *exchange {
	return request.Context().Value(exchangeKey{}).(*exchange)
}

func (s *Server) call(request *http.Request, accept func(mock.Receipt)) (*http.Response, error) {
	if request.Body != nil {
		defer request.Body.Close()
	}
	ctx := request.Context()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	// With no cancellation httpmock answers on this goroutine, so nothing is accepted after we return.
	current := &exchange{accept: accept}
	response, err := s.transport.RoundTrip(request.WithContext(context.WithValue(context.WithoutCancel(ctx), exchangeKey{}, current)))
	if err != nil {
		return nil, err
	}
	return mock.Deliver(request, response, current.reply.Break)
}

// responder puts the script and the request log around a route's handler.
func (s *Server) responder(route string, handle func(*http.Request) *http.Response) httpmock.Responder {
	return func(request *http.Request) (*http.Response, error) {
		reply := s.nextReply(route)
		exchangeOf(request).reply = reply
		response := handle(request)
		// A call that is wrong in itself gets its own refusal, unless the script has one too.
		if response.StatusCode == http.StatusOK || reply.Status >= http.StatusBadRequest {
			response = scripted(reply, response)
		}
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.requests = append(s.requests, Request{
			Time: time.Now(), Route: route, Method: request.Method, Path: request.URL.Path, Status: response.StatusCode,
		})
		return response, nil
	}
}

func (s *Server) nextReply(route string) scenario.Reply {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	script := s.scripts[route]
	if len(script) == 0 {
		return scenario.Reply{}
	}
	if len(script) > 1 {
		s.scripts[route] = script[1:]
	}
	reply := script[0]
	if reply.Lag != nil {
		s.lag = *reply.Lag
	}
	if reply.Retention != nil {
		s.retention = *reply.Retention
	}
	return reply
}

// scripted lays a reply over the route's ordinary response.
func scripted(reply scenario.Reply, response *http.Response) *http.Response {
	status := max(reply.Status, http.StatusOK)
	switch {
	case reply.JSON != nil:
		response = jsonResponse(status, reply.JSON)
	case reply.Body != "":
		response = httpmock.NewStringResponse(status, reply.Body)
	case status >= http.StatusMultipleChoices:
		response = failure(status, http.StatusText(status))
	default:
		response.StatusCode, response.Status = status, fmt.Sprintf("%d %s", status, http.StatusText(status))
	}
	if status == http.StatusTooManyRequests {
		response.Header.Set("X-RateLimit-Reset", strconv.FormatInt(time.Now().Add(rateLimitWindow).UnixMilli(), 10))
	}
	for name, value := range reply.Headers {
		response.Header.Set(name, value)
	}
	return response
}

// refuse returns the answer to a call with the wrong key or domain, or nil.
func (s *Server) refuse(request *http.Request, domain string) *http.Response {
	user, key, _ := request.BasicAuth()
	switch {
	case user != "api" || key == "" || s.options.APIKey != "" && key != s.options.APIKey:
		return failure(http.StatusUnauthorized, "")
	case s.options.Domain != "" && !strings.EqualFold(domain, s.options.Domain):
		return failure(http.StatusNotFound, "Domain not found: "+domain)
	}
	return nil
}

func failure(status int, message string) *http.Response {
	if status == http.StatusUnauthorized {
		return httpmock.NewStringResponse(status, "Forbidden")
	}
	return jsonResponse(status, map[string]string{"message": message})
}

func jsonResponse(status int, body any) *http.Response {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	// Message IDs are in angle brackets.
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(body); err != nil {
		return httpmock.NewStringResponse(http.StatusInternalServerError, err.Error())
	}
	response := httpmock.NewStringResponse(status, strings.TrimSuffix(text.String(), "\n"))
	response.Header.Set("Content-Type", "application/json")
	return response
}
