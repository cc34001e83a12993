package suite

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rehearse/rehearse/internal/base/suggest"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
)

// choose applies the filters. A name or tag that selects nothing is a mistake, as a misspelt one
// would otherwise leave scenarios out in silence.
func (c Config) choose(all []*scenario.Scenario) ([]*scenario.Scenario, error) {
	var names, tags []string
	for _, story := range all {
		names, tags = append(names, story.Name), append(tags, story.Tags...)
	}
	var mistakes []error
	named := map[string]bool{}
	for _, wanted := range c.Names {
		matches := namesMatching(wanted, names)
		if matches == nil {
			mistakes = append(mistakes, fmt.Errorf("no scenario has %q in its name%s", wanted, suggest.Hint(wanted, names)))
		}
		for _, name := range matches {
			named[name] = true
		}
	}
	for _, tag := range c.Tags {
		if !slices.Contains(tags, tag) {
			mistakes = append(mistakes, errors.New(yamlfile.Unknown("tag", tag, sortedSet(tags))))
		}
	}
	selected := slices.DeleteFunc(slices.Clone(all), func(story *scenario.Scenario) bool {
		return len(c.Names) > 0 && !named[story.Name] || len(c.Tags) > 0 && !hasAny(story, c.Tags) || hasAny(story, c.SkipTags)
	})
	if len(selected) == 0 && mistakes == nil {
		return nil, errors.New("the filters leave no scenario")
	}
	return selected, errors.Join(mistakes...)
}

func namesMatching(wanted string, names []string) []string {
	if slices.Contains(names, wanted) {
		return []string{wanted}
	}
	var matches []string
	for _, name := range names {
		if strings.Contains(strings.ToLower(name), strings.ToLower(wanted)) {
			matches = append(matches, name)
		}
	}
	return matches
}

func hasAny(story *scenario.Scenario, tags []string) bool {
	return slices.ContainsFunc(story.Tags, func(tag string) bool { return slices.Contains(tags, tag) })
}
