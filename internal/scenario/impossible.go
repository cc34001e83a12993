package scenario

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/rehearse/rehearse/internal/vars"
	"github.com/rehearse/rehearse/internal/yamlfile"
)

// impossibilities collects the names, namespaces, labels and patterns of a step that nothing could
// have, whatever its kind. Something so named is always absent, so the step could not fail.
type impossibilities struct {
	step     Step
	mistakes *yamlfile.Mistakes
}

// refuseImpossible runs when a step is read, and again when its variables have their values.
func (s Step) refuseImpossible(mistakes *yamlfile.Mistakes) {
	i := impossibilities{s, mistakes}
	switch {
	case s.Patch != nil:
		i.ref(&s.Patch.Object)
	case s.Delete != nil:
		i.ref(&s.Delete.Object)
	case s.Capture != nil:
		i.ref(&s.Capture.Object)
	case s.Expect != nil:
		i.ref(&s.Expect.Object)
		i.ref(s.Expect.OwnedBy)
		i.labels(s.Expect.Labels)
	case s.ExpectGone != nil:
		i.ref(s.ExpectGone)
	case s.ExpectEvent != nil:
		i.event(s.ExpectEvent)
	case s.ExpectMail != nil:
		i.mail(s.ExpectMail)
	case s.Fault != nil && strings.Contains(s.Fault.When.Name, "*"):
		mistakes.Add(s.Locate("when", "name"), "a fault takes a whole name, with no *: leave name out to hit any object of the kind")
	}
	for _, manifest := range s.Apply {
		i.ref(manifest.OwnedBy)
	}
}

func (i impossibilities) ref(ref *Ref) {
	if ref == nil {
		return
	}
	at := ref.At
	if at.Line == 0 {
		at = i.step.At
	}
	switch name := vars.Sample(ref.Name); {
	case strings.Contains(name, "/"):
		i.mistakes.Add(at, "no object can be named %q: a name has no /, and another namespace goes in namespace", ref.Name)
	case strings.Contains(strings.TrimSuffix(name, "*"), "*"):
		i.mistakes.Add(at, "in %q, * can stand only at the end, for the rest of a name", ref.Name)
	}
	if namespace := vars.Sample(ref.Namespace); namespace != "" && validation.IsDNS1123Label(namespace) != nil {
		i.mistakes.Add(i.step.Locate("namespace"), "no namespace can be named %q: it takes up to 63 lower-case letters, digits and -%s", ref.Namespace, noStar(namespace))
	}
}

func noStar(text string) string {
	if strings.Contains(text, "*") {
		return "; * is no wildcard here"
	}
	return ""
}

func (i impossibilities) labels(labels map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		if value := labels[key]; validation.IsQualifiedName(vars.Sample(key)) != nil || validation.IsValidLabelValue(vars.Sample(value)) != nil {
			i.mistakes.Add(i.step.Locate("labels", key), "no object can have the label %s=%s%s", key, value, noStar(key+value))
		}
	}
}

// wildcard is a * that reads as part of a glob or of a regular expression.
var wildcard = regexp.MustCompile(`^\*(?:$| ?[\pL\pN@])|[\pL\pN:] ?\*$|\.\*|\pL(?:\*| \* )\pL`)

// literal refuses a wildcard in text that nothing must have. Where something must have it, the step
// fails, and says why.
func (i impossibilities) literal(count *int, key, text, compared string) {
	if count != nil && *count == 0 && wildcard.MatchString(text) {
		i.mistakes.Add(i.step.Locate(key), "* is no wildcard in %s, which is %s, so count: 0 checks nothing", key, compared)
	}
}

func (i impossibilities) event(event *ExpectEvent) {
	i.ref(event.Object)
	if reason := event.Reason; strings.Contains(reason, "*") || strings.TrimSpace(reason) != reason {
		i.mistakes.Add(i.step.Locate("reason"), "reason is compared whole, and no Event has the reason %q%s", reason, noStar(reason))
	}
	i.literal(event.Count, "message", event.Message, "a substring")
}

func (i impossibilities) mail(mail *ExpectMail) {
	i.literal(mail.Count, "from", mail.From, "compared whole")
	for _, address := range mail.To {
		i.literal(mail.Count, "to", address, "compared whole")
	}
	i.literal(mail.Count, "subject", mail.Subject, "compared whole")
	i.literal(mail.Count, "text", mail.Text, "a substring")
}

// checkExpanded words its error with no place, which the caller adds.
func (s Step) checkExpanded() error {
	var mistakes yamlfile.Mistakes
	s.refuseImpossible(&mistakes)
	if mistake, found := errors.AsType[*yamlfile.Mistake](mistakes.Err()); found {
		return errors.New(mistake.Message)
	}
	return nil
}

// partialStar is a * that shares a name or an item of a path with other characters.
var partialStar = regexp.MustCompile(`[^.\[]\*|\*[^.\[\]]`)

// CheckWaivers records the entries of allow that cover more, or less, than they seem to.
func CheckWaivers(allow *yamlfile.Node, mistakes *yamlfile.Mistakes) {
	for _, waiver := range allow.Each() {
		if verbs, found := waiver.Field("verbs"); found && verbs.Value.IsBlank() {
			mistakes.Add(verbs.At, "verbs has no value, and so would waive every verb: name some, or leave it out")
		}
		if path := waiver.Get("path"); path != nil && partialStar.MatchString(path.Text) && !strings.Contains(path.Text, `"`) {
			mistakes.Add(path.At, "in a path, * stands for a whole name or item, as in status.conditions[*].message, and not for part of one")
		}
	}
}
