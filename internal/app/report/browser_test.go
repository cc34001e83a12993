//go:build acceptance

package report

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/rehearse/rehearse/internal/history"
)

// tab drives one page of a headless Chromium through its DevTools pipe.
type tab struct {
	t        *testing.T
	commands *os.File
	answers  *bufio.Reader
	session  string
	serial   int
	// problems holds what the page logged or threw, which a blocked script or request does too.
	problems []string
}

func chromium(t *testing.T, args ...string) *exec.Cmd {
	return exec.Command("chromium", append([]string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + t.TempDir(),
	}, args...)...)
}

var aboutTheSandbox = regexp.MustCompile(`(?i).*(sandbox|move to new namespace).*`)

// sandboxRefusal returns why Chromium cannot start in its sandbox, as for root or where user
// namespaces are restricted, or "" if it can.
func sandboxRefusal(t *testing.T) string {
	output, err := chromium(t, "--dump-dom", "about:blank").CombinedOutput()
	if err == nil {
		return ""
	}
	refusal := aboutTheSandbox.Find(output)
	if refusal == nil {
		t.Fatalf("chromium: %v\n%s", err, output)
	}
	return string(refusal)
}

func openTab(t *testing.T, report *Report) *tab {
	path := filepath.Join(t.TempDir(), "report.html")
	must(t, Save(path, HTML, report))
	theirCommands, commands, err := os.Pipe()
	must(t, err)
	answers, theirAnswers, err := os.Pipe()
	must(t, err)
	browser := chromium(t, "--remote-debugging-pipe", "--window-size=1300,900")
	if refusal := sandboxRefusal(t); refusal != "" {
		t.Log("Chromium runs without its sandbox, of which it says:", refusal)
		browser.Args = append(browser.Args, "--no-sandbox")
	}
	browser.ExtraFiles = []*os.File{theirCommands, theirAnswers}
	// Waiting for the output waits for Chromium's children, which write to its profile until they end.
	var output strings.Builder
	browser.Stderr = &output
	must(t, browser.Start())
	theirCommands.Close()
	theirAnswers.Close()
	must(t, answers.SetReadDeadline(time.Now().Add(5*time.Minute)))

	b := &tab{t: t, commands: commands, answers: bufio.NewReader(answers)}
	t.Cleanup(func() {
		commands.Close()
		if err := browser.Wait(); err != nil && t.Failed() {
			t.Logf("chromium: %v\n%s", err, output.String())
		}
		answers.Close()
		if b.problems != nil {
			t.Errorf("the page complained: %s", b.problems)
		}
	})
	target := b.call("Target.createTarget", params{"url": "about:blank"})
	b.session = b.call("Target.attachToTarget", params{"targetId": target["targetId"], "flatten": true})["sessionId"].(string)
	b.call("Runtime.enable", nil)
	b.call("Log.enable", nil)
	b.call("Page.navigate", params{"url": "file://" + path})
	b.eventually(`document.readyState == "complete" && document.querySelector(".event") != null`)
	return b
}

type params = map[string]any

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (b *tab) call(method string, with params) params {
	b.t.Helper()
	b.serial++
	command := params{"id": b.serial, "method": method}
	if with != nil {
		command["params"] = with
	}
	if b.session != "" {
		command["sessionId"] = b.session
	}
	data, err := json.Marshal(command)
	must(b.t, err)
	_, err = b.commands.Write(append(data, 0))
	must(b.t, err)
	for {
		data, err := b.answers.ReadBytes(0)
		must(b.t, err)
		var answer struct {
			ID            int
			Method        string
			Result, Error params
		}
		must(b.t, json.Unmarshal(data[:len(data)-1], &answer))
		switch {
		case answer.Method == "Runtime.exceptionThrown" || answer.Method == "Log.entryAdded":
			b.problems = append(b.problems, string(data))
		case answer.ID == b.serial && answer.Error != nil:
			b.t.Fatalf("%s: %v", method, answer.Error)
		case answer.ID == b.serial:
			return answer.Result
		}
	}
}

func (b *tab) eval(expression string) any {
	b.t.Helper()
	return b.call("Runtime.evaluate", params{"expression": expression, "returnByValue": true})["result"].(params)["value"]
}

func (b *tab) eventually(expression string) {
	b.t.Helper()
	for deadline := time.Now().Add(time.Minute); b.eval(expression) != true; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.t.Fatalf("never true: %s", expression)
		}
	}
}

func (b *tab) shows(selector, text string) {
	b.t.Helper()
	b.eventually(fmt.Sprintf(`[...document.querySelectorAll(%q)].some(e => e.checkVisibility() && e.textContent.includes(%q))`, selector, text))
}

func (b *tab) click(selector string) {
	b.t.Helper()
	b.eventually(fmt.Sprintf(`(document.querySelector(%q).click(), true)`, selector))
}

func TestThePageTellsTheStory(t *testing.T) {
	page := openTab(t, reportOf(exploredFailure(), expectFailure()))
	page.shows("main > section:first-child", "deployment/web was made for a terminating owner")
	page.shows(".event.scenario", "create foo/web")
	page.shows(".event.mocks", "call mail.send")
	page.shows(".event.log", "status not saved")
	page.shows(".event.controller.faulted", "update foo/web/status")
	page.shows(".event.offending .diff", "spec.replicas")
	page.shows(".tree", "└ deployment/web")
	page.eventually(`new Set([...document.querySelectorAll(".lanes span")].map(e => e.offsetLeft)).size == 4`)

	page.click(".event.cluster summary")
	page.shows(".event.cluster .diff", "status.readyReplicas")
	page.eventually(`document.querySelector(".event.watch") == null`)
	page.click("input[name=watch]")
	page.shows(".event.watch", "sees foo/web added")

	page.click("#findings article:last-child details[data-timeline] > summary")
	page.shows("h4.offending", "expect deployment/web")

	for scheme, comparison := range map[string]string{"light": "> 200", "dark": "< 50"} {
		page.call("Emulation.setEmulatedMedia", params{"features": []params{{"name": "prefers-color-scheme", "value": scheme}}})
		page.eventually(`getComputedStyle(document.body).backgroundColor.match(/\d+/)[0] ` + comparison)
	}
	page.eventually(`performance.getEntriesByType("resource").length == 0`)
}

func TestThePageShowsMarkupAsText(t *testing.T) {
	page := openTab(t, markupReport())
	page.shows("h3", "</script><img src=x")
	page.shows(".event.log", "</script><img src=x")
	page.eventually(`document.images.length == 0 && document.title != "ran"`)
}

func TestThePageDrawsOnlyWhatIsInView(t *testing.T) {
	const requests = 10_000
	failure := exploredFailure()
	finding := &failure.Findings[1]
	past := finding.Replay.History
	for i := range requests {
		past.Entries = append(past.Entries, history.Entry{Request: write("update", deployment("1", ""), deployment("2", fmt.Sprintf("spec: {replicas: %d}", i)))})
	}
	finding.Entry = len(past.Entries) - requests/2
	past.Entries = append(past.Entries, history.Entry{Log: &history.Log{Text: "the very end"}})

	page := openTab(t, reportOf(failure))
	page.shows(".event.offending .diff", "5000")
	page.eventually(`Math.abs(document.querySelector(".offending").getBoundingClientRect().top - document.querySelector(".timeline").getBoundingClientRect().top) < 900`)
	page.eval(`document.querySelector(".timeline").scrollTop = 1e9`)
	page.shows(".event.log", "the very end")
	if drawn := page.eval(`document.querySelectorAll(".event").length`).(float64); drawn > requests/10 {
		t.Errorf("%v rows were drawn", drawn)
	}
}
