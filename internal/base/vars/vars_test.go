package vars_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rehearse/rehearse/internal/base/vars"
)

func lookup(name string) (any, bool, error) {
	value, known := map[string]any{
		"name": "web", "n": int64(3), "list": []any{"a"}, "uid:foo/web": "1234", "tricky": "${name}", "big": strings.Repeat("x", 1<<20),
	}[name]
	return value, known, nil
}

func TestReplacingInText(t *testing.T) {
	for _, c := range []struct{ text, known, partial string }{
		{"${name}-${n}", "web-3", "web-3"},
		{"${list}", `["a"]`, `["a"]`},
		{"$${name} ${name}", "${name} web", "$${name} web"},
		{"${uid:foo/${name}}", "1234", "1234"},
		{"${tricky}", "${name}", "${name}"},
		{"echo ${HOME:-${name}} $$ $name }", "echo ${HOME:-web} $$ $name }", "echo ${HOME:-web} $$ $name }"},
		{"${string:n} ${string:other}", "3 ${string:other}", "3 ${string:other}"},
		{"${name\n} ${", "${name\n} ${", "${name\n} ${"},
	} {
		if got, err := vars.Known(c.text, lookup); got != c.known || err != nil {
			t.Errorf("Known(%q) = %q, %v; want %q", c.text, got, err, c.known)
		}
		if got, err := vars.Partial(c.text, lookup); got != c.partial || err != nil {
			t.Errorf("Partial(%q) = %q, %v; want %q", c.text, got, err, c.partial)
		}
		if got, err := vars.Text(vars.Escape(c.text), lookup); got != c.text || err != nil {
			t.Errorf("escaped, %q became %q, %v", c.text, got, err)
		}
	}
}

func TestTextRefusesUnknownNamesAndRunawayGrowth(t *testing.T) {
	for text, want := range map[string]string{"a ${nope}": "unknown variable ${nope}", strings.Repeat("${big}", 1000): "limit"} {
		if _, err := vars.Text(text, lookup); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestAValueThatIsOneVariableKeepsItsType(t *testing.T) {
	got, err := vars.Data(map[string]any{"${name}": []any{"${n}", "${string:n}", "${n}${n}", "${list}", "${other}", true}}, lookup, vars.Known)
	want := map[string]any{"web": []any{int64(3), "3", "33", []any{"a"}, "${other}", true}}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Error(err, diff)
	}
}

func TestEnvTakesEmptyAndRefusesUnset(t *testing.T) {
	t.Setenv("REHEARSE_TEST_EMPTY", "")
	if got, err := vars.Text("<${env.REHEARSE_TEST_EMPTY}>", vars.Env); got != "<>" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := vars.Known("${env.REHEARSE_TEST_UNSET}", vars.Env); err == nil {
		t.Error("an unset variable was no error")
	}
}
