package match

import (
	"net/mail"
	"slices"
	"strings"

	"github.com/rehearse/rehearse/internal/base/vars"
	"github.com/rehearse/rehearse/internal/format/mock"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// Mail lists how a mail differs from the wanted one, whose empty fields match anything and whose
// Text is a substring.
func Mail(wanted, got mock.Mail) (differences []verdict.Difference) {
	differ := func(path, want, got string) {
		differences = append(differences, verdict.Difference{Path: path, Want: vars.JSON(want), Got: vars.JSON(got)})
	}
	if wanted.From != "" && !sameAddress(wanted.From, got.From) {
		differ("from", wanted.From, got.From)
	}
	if wanted.To != nil && !slices.EqualFunc(sortedAddresses(wanted.To), sortedAddresses(got.To), sameAddress) {
		differ("to", strings.Join(wanted.To, ", "), strings.Join(got.To, ", "))
	}
	if wanted.Subject != "" && wanted.Subject != got.Subject {
		differ("subject", wanted.Subject, got.Subject)
	}
	if !strings.Contains(got.Text, wanted.Text) {
		differ("text", wanted.Text, got.Text)
	}
	return differences
}

// sameAddress lets a bare address match one that has a display name.
func sameAddress(want, got string) bool { return want == got || want == bareAddress(got) }

func bareAddress(text string) string {
	if address, err := mail.ParseAddress(text); err == nil {
		return address.Address
	}
	return text
}

func sortedAddresses(addresses []string) []string {
	return slices.SortedFunc(slices.Values(addresses), func(a, b string) int { return strings.Compare(bareAddress(a), bareAddress(b)) })
}
