package scenario

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// ParseRef reads KIND/NAME.
func ParseRef(text string) (Ref, error) {
	kind, name, _ := strings.Cut(text, "/")
	if kind == "" || name == "" || strings.Contains(name, "/") && !strings.Contains(name, "${") || strings.ContainsAny(kind, " \t\n") {
		hint := ""
		if strings.Count(text, "/") == 2 {
			hint = "; another namespace goes in namespace, and a group after the kind, as in foos.example.com/web"
		}
		return Ref{}, fmt.Errorf("expected KIND/NAME, such as deployment/web, not %q%s", text, hint)
	}
	return Ref{Kind: kind, Name: name}, nil
}

// String names the object, as deployment/web. One with a generated name ends in *.
func (m Manifest) String() string {
	return strings.ToLower(m.Object.GetKind()) + "/" + cmp.Or(m.Object.GetName(), m.Object.GetGenerateName()+"*")
}

// String says in a few words what the step does, such as "apply foo/web". It ignores Name.
func (s Step) String() string {
	switch {
	case s.Apply != nil:
		const shown = 3
		var names []string
		for _, manifest := range s.Apply[:min(len(s.Apply), shown)] {
			names = append(names, manifest.String())
		}
		if len(s.Apply) > shown {
			return fmt.Sprintf("apply %s and %d more", strings.Join(names, ", "), len(s.Apply)-shown)
		}
		return "apply " + strings.Join(names, ", ")
	case s.Patch != nil:
		return words("patch", s.Patch.Object.String(), s.Patch.Subresource)
	case s.Delete != nil && s.Delete.Cascade != "":
		return fmt.Sprintf("delete %s (%s)", s.Delete.Object, strings.ToLower(string(s.Delete.Cascade)))
	case s.Delete != nil:
		return "delete " + s.Delete.Object.String()
	case s.Expect != nil && s.Expect.Object.Name == "":
		var labels []string
		for _, key := range slices.Sorted(maps.Keys(s.Expect.Labels)) {
			labels = append(labels, key+"="+s.Expect.Labels[key])
		}
		return words("expect", s.Expect.Object.Kind, strings.Join(labels, ","))
	case s.Expect != nil:
		return "expect " + s.Expect.Object.String()
	case s.ExpectGone != nil:
		return "expectGone " + s.ExpectGone.String()
	case s.ExpectEvent != nil && s.ExpectEvent.Object != nil:
		return words("expectEvent", s.ExpectEvent.Type, s.ExpectEvent.Reason, "on", s.ExpectEvent.Object.String())
	case s.ExpectEvent != nil:
		return words("expectEvent", s.ExpectEvent.Type, s.ExpectEvent.Reason)
	case s.ExpectCalls != nil:
		return words("expectCalls", s.ExpectCalls.Mock, s.ExpectCalls.Route)
	case s.ExpectMail != nil:
		return "expectMail"
	case s.Capture != nil:
		return words("capture", s.Capture.As, "from", s.Capture.Object.String())
	case s.Mock != nil:
		return words("mock", s.Mock.Name, s.Mock.Route)
	case s.Wait != nil:
		return "wait " + spellDuration(*s.Wait)
	case s.Restart != nil:
		return words("restart", s.Restart.Controller)
	case s.Stop != nil:
		return words("stop", s.Stop.Controller)
	case s.Start != nil:
		return words("start", s.Start.Controller)
	case s.Restore != nil:
		return "restore"
	case s.Fault != nil:
		return "fault " + s.Fault.String()
	}
	return "empty step"
}

// String says what happens and where, such as "crash-after at create Deployment web #2".
func (f Fault) String() string {
	action := string(f.Do)
	switch f.Do {
	case FaultError:
		action = fmt.Sprintf("error %d", cmp.Or(f.Code, 500))
	case FaultDelay:
		action = "delay " + spellDuration(f.For)
	}
	if f.Times > 1 {
		action += fmt.Sprintf(" (%d times)", f.Times)
	}
	when := f.When
	var place string
	switch {
	case when.Mock != "":
		place = words("at mock", when.Mock, when.Route)
	case f.Do.OnWatch():
		place = words("on", cmp.Or(when.Kind, "every kind"), when.Name)
	case when.Subresource == "none":
		place = words("at", cmp.Or(when.Verb, "write"), when.Kind, when.Name)
	default:
		place = words("at", cmp.Or(when.Verb, "write"), when.Kind, when.Name, when.Subresource)
	}
	if when.Nth > 1 {
		place += fmt.Sprintf(" #%d", when.Nth)
	}
	if when.Controller != "" {
		place += " by " + when.Controller
	}
	return action + " " + place
}

// words joins those that are not empty.
func words(all ...string) string {
	return strings.Join(slices.DeleteFunc(all, func(word string) bool { return word == "" }), " ")
}
