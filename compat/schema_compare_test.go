package compat

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

// A schema is a JSON Schema, or a CRD's, as it was decoded.
type schema map[string]any

func asSchema(value any) schema {
	if value == false {
		return schema{"enum": []any{}}
	}
	fields, _ := value.(map[string]any) // true, and no schema at all, accept anything
	return fields
}

func asList(value any) []any {
	if list, isList := value.([]any); isList || value == nil {
		return list
	}
	return []any{value}
}

func (s schema) with(keyword string, value any) schema {
	changed := schema{keyword: value}
	for other, value := range s {
		if other != keyword {
			changed[other] = value
		}
	}
	if value == nil {
		delete(changed, keyword)
	}
	return changed
}

// and joins two schemas that both apply.
func (s schema) and(other schema) schema {
	for keyword, value := range other {
		switch mine, both := s[keyword]; {
		case keyword == "required":
			value = slices.Concat(asList(mine), asList(value))
		case both && !slices.Contains(annotations, keyword) && !reflect.DeepEqual(mine, value):
			panic(fmt.Sprintf("the comparison of schemas cannot join two values of %q: %v and %v", keyword, mine, value))
		}
		s = s.with(keyword, value)
	}
	return s
}

var annotations = []string{"$schema", "$id", "$comment", "definitions", "$defs", "title", "description", "markdownDescription", "examples", "deprecated"}

// alternatives spells a schema out as a choice among plain ones: each has at most one type or one
// value, and no reference or choice at its top.
func (s schema) alternatives(root schema) []schema {
	var all []schema
	choose := func(keyword string, one func(rest schema, choice any) schema) []schema {
		for _, choice := range asList(s[keyword]) {
			all = append(all, one(s.with(keyword, nil), choice).alternatives(root)...)
		}
		return all
	}
	switch _, hasTypes := s["type"].([]any); {
	case s["$ref"] != nil:
		target := root
		for _, name := range strings.Split(s["$ref"].(string), "/")[1:] {
			target = target[name].(map[string]any)
		}
		return s.with("$ref", nil).and(target).alternatives(root)
	case s["allOf"] != nil:
		joined := s.with("allOf", nil)
		for _, part := range asList(s["allOf"]) {
			joined = joined.and(asSchema(part))
		}
		return joined.alternatives(root)
	case s["anyOf"] != nil:
		return choose("anyOf", func(rest schema, choice any) schema { return rest.and(asSchema(choice)) })
	case s["enum"] != nil:
		return choose("enum", func(rest schema, value any) schema { return rest.with("const", value).with("type", jsonType(value)) })
	case hasTypes:
		return choose("type", func(rest schema, name any) schema { return rest.with("type", name) })
	}
	return []schema{s}
}

func jsonType(value any) string {
	switch value := value.(type) {
	case map[string]any:
		return "object"
	case []any:
		return "array"
	case string:
		return "string"
	case bool:
		return "boolean"
	case float64:
		if value == float64(int64(value)) {
			return "integer"
		}
		return "number"
	}
	return "null"
}

// schemaComparer finds what one schema accepts and a later one does not. It errs towards a
// complaint: a keyword that it does not know must not appear or change.
type schemaComparer struct {
	before, after schema
	// prunes says that unknown fields were dropped, as in a CRD, so that a new one narrows nothing.
	prunes bool
	// open are the pairs that are being compared, since a schema may refer to itself.
	open map[string]bool
}

func narrowings(before, after schema, prunes bool) []string {
	c := schemaComparer{before, after, prunes, map[string]bool{}}
	return slices.Compact(slices.Sorted(slices.Values(c.compare("$", before, after))))
}

func (c schemaComparer) compare(path string, before, after schema) (breaks []string) {
	pair := string(must(json.Marshal([]schema{before, after})))
	if c.open[pair] {
		return nil
	}
	c.open[pair] = true
	defer delete(c.open, pair)
	candidates := after.alternatives(c.after)
	for _, was := range before.alternatives(c.before) {
		// A schema cannot tell a null that is meant from a value that was forgotten, which may be refused.
		if was["type"] != "null" {
			breaks = append(breaks, c.closest(path, was, candidates)...)
		}
	}
	return breaks
}

// closest returns the complaints about the candidate that has the fewest.
func (c schemaComparer) closest(path string, was schema, candidates []schema) []string {
	var tried [][]string
	// Those that require no more come first: of a choice among steps, one of them is the same step.
	for _, mayRequireMore := range []bool{false, true} {
		for _, now := range candidates {
			sameType := now["type"] == nil || now["type"] == was["type"] || now["type"] == "number" && was["type"] == "integer"
			if sameType && (now["const"] == nil || reflect.DeepEqual(now["const"], was["const"])) && mayRequireMore == (len(newlyRequired(was, now)) > 0) {
				breaks := c.keywords(path, was, now)
				if len(breaks) == 0 {
					return nil
				}
				tried = append(tried, breaks)
			}
		}
		if len(tried) > 0 {
			return slices.MinFunc(tried, func(a, b []string) int { return len(a) - len(b) })
		}
	}
	switch {
	case was["const"] != nil:
		return []string{fmt.Sprintf("%s: takes %q", path, fmt.Sprint(was["const"]))}
	case was["type"] != nil:
		return []string{fmt.Sprintf("%s: takes the type %s", path, was["type"])}
	}
	return []string{path + ": takes any type"}
}

func newlyRequired(was, now schema) []any {
	return slices.DeleteFunc(slices.Clone(asList(now["required"])), func(name any) bool { return slices.Contains(asList(was["required"]), name) })
}

func (c schemaComparer) keywords(path string, was, now schema) (breaks []string) {
	complain := func(format string, args ...any) { breaks = append(breaks, path+": "+fmt.Sprintf(format, args...)) }
	for keyword, value := range now {
		limit, _ := value.(float64)
		oldLimit, hadLimit := was[keyword].(float64)
		switch keyword {
		case "type", "const", "properties", "patternProperties", "additionalProperties": // See closest and properties.
		case "required":
			for _, name := range newlyRequired(was, now) {
				complain("needs no %s", name)
			}
		case "items", "then", "else":
			breaks = append(breaks, c.compare(path+map[string]string{"items": "[]"}[keyword], asSchema(was[keyword]), asSchema(value))...)
		case "propertyNames":
			breaks = append(breaks, c.compare(path+" (keys)", asSchema(was[keyword]).with("type", "string"), asSchema(value))...)
		case "pattern":
			pattern, _ := was[keyword].(string)
			if text, isText := was["const"].(string); isText {
				pattern = "^" + regexp.QuoteMeta(text) + "$"
			}
			if text, found := onlyMatchedBy(pattern, value.(string)); found {
				complain("takes %q", text)
			}
		case "minimum", "minItems", "minLength", "minProperties":
			if !hadLimit || limit > oldLimit {
				complain("has no %s of %v", keyword, limit)
			}
		case "maximum", "maxItems", "maxLength", "maxProperties":
			if !hadLimit || limit < oldLimit {
				complain("has no %s of %v", keyword, limit)
			}
		default:
			if !slices.Contains(annotations, keyword) && !reflect.DeepEqual(was[keyword], value) {
				complain("has no %s of %v", keyword, value)
			}
		}
	}
	if was["type"] == "object" {
		breaks = append(breaks, c.properties(path, was, now)...)
	}
	return breaks
}

func (c schemaComparer) properties(path string, was, now schema) (breaks []string) {
	allowedNames, _ := asSchema(was["propertyNames"])["pattern"].(string)
	allowed := regexp.MustCompile(allowedNames)
	for _, keyword := range []string{"properties", "patternProperties"} {
		before, after := asSchema(was[keyword]), asSchema(now[keyword])
		for _, name := range slices.Sorted(maps.Keys(before)) {
			switch {
			case keyword == "properties" && !allowed.MatchString(name):
			case after[name] == nil:
				breaks = append(breaks, path+": has the field "+name)
			default:
				breaks = append(breaks, c.compare(path+"."+name, asSchema(before[name]), asSchema(after[name]))...)
			}
		}
		for name := range after {
			if before[name] == nil && !c.prunes {
				breaks = append(breaks, c.compare(path+"."+name, asSchema(was["additionalProperties"]), asSchema(after[name]))...)
			}
		}
	}
	return append(breaks, c.compare(path+".*", asSchema(was["additionalProperties"]), asSchema(now["additionalProperties"]))...)
}
