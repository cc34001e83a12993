// Package recording turns the history of a user's command into scenarios, one for each test.
//
// The history shows what a test wrote and read, but not which fields it asserted. So an expectation holds what
// a controller had done to the object when it was read, less whatever a replay of the writes does not repeat.
package recording

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rehearse/rehearse/internal/backend/apiserver"
	"github.com/rehearse/rehearse/internal/base/kinds"
	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/check/equiv"
	"github.com/rehearse/rehearse/internal/check/model"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
	"github.com/rehearse/rehearse/internal/launch/operator"
)

// Config says what to record.
type Config struct {
	Dir     string
	History *history.History
	// Controllers names those of the Operators that ran.
	Controllers []string
	Operators   map[string]*operator.Operator
	// Judge replays scenarios, with seeds that follow Seed.
	Judge verdict.Judge
	Seed  int64
	// Test says what is known of a namespace's test.
	Test func(namespace string) Test
}

// Test is what the history does not tell of a test.
type Test struct {
	Name string
	// Passed must be true for it to be recorded, since the last reads of a failed test are of a wrong state.
	Passed     bool
	Unverified bool
}

// Save writes the scenarios, and returns their files and what the user should know of them.
func Save(ctx context.Context, config Config) (files, notes []string, err error) {
	s := newSource(config)
	var drafts []*draft
	var failed []string
	for _, test := range s.tests() {
		d := s.newDraft(test)
		if known := config.Test(test.namespace); d != nil && !known.Passed {
			failed = append(failed, d.name)
		} else if d != nil {
			drafts = append(drafts, d)
		}
	}
	var replays sync.WaitGroup
	for _, d := range drafts {
		replays.Go(func() { d.complete(ctx) })
	}
	if replays.Wait(); ctx.Err() != nil {
		return nil, nil, context.Cause(ctx)
	}
	if failed != nil {
		notes = append(notes, "not recorded, since the command failed and did not say that they passed: "+strings.Join(failed, ", "))
	}
	for _, d := range drafts {
		if d.scenario != nil {
			file, err := write(config.Dir, d.scenario, files)
			if err != nil {
				return files, notes, err
			}
			files = append(files, file)
		}
		for _, note := range d.notes {
			notes = append(notes, fmt.Sprintf("the recording of %s %s", d.name, s.secrets.hider.Hide(note)))
		}
	}
	return files, notes, nil
}

// source is a history, with what every test's scenario needs of it.
type source struct {
	Config
	// cluster has been replayed to the end.
	cluster *model.Cluster
	states  model.States
	// edits lists the entries whose requests wrote to each object.
	edits      map[types.UID][]int
	repeatable func(r *model.Record, path string, value any) bool
	catalog    *kube.Catalog
	kinds      *kinds.Kinds
	// crds has the controllers' CRDs and the command's, by name.
	crds    map[string]*apiextensionsv1.CustomResourceDefinition
	secrets *secrets
}

func newSource(config Config) *source {
	h := config.History
	s := &source{
		Config: config, cluster: model.New(h).Advance(len(h.Entries)), states: model.StatesOf(h), edits: map[types.UID][]int{},
		crds: map[string]*apiextensionsv1.CustomResourceDefinition{},
	}
	for i, entry := range h.Entries {
		for _, request := range [...]*history.Request{entry.Request, entry.Input} {
			if request != nil && len(request.Writes) == 1 && request.Writes[0].After != nil {
				uid := request.Writes[0].After.GetUID()
				s.edits[uid] = append(s.edits[uid], i)
			}
		}
	}
	for _, r := range s.cluster.Records {
		crd := &apiextensionsv1.CustomResourceDefinition{}
		if r.Key.GroupKind() == crdKind && runtime.DefaultUnstructuredConverter.FromUnstructured(r.Object.Object, crd) == nil {
			s.crds[crd.Name] = &apiextensionsv1.CustomResourceDefinition{Spec: crd.Spec}
			s.crds[crd.Name].Name = crd.Name
		}
	}
	for _, op := range config.Operators {
		for _, crd := range op.CRDs {
			s.crds[crd.Name] = crd
		}
	}
	var crds []*apiextensionsv1.CustomResourceDefinition
	for _, name := range sortedKeys(s.crds) {
		crds = append(crds, s.crds[name])
	}
	s.repeatable, s.catalog, s.kinds = equiv.Repeatable(s.cluster), apiserver.Catalog(crds), kinds.New(crds)
	s.secrets = s.findSecrets()
	return s
}

var crdKind = schema.GroupKind{Group: apiextensionsv1.GroupName, Kind: "CustomResourceDefinition"}

// kindName returns the shortest name that leads to a kind at a version.
func (s *source) kindName(kind schema.GroupVersionKind) string {
	word := strings.ToLower(kind.Kind)
	names := []string{word, strings.TrimSuffix(word+"."+kind.Group, "."), word + "." + kind.Version + "." + kind.Group}
	for _, name := range names {
		if found, err := s.catalog.Resolve(name); err == nil && found.GroupKind() == kind.GroupKind() && (kind.Version == "" || found.Version == kind.Version) {
			return name
		}
	}
	return names[1]
}

func (s *source) isCustom(kind schema.GroupKind) bool {
	resource, _ := s.catalog.ForKind(kind)
	return s.crds[resource.Plural+"."+resource.Group] != nil
}

func (s *source) hasStatus(kind schema.GroupKind) bool {
	resource, _ := s.catalog.ForKind(kind)
	return slices.Contains(resource.Subresources, "status")
}

// request returns the command's write or read at an entry, or nil.
func (s *source) request(i int) *history.Request {
	switch entry := &s.History.Entries[i]; {
	case entry.Read != nil:
		return entry.Read
	case entry.Step == history.DuringCommand:
		return entry.Input
	}
	return nil
}

func (s *source) isRead(i int) bool { return s.History.Entries[i].Read != nil }
