package project

import (
	"fmt"
	"strings"
	"testing"
)

func TestGoEntry(t *testing.T) {
	for entry, want := range map[string]string{
		`{go: ./cmd}`: "&{./cmd  []}",
		`{go: {package: example.com/a@v1.2.3, dir: .., flags: [-tags=x]}}`: "&{example.com/a@v1.2.3 .. [-tags=x]}",
		`{go: ., command: [sh, start.sh, "${BINARY}"]}`:                    "&{.  []}",
		`{command: [manager]}`:                      "<nil>",
		`{go: ./cmd, command: [bin/manager]}`:       "a command beside go must run ${BINARY}",
		`{command: ["${BINARY}"]}`:                  "this controller has no go",
		`{go: ./...}`:                               "go takes one main package",
		`{go: {dir: ..}}`:                           "package",
		`{go: {package: ., flags: [-o, bin/x]}}`:    "flags cannot hold -o",
		`{go: {package: ., flags: [-mod=mod]}}`:     "flags cannot hold -mod=mod",
		`{go: {package: ., flags: -tags x -cover}}`: "flags takes a list of words",
	} {
		p, err := Parse("rehearse.yaml", []byte("apiVersion: rehearse/v1\nkind: Project\ncontrollers:\n  shop: "+entry+"\n"))
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(p.Controllers["shop"].Go)
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: %s, want %s", entry, got, want)
		}
	}
}
