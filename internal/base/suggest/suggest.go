// Package suggest finds the name that a misspelt one most likely meant.
package suggest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Closest returns the candidate nearest to word, or "" when none is near.
func Closest(word string, candidates []string) string {
	best, bestDistance := "", max(2, len(word)/3)+1
	for _, candidate := range candidates {
		if len(word) > 4*len(candidate)+8 {
			continue // It is not near, and may be long enough to make the comparison slow.
		}
		distance := slips(strings.ToLower(word), strings.ToLower(candidate))
		if distance < bestDistance || (distance == bestDistance && best != "" && candidate < best) {
			best, bestDistance = candidate, distance
		}
	}
	return best
}

// slips is the edit distance, with two letters that changed places counted as one slip.
func slips(word, candidate string) int {
	distance := levenshtein.ComputeDistance(word, candidate)
	if distance == 2 && slices.Equal(slices.Sorted(slices.Values([]byte(word))), slices.Sorted(slices.Values([]byte(candidate)))) {
		return 1
	}
	return distance
}

// Hint returns `; did you mean "x"?`, or "" when no candidate is near.
func Hint(word string, candidates []string) string {
	if closest := Closest(word, candidates); closest != "" {
		return fmt.Sprintf("; did you mean %q?", closest)
	}
	return ""
}
