package report

import (
	"encoding/json"
	"net/url"
	"regexp"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/base/secret"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/diff"
	"github.com/rehearse/rehearse/internal/history/verdict"
	"github.com/rehearse/rehearse/internal/launch/operator"
)

var (
	// secretPath matches the fields of a Secret that hold its data.
	secretPath = regexp.MustCompile(`^\.?(data|stringData)\b|last-applied-configuration`)
	// secretName matches a Secret as kubectl names it, in a message or a key.
	secretName = regexp.MustCompile(`(?i)\bsecrets?\b`)
	// quotedCEL matches an expression as a message quotes it.
	quotedCEL = regexp.MustCompile("(?s)`.*`")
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
	values secret.Values
	// public names are no secret even if a Secret repeats one, or a part of one.
	public secret.Names
}

func newSecrets() secrets {
	s := secrets{values: secret.Values{}, public: secret.Names{}}
	s.values.AddInherited()
	return s
}

func findSecrets(result verdict.Result, origin Origin) secrets {
	s := newSecrets()
	for _, controller := range origin.Operators {
		s.inOperator(controller)
	}
	if origin.Scenario != nil {
		origin.Scenario.AddSecrets(s.values, s.public)
	}
	s.inHistory(result.History)
	for _, finding := range result.Findings {
		s.inFinding(finding)
	}
	for _, finding := range result.Waived {
		s.inFinding(finding)
	}
	return s
}

func (s secrets) inOperator(controller *operator.Operator) {
	s.values.AddLaunch(controller.Env, controller.Args)
	s.public.Add(controller.Name, controller.Namespace)
	for _, objects := range [...][]*kube.Object{controller.Setup, controller.Manifests} {
		for _, object := range objects {
			s.inObject(object)
		}
	}
	for _, crd := range controller.CRDs {
		s.public.Add(crd.Name, crd.Spec.Names.Kind)
	}
	for name, definition := range controller.Mocks {
		s.public.Add(name)
		s.public.Add(definition.Hosts...)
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
		if entry.Call != nil {
			if called, err := url.Parse(entry.Call.URL); err == nil {
				s.public.Add(called.Hostname())
			}
		}
		for _, request := range [...]*history.Request{entry.Request, entry.Input} {
			if request == nil {
				continue
			}
			s.public.Add(request.Key.Group, request.Key.Kind, request.Resource)
			s.inSecret(request.Sent)
			for _, write := range request.Writes {
				s.inObject(write.Before)
				s.inObject(write.After)
			}
		}
	}
}

func (s secrets) inFinding(finding verdict.Finding) {
	if key := finding.Object; key != nil {
		s.public.Add(key.Group, key.Kind, key.Namespace, key.Name)
	}
	if mayBeSecret(finding) {
		s.values.AddCEL(quotedCEL.FindString(finding.Message))
		for _, difference := range finding.Diff {
			s.inField(difference.Path, difference.Want)
			s.inField(difference.Path, difference.Got)
		}
	}
	for _, other := range finding.Also {
		s.inFinding(other)
	}
	if finding.Replay != nil {
		s.inHistory(finding.Replay.History)
	}
}

// inField takes one field of a Secret, with its value as JSON.
func (s secrets) inField(path, encoded string) {
	var value any
	if secretPath.MatchString(path) && encoded != diff.Hidden && json.Unmarshal([]byte(encoded), &value) == nil {
		s.values.AddData(value)
	}
}

func (s secrets) inObject(object *kube.Object) {
	if object == nil {
		return
	}
	key := kube.KeyOf(object)
	s.public.Add(object.GetAPIVersion(), key.Kind, key.Namespace, key.Name)
	if isSecret(key) {
		s.inSecret(object)
	}
}

func (s secrets) inSecret(object *kube.Object) {
	if object != nil {
		s.values.AddData([]any{object.Object["data"], object.Object["stringData"]})
	}
}
