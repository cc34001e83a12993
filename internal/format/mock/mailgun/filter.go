package mailgun

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// field is a part of an event that a search can filter on.
type field struct {
	values func(event) []string
	// contains reports whether one of those values has a term.
	contains func(value, term string) bool
}

var fields = map[string]field{
	"event":      {func(e event) []string { return []string{e.Event} }, strings.EqualFold},
	"message-id": {func(e event) []string { return []string{e.Message.Headers["message-id"]} }, strings.EqualFold},
	"tags":       {func(e event) []string { return e.Tags }, strings.EqualFold},
	"recipient":  {func(e event) []string { return []string{e.Recipient} }, hasWords},
	"from":       {func(e event) []string { return []string{e.Message.Headers["from"]} }, hasWords},
	"to":         {func(e event) []string { return addresses([]string{e.Message.Headers["to"]}) }, hasWords},
	"subject":    {func(e event) []string { return []string{e.Message.Headers["subject"]} }, hasWords},
	// Only failures have a severity, and the mock has no mailing lists.
	"severity": {func(event) []string { return nil }, strings.EqualFold},
	"list":     {func(event) []string { return nil }, strings.EqualFold},
}

// notFilters are the other parameters of a search. The last three are in paging links.
var notFilters = []string{"begin", "end", "ascending", "limit", "pretty", "after", "before", "last"}

// hasWords reports whether the words of term are in value, in a row and in any case.
func hasWords(value, term string) bool {
	wanted, all := words(term), words(value)
	if len(wanted) == 0 {
		return strings.Contains(value, term) // It is only punctuation.
	}
	for start := 0; start+len(wanted) <= len(all); start++ {
		if slices.EqualFunc(all[start:start+len(wanted)], wanted, strings.EqualFold) {
			return true
		}
	}
	return false
}

// words keeps an address, or a name such as web-1, in one piece.
func words(text string) []string {
	var found []string
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`<>()[]",;`, r) }) {
		if word = strings.TrimFunc(word, unicode.IsPunct); word != "" {
			found = append(found, word)
		}
	}
	return found
}

// filter reports whether a search wants an event.
type filter func(event) bool

func allOf(filters []filter) filter {
	return func(e event) bool { return !slices.ContainsFunc(filters, func(f filter) bool { return !f(e) }) }
}

func anyOf(filters []filter) filter {
	return func(e event) bool { return slices.ContainsFunc(filters, func(f filter) bool { return f(e) }) }
}

// parseFilters refuses what it cannot honour, since a filter that is ignored finds too much.
func parseFilters(query url.Values) (filter, error) {
	var filters []filter
	for _, name := range slices.Sorted(maps.Keys(query)) {
		if slices.Contains(notFilters, name) {
			continue
		}
		on, known := fields[name]
		if !known {
			return nil, fmt.Errorf("the mock cannot filter by %q, only by %s", name, strings.Join(slices.Sorted(maps.Keys(fields)), ", "))
		}
		for _, text := range query[name] {
			if strings.TrimSpace(text) == "" {
				continue
			}
			parsed, err := parseExpression(on, text)
			if err != nil {
				return nil, fmt.Errorf("the filter %s: %w", name, err)
			}
			filters = append(filters, parsed)
		}
	}
	return allOf(filters), nil
}

// maxTokens bounds the depth of the parser's recursion.
const maxTokens = 10000

var (
	token      = regexp.MustCompile(`"[^"]*"|[()"]|[^\s()"]+`)
	comparison = regexp.MustCompile(`^[<>]=?[\d.]+$`)
)

// expression is what remains to be read of a filter. NOT binds tightest, and OR loosest.
type expression struct {
	on     field
	tokens []string
}

func parseExpression(on field, text string) (filter, error) {
	e := &expression{on: on, tokens: token.FindAllString(text, maxTokens+1)}
	if len(e.tokens) > maxTokens {
		return nil, errors.New("it is too long")
	}
	parsed, err := e.alternatives()
	if err == nil && len(e.tokens) > 0 {
		err = errors.New("a ) has no (")
	}
	return parsed, err
}

func (e *expression) take(wanted string) bool {
	found := len(e.tokens) > 0 && e.tokens[0] == wanted
	if found {
		e.tokens = e.tokens[1:]
	}
	return found
}

func (e *expression) alternatives() (filter, error) {
	var alternatives, together []filter
	for {
		next, err := e.operand()
		if err != nil {
			return nil, err
		}
		together = append(together, next)
		switch {
		case len(e.tokens) == 0 || e.tokens[0] == ")":
			return anyOf(append(alternatives, allOf(together))), nil
		case e.take("OR"):
			alternatives, together = append(alternatives, allOf(together)), nil
		default:
			e.take("AND") // A space means the same.
		}
	}
}

func (e *expression) operand() (filter, error) {
	if len(e.tokens) == 0 {
		return nil, errors.New("a term is missing at the end")
	}
	term := e.tokens[0]
	e.tokens = e.tokens[1:]
	switch {
	case term == "NOT":
		inner, err := e.operand()
		return func(candidate event) bool { return !inner(candidate) }, err
	case term == "(":
		inner, err := e.alternatives()
		if err == nil && !e.take(")") {
			err = errors.New("a ( has no )")
		}
		return inner, err
	case term == ")" || term == "AND" || term == "OR":
		return nil, fmt.Errorf("a term is missing before %s", term)
	case term == `"`:
		return nil, errors.New("a quotation is not closed")
	case comparison.MatchString(term):
		return nil, fmt.Errorf("%s compares numbers, and the field is text", term)
	case term[0] != '"' && strings.Contains(term, "*"):
		return nil, fmt.Errorf("the mock has no wildcards, as in %s", term)
	}
	on, term := e.on, strings.Trim(term, `"`)
	return func(candidate event) bool {
		return slices.ContainsFunc(on.values(candidate), func(value string) bool { return value == term || on.contains(value, term) })
	}, nil
}
