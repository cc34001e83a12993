package check_test

import (
	"testing"

	"github.com/rehearse/rehearse/internal/check"
	"github.com/rehearse/rehearse/internal/history"
)

func TestAPanicIsKnownByItsValue(t *testing.T) {
	h := &history.History{}
	for _, text := range []string{
		`E0101 00:00:04.1 16 a.go:2] "Observed a panic" panic="no key 12" panicGoValue="x"` + "\ngoroutine 1 [running]:",
		`{"level":"error","msg":"Observed a panic","panic":"no key 34"}`,
		"panic: no key 56",
		"panic: a closed channel",
	} {
		h.Entries = append(h.Entries, history.Entry{Controller: shop, Mark: &history.Mark{Kind: history.Panicked, Text: text}})
	}
	found := check.Run(h)
	if len(found) != 2 || found[0].Message != "shop panicked: no key 12" || found[1].Message != "shop panicked: a closed channel" {
		t.Errorf("got %+v", found)
	}
}
