package cli

import (
	"os"
	"testing"
)

func TestATerminalGetsColourUnlessItIsRefused(t *testing.T) {
	terminal, err := os.OpenFile("/dev/ptmx", os.O_RDWR, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	for _, tc := range []struct {
		term, noColor string
		want          bool
	}{{"xterm", "", true}, {"xterm", "1", false}, {"dumb", "", false}} {
		t.Setenv("TERM", tc.term)
		t.Setenv("NO_COLOR", tc.noColor)
		if got := newConsole(terminal, false).text.Color; got != tc.want {
			t.Errorf("%+v: colour is %v", tc, got)
		}
	}
}
