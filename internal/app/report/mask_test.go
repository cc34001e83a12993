package report

import (
	"encoding/base64"
	"encoding/xml"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/watch"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/format/mock"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
	"github.com/rehearse/rehearse/internal/launch/operator"
)

// saying returns a failure that has text in every place where a run's text can go.
func saying(text string, more ...history.Entry) verdict.Result {
	quoted := fmt.Sprintf("%q", text)
	config := object(`{apiVersion: v1, kind: ConfigMap, metadata: {name: copy, uid: c}}`)
	config.Object["data"] = map[string]any{"value": text}
	past := &history.History{Entries: append(more,
		history.Entry{Mark: &history.Mark{Kind: history.StepBegan, Text: text}},
		history.Entry{Log: &history.Log{Text: text}},
		history.Entry{Request: write("create", nil, config)},
		history.Entry{Request: &history.Request{Verb: "get", Code: 400, Error: text}},
		history.Entry{Call: &history.Call{URL: text, Receipt: &mock.Receipt{Mail: &mock.Mail{Text: text}}}},
		history.Entry{Mark: &history.Mark{Kind: history.Panicked, Text: text}},
	)}
	finding := verdict.Finding{
		Check: scenario.CheckExpect, Severity: verdict.SeverityError, Message: text, Cause: text, Detail: text, At: at(6),
		Entry: len(past.Entries) - 1, Object: &kube.Key{Kind: "ConfigMap"}, Diff: []verdict.Difference{{Path: "data.value", Got: quoted}},
		Replay: &verdict.Replay{Story: []string{text}, History: past},
	}
	failure := result("a failure", verdict.Fail, finding)
	failure.History, failure.Reason, failure.Notes, failure.Waived = past, text, []string{text}, []verdict.Finding{finding}
	return failure
}

func wantHidden(t *testing.T, report *Report, secrets ...string) {
	t.Helper()
	for format, text := range everyFormat(t, report) {
		for _, secret := range secrets {
			if before, _, shown := strings.Cut(text, secret); shown {
				t.Errorf("%s shows %q after %q", format, secret, before[max(len(before)-60, 0):])
			}
		}
	}
}

func TestSecretValuesAreMaskedWhereverTheyTurnUp(t *testing.T) {
	const value = "correct&horse\nsecond-line"
	encoded := base64.StdEncoding.EncodeToString([]byte(value))
	secret := object(`{apiVersion: v1, kind: Secret, metadata: {name: db, uid: s}, data: {a: ` + encoded + `, b: b3RleA==}}`)
	logged := fmt.Sprintf("raw %s, quoted %q, encoded %s, bytes %v, alone second-line, short otex.", value, value, encoded, []byte(value))
	forms := []string{"horse", "second-line", encoded, "99 111 114", "otex", "b3RleA"}

	wantHidden(t, reportOf(saying(logged, history.Entry{Change: &history.Change{Type: watch.Added, Object: secret}})), forms...)

	// After a worker's death there is no history, and only the scenario knows the Secret.
	t.Setenv("REAL_KEY", "key-42424242")
	report := reportOf()
	given := &scenario.Scenario{Given: []scenario.Manifest{{Object: secret}}}
	report.Results = []Result{Convert(saying(logged+" key-42424242"), Origin{
		Scenario: given, Timelines: true,
		Operators: []*operator.Operator{{Env: map[string]string{"MAILGUN_API_KEY": "${env.REAL_KEY}"}}},
	})}
	wantHidden(t, report, append(forms, "42424242")...)
}

func TestAnExpectationAboutASecretShowsNoData(t *testing.T) {
	report := reportOf(result("a Secret", verdict.Fail, verdict.Finding{
		Check: scenario.CheckExpect, Severity: verdict.SeverityError, At: at(10), Entry: -1,
		Message: "secret/db does not satisfy `self.data['login'] == \"c2VzYW1l\"`",
		Diff:    []verdict.Difference{{Path: "stringData.pin", Want: `"971"`, Got: `"538"`}},
	}))
	wantHidden(t, report, "c2VzYW1l", `971\`, `971"`, "971&", `538\`, `538"`, "538&")
	if text := textOf(report); !strings.Contains(text, "stringData.pin") || !strings.Contains(text, "object: secret/db") || !strings.Contains(text, "login") {
		t.Errorf("too much is hidden:\n%s", text)
	}
}

func TestASecretDoesNotHideOrdinaryWords(t *testing.T) {
	secret := object(`{apiVersion: v1, kind: Secret, metadata: {name: postgres}, stringData: {user: postgres, tls: "true", role: main}}`)
	const text = "secret/postgres remains, which is true"
	if got := Convert(saying(text, history.Entry{Input: write("create", nil, secret)}), Origin{}).Reason; got != text {
		t.Errorf("got %q", got)
	}
}

func TestCredentialsAreMaskedByShape(t *testing.T) {
	for text, want := range map[string]string{
		"Authorization: Bearer abc.def sent":                     "Authorization: *** sent",
		"map[Accept:[*/*] Authorization:[Basic YXBpOmtleQ==]]":   "map[Accept:[*/*] Authorization:[***]]",
		`{"authorization":"opaque","n":1}`:                       `{"authorization":"***","n":1}`,
		`"Authorization":[]string{"Bearer abc"}`:                 `"Authorization":[]string{"***"}`,
		"Authorization: AWS4 Credential=a/b, Signature=c0ffee":   "Authorization: ***",
		"with bearer 0123456789abcdef":                           "with bearer ***",
		"GET /v1?access_token=abc&page=2":                        "GET /v1?access_token=***&page=2",
		`msg="{\"password\": \"hunter2\"}"`:                      `msg="{\"password\": \"***\"}"`,
		"postgres://app:hunter2@db/shop":                         "postgres://app:***@db/shop",
		"got eyJhbGciOiJSUzI1.eyJzdWIiOiJ4In0.c2ln!":             "got ***!",
		"-----BEGIN EC PRIVATE KEY-----\nMHcC\n-----END EC":      "-----BEGIN EC PRIVATE KEY-----***-----END EC",
		"the token expired at http://127.0.0.1:80/a, key: web/a": "the token expired at http://127.0.0.1:80/a, key: web/a",
		"rbac.authorization.k8s.io/v1":                           "rbac.authorization.k8s.io/v1",
	} {
		if got := Mask(text); got != want {
			t.Errorf("%q:\n got %q\nwant %q", text, got, want)
		}
	}
}

// markup would be obeyed by a terminal, a CI runner, an XML parser or a browser.
const markup = "\x1b[2J\r\u009b\u202e\x00\xff]]></failure></script><img src=x onerror=\"document.title='ran'\"><!--\n::error::forged\n ##[error]forged %0A"

func markupReport() *Report {
	failure := saying(markup)
	failure.Scenario, failure.Tags = markup, []string{markup}
	return reportOf(failure)
}

func TestTextStaysText(t *testing.T) {
	formats := everyFormat(t, markupReport())
	for _, format := range []string{"text", "github", "junit"} {
		if strings.ContainsAny(formats[format], "\x1b\r\u009b\u202e\x00") || strings.Contains(formats[format], "##[") {
			t.Errorf("%s has a control sequence: %q", format, formats[format])
		}
	}
	for line := range strings.Lines(formats["text"]) {
		if strings.HasPrefix(strings.TrimSpace(line), "::") {
			t.Errorf("the text has a workflow command: %q", line)
		}
	}
	if commands := formats["github"]; strings.Count(commands, "\n") != 1 || !strings.Contains(commands, "forged %250A") {
		t.Errorf("want one annotation, with its text escaped: %q", commands)
	}
	var junit struct {
		Failures []string `xml:"testsuite>testcase>failure"`
	}
	if err := xml.Unmarshal([]byte(formats["junit"]), &junit); err != nil || len(junit.Failures) != 1 || junit.Failures[0] != (Text{}).Result(markupReport().Results[0]) {
		t.Errorf("the JUnit does not read back: %v, %q", err, junit.Failures)
	}
	if page := formats["html"]; strings.Contains(page, "<img") || strings.Contains(page, "<!--") || strings.Count(page, "</script>") != 2 {
		t.Error("text became markup in the page")
	}
}

func TestAShellReadsBackTheWords(t *testing.T) {
	words := []string{"plain", "", "two words", `it's "$HOME" $(date) \ * !`, "名前", "line\nbreak \x1b 'é'", "##[group]"}
	command := Shell(append([]string{"printf", `%s\0`}, words...)...)
	if Plain(command) != command {
		t.Errorf("the command cannot be printed: %q", command)
	}
	out, err := exec.Command("bash", "-c", command).Output()
	if want := strings.Join(words, "\x00") + "\x00"; err != nil || string(out) != want {
		t.Errorf("got %q (%v), want %q", out, err, want)
	}
}

func TestInheritedVariablesAndRefusedSecretsAreMasked(t *testing.T) {
	t.Setenv("CLOUD_API_TOKEN", "from-the-shell")
	sent := object(`{apiVersion: v1, kind: Secret, metadata: {name: BAD}, stringData: {dsn: "pg://me:never-stored@db"}}`)
	refused := history.Entry{Request: &history.Request{Verb: "create", Key: kube.KeyOf(sent), Code: 422, Sent: sent}}
	wantHidden(t, reportOf(saying("with from-the-shell and never-stored", refused)), "from-the-shell", "never-stored")
}

func TestAPartOfAKindGroupHostOrNameIsNoSecret(t *testing.T) {
	secret := object(`{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {a: rabbitmq, b: acmecorp, c: payments, d: orders, e: sesame-42}}`)
	cluster := object(`{apiVersion: acmecorp.example/v1, kind: RabbitmqCluster, metadata: {name: orders-eu}}`)
	const text = "rabbitmqcluster.acmecorp.example/orders-eu called api.payments.example with "
	got := Convert(saying(text+"sesame-42",
		history.Entry{Input: write("create", nil, secret)}, history.Entry{Input: write("create", nil, cluster)},
		history.Entry{Call: &history.Call{URL: "https://api.payments.example/v1"}}), Origin{}).Reason
	if got != text+"***" {
		t.Errorf("got %q", got)
	}
}

func TestACaseValueThatTheControllerPutInASecretLeavesTheName(t *testing.T) {
	secret := object(`{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {a: sesame-42}}`)
	failure := saying("no", history.Entry{Request: write("create", nil, secret)})
	failure.Scenario = "copies [N=1, WORD=sesame-42]"
	report := reportOf(failure)
	wantHidden(t, report, "sesame-42")
	if got := report.Results[0].Scenario; got != "copies [N=1, WORD=***]" || !NameIsSecret(failure) {
		t.Errorf("got %q", got)
	}
}
