package mock

import (
	"bytes"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"testing/iotest"

	"k8s.io/apimachinery/pkg/util/json"

	"github.com/rehearse/rehearse/internal/format/scenario"
)

// Deliver ends a call: it hands over the response, or breaks the connection as how says.
func Deliver(request *http.Request, response *http.Response, how scenario.Break) (*http.Response, error) {
	response.Request = request
	switch how {
	case scenario.BreakDrop:
		return nil, io.EOF
	case scenario.BreakHang:
		<-request.Context().Done()
		return nil, request.Context().Err()
	case scenario.BreakCut:
		body, err := io.ReadAll(response.Body)
		if err != nil {
			return nil, err
		}
		response.Body = io.NopCloser(io.MultiReader(bytes.NewReader(body[:len(body)/2]), iotest.ErrReader(io.ErrUnexpectedEOF)))
	}
	return response, nil
}

// answer is a response that can be given more than once.
type answer struct {
	status int
	header http.Header
	body   []byte
}

func (a answer) response() *http.Response {
	return &http.Response{
		StatusCode: a.status, Status: fmt.Sprintf("%d %s", a.status, http.StatusText(a.status)),
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header: a.header.Clone(), Body: io.NopCloser(bytes.NewReader(a.body)), ContentLength: int64(len(a.body)),
	}
}

// Form returns a form or a query as a Receipt's Body: text for a field given once, else a list.
func Form(values url.Values) map[string]any {
	fields := make(map[string]any, len(values))
	for name, texts := range values {
		items := make([]any, len(texts))
		for i, text := range texts {
			items[i] = text
		}
		if fields[name] = items; len(items) == 1 {
			fields[name] = items[0]
		}
	}
	return fields
}

// decodeBody returns a request's JSON or form, its query if it has no body, or else its text.
func decodeBody(request *http.Request, body []byte) any {
	if len(body) == 0 {
		if query := request.URL.Query(); len(query) > 0 {
			return Form(query)
		}
		return nil
	}
	// JSON comes first, since curl and urllib call whatever they send a form.
	var decoded any
	if json.Unmarshal(body, &decoded) == nil {
		return decoded
	}
	switch mediaType, parameters, _ := mime.ParseMediaType(request.Header.Get("Content-Type")); mediaType {
	case "application/x-www-form-urlencoded":
		if values, err := url.ParseQuery(string(body)); err == nil {
			return Form(values)
		}
	case "multipart/form-data":
		if form, err := multipart.NewReader(bytes.NewReader(body), parameters["boundary"]).ReadForm(int64(len(body))); err == nil {
			return Form(form.Value)
		}
	}
	return string(body)
}
