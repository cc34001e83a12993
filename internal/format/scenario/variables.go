package scenario

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/rehearse/rehearse/internal/base/suggest"
	"github.com/rehearse/rehearse/internal/base/vars"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
)

var (
	variableName = regexp.MustCompile(`^[\pL_][\pL\pN_-]*$`)
	mockURL      = regexp.MustCompile(`^mocks\.(.+)\.(?:url|address)$`)
	// launchNames are replaced in a controller's env and args, as is PORT.name.
	launchNames = []string{"KUBECONFIG", "REPLICA", "WEBHOOK_CERT_DIR", "WEBHOOK_PORT"}
)

// MockOf returns the mock that a variable such as mocks.billing.url names.
func MockOf(variable string) (mock string, found bool) {
	if parts := mockURL.FindStringSubmatch(variable); parts != nil {
		return parts[1], true
	}
	return "", false
}

// IsReplyVariable reports whether a mock gives this variable its value, at each call.
func IsReplyVariable(name string) bool {
	return name == "CALL" || strings.HasPrefix(name, "path.") || strings.HasPrefix(name, "query.") || IsTimeVariable(name) || IsPodVariable(name)
}

// IsTimeVariable reports whether a reply's variable is NOW, with or without a format or an offset.
func IsTimeVariable(name string) bool {
	rest, found := strings.CutPrefix(name, "NOW")
	return found && (rest == "" || strings.ContainsAny(rest[:1], ".+-"))
}

// IsPodVariable reports whether a reply's variable is about the pod that was called.
func IsPodVariable(name string) bool { return name == "pod.name" || name == "pod.namespace" }

// UnknownReplyVariable words the complaint about another variable in a declared reply.
func UnknownReplyVariable(name string) string {
	return unknownVariable(name, []string{"CALL", "NOW", "pod.name", "pod.namespace", "path." + name[strings.IndexByte(name, '.')+1:]})
}

func unknownVariable(name string, choices []string) string {
	if prefix, rest, found := strings.Cut(name, "."); found {
		mock, _, _ := strings.Cut(rest, ".")
		choices = append(choices, "mocks."+mock+".url")
		if prefix != "PORT" {
			choices = append(choices, "env."+rest)
		}
	}
	if _, object, found := strings.Cut(name, ":"); found {
		choices = append(choices, "uid:"+object)
	}
	if len(name) < maxVariableName {
		if closest := suggest.Closest(name, choices); closest != "" {
			return "unknown variable ${" + name + "}; did you mean ${" + closest + "}?"
		}
	}
	if slices.Contains(choices, "env."+name) {
		return "unknown variable ${" + name + "}; did you mean ${env." + name + "}? $${ stands for a literal ${"
	}
	return "unknown variable ${" + name + "}; $${ stands for a literal ${"
}

const maxVariableName = 100

// DefineVariable lets the later steps use a variable that a step sets.
func (r *Reader) DefineVariable(at Position, name string) {
	r.checkNewVariable(at, name)
	if r.row.Get(name) != nil {
		r.Add(at, "%s is a variable of the cases already", name)
	}
	r.captures[name] = true
}

func (r *Reader) checkNewVariable(at Position, name string) {
	if !variableName.MatchString(name) {
		r.Add(at, "%q cannot name a variable: use letters, digits, _ and -", name)
	} else if name == "NAMESPACE" || name == "CALL" || slices.Contains(launchNames, name) {
		r.Add(at, "${%s} is a variable of Rehearse's own: choose another name", name)
	}
}

// eachVariable visits the variables in the scalars below node.
func (r *Reader) eachVariable(node *yamlfile.Node, visit func(node *yamlfile.Node, name string)) {
	node.Walk("", func(_ string, node *yamlfile.Node) {
		for _, name := range vars.Names(node.Text) {
			if !r.Full() {
				visit(node, name)
			}
		}
	})
}

// defined reports whether Rehearse defines a name, and records what is wrong with its use here.
func (r *Reader) defined(at Position, name string) bool {
	if object, isUID := strings.CutPrefix(name, "uid:"); isUID {
		_, err := ParseRef(object)
		r.Include(at, err)
		return true
	}
	if done, isCapture := r.captures[name]; isCapture {
		if !done {
			r.Add(at, "${%s} is used before the step that captures it", name)
		}
		return true
	}
	if r.row.Get(name) != nil {
		r.Add(at, "the value of one variable of a case cannot use another, here ${%s}", name)
		return true
	}
	_, isMock := MockOf(name)
	return isMock || name == "NAMESPACE" || strings.HasPrefix(name, "env.")
}

// names lists the variables that a misspelt one may have meant.
func (r *Reader) names() []string {
	names := append(slices.Collect(maps.Keys(r.captures)), "NAMESPACE")
	if r.row != nil {
		for _, variable := range r.row.Fields {
			names = append(names, variable.Key)
		}
	}
	return names
}

// checkVariables is for the text of steps, where every variable must be known.
func (r *Reader) checkVariables(node *yamlfile.Node, inReply bool) {
	r.eachVariable(node, func(node *yamlfile.Node, name string) {
		if !r.defined(node.At, name) && (!inReply || !IsReplyVariable(name)) {
			r.Add(node.At, "%s", unknownVariable(name, r.names()))
		}
	})
}

// checkObjectVariables is for objects, which may hold scripts and templates. There an unknown
// variable is a mistake only in a name, in a one-word value where it is all but a known one, or as
// a whole value that a match waits for.
func (r *Reader) checkObjectVariables(node *yamlfile.Node, inMatch bool) {
	for _, key := range [...]string{"name", "generateName", "namespace", "labels", "ownerReferences"} {
		r.checkVariables(node.Get("metadata").Get(key), false)
	}
	r.checkVariables(node.Get("ownedBy"), false)
	r.eachVariable(node, func(node *yamlfile.Node, name string) {
		if r.defined(node.At, name) || len(name) >= maxVariableName || strings.ContainsAny(node.Text, " \n") {
			return
		}
		_, alone := vars.Only(node.Text)
		near := slices.DeleteFunc(r.names(), func(known string) bool { return !allBut(name, known) })
		if alone && inMatch && variableName.MatchString(name) || suggest.Closest(name, near) != "" {
			r.Add(node.At, "%s", unknownVariable(name, r.names()))
		}
	})
}

// allBut reports whether two names could differ by a slip of the finger, and not by a whole word,
// as POD_NAMESPACE and NAMESPACE do.
func allBut(name, known string) bool {
	difference := len(name) - len(known)
	return len(known) >= 4 && difference >= -1 && difference <= 1 && strings.EqualFold(name[:min(1, len(name))], known[:1])
}
