package compat

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// reported are the commands whose JSON reports a release's folder holds, in the order of recording.
var reported = []struct {
	name, args string
	code       int
}{
	{"shipped", "run scenarios --strict", 0},
	{"findings", "run findings.yaml --shard 0/1", 1},
	{"explore", "explore tutorials.yaml --out replays", 1},
	{"replays", "run replays", 1},
	{"init", "run operator/scenarios", 0},
	{"no-verdict", "run unstartable", 3},
	{"backends", "run disagreements.yaml --backend fake,envtest", 1},
}

func reportFile(release, name string) string { return filepath.Join(release, "reports", name+".json") }

// walkJSON visits every value with its path. Unless numbered, the items of a list share a path.
func walkJSON(path string, value any, numbered bool, visit func(path string, value any)) {
	visit(path, value)
	switch value := value.(type) {
	case map[string]any:
		for key, field := range value {
			walkJSON(path+"."+key, field, numbered, visit)
		}
	case []any:
		for i, item := range value {
			index := ""
			if numbered {
				index = fmt.Sprint(i)
			}
			walkJSON(path+"["+index+"]", item, numbered, visit)
		}
	}
}

func decodeJSON[T any](text []byte) (value T) {
	check(json.Unmarshal(text, &value))
	return value
}

// listValues lists everything that a report holds.
func listValues(report []byte) listing {
	values := listing{}
	walkJSON("", decodeJSON[any](report), true, func(path string, value any) {
		if kind := jsonType(value); kind == "object" || kind == "array" {
			value = kind
		}
		values.add(path, "%#v", value)
	})
	return values
}

// listFields adds the type of each field of a report.
func listFields(fields listing, report []byte) {
	walkJSON("", decodeJSON[any](report), false, func(path string, value any) {
		fields.add(path, "%s", strings.Replace(jsonType(value), "integer", "number", 1))
	})
}

type report struct {
	Version int
	Shard   struct{ Index int }
	Results []struct {
		Scenario, Verdict string
		Findings, Waived  []struct{ Check, Severity string }
	}
}

// listVerdicts lists what became of each scenario, and the checks that its errors and waivers name.
func listVerdicts(text []byte) listing {
	verdicts, read := listing{}, decodeJSON[report](text)
	verdicts.add("version", "%d", read.Version)
	for _, result := range read.Results {
		verdicts.add(result.Scenario, "%s", result.Verdict)
		for _, finding := range result.Findings {
			if finding.Severity == "error" {
				verdicts.add(result.Scenario, "breaks %s", finding.Check)
			}
		}
		for _, finding := range result.Waived {
			verdicts.add(result.Scenario, "waives %s", finding.Check)
		}
	}
	return verdicts
}

func TestReleasedFilesGiveTheSameVerdictsAndFields(t *testing.T) {
	forEachRelease(t, func(t *testing.T, release string) {
		releasedFields, fields := listing{}, listing{}
		for _, tc := range reported {
			if tc.name == "backends" {
				continue // It needs a control plane. That its fields are kept shows when it is opened.
			}
			t.Run(tc.name, func(t *testing.T) {
				released := must(os.ReadFile(reportFile(release, tc.name)))
				dir := copyOf(t, inputs, release)
				if tc.name == "explore" {
					check(os.RemoveAll(filepath.Join(dir, "replays")))
				}
				today := []byte(in(dir, strings.Fields(tc.args+" --json -")...).exits(t, tc.code).stdout)
				failOn(t, listVerdicts(released).lostIn(listVerdicts(today)))
				listFields(releasedFields, released)
				listFields(fields, today)
			})
		}
		failOn(t, releasedFields.lostIn(fields))
	})
}

func TestReleasedReportsOpenWhole(t *testing.T) {
	forEachRelease(t, func(t *testing.T, release string) {
		for _, tc := range reported {
			t.Run(tc.name, func(t *testing.T) {
				file, out := reportFile(release, tc.name), t.TempDir()
				released := must(os.ReadFile(file))
				page, junit := filepath.Join(out, "report.html"), filepath.Join(out, "junit.xml")
				again := in(".", "report", file, "--json", "-", "--html", page, "--junit", junit).exits(t, tc.code).stdout
				values := listValues(released)
				// A merged report is no longer a shard.
				for _, line := range values.lines() {
					if strings.HasPrefix(line, ".shard") {
						delete(values, line)
					}
				}
				failOn(t, values.lostIn(listValues([]byte(again))))
				results := len(decodeJSON[report](released).Results)
				if cases := strings.Count(string(must(os.ReadFile(junit))), "<testcase "); cases != results {
					t.Errorf("want %d test cases in JUnit, got %d", results, cases)
				}
				if !strings.Contains(string(must(os.ReadFile(page))), "<html") {
					t.Error("the page is no HTML")
				}
			})
		}
	})
}

func TestBreaksOfAReportAreToldFromOtherChanges(t *testing.T) {
	const sample = `{"version": 1, "seconds": 2, "results": [
		{"scenario": "a", "verdict": "fail", "findings": [{"check": "cleanup", "severity": "error", "message": "left"}]}]}`
	fields := func(report []byte) listing {
		listed := listing{}
		listFields(listed, report)
		return listed
	}
	for name, tc := range map[string]struct {
		list  func([]byte) listing
		edits []string
		want  string
	}{
		"a field is added":   {fields, []string{`"seconds": 2`, `"seconds": 0.5, "host": "x"`}, ""},
		"a message changes":  {listVerdicts, []string{"left", "remains"}, ""},
		"a field is renamed": {fields, []string{"message", "text"}, ".results[].findings[].message: string"},
		"a field is retyped": {fields, []string{`: 2`, `: "2s"`}, ".seconds: number (now: string)"},
		"a value is lost":    {listValues, []string{"left", ""}, `.results[0].findings[0].message: "left"`},
		"a verdict changes":  {listVerdicts, []string{"fail", "pass"}, "a: fail (now: pass)"},
		"a check is renamed": {listVerdicts, []string{"cleanup", "leaks"}, "a: breaks cleanup"},
		"the version moves":  {listVerdicts, []string{`: 1`, `: 2`}, "version: 1"},
	} {
		t.Run(name, func(t *testing.T) {
			wantBreak(t, tc.list([]byte(sample)).lostIn(tc.list([]byte(edited(t, sample, tc.edits...)))), tc.want)
		})
	}
}
