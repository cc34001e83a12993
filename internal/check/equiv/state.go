package equiv

import (
	"encoding/base64"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/check/model"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history/diff"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// State is a cluster at one moment, renamed and without the fields that the cluster owns.
type State struct {
	groups groups
	// live holds every object as it was, for finding copies of its fields.
	live    map[kube.Key][]model.Record
	began   time.Time
	elapsed time.Duration
	timed   timed
}

type groups map[kube.Key]*group

// group is the objects that share a renamed key: one, unless their names are generated.
type group struct {
	count int
	// fields holds each leaf as JSON, or as a sorted JSON list where several share a path.
	fields     map[string]string
	example    kube.Key
	controller string
	// clusterMade objects were created by the cluster. Untouched ones were also never changed by a controller.
	clusterMade, untouched bool
}

const (
	// CountPath stands in a Difference for the number of objects under one renamed key.
	CountPath = "(objects)"
	// orderSuffix ends the path of a leaf that holds the order of a list.
	orderSuffix = ".(order)"
)

func sortedKeys(all groups) []kube.Key { return slices.SortedFunc(maps.Keys(all), kube.Key.Compare) }

// Snapshot returns the present state of a cluster.
func Snapshot(cluster *model.Cluster) State {
	return Only(cluster, func(*model.Record) bool { return true })
}

// Only returns the present state of the objects that pass a test.
func Only(cluster *model.Cluster, keep func(*model.Record) bool) State {
	n := newRenamer(cluster)
	state := State{groups: groups{}, live: map[kube.Key][]model.Record{}, began: cluster.Began, elapsed: cluster.Elapsed}
	leaves := map[kube.Key]map[string][]string{}
	for _, r := range cluster.Records {
		state.timed.note(r, n)
		if !r.Live || kube.IsEventOrLock(r.Object) || !keep(r) {
			continue
		}
		key := n.key(r.Key)
		if state.live[key] = append(state.live[key], *r); Derived(r) {
			continue
		}
		if state.groups[key] == nil {
			clusterMade := r.Creator == "" && !r.Given
			state.groups[key] = &group{example: r.Key, controller: cluster.Responsible(r), clusterMade: clusterMade, untouched: clusterMade && r.LastWriter == ""}
			leaves[key] = map[string][]string{}
		}
		state.groups[key].count++
		f := flattener{renamer: n, leaves: leaves[key], owned: ownedPaths(r), secret: diff.IsSecret(key, "data")}
		for name, value := range r.Object.Object {
			if name != "status" || !ownedStatus.Has(key.GroupKind().String()) {
				f.walk(diff.Field("", name), value)
			} else if status, isMap := value.(map[string]any); isMap {
				for _, written := range r.StatusWritten {
					f.walk(diff.Field(name, written), status[written])
				}
			}
		}
	}
	for key, g := range state.groups {
		g.fields = make(map[string]string, len(leaves[key]))
		for path, values := range leaves[key] {
			if g.fields[path] = values[0]; len(values) > 1 {
				slices.Sort(values)
				g.fields[path] = "[" + strings.Join(values, ",") + "]"
			}
		}
	}
	return state
}

// flattener collects the leaves of an object by path.
type flattener struct {
	*renamer
	leaves map[string][]string
	owned  []string
	secret bool
}

func (f *flattener) walk(path string, value any) {
	if commonFields.Has(path) {
		return
	}
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for name, field := range value {
			if name != scenario.RivalLabel {
				f.walk(diff.Field(path, f.text(name)), field)
			}
		}
	case []any:
		f.walkList(path, value)
	case string:
		if f.secret && strings.HasPrefix(path, "data") {
			if decoded, err := base64.StdEncoding.DecodeString(value); err == nil {
				value = string(decoded)
			}
		}
		f.add(path, diff.JSON(f.text(value)))
	default:
		if text := diff.JSON(value); f.time(text) == runTime {
			f.add(path, diff.JSON(runTime))
		} else {
			f.add(path, text)
		}
	}
}

// walkList files items under their name or type, or else their index. In status and metadata, items
// with no key share one path. Where paths lose the order, a leaf of its own holds it, except in the
// lists that the API defines as unordered: those of metadata, and conditions.
func (f *flattener) walkList(path string, items []any) {
	key, metadata := diff.ListKey(items), strings.HasPrefix(path, "metadata")
	var order []string
	for i, item := range items {
		switch {
		case key != "":
			order = append(order, f.text(diff.KeyValue(item, key)))
			f.walk(diff.Item(path, key, order[i]), item)
		case metadata || strings.HasPrefix(path, "status"):
			order = append(order, f.text(diff.JSON(item)))
			f.walk(path, item)
		default:
			f.walk(diff.Index(path, i), item)
		}
	}
	if len(order) > 1 && !metadata && !strings.HasSuffix(path, "onditions") {
		// The rank of each item leaves out its content, which the other leaves hold.
		sorted, ranks := slices.Sorted(slices.Values(order)), make([]int, len(order))
		for i, item := range order {
			ranks[i], _ = slices.BinarySearch(sorted, item)
		}
		f.add(path+orderSuffix, diff.JSON(ranks))
	}
}

func (f *flattener) add(path, leaf string) {
	if !isOwned(f.owned, path, leaf) {
		f.leaves[path] = append(f.leaves[path], leaf)
	}
}

// Export returns each object's fields, by path, as JSON, for comparison with a run on another backend.
// With one run on each there is no variation to measure, so it leaves out whatever would be a warning.
// It hides the values of Secrets.
func Export(cluster *model.Cluster) map[string]map[string]string {
	state, all, chosen, versions := Snapshot(cluster), map[string]map[string]string{}, sets.New[string](), sets.New[string]()
	for _, r := range cluster.Records {
		chosen.Insert(ownedValues(*r)...)
		versions.Insert(r.Object.GetResourceVersion())
	}
	for key, g := range state.groups {
		if g.untouched {
			continue
		}
		fields := map[string]string{CountPath: strconv.Itoa(g.count)}
		for path, value := range g.fields {
			text := strings.Trim(value, `"`)
			copied := chosen.Has(text) || versions.Has(text) && revisionHint.MatchString(path)
			if diff.IsSecret(key, path) {
				fields[path] = diff.Hidden
			} else if !copied && guess(verdict.Difference{Path: path, Want: value}, g.fields, nil) == "" {
				fields[path] = mask(path, value)
			}
		}
		name := strings.ToLower(key.GroupKind().String()) + "/" + maskIDsAndTimes(key.Name)
		if key.Namespace != "" && g.example.Namespace != cluster.History.Namespace {
			name += " in " + key.Namespace
		}
		all[name] = fields
	}
	return all
}
