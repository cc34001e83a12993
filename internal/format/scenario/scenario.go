// Package scenario reads and writes scenario files.
//
// Its types hold a scenario after loading: short forms spelt out, manifest paths read, and one
// Scenario for each row of cases. Their JSON form travels between processes and is not the file
// format.
package scenario

import (
	"strings"
	"time"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
)

// Position is a place in a file.
type Position = yamlfile.Position

// Scenario is one story told to one or more controllers.
type Scenario struct {
	At          Position
	Name        string
	Description string
	Controllers []string
	Tags        []string
	// Given objects exist, status included, before the controllers start.
	Given []Manifest
	// Backends, when set, are the only ones that run it.
	Backends []string
	Env      map[string]string
	Args     []string
	// ManualWorkloads leaves the status of pods and workloads to the scenario.
	ManualWorkloads bool
	// Simulate adds to the simulated cluster, and FailingPods makes its pods fail.
	Simulate    []Feature    `json:",omitempty"`
	FailingPods []FailingPod `json:",omitempty"`
	Allow       []Waiver
	// Checks adds to those that every run gets.
	Checks []Check
	// Seed, when set, pins the interleaving whatever the run's seed is.
	Seed *int64
	// RecoverWithin bounds the wait after a fault. Zero means the clock's default.
	RecoverWithin time.Duration
	Steps         []Step
	// HasOtherCases says that its document has further rows of cases.
	HasOtherCases bool `json:",omitempty"`
	// Warnings are doubts about its file, for a run to report.
	Warnings []yamlfile.Mistake `json:",omitempty"`
	// Source places its fields in its file. It is nil in a scenario that was not loaded.
	Source *yamlfile.Node `json:"-"`
}

// Manifest is an object as a scenario gives it.
type Manifest struct {
	At     Position
	Object *kube.Object
	// OwnedBy becomes the object's controlling owner.
	OwnedBy *Ref
	// Source places the object's fields in their file. It may be nil.
	Source *yamlfile.Node `json:"-"`
}

// Describes reports whether the manifest is that of an object of a run in some namespace.
func (m Manifest) Describes(namespace string, key kube.Key) bool {
	named := kube.KeyOf(m.Object)
	if named.Namespace == "" && key.Namespace == namespace || key.Namespace == "" {
		named.Namespace = key.Namespace
	}
	named.Namespace, named.Name = strings.ReplaceAll(named.Namespace, "${NAMESPACE}", namespace), strings.ReplaceAll(named.Name, "${NAMESPACE}", namespace)
	return named == key
}

// Ref names an object as kubectl does.
type Ref struct {
	At Position
	// Kind is as written: deploy, Deployment or foos.example.com.
	Kind string
	// Name may end in *, for the oldest object whose generateName is what stands before it.
	Name string
	// Namespace is empty for the scenario's own.
	Namespace string
}

func (r Ref) String() string { return r.Kind + "/" + r.Name }

// Check names a promise that a controller is held to.
type Check string

// The checks.
const (
	CheckExpect     Check = "expect"
	CheckSettles    Check = "settles"
	CheckIdempotent Check = "idempotent"
	CheckOwnership  Check = "ownership"
	CheckCleanup    Check = "cleanup"
	CheckRBAC       Check = "rbac"
	CheckAlive      Check = "alive"
	CheckCache      Check = "cache"
	CheckElection   Check = "election"
	CheckEffects    Check = "effects"
	CheckRecovers   Check = "recovers"
	CheckPreserves  Check = "preserves"
	CheckRepairs    Check = "repairs"
	CheckConverges  Check = "converges"
	CheckIsolated   Check = "isolated"
	CheckTruthful   Check = "truthful"
)

// Waiver silences findings of one check. Each field that is set narrows it.
type Waiver struct {
	At    Position `json:"-"`
	Check Check    `json:"check"`
	// Kind is any name that kubectl takes for a kind, or the name of a mock.
	Kind  string   `json:"kind,omitempty"`
	Verbs []string `json:"verbs,omitempty"`
	// Path, such as status.lastSeen, covers that field and those below it.
	Path    string `json:"path,omitempty"`
	Because string `json:"because"`
}
