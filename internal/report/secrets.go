package report

import (
	"encoding/base64"
	"encoding/json"
	"regexp"
	"strings"

	"github.com/rehearse/rehearse/internal/diff"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/kube"
	"github.com/rehearse/rehearse/internal/scenario"
	"github.com/rehearse/rehearse/internal/vars"
	"github.com/rehearse/rehearse/internal/verdict"
)

var (
	// secretPath matches the fields of a Secret that hold its data.
	secretPath = regexp.MustCompile(`^\.?(data|stringData)\b|last-applied-configuration`)
	// secretVariable matches the names of environment variables that hold credentials.
	secretVariable = regexp.MustCompile(`(?i)(password|passwd|secret|token|credentials?|(api|access|private|_)key)$`)
	// secretName matches a Secret as kubectl names it, in a message or a key.
	secretName = regexp.MustCompile(`(?i)\bsecrets?\b`)
	// dataExpression matches CEL over a Secret's data as a message quotes it, and celLiteral the
	// strings in that, keys of the data included.
	dataExpression = regexp.MustCompile("`[^`]*self\\.data[^`]*`")
	celLiteral     = regexp.MustCompile(`(data\[)?(?:"([^"]*)"|'([^']*)')`)
)

func isSecret(key kube.Key) bool { return diff.IsSecret(key, "data") }

// mayBeSecret reports whether a finding's diff may be that of a Secret.
func mayBeSecret(finding verdict.Finding) bool {
	if finding.Object != nil {
		return isSecret(*finding.Object)
	}
	return secretName.MatchString(finding.Message)
}

// secrets gathers the values that must not be shown.
type secrets struct {
	values map[string]bool
	// names are those of the run's objects. They are public even if a Secret repeats one.
	names map[string]bool
}

func findSecrets(result verdict.Result, origin Origin) secrets {
	s := secrets{values: map[string]bool{}, names: map[string]bool{}}
	for _, controller := range origin.Operators {
		s.inEnv(controller.Env)
		for _, object := range controller.Setup {
			s.inObject(object)
		}
	}
	s.inScenario(origin.Scenario)
	s.inHistory(result.History)
	for _, finding := range result.Findings {
		s.inFinding(finding)
	}
	for _, finding := range result.Waived {
		s.inFinding(finding)
	}
	return s
}

func (s secrets) inEnv(env map[string]string) {
	for name, value := range env {
		if !secretVariable.MatchString(name) {
			continue
		}
		if value, err := vars.Text(value, vars.Env); err == nil {
			s.values[value] = true
		}
	}
}

func (s secrets) inScenario(from *scenario.Scenario) {
	if from == nil {
		return
	}
	s.inEnv(from.Env)
	for _, manifest := range from.Given {
		s.inObject(manifest.Object)
	}
	for _, step := range from.Steps {
		for _, manifest := range step.Apply {
			s.inObject(manifest.Object)
		}
		if step.Expect != nil && secretName.MatchString(step.Expect.Object.Kind) {
			s.inContent(step.Expect.Match)
		}
		if step.Patch != nil && secretName.MatchString(step.Patch.Object.Kind) {
			s.inPatch(step.Patch.Body)
		}
	}
}

func (s secrets) inPatch(body any) {
	switch body := body.(type) {
	case map[string]any:
		s.inContent(body)
	case []any:
		for _, item := range body {
			operation, _ := item.(map[string]any)
			if path, _ := operation["path"].(string); secretPath.MatchString(strings.TrimPrefix(path, "/")) {
				s.inValue(operation["value"])
			}
		}
	}
}

func (s secrets) inHistory(from *history.History) {
	if from == nil {
		return
	}
	for _, entry := range from.Entries {
		if entry.Change != nil {
			s.inObject(entry.Change.Object)
		}
		for _, request := range [...]*history.Request{entry.Request, entry.Input} {
			if request == nil {
				continue
			}
			for _, write := range request.Writes {
				s.inObject(write.Before)
				s.inObject(write.After)
			}
		}
	}
}

func (s secrets) inFinding(finding verdict.Finding) {
	if mayBeSecret(finding) {
		for _, expression := range dataExpression.FindAllString(finding.Message, -1) {
			for _, literal := range celLiteral.FindAllStringSubmatch(expression, -1) {
				if isKey := literal[1] != ""; !isKey {
					s.inValue(literal[2] + literal[3])
				}
			}
		}
		for _, difference := range finding.Diff {
			s.inField(difference.Path, difference.Want)
			s.inField(difference.Path, difference.Got)
		}
	}
	if finding.Replay != nil {
		s.inHistory(finding.Replay.History)
	}
}

// inField takes one field of a Secret, with its value as JSON.
func (s secrets) inField(path, encoded string) {
	var value any
	if secretPath.MatchString(path) && encoded != diff.Hidden && json.Unmarshal([]byte(encoded), &value) == nil {
		s.inValue(value)
	}
}

func (s secrets) inObject(object *kube.Object) {
	if object == nil {
		return
	}
	s.names[object.GetName()] = true
	if isSecret(kube.KeyOf(object)) {
		s.inContent(object.Object)
	}
}

func (s secrets) inContent(secret map[string]any) {
	s.inValue(secret["data"])
	s.inValue(secret["stringData"])
}

func (s secrets) inValue(value any) {
	switch value := value.(type) {
	case map[string]any:
		for _, item := range value {
			s.inValue(item)
		}
	case string:
		s.values[value] = true
		if decoded, err := base64.StdEncoding.DecodeString(value); err == nil {
			s.values[string(decoded)] = true
		}
	}
}
