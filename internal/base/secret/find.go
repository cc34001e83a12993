// Package secret finds the values that must not be shown, and hides them in text.
package secret

import (
	"encoding/base64"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/rehearse/rehearse/internal/base/vars"
)

var (
	// secretWord matches the names of variables and settings that hold credentials, and aboutSecret
	// those among them that only say where or how one is kept.
	secretWord = regexp.MustCompile(`(?i)(password|passwd|passphrase|secret|token|credentials?|(api|access|private|secret)key` +
		`|[_.-](key|pwd|pat)|(^|[_.-])(pw|pass|auth|creds|cookie))($|[\d_.-])`)
	aboutSecret = regexp.MustCompile(`(?i)[_.-](file|path|dir|sock|name|namespace|ref|url|uri|endpoint|host|port|header|type|mode|method|provider|user|username|length|size|ttl|timeout)$`)

	secretKind  = regexp.MustCompile(`(?i)^secrets?(\.v1\.?)?(/|$)`)
	dataPointer = regexp.MustCompile(`^/(data|stringData)(/|$)`)
	urlPassword = regexp.MustCompile(`://[^/\s:@]*:([^/\s]+)@`)
	setting     = regexp.MustCompile(`([\w.-]+)["']?[ \t]*[:=][ \t]*(?:"((?:\\.|[^"\\])*)"|'([^']*)'|([^\s"',;&{}\[\]]+))`)
)

func isSecretName(name string) bool {
	return secretWord.MatchString(name) && !aboutSecret.MatchString(name)
}

// Values is a set of secret values.
type Values map[string]bool

// Add takes a value, and the credentials inside it if it is a URL or a file of settings.
func (v Values) Add(value string) {
	if value != "" && !v[value] {
		v[value] = true
		v.AddWithin(value)
	}
}

// AddWithin takes the credentials inside a text that is no secret as a whole.
func (v Values) AddWithin(text string) {
	for _, found := range urlPassword.FindAllStringSubmatch(text, -1) {
		v[found[1]] = true
		if plain, err := url.PathUnescape(found[1]); err == nil {
			v[plain] = true
		}
	}
	for _, found := range setting.FindAllStringSubmatch(text, -1) {
		if value := found[2] + found[3] + found[4]; value != "" && isSecretName(found[1]) {
			v[value], v[backslashes.apply(value).text] = true, true
		}
	}
}

// AddVariable takes an environment variable's value if its name looks secret.
func (v Values) AddVariable(name, value string) {
	if isSecretName(name) {
		v.Add(value)
	} else if strings.Contains(value, "://") {
		v.AddWithin(value)
	}
}

// AddInherited takes the secrets among this process's variables, which controllers inherit.
func (v Values) AddInherited() {
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		v.AddVariable(name, value)
	}
}

// AddLaunch takes the secrets among a controller's variables and arguments, as a file gives them.
func (v Values) AddLaunch(env map[string]string, args []string) {
	for name, value := range env {
		v.AddVariable(name, withEnvironment(value))
	}
	for i, arg := range args {
		flag, value, joined := strings.Cut(arg, "=")
		if !joined && i+1 < len(args) && !strings.HasPrefix(args[i+1], "-") {
			value = args[i+1]
		}
		if strings.HasPrefix(flag, "-") {
			v.AddVariable(flag, withEnvironment(value))
		}
	}
}

func withEnvironment(text string) string {
	if expanded, err := vars.Known(text, vars.Env); err == nil {
		return expanded
	}
	return text
}

// AddDocument takes what a scenario, a step or a manifest puts into Secrets or expects of them.
// The document need not be valid, since the complaint about it may quote it.
func (v Values) AddDocument(document any) { v.search(document, false) }

func (v Values) search(part any, inSecret bool) {
	switch part := part.(type) {
	case []any:
		for _, item := range part {
			v.search(item, inSecret)
		}
	case map[string]any:
		inSecret = inSecret || namesSecret(part)
		pointer, _ := part["path"].(string)
		for key, field := range part {
			switch {
			case inSecret && (key == "data" || key == "stringData" || key == "value" && dataPointer.MatchString(pointer)):
				v.AddData(field)
			case inSecret && key == "cel":
				eachText(field, v.AddCEL)
			default:
				v.search(field, inSecret)
			}
		}
	}
}

// namesSecret reports whether a map is a Secret, or a step about one.
func namesSecret(fields map[string]any) bool {
	return slices.ContainsFunc([]string{"kind", "object", "expect", "patch"}, func(key string) bool {
		if verb, isMap := fields[key].(map[string]any); isMap {
			return (key == "expect" || key == "patch") && namesSecret(verb)
		}
		name, _ := fields[key].(string)
		return secretKind.MatchString(name)
	})
}

// AddData takes the values of a Secret's data or stringData, or one of them.
func (v Values) AddData(data any) {
	eachText(data, func(value string) {
		for _, name := range vars.Names(value) {
			if inherited, known, _ := vars.Env(name); known {
				v.Add(vars.Format(inherited))
			}
		}
		value = withEnvironment(value)
		// A variable's name is no secret, and complaints about it must be able to say it.
		if _, isVariable := vars.Only(value); isVariable {
			return
		}
		v.Add(value)
		if decoded, err := base64.StdEncoding.DecodeString(value); err == nil {
			v.Add(string(decoded))
		}
	})
}

func eachText(data any, visit func(string)) {
	switch data := data.(type) {
	case nil:
	case map[string]any:
		for _, item := range data {
			eachText(item, visit)
		}
	case []any:
		for _, item := range data {
			eachText(item, visit)
		}
	default:
		visit(vars.Format(data))
	}
}

// Overlaps reports whether some data is one of the values, is a part of one, or holds one.
func (v Values) Overlaps(data any) (overlaps bool) {
	eachText(data, func(text string) {
		if isCommonplace(text) {
			return
		}
		overlaps = overlaps || v[text]
		for value := range v {
			if min(len(text), len(value)) >= shortSecret && !isCommonplace(value) {
				overlaps = overlaps || strings.Contains(value, text) || strings.Contains(text, value)
			}
		}
	})
	return overlaps
}

func isCommonplace(value string) bool { return value == "true" || value == "false" || value == "null" }
