package inputs

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/rehearse/rehearse/internal/app/report"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// SaveReplays runs an exploration and saves its replays in out, if that is set. The folder may hold
// inputs, as when earlier replays are run as scenarios: a replay that would change one gets another
// name. So does one that would be named after a secret.
func SaveReplays(read func() *Files, out string, explore func(out string) verdict.Result) verdict.Result {
	if out == "" {
		return explore("")
	}
	drafts := filepath.Join(out, ".rehearse-"+rand.Text())
	defer os.RemoveAll(drafts)
	result := explore(drafts)
	secretName := report.NameIsSecret(result)
	for _, finding := range result.Findings {
		if replay := finding.Replay; replay != nil && replay.File != "" {
			name := filepath.Base(replay.File)
			if secretName {
				name = string(finding.Check) + name[strings.LastIndex(name, "-"):]
			}
			var err error
			if replay.File, err = read().place(replay.File, filepath.Join(out, name)); err != nil {
				result.Notes = append(result.Notes, "a replay could not be saved: "+err.Error())
			}
		}
	}
	return result
}

// place moves a draft to a path or beside it, unless an input there says the same already.
func (f *Files) place(draft, path string) (string, error) {
	text, err := os.ReadFile(draft)
	if err != nil {
		return "", err
	}
	stem := strings.TrimSuffix(path, ".yaml")
	for n := 2; f.Has(path); n++ {
		if existing, err := os.ReadFile(path); err == nil && bytes.Equal(existing, text) {
			return path, nil
		}
		path = fmt.Sprintf("%s-%d.yaml", stem, n)
	}
	if err := os.Rename(draft, path); err != nil {
		return "", err
	}
	return path, nil
}
