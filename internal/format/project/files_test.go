package project_test

import (
	"strings"
	"testing"

	"github.com/rehearse/rehearse/internal/format/project"
)

func TestMistakesInFiles(t *testing.T) {
	for entry, want := range map[string]string{
		`files: {../a: x}`:         "cannot name a file",
		`files: {a: x, a/b: z}`:    "a is a file here, and a folder in a/b",
		`files: {a: "${PROT}"}`:    "${PROT}",
		`args: ["${FILES}/a"]`:     "this controller has no files",
		`webhookCertDir: my/certs`: "takes an absolute path",
	} {
		_, err := project.Parse("rehearse.yaml", []byte("apiVersion: rehearse/v1\nkind: Project\ncontrollers:\n  shop: {command: [shop], "+entry+"}"))
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "rehearse.yaml:4:") {
			t.Errorf("%s: want %q, got %v", entry, want, err)
		}
	}
}
