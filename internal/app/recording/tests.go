package recording

import (
	"slices"
	"strings"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/history"
)

// test is the requests that make one scenario.
type test struct {
	// namespace is empty if the command used none.
	namespace string
	// made lists the namespaces among its parts that the command created.
	made    []string
	entries []int
}

// part is what a test takes whole or not at all: a namespace that the command made or put a reconciled object
// in, or one object elsewhere. Each life of a name is a part of its own.
type part struct {
	key     kube.Key
	entries []int
	// ended is the entry of its deletion, or else the end of the history.
	began, ended int
	// until is where the test of a namespace ends.
	until         int
	made, hasRoot bool
	// text is all that was written to it, as JSON.
	text strings.Builder
}

func (p *part) mentions(other *part) bool {
	name, text := other.key.Name, p.text.String()
	return strings.Contains(text, `"`+name+`"`) || other.key.IsNamespace() && (strings.Contains(text, "."+name+".svc") || isDistinctive(name) && strings.Contains(text, name))
}

func namespaceKey(name string) kube.Key { return kube.Key{Kind: "Namespace", Name: name} }

// tests divides the command's requests. A request does not say which test sent it, so one outside a test's
// namespace goes by what mentions what, and failing that by time.
func (s *source) tests() (tests []test) {
	parts, looseReads := s.parts()
	namespaces := slices.DeleteFunc(slices.Clone(parts), func(p *part) bool { return !p.key.IsNamespace() })
	if len(namespaces) == 0 {
		namespaces = []*part{{key: namespaceKey(""), ended: len(s.History.Entries)}}
	}
	for _, p := range namespaces {
		// A test that leaves its namespace behind is over once it is silent and another has begun.
		if p.until = p.ended; p.ended == len(s.History.Entries) && p != namespaces[len(namespaces)-1] {
			p.until = p.entries[len(p.entries)-1] + 1
		}
	}
	runningAt := func(entry int) []*part {
		return slices.DeleteFunc(slices.Clone(namespaces), func(p *part) bool { return entry < p.began || entry > p.until })
	}
	members, claimed := map[*part][]*part{}, map[*part]bool{}
	for _, own := range namespaces {
		members[own] = withMentioned([]*part{own}, parts)
		for _, member := range members[own][1:] {
			claimed[member] = claimed[member] || !member.key.IsNamespace() || own.hasRoot
		}
	}
	for _, own := range namespaces {
		if claimed[own] && !own.hasRoot {
			continue
		}
		for _, p := range parts {
			if running := runningAt(p.began); !p.key.IsNamespace() && !claimed[p] && p.key.GroupKind() != crdKind && overlaps(own, p) &&
				(len(running) == 0 || slices.Contains(running, own)) {
				members[own] = append(members[own], p)
			}
		}
		t := s.newTest(own, append(members[own], s.definitionsFor(members[own], parts)...))
		for _, i := range looseReads {
			running := runningAt(i)
			if slices.Contains(running, own) && (len(running) == 1 || isDistinctive(own.key.Name) && strings.Contains(s.request(i).Key.Name, own.key.Name)) {
				t.entries = append(t.entries, i)
			}
		}
		slices.Sort(t.entries)
		t.entries = s.withoutCleanup(slices.Compact(t.entries))
		tests = append(tests, t)
	}
	return tests
}

func overlaps(own, p *part) bool { return p.began < own.until && p.ended > own.began }

// withMentioned adds to a test's namespace what it refers to, and the objects that refer to it.
func withMentioned(members, parts []*part) []*part {
	own := members[0]
	for i := 0; i < len(members); i++ {
		for _, p := range parts {
			refersBack := i == 0 && !p.key.IsNamespace() && own.key.Name != "" && p.mentions(own)
			if p.key.GroupKind() != crdKind && overlaps(own, p) && !slices.Contains(members, p) && (refersBack || members[i].mentions(p)) {
				members = append(members, p)
			}
		}
	}
	return members
}

// definitionsFor returns the command's CRDs of the kinds that some parts, or the controllers, write.
func (s *source) definitionsFor(members, parts []*part) (crds []*part) {
	used := map[string]bool{}
	use := func(request *history.Request) { used[request.Resource+"."+request.Key.Group] = true }
	for _, member := range members {
		for _, i := range member.entries {
			use(s.request(i))
		}
	}
	for _, entry := range s.History.Entries {
		if entry.Request != nil && entry.Request.IsWrite() {
			use(entry.Request)
		}
	}
	for _, p := range parts {
		if p.key.GroupKind() == crdKind && used[p.key.Name] && overlaps(members[0], p) {
			crds = append(crds, p)
		}
	}
	return crds
}

func (s *source) newTest(own *part, members []*part) test {
	t := test{namespace: own.key.Name}
	for _, member := range members {
		if member.made && member.key.IsNamespace() {
			t.made = append(t.made, member.key.Name)
		}
		for _, i := range member.entries {
			if i < own.until && (i >= own.began || !s.isRead(i)) {
				t.entries = append(t.entries, i)
			}
		}
	}
	return t
}

// parts also returns the reads of what the command never wrote.
func (s *source) parts() (parts []*part, looseReads []int) {
	ofTests := s.testNamespaces()
	current := map[kube.Key]*part{}
	for i := range s.History.Entries {
		request := s.request(i)
		if request == nil || request.IsLock() || request.Key.IsEvent() && !s.isRead(i) || s.isShipped(request.Key) {
			continue
		}
		key := request.Key
		if len(request.Writes) == 1 {
			key = kube.KeyOf(request.Writes[0].Object())
		}
		target := key
		if ofTests[key.Scope()] {
			key = namespaceKey(key.Scope())
		} else if key.IsNamespace() {
			continue
		}
		creates := target == key && len(request.Writes) == 1 && request.Writes[0].Before == nil
		p := current[key]
		switch {
		case p == nil && s.isRead(i):
			looseReads = append(looseReads, i)
			continue
		case p == nil, creates:
			p = &part{key: key, began: i, ended: len(s.History.Entries), made: creates}
			current[key], parts = p, append(parts, p)
		}
		p.entries = append(p.entries, i)
		p.hasRoot = p.hasRoot || !s.isRead(i) && s.cluster.Reconciler(target.GroupKind()) != ""
		if request.Body != nil {
			p.text.Write(request.Body.JSON)
		}
		if request.Verb == "delete" && target == key && len(request.Writes) == 1 {
			p.ended = min(p.ended, i)
		}
	}
	return parts, looseReads
}

// testNamespaces returns those that the command made or put a reconciled object in, or failing that any that it
// wrote in.
func (s *source) testNamespaces() map[string]bool {
	ofTests, written := map[string]bool{}, map[string]bool{}
	for i := range s.History.Entries {
		request := s.request(i)
		if request == nil || len(request.Writes) == 0 || request.IsEventOrLock() || request.Key.Scope() == "" || s.isShipped(request.Key) {
			continue
		}
		written[request.Key.Scope()] = true
		if request.Key.IsNamespace() && request.Writes[0].Before == nil || s.cluster.Reconciler(request.Key.GroupKind()) != "" {
			ofTests[request.Key.Scope()] = true
		}
	}
	if len(ofTests) == 0 {
		return written
	}
	return ofTests
}

// isShipped reports whether an object is part of a controller's installation, which every run has or can do without.
func (s *source) isShipped(key kube.Key) bool {
	for _, op := range s.Operators {
		for _, crd := range op.CRDs {
			if key.GroupKind() == crdKind && key.Name == crd.Name {
				return true
			}
		}
		if slices.ContainsFunc(op.Manifests, func(object *kube.Object) bool { return kube.KeyOf(object) == key }) {
			return true
		}
	}
	return false
}
