package check

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/check/equiv"
	"github.com/rehearse/rehearse/internal/history"
)

// This file recognises the ways in which a controller says that it cannot do as it is asked. They only excuse.

// complaint matches the words of a status that tells of trouble.
var complaint = regexp.MustCompile(`(?i)error|fail|invalid|immutable|refus|reject|cannot|can't|unable|forbid|denied|block|ignor|degrad|stall|conflict|` +
	`duplicate|already|missing|requires|required|unsupported|not.?(supported|allowed|permitted|possible|applied|found)`)

// warningReasons returns the reasons of the Warning Events among some entries, each with the kind that it is about.
func warningReasons(entries []history.Entry) sets.Set[string] {
	reasons := sets.New[string]()
	for i := range entries {
		if change := entries[i].Change; change != nil && kube.IsEvent(change.Object) && change.Object.Object["type"] == "Warning" {
			text := func(path ...string) string {
				value, _, _ := unstructured.NestedString(change.Object.Object, path...)
				return value
			}
			reasons.Insert(cmp.Or(text("involvedObject", "kind"), text("regarding", "kind")) + " " + text("reason"))
		}
	}
	return reasons
}

// failures returns a word for each sign that a run's controllers did not get their work done.
func failures(entries []history.Entry) sets.Set[string] {
	const retries = 3
	signs, errors := warningReasons(entries), 0
	for i := range entries {
		switch entry := &entries[i]; {
		case entry.Change != nil && !kube.IsEventOrLock(entry.Change.Object):
			errors = 0
		case entry.Log != nil && entry.Log.Error:
			errors++
		case entry.Request != nil && slices.Contains([]int{http.StatusBadRequest, http.StatusForbidden, http.StatusUnprocessableEntity}, entry.Request.Code):
			signs.Insert("refused " + entry.Request.Resource)
		}
	}
	if errors >= retries {
		signs.Insert("errors")
	}
	return signs
}

// complains reports whether an object's status tells of trouble in a way that none of the other states does.
func complains(object kube.Key, state equiv.State, others ...equiv.State) bool {
	return slices.ContainsFunc(state.Paths(object, "status"), func(path string) bool {
		value := state.Value(object, path)
		if slices.ContainsFunc(others, func(other equiv.State) bool { return other.Value(object, path) == value }) {
			return false
		}
		if condition, isType := strings.CutSuffix(path, "].type"); isType {
			return state.Value(object, condition+"].status") == isTrue && complaint.MatchString(value)
		}
		// The name of a condition or of a field may be the complaint.
		return complaint.MatchString(value) || (value == isTrue || value == "true") && complaint.MatchString(path)
	})
}

// isTrue is the status of a condition that holds, as JSON.
const isTrue = `"True"`

// renamedKey returns the key by which states know an object that the scenario named.
func renamedKey(h *history.History, key kube.Key) kube.Key {
	key.Namespace, key.Name = h.Portable(key.Namespace), h.Portable(key.Name)
	return key
}
