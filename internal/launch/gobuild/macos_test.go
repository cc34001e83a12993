//go:build toolchains

package gobuild

import "testing"

func TestThePatchCompilesForMacOS(t *testing.T) {
	found, err := findToolchain(t.Context(), t.TempDir(), false)
	if err != nil {
		t.Fatal(err)
	}
	overlay, root, err := found.overlay(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	found.GOROOT = root
	command := found.command(t.Context(), "build", "-overlay", overlay, "net")
	command.Env = append(command.Env, "GOOS=darwin", "GOARCH=arm64")
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", found.GOVERSION, err, output)
	}
	t.Log(found.GOVERSION)
}
