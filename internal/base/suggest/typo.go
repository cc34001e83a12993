package suggest

import "strings"

// IsTypo reports whether word is so like meant that a slip of the fingers is the likely difference. It
// is stricter than Closest, which already knows that the word is wrong.
func IsTypo(word, meant string) bool {
	const shortest, long = 3, 12
	allowed := 1
	if len(meant) >= long {
		allowed = 2
	}
	if word == meant || len(meant) < shortest || max(len(word)-len(meant), len(meant)-len(word)) > allowed {
		return false
	}
	return slips(strings.ToLower(word), strings.ToLower(meant)) <= allowed
}
