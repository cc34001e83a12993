package secret

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"maps"
	"math/rand/v2"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func asJSON(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

func TestAValueIsHiddenInEveryEncoding(t *testing.T) {
	inside := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	notations := map[string]func(string) string{
		"as it is":      func(v string) string { return v },
		"query":         url.QueryEscape,
		"path":          url.PathEscape,
		"query twice":   func(v string) string { return url.QueryEscape(url.QueryEscape(v)) },
		"slashes kept":  func(v string) string { return strings.ReplaceAll(url.PathEscape(v), "%2F", "/") },
		"JSON":          func(v string) string { return inside(asJSON(v)) },
		"JSON in quote": func(v string) string { return inside(strconv.Quote(inside(asJSON(v)))) },
		"ASCII":         func(v string) string { return inside(strconv.QuoteToASCII(v)) },
		"HTML":          html.EscapeString,
		"hex":           func(v string) string { return fmt.Sprintf("%X", v) },
		"bytes":         func(v string) string { return inside(fmt.Sprintf("%d", []byte(v))) },
		"Go bytes":      func(v string) string { return inside(fmt.Sprintf("%#v", []byte(v))[len("[]byte"):]) },
		"base64":        func(v string) string { return base64.StdEncoding.EncodeToString([]byte(v)) },
		"URL base64":    func(v string) string { return base64.RawURLEncoding.EncodeToString([]byte(v)) },
	}
	random, alphabet := rand.New(rand.NewPCG(1, 2)), []rune(`abcXYZ019 +/%&<"'\?~é😀`)
	for range 200 {
		value := "k"
		for range 7 + random.IntN(20) {
			value += string(alphabet[random.IntN(len(alphabet))])
		}
		value += "z"
		hider := NewHider(Values{value: true}, nil)
		for name, encode := range notations {
			if got := hider.Hide("é (" + encode(value) + ") 5%"); got != "é (***) 5%" {
				t.Fatalf("%q, %s: got %q", value, name, got)
			}
		}
		for _, user := range []string{"ab:", "abc:", "abcd:"} {
			got := hider.Hide(base64.StdEncoding.EncodeToString([]byte(user + value + "!")))
			if !strings.Contains(got, Masked) || len(got) > 17 {
				t.Fatalf("%q in base64 after %q: got %q", value, user, got)
			}
		}
	}
}

func TestWhatIsHiddenAndWhatStays(t *testing.T) {
	public := Names{}
	public.Add("RabbitmqCluster", "queues.acme.example")
	hider := NewHider(Values{"rabbitmq": true, "acme": true, "otex": true, "pin": true, "😀-long-password": true}, public)
	for text, want := range map[string]string{
		"rabbitmqcluster/a of acme":  "rabbitmqcluster/a of acme",
		"otex, not protext, and pin": "***, not protext, and pin",
		`\ud83d\ude00-long-password`: "***",
		"cut: 😀-long-pa…":            "cut: ***…",
	} {
		if got := hider.Hide(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestAValueOfSeveralWordsIsHiddenWhole(t *testing.T) {
	for text, want := range map[string]string{
		`{"password": "two \"big\" words", "n": 1}`:      `{"password": "***", "n": 1}`,
		`{'api_key': 'two words', 'n': 1}`:               `{'api_key': '***', 'n': 1}`,
		`msg="{\"token\":\"two \\\" words\"}" n=1`:       `msg="{\"token\":\"***\"}" n=1`,
		`secret/db-password: data takes a map`:           `secret/db-password: data takes a map`,
		`spec.password: Invalid value: "a b": too short`: `spec.password: Invalid value: "***": too short`,
		`password=a b db_password=c d passwd=e f`:        `password=*** db_password=*** passwd=***`,
		`password=two words user=me`:                     `password=*** user=me`,
		"db_password:  two more words\nuser: me":         "db_password:  ***\nuser: me",
		`{User:me Password:two words Port:1}`:            `{User:me Password:*** Port:1}`,
		`"secret": "Two words", "secret": "shop/db"`:     `"secret": "***", "secret": "shop/db"`,
		`self.spec.password == self.status.password.`:    `self.spec.password == self.status.password.`,
	} {
		if got := HideShapes(text); got != want {
			t.Errorf("%s:\n got %s\nwant %s", text, got, want)
		}
	}
}

func wantValues(t *testing.T, values Values, want ...string) {
	t.Helper()
	if got := slices.Sorted(maps.Keys(values)); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestVariablesAreSecretByTheirNames(t *testing.T) {
	values := Values{}
	values.AddLaunch(map[string]string{
		"CLOUD_API_TOKEN": "a", "SECRET_KEY_BASE": "b", "PGPASSWORD": "c", "DB_PASS": "d", "DATABASE_URL": "pg://me:e@db/shop",
		"PWD": "no", "TOKEN_FILE": "no", "SECRET_NAME": "no", "MAX_TOKENS": "no", "KEYBOARD": "no", "BYPASS": "no",
	}, []string{"--api-key", "f", "--password=g", "--secret-name=no"})
	wantValues(t, values, "a", "b", "c", "d", "e", "f", "g")
}

func TestLiteralsInCELAreSecretUnlessTheyAreKeysOrMetadata(t *testing.T) {
	const expression = `self.type == 'Opaque' && 'k' in self.data && 'a-1' == self.stringData['k'] && self.stringData.p in ["b-2", r'c-\3']`
	const want = `self.type == 'Opaque' && 'k' in self.data && '***' == self.stringData['k'] && self.stringData.p in ["***", r'***']`
	if got := HideInCEL(expression); got != want {
		t.Errorf("got %s", got)
	}
	values := Values{}
	values.AddDocument([]any{
		map[string]any{"expect": "secrets/db", "cel": []any{`self.data.p == 'a-1'`, `self.metadata.name.startsWith('no')`}},
		map[string]any{"expect": map[string]any{"object": "cm/db", "cel": `self.data.p == 'no'`}},
		map[string]any{"patch": map[string]any{"object": "secret/db", "json": []any{map[string]any{"path": "/data/p", "value": "Yi0y"}}}},
	})
	wantValues(t, values, "Yi0y", "a-1", "b-2")
}
