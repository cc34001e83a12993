package cli

import (
	"os"
	"runtime/debug"
	"strings"
	"testing"
)

func TestARerunLineStartsTheSameProgram(t *testing.T) {
	const cached = "/cache/go-build/ab/try"
	checkout := debug.BuildInfo{Path: "example.com/shop/cmd/try", Main: debug.Module{Path: "example.com/shop"}}
	downloaded := checkout
	downloaded.Main.Sum = "h1:x"
	want := func(words, binary string, info debug.BuildInfo) {
		t.Helper()
		if got := strings.Join(invocation(binary, info), " "); got != words {
			t.Errorf("got %s, want %s", got, words)
		}
	}
	t.Chdir(t.TempDir())
	want("bin/try", "bin/try", checkout)
	want(cached, cached, downloaded)
	want(cached, cached, debug.BuildInfo{Path: "command-line-arguments"})
	want("go run example.com/shop/cmd/try", cached, checkout)
	if err := os.WriteFile("go.mod", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	want("go run ./cmd/try", cached, checkout)
}
