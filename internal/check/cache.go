package check

import (
	"fmt"

	"github.com/rehearse/rehearse/internal/check/model"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

func judgeCache(e Evidence) Outcome {
	if !e.InProcess {
		return nothingToJudge("only the cache of an in-process controller can be watched")
	}
	found := newFindings(e.History)
	for i := range e.History.Entries {
		if entry := &e.History.Entries[i]; model.IsMark(entry, history.CacheMutated) {
			found.add(i, cacheFinding(entry.Controller, entry.Mark))
		}
	}
	return Outcome{Findings: found.list}
}

func cacheFinding(controller string, mark *history.Mark) verdict.Finding {
	finding := verdict.Finding{Check: scenario.CheckCache, Object: mark.Key, Detail: mark.Text}
	subject := "an object"
	if mark.Key != nil {
		subject = mark.Key.String()
	}
	for _, path := range mark.Paths {
		finding.Diff = append(finding.Diff, verdict.Difference{Path: path, Want: `"(as delivered)"`, Got: `"(changed in place)"`})
	}
	if len(finding.Diff) > 0 {
		subject += " (" + fieldList(finding.Diff) + ")"
	}
	finding.Message = fmt.Sprintf("%s changed %s inside its informer's cache; change a DeepCopy instead", controller, subject)
	return finding
}
