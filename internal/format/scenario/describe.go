package scenario

import (
	"cmp"
	"fmt"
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

// String says what happens and where, such as "crash-after at create Deployment web #2".
func (f Fault) String() string {
	action := string(f.Do)
	switch f.Do {
	case FaultError:
		action = fmt.Sprintf("error %d", cmp.Or(f.Code, 500))
	case FaultDelay:
		action = "delay " + SpellDuration(f.For)
	}
	if f.Times > 1 && f.Do.OnWatch() {
		action += fmt.Sprintf(" (%d steps)", f.Times)
	} else if f.Times > 1 {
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
