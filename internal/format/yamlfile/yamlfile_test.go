package yamlfile_test

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rehearse/rehearse/internal/base/vars"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
)

func TestValues(t *testing.T) {
	for text, want := range map[string]string{
		"[1, 1.0, 1.5, 1e3, 0x1F, 0o17, 0644, 9223372036854775807]":      `[1,1,1.5,1000,31,15,420,9223372036854775807]`,
		"[True, ~, '1', !!str 1, 2026-01-01, 1:30, y, 'a! b', a ! b]":    `[true,null,"1","1","2026-01-01","1:30","y","a! b","a ! b"]`,
		"{on: a, 1: b, a: &a {k: 1, l: 1}, b: {<<: [{k: 2}, *a], m: 3}}": `{"1":"b","a":{"k":1,"l":1},"b":{"k":2,"l":1,"m":3},"on":"a"}`,
		"a: |\r\n  if\r\n  ! true\r\n":                                   `{"a":"if\n! true\n"}`,
		"a: e\u0301\u00A0ß":                                              "{\"a\":\"e\u0301\u00A0ß\"}",
	} {
		documents, err := yamlfile.Parse("f", []byte(text), yamlfile.Handwritten)
		if err != nil || vars.JSON(documents[0].Data()) != want {
			t.Errorf("%s: got %s, %v; want %s", text, vars.JSON(documents[0].Data()), err, want)
		}
	}
}

func TestACommentInJSONIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"{\n  // why\n  \"a\": 1\n}":                         "f.json:2:3: JSON has no comments",
		"{\n  \"a\": \"http://a\", /* why */\n  \"b\": 1\n}": "f.json:2:20: JSON has no comments",
		"{\n  \"a\": \"http://a\"\n  \"b\": 1\n}":            "not valid YAML",
	} {
		if _, err := yamlfile.Parse("f.json", []byte(text), yamlfile.Handwritten); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestSplitKeepsASentenceWhole(t *testing.T) {
	a, b := errors.New("a"), errors.New("b")
	if got := fmt.Sprintf("%q", yamlfile.Split(errors.Join(a, errors.Join(b, fmt.Errorf("%w, since %w", a, b))))); got != `["a" "b" "a, since b"]` {
		t.Errorf("got %s", got)
	}
}

func TestObjectsInAFolder(t *testing.T) {
	object := func(name string) *fstest.MapFile {
		return &fstest.MapFile{Data: []byte("# Source: chart\n---\n---\napiVersion: v1\nkind: Secret\nmetadata: {name: " + name + "}\n")}
	}
	files := fstest.MapFS{
		"config/b.yml": object("b"), "config/a/a.yaml": object("a"), "config/c.txt": object("c"),
		"config/kustomization.yaml": {Data: []byte("apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n")},
		"config/patch.yaml":         {Data: []byte("- {op: remove, path: /spec}\n")},
		"nothing/empty.yaml":        {},
	}
	objects, err := yamlfile.Objects(files, "config/")
	var got []string
	for _, object := range objects {
		got = append(got, object.At.String()+" "+object.Object.GetName())
	}
	if strings.Join(got, ", ") != "config/a/a.yaml:4:1 a, config/b.yml:4:1 b" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := yamlfile.Objects(files, "nothing"); err == nil {
		t.Error("a folder with no objects was no error")
	}
	if _, err := yamlfile.Objects(files, "cofnig"); !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), `did you mean "config"?`) {
		t.Errorf("got %v", err)
	}
}
