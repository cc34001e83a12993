package mailgun_test

import (
	"testing"

	"github.com/rehearse/rehearse"
	"github.com/rehearse/rehearse/controllers/builtin"
)

// The stories that also run on real clusters are in scenarios/mailgun.
func TestDetails(t *testing.T) {
	rehearse.Suite{Paths: []string{"testdata"}, Controllers: builtin.Controllers(), Strict: true}.Run(t)
}
