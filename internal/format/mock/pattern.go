package mock

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/rehearse/rehearse/internal/format/yamlfile"
)

// pattern is a route's request, such as "GET /v1/accounts/{id}".
type pattern struct {
	method string
	path   *regexp.Regexp
	// parameters name the groups of path.
	parameters []string
	query      url.Values
	// rank is higher for a pattern that spells out more, which wins where two match.
	rank int
}

var (
	methods   = []string{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}
	parameter = regexp.MustCompile(`\{([\w-]+)(\.\.\.)?\}`)
)

func parsePattern(text string) (pattern, error) {
	var p pattern
	words := strings.Fields(text)
	if len(words) == 2 {
		p.method, words, p.rank = strings.ToUpper(words[0]), words[1:], 1
		if !slices.Contains(methods, p.method) {
			return p, fmt.Errorf("request: %s", yamlfile.Unknown("method", p.method, methods))
		}
	}
	if len(words) != 1 || !strings.HasPrefix(words[0], "/") {
		return p, fmt.Errorf("request takes a method and a path, such as \"GET /v1/accounts/{id}\", not %q", text)
	}
	path, query, _ := strings.Cut(words[0], "?")
	var err error
	if p.query, err = url.ParseQuery(query); err != nil || strings.ContainsAny(query, "{}") {
		return p, fmt.Errorf("the query of request takes fixed values, such as ?state=open, not %q; a reply reads any as ${query.NAME}", query)
	}
	expression, literals := "^", parameter.Split(path, -1)
	for i, found := range parameter.FindAllStringSubmatch(path, -1) {
		if slices.Contains(p.parameters, found[1]) {
			return p, fmt.Errorf("request has {%s} twice", found[1])
		}
		group := "([^/]+)"
		if found[2] != "" {
			group = "(.*)"
			p.rank -= 2
		}
		p.parameters, expression = append(p.parameters, found[1]), expression+literalPath(literals[i])+group
	}
	spelt := strings.Join(literals, "")
	if strings.ContainsAny(spelt, "{}*") || strings.Contains(path, "/:") {
		return p, fmt.Errorf("in request, write {name} for a part of the path and {name...} for the rest of it, not %q", path)
	}
	p.rank += 4 * (len(spelt) + len(query))
	p.path, err = regexp.Compile(expression + literalPath(literals[len(literals)-1]) + "$")
	return p, err
}

func literalPath(text string) string { return regexp.QuoteMeta(canonicalPath(text)) }

// canonicalPath undoes escapes, but for those of / and %, which would change a path's parts.
func canonicalPath(escaped string) string {
	parts := strings.Split(escaped, "/")
	for i, part := range parts {
		if plain, err := url.PathUnescape(part); err == nil {
			parts[i] = strings.ReplaceAll(strings.ReplaceAll(plain, "%", "%25"), "/", "%2F")
		}
	}
	return strings.Join(parts, "/")
}

// match returns the values of the path's parameters.
func (p pattern) match(request *http.Request) (values map[string]string, matches bool) {
	if p.method != "" && p.method != request.Method {
		return nil, false
	}
	groups := p.path.FindStringSubmatch("/" + strings.TrimPrefix(canonicalPath(request.URL.EscapedPath()), "/"))
	if groups == nil {
		return nil, false
	}
	for name, wanted := range p.query {
		if !slices.Contains(request.URL.Query()[name], wanted[0]) {
			return nil, false
		}
	}
	values = make(map[string]string, len(p.parameters))
	for i, name := range p.parameters {
		values[name] = strings.NewReplacer("%2F", "/", "%25", "%").Replace(groups[i+1])
	}
	return values, true
}
