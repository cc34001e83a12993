package report

import (
	"fmt"
	"slices"

	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
	"github.com/rehearse/rehearse/internal/launch/console"
	"github.com/rehearse/rehearse/internal/launch/operator"
)

// How much of a controller's past a finding shows.
const (
	lastRequests = 8
	lastLogs     = 6
)

// Origin is what a report needs to know beyond the engine's answer. Every field is optional.
type Origin struct {
	Index int
	// Scenario and Operators are searched for secrets to mask, as the history is.
	Scenario  *scenario.Scenario
	Operators []*operator.Operator
	// Strict makes a warning fail the scenario.
	Strict bool
	// Timelines keeps the histories, as timelines.
	Timelines bool
	// Rerun is the command that repeats the result, and Replay makes the one that runs a saved file.
	Rerun  string
	Replay func(file string) string
}

// Convert makes the reported form of a result, with its secrets masked.
func Convert(from verdict.Result, origin Origin) Result {
	mask := findSecrets(from, origin).masker()
	result := Result{
		Index:       origin.Index,
		Scenario:    mask.name(from.Scenario),
		At:          from.At,
		Tags:        append([]string{}, from.Tags...),
		Controllers: append([]string{}, from.Controllers...),
		Backend:     from.Backend,
		Seed:        from.Seed,
		Verdict:     from.Verdict,
		Reason:      mask.text(from.Reason),
		BadInput:    from.BadInput,
		Clock:       from.Clock,
		Runs:        from.Runs,
		Seconds:     from.Seconds,
		Exploration: from.Exploration,
		Specs:       from.Specs,
		Findings:    []Finding{},
		Unplayed:    from.Unplayed,
		Notes:       mask.texts(from.Notes),
		Rerun:       origin.Rerun,
		endState:    from.EndState,
	}
	if result.Scenario != from.Scenario {
		result.Rerun = "" // It would spell the name out.
	}
	if from.EndState != nil {
		result.mask = mask
	}
	for _, outcome := range from.Checks {
		outcome.Reason = mask.text(outcome.Reason)
		result.Checks = append(result.Checks, outcome)
	}
	for _, part := range from.Coverage {
		part.Name = mask.text(part.Name)
		result.Coverage = append(result.Coverage, part)
	}
	for _, plan := range from.Listed {
		plan.Name = mask.text(plan.Name)
		result.Listed = append(result.Listed, plan)
	}
	if origin.Strict && result.Verdict == verdict.Pass && len(from.Findings) > 0 {
		result.Verdict = verdict.Fail
	}
	c := converter{origin: origin, mask: mask, head: from.At, history: from.History}
	if origin.Timelines {
		c.timeline = newTimeline(from.History, mask)
		result.Timeline = c.timeline.events
	}
	for _, finding := range from.Findings {
		result.Findings = append(result.Findings, c.finding(finding))
	}
	slices.SortStableFunc(result.Findings, errorsFirst)
	for _, finding := range from.Waived {
		result.Waived = append(result.Waived, c.outline(finding))
	}
	return result
}

func errorsFirst(a, b Finding) int {
	switch a.Severity {
	case b.Severity:
		return 0
	case verdict.SeverityError:
		return -1
	}
	return 1
}

type converter struct {
	origin   Origin
	mask     *masker
	head     scenario.Position
	history  *history.History
	timeline timeline
}

// outline converts a finding without its evidence.
func (c converter) outline(from verdict.Finding) Finding {
	return Finding{
		Check:      from.Check,
		Severity:   from.Severity,
		Message:    c.mask.message(from.Message, mayBeSecret(from)),
		Cause:      c.mask.message(from.Cause, mayBeSecret(from)),
		At:         from.At,
		Controller: from.Controller,
		Object:     from.Object,
		Mock:       from.Mock,
		Verb:       from.Verb,
		Field:      from.Field,
		Waiver:     from.Waiver,
	}
}

func (c converter) finding(from verdict.Finding) Finding {
	finding := c.outline(from)
	// The head of the scenario would tell the reader nothing.
	if from.At != c.head {
		finding.Source = c.mask.source(sourceLines(from.At), from.Object != nil && isSecret(*from.Object))
	}
	finding.Diff = c.mask.differences(from.Diff, mayBeSecret(from))
	finding.Detail = c.mask.text(from.Detail)
	for _, other := range from.Also {
		finding.Also = append(finding.Also, c.outline(other))
	}
	past, events := c.history, c.timeline
	if replay := from.Replay; replay != nil {
		past, events = replay.History, timeline{}
		if c.origin.Timelines {
			events = newTimeline(past, c.mask)
		}
		finding.Replay = &Replay{
			Story:       c.mask.texts(replay.Story),
			File:        replay.File,
			Unconfirmed: replay.Unconfirmed,
			Shown:       replay.Shown,
			Reruns:      replay.Reruns,
			Race:        replay.Race,
			Forced:      replay.Forced,
			Plan:        replay.Plan,
			Plans:       replay.Plans,
			Timeline:    events.events,
		}
		if replay.File != "" && c.origin.Replay != nil {
			finding.Replay.Rerun = c.origin.Replay(replay.File)
		}
	}
	if past == nil {
		return finding
	}
	if index, found := events.ofEntry[entryToMark(past, from)]; found {
		finding.Event = &index
	}
	finding.Requests, finding.Logs = c.lastActs(past.Entries[:evidenceEnd(past, from)], from.Controller)
	return finding
}

// entryToMark returns the entry that offends, or else the one that begins the finding's step, or -1.
func entryToMark(past *history.History, finding verdict.Finding) int {
	if finding.Entry >= 0 {
		return finding.Entry
	}
	return slices.IndexFunc(past.Entries, func(entry history.Entry) bool {
		return entry.Step == finding.Step && entry.Mark != nil && entry.Mark.Kind == history.StepBegan
	})
}

// evidenceEnd returns how many entries had happened by the time of a finding.
func evidenceEnd(past *history.History, finding verdict.Finding) int {
	if finding.Entry >= 0 && finding.Entry < len(past.Entries) {
		return finding.Entry + 1
	}
	if finding.Step >= 0 {
		for i, entry := range slices.Backward(past.Entries) {
			if entry.Step == finding.Step {
				return i + 1
			}
		}
	}
	return len(past.Entries)
}

// lastActs returns the last requests and log lines of one controller, or of all of them.
func (c converter) lastActs(entries []history.Entry, controller string) (requests, logs []string) {
	requestTail, logTail := tail{limit: lastRequests}, tail{limit: lastLogs}
	for _, entry := range slices.Backward(entries) {
		if controller != "" && entry.Controller != controller {
			continue
		}
		switch {
		case entry.Log != nil && !logTail.full:
			if text := console.WithoutStack(c.mask.text(entry.Log.Text)); text != "" {
				logTail.prepend(entry, clip(text, maxLine))
			}
		case requestTail.full:
		case entry.Request != nil && (!entry.Request.IsEventOrLock() || failed(entry.Request.Code)):
			requestTail.prepend(entry, withFault(describeRequest(entry.Request, c.mask), entry.Request.Fault))
		case entry.Call != nil:
			requestTail.prepend(entry, withFault(describeCall(entry.Call, c.mask), entry.Call.Fault))
		}
		if requestTail.full && logTail.full {
			break
		}
	}
	return requestTail.lines(), logTail.lines()
}

func withFault(text string, fault scenario.Action) string {
	if fault == "" {
		return text
	}
	return fmt.Sprintf("%s  <- fault: %s", text, fault)
}

// tail gathers lines from the last to the first, and folds repeats so that a retry loop does not
// crowd out what led to it.
type tail struct {
	limit int
	full  bool
	items []tailItem
}

type tailItem struct {
	at, text string
	times    int
}

func (t *tail) prepend(entry history.Entry, text string) {
	switch {
	case len(t.items) > 0 && t.items[0].text == text:
		t.items[0].times++
	case len(t.items) == t.limit:
		t.full = true
	default:
		t.items = slices.Insert(t.items, 0, tailItem{at: fmt.Sprintf("%.3fs", entry.At.Seconds()), text: text, times: 1})
	}
}

func (t *tail) lines() []string {
	var lines []string
	for _, item := range t.items {
		line := fmt.Sprintf("%*s  %s", len(t.items[len(t.items)-1].at), item.at, item.text)
		if item.times > 1 {
			line += fmt.Sprintf("  (%d times)", item.times)
		}
		lines = append(lines, line)
	}
	return lines
}
