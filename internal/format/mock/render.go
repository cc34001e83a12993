package mock

import (
	"cmp"
	"encoding/json"
	"fmt"
	"html"
	"maps"
	"net/http"
	"strings"

	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/rehearse/rehearse/internal/base/vars"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

// render fills in a reply. Whatever a variable holds stays text where it lands.
func render(reply scenario.Reply, lookup vars.Lookup) (answer, error) {
	result := answer{status: cmp.Or(reply.Status, http.StatusOK), header: http.Header{}}
	for name, template := range reply.Headers {
		value, err := vars.Known(template, lookup)
		if err != nil {
			return result, err
		}
		result.header.Set(name, headerText(value))
	}
	contentType := result.header.Get("Content-Type")
	if reply.JSON != nil {
		data, err := unstructured(reply.JSON)
		if err == nil {
			data, err = vars.Data(data, lookup, vars.Known)
		}
		result.header.Set("Content-Type", cmp.Or(contentType, "application/json"))
		result.body = []byte(vars.JSON(data))
		return result, err
	}
	body, err := vars.Known(reply.Body, func(name string) (any, bool, error) {
		value, known, err := lookup(name)
		return bodyText(vars.Format(value), contentType), known, err
	})
	if result.body = []byte(body); body != "" && contentType == "" {
		result.header.Set("Content-Type", "text/plain; charset=utf-8")
	}
	return result, err
}

// unstructured takes any Go value that a reply may hold, such as a struct, to maps and lists.
func unstructured(value any) (data any, err error) {
	encoded, err := json.Marshal(value)
	if err == nil {
		err = kubejson.Unmarshal(encoded, &data)
	}
	return data, err
}

// headerText escapes the characters that would end a header.
func headerText(text string) string {
	var out strings.Builder
	for _, character := range []byte(text) {
		if character < ' ' || character == 0x7F {
			fmt.Fprintf(&out, "%%%02X", character)
		} else {
			out.WriteByte(character)
		}
	}
	return out.String()
}

func bodyText(text, contentType string) string {
	switch {
	case strings.Contains(contentType, "json"):
		quoted := vars.JSON(text)
		return quoted[1 : len(quoted)-1]
	case strings.Contains(contentType, "html"), strings.Contains(contentType, "xml"):
		return html.EscapeString(text)
	}
	return text
}

// overlay lays what a reply sets over the ordinary answer. A refusal takes nothing from it.
func overlay(ordinary answer, reply scenario.Reply, own answer) answer {
	if reply.Status >= http.StatusBadRequest {
		if reply.JSON == nil && reply.Body == "" {
			own.header.Set("Content-Type", cmp.Or(own.header.Get("Content-Type"), "application/json"))
			own.body = []byte(vars.JSON(map[string]string{"message": http.StatusText(reply.Status)}))
		}
		return own
	}
	result := answer{status: cmp.Or(reply.Status, ordinary.status), header: ordinary.header.Clone(), body: ordinary.body}
	if maps.Copy(result.header, own.header); reply.JSON != nil || reply.Body != "" {
		result.body = own.body
		result.header.Del("Content-Length")
	}
	if result.status == http.StatusNoContent {
		result.body = nil
	}
	return result
}
