package scenario

import (
	"regexp"
	"strings"

	"github.com/rehearse/rehearse/internal/format/yamlfile"
)

// Waivers converts the entries of allow.
func Waivers(files []WaiverFile) []Waiver {
	var waivers []Waiver
	for _, file := range files {
		waivers = append(waivers, Waiver(file))
	}
	return waivers
}

// partialStar is a * that shares a name or an item of a path with other characters.
var partialStar = regexp.MustCompile(`[^.\[]\*|\*[^.\[\]]`)

// CheckWaivers records the entries of allow that cover more, or less, than they seem to.
func CheckWaivers(allow *yamlfile.Node, mistakes *yamlfile.Mistakes) {
	for _, waiver := range allow.Each() {
		if verbs, found := waiver.Field("verbs"); found && verbs.Value.IsBlank() {
			mistakes.Add(verbs.At, "verbs has no value, and so would waive every verb: name some, or leave it out")
		}
		if path := waiver.Get("path"); path != nil && partialStar.MatchString(path.Text) && !strings.Contains(path.Text, `"`) {
			mistakes.Add(path.At, "in a path, * stands for a whole name or item, as in status.conditions[*].message, and not for part of one")
		}
	}
}
