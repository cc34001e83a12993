package recording

import (
	"slices"
	"strings"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/check/model"
	"github.com/rehearse/rehearse/internal/history"
)

func isDelete(request *history.Request) bool { return strings.HasPrefix(request.Verb, "delete") }

// withoutCleanup drops the deletes that end a test. One after which the test looked at what it did to
// something else is a step, and stays.
func (s *source) withoutCleanup(entries []int) []int {
	start := len(entries)
	for at, i := range slices.Backward(entries) {
		if request := s.request(i); isDelete(request) {
			start = at
		} else if !s.isRead(i) {
			break
		}
	}
	end, deleted := start, map[kube.Key]bool{}
	for at := start; at < len(entries); at++ {
		request := s.request(entries[at])
		if isDelete(request) {
			deleted[request.Key] = true
			for _, write := range request.Writes {
				deleted[kube.KeyOf(write.Object())] = true
			}
		} else if s.asserts(request, deleted, entries[at+1:]) {
			for end = at; end < len(entries) && s.isRead(entries[end]); {
				end++
			}
		}
	}
	return entries[:end]
}

// asserts reports whether a read among the last deletes does more than wait for one, or list what to delete next.
func (s *source) asserts(read *history.Request, deleted map[kube.Key]bool, later []int) bool {
	if read.Key.IsNamespace() || read.Verb == "watch" && read.Key.Name == "" && read.Labels == "" {
		return false
	}
	if len(read.Listed) == 0 {
		// An absence says something only of what was there, and went with something else.
		return slices.ContainsFunc(s.cluster.Records, func(r *model.Record) bool {
			return r.Key.GroupKind() == read.Key.GroupKind() && r.Key.Namespace == read.Key.Namespace &&
				(read.Key.Name == "" || read.Key.Name == r.Key.Name) && !deleted[r.Key]
		})
	}
	return slices.ContainsFunc(read.Listed, func(shown history.Delivery) bool {
		if deleted[shown.Key] {
			r := s.cluster.ByUID[shown.UID]
			return r != nil && !r.DeleteAsked // It has been made again.
		}
		return read.Key.Name != "" || !slices.ContainsFunc(later, func(i int) bool { return isDelete(s.request(i)) && s.request(i).Key == shown.Key })
	})
}
