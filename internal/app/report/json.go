package report

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
)

// JSON writes the report. Of the timelines it keeps only those that explain something.
func JSON(w io.Writer, report *Report) error {
	written := *report
	written.Version, written.NothingRan = Version, report.nothingRan()
	written.Results = append([]Result{}, report.Results...)
	for i, result := range written.Results {
		needed := result.Reason != "" || slices.ContainsFunc(result.Findings, func(finding Finding) bool {
			return finding.Replay == nil && failsOn(result, finding)
		})
		if !needed {
			written.Results[i] = withoutTimeline(result)
		}
	}
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(written)
}

func withoutTimeline(result Result) Result {
	result.Timeline = nil
	result.Findings = slices.Clone(result.Findings)
	for i, finding := range result.Findings {
		if finding.Replay == nil {
			result.Findings[i].Event = nil
		}
	}
	return result
}

// Read loads a report that JSON wrote.
func Read(path string) (*Report, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var report Report
	err = json.Unmarshal(data, &report)
	if report.Version != 0 && report.Version != Version {
		return nil, fmt.Errorf("%s: the report has version %d, and this command reads version %d", path, report.Version, Version)
	}
	if err == nil {
		err = report.validate()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: not a report written by --json: %w", path, err)
	}
	return &report, nil
}

func (r *Report) validate() error {
	if r.Version == 0 || r.Results == nil {
		return errors.New("it lacks a version or results")
	}
	if shard := r.Shard; shard != nil && (shard.Index < 0 || shard.Index >= shard.Count) {
		return fmt.Errorf("there is no shard %d/%d", shard.Index, shard.Count)
	}
	for _, result := range r.Results {
		if _, known := labels[result.Verdict]; !known {
			return fmt.Errorf("%q has the verdict %q", result.Scenario, result.Verdict)
		}
	}
	return nil
}
