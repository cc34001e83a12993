package report

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/rehearse/rehearse/internal/history/verdict"
)

type junitCounts struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Time     string `xml:"time,attr"`
}

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	junitCounts
	Skipped int         `xml:"skipped,attr"`
	Cases   []junitCase `xml:"testcase"`
	Output  string      `xml:"system-out,omitempty"`
}

type junitCase struct {
	Name       string           `xml:"name,attr"`
	Classname  string           `xml:"classname,attr"`
	File       string           `xml:"file,attr,omitempty"`
	Time       string           `xml:"time,attr"`
	Properties *junitProperties `xml:"properties"`
	Failure    *junitProblem    `xml:"failure"`
	Error      *junitProblem    `xml:"error"`
	Skipped    *junitProblem    `xml:"skipped"`
	Output     string           `xml:"system-out,omitempty"`
}

type junitProperties struct {
	All []junitProperty `xml:"property"`
}

type junitProperty struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

// JUnit writes a test suite for each backend, with a test case for each scenario.
func JUnit(w io.Writer, report *Report) error {
	all := junitSuites{junitCounts: countsOf("rehearse", report)}
	for _, backend := range report.Backends {
		part := &Report{Results: slices.DeleteFunc(slices.Clone(report.Results), func(result Result) bool { return result.Backend != backend })}
		suite := junitSuite{Skipped: part.tally().verdicts[verdict.Skip], Output: report.idleLine()}
		for _, result := range part.Results {
			part.Seconds += result.Seconds
			suite.Cases = append(suite.Cases, caseOf(result))
		}
		suite.junitCounts = countsOf(backend, part)
		all.Suites = append(all.Suites, suite)
	}
	// A CI server that reads only this file must see the failure that the exit code shows.
	if report.failsAsIdle() {
		all.Tests, all.Failures = all.Tests+1, all.Failures+1
		all.Suites = append(all.Suites, junitSuite{
			junitCounts: junitCounts{Name: "rehearse", Tests: 1, Failures: 1, Time: "0.000"},
			Cases:       []junitCase{{Name: "something ran", Classname: "rehearse", Time: "0.000", Failure: &junitProblem{Message: report.idleLine()}}},
		})
	}
	data, err := xml.MarshalIndent(all, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, data)
	return err
}

func countsOf(name string, report *Report) junitCounts {
	verdicts := report.tally().verdicts
	return junitCounts{
		Name: name, Tests: len(report.Results), Failures: verdicts[verdict.Fail], Errors: verdicts[verdict.Error],
		Time: fmt.Sprintf("%.3f", report.Seconds),
	}
}

func caseOf(result Result) junitCase {
	file := plainLine(result.At.File)
	// GitLab drops cases that share a class and a name, and Jenkins reads a class's last dot as
	// the end of its package.
	class := result.Backend + "." + strings.ReplaceAll(cmp.Or(file, "scenarios"), ".", "_")
	testCase := junitCase{Name: plainLine(result.Scenario), Classname: class, File: file, Time: fmt.Sprintf("%.3f", result.Seconds)}
	testCase.Properties = propertiesOf(result)
	text := Text{}.Result(result)
	reason, _, _ := strings.Cut(result.Reason, "\n")
	switch result.Verdict {
	case verdict.Fail:
		testCase.Failure = &junitProblem{Message: plainLine(reason), Text: text}
		if len(result.Findings) > 0 {
			testCase.Failure.Message, testCase.Failure.Type = plainLine(result.Findings[0].Message), string(result.Findings[0].Check)
		}
	case verdict.Error:
		testCase.Error = &junitProblem{Message: plainLine(reason), Text: text}
	case verdict.Skip:
		testCase.Skipped = &junitProblem{Message: plainLine(reason)}
	case verdict.Pass:
		if len(result.Findings)+len(result.Waived)+len(result.Notes)+len(unjudgedLines(result))+len(baselineLines(result)) > 0 || result.Partial() {
			testCase.Output = text
		}
	}
	return testCase
}

func propertiesOf(result Result) *junitProperties {
	var all []junitProperty
	for _, outcome := range result.Checks {
		value := string(outcome.Status)
		if outcome.Reason != "" {
			value += ": " + outcome.Reason
		}
		all = append(all, junitProperty{plainLine("check." + string(outcome.Check)), plainLine(value)})
	}
	if result.Unplayed > 0 {
		all = append(all, junitProperty{"unplayed", fmt.Sprint(result.Unplayed)})
	}
	if text := extent(result); text != "" {
		all = append(all, junitProperty{"coverage", plainLine(text)})
	}
	if len(result.Known) > 0 {
		all = append(all, junitProperty{"known", fmt.Sprint(len(result.Known))})
	}
	if all == nil {
		return nil
	}
	return &junitProperties{all}
}
