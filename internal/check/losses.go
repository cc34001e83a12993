package check

import (
	"encoding/base64"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/check/model"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/diff"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// damage is a way to destroy an object or a part of it.
type damage string

const (
	deletion  damage = "delete"
	roll      damage = "roll"
	overwrite damage = "overwrite"
	shrink    damage = "shrink"
)

// lossKind is what losses in different runs have in common.
type lossKind struct {
	damage damage
	// subject is the object's name in every run. It ends in * if several objects may share it.
	subject kube.Key
	// field is the value of a Secret that was overwritten.
	field string
}

// loss is a destructive write by a controller.
type loss struct {
	lossKind
	// step is that of the checkpoint that follows the entry.
	entry, step int
	refused     bool
	// rewound says that its step is a rewind or an upgrade, which shares the checkpoint of the step before.
	rewound bool
	// object is the state before the write.
	object *kube.Object
	diff   []verdict.Difference
	// rested says that the run has come to rest since the object appeared, and established that a step has ended.
	rested, established bool
	// others counts the other objects of its subject, and had all of them at the last checkpoint.
	others, had int
	// rounds counts its repeats in the step, a second or more apart, and latest is the time of the last.
	rounds int
	latest time.Duration
}

// lossLog is what one run kept and lost.
type lossLog struct {
	losses []loss
	// counts holds the number of objects of each subject at the checkpoint of each step.
	counts map[int]map[kube.Key]int
	// removed holds, by step, the subjects of which the scenario or the cluster deleted an object.
	removed map[int]sets.Set[kube.Key]
	// secrets holds the first value of each field that a controller stored in a Secret.
	secrets map[lossKind]string
}

// lossReader replays a history into a lossLog.
type lossReader struct {
	lossLog
	history *history.History
	// shared holds the portable keys that every fault-free run used.
	shared sets.Set[kube.Key]
	// live leaves out what is being deleted.
	live     map[types.UID]*kube.Object
	appeared map[types.UID]int
	present  map[kube.Key]int
	rewinds  sets.Set[int]
	// deletes holds the entry at which a controller deleted an object, which may follow the change.
	deletes                            map[types.UID]int
	at, step, lastRest, lastCheckpoint int
}

// portableKey leaves out of an object's key the run's namespace and the suffix of a generated name.
func portableKey(h *history.History, object *kube.Object) kube.Key {
	key := kube.KeyOf(object)
	if prefix := model.GeneratedPrefix(object); prefix != "" {
		key.Name = prefix + "*"
	}
	key.Namespace, key.Name = portable(h, key.Namespace), portable(h, key.Name)
	return key
}

func portable(h *history.History, text string) string {
	if h.Namespace == "" {
		return text
	}
	return strings.ReplaceAll(text, h.Namespace, "${NAMESPACE}")
}

// sharedKeys returns the portable keys that all the runs used.
func sharedKeys(runs []*history.History) (shared sets.Set[kube.Key]) {
	for i, h := range runs {
		used := sets.New[kube.Key]()
		for j := range h.Entries {
			if change := h.Entries[j].Change; change != nil {
				used.Insert(portableKey(h, change.Object))
			}
		}
		if i > 0 {
			used = used.Intersection(shared)
		}
		shared = used
	}
	return shared
}

func lossesOf(h *history.History, shared sets.Set[kube.Key]) lossLog {
	r := lossReader{
		lossLog: lossLog{counts: map[int]map[kube.Key]int{}, removed: map[int]sets.Set[kube.Key]{}, secrets: map[lossKind]string{}},
		history: h, shared: shared, rewinds: sets.New[int](),
		live: map[types.UID]*kube.Object{}, appeared: map[types.UID]int{}, present: map[kube.Key]int{}, deletes: map[types.UID]int{},
	}
	entries, checkpoints := h.Entries[:model.EndOfSteps(h)], model.Checkpoints(h)
	for i := range entries {
		for _, write := range writesOf(&entries[i]) {
			if write.Before != nil && isDelete(entries[i].Request) && !model.Terminating(write.Before) {
				r.deletes[write.Before.GetUID()] = i
			}
		}
	}
	for r.at = range entries {
		entry := &entries[r.at]
		if r.step = entry.Step; len(checkpoints) > 0 {
			r.step = entries[checkpoints[0]].Step
		}
		switch {
		case len(checkpoints) > 0 && checkpoints[0] == r.at:
			r.counts[r.step], r.lastCheckpoint, checkpoints = maps.Clone(r.present), r.at, checkpoints[1:]
		case entry.Mark != nil && entry.Mark.Rewind != nil, model.IsMark(entry, history.Upgraded):
			r.rewinds.Insert(entry.Step)
		case model.IsMark(entry, history.Rest):
			r.lastRest = r.at
		case entry.Change != nil && !kube.IsEventOrLock(entry.Change.Object):
			r.see(entry.Change.Object, entry.Change.Type == watch.Deleted)
		case entry.Request != nil && entry.Request.IsWrite():
			r.readRefusal(entry.Request)
			for _, write := range writesOf(entry) {
				r.see(write.Object(), write.After == nil)
				r.readTemplate(write)
				r.readSecret(write)
			}
		}
	}
	return r.lossLog
}

func writesOf(entry *history.Entry) (all []history.Write) {
	for _, edit := range model.Edits(entry) {
		all = append(all, edit.Write)
	}
	return all
}

func isDelete(request *history.Request) bool {
	return strings.HasPrefix(request.Verb, "delete") || request.Subresource == "eviction"
}

// subjectOf lumps together the objects of a kind whose names differ between runs.
func (r *lossReader) subjectOf(object *kube.Object) kube.Key {
	key := portableKey(r.history, object)
	if !r.shared.Has(key) {
		key.Namespace, key.Name = "", "*"
	}
	return key
}

// see takes in a state of an object, from a change or from the request that made it, whichever is first.
func (r *lossReader) see(object *kube.Object, deleted bool) {
	uid, subject := object.GetUID(), r.subjectOf(object)
	if _, known := r.appeared[uid]; !known {
		r.appeared[uid], r.live[uid] = r.at, object
		r.present[subject]++
	}
	switch {
	case r.live[uid] == nil:
		return
	case !deleted && !model.Terminating(object):
		r.live[uid] = object
		return
	}
	if entry, byController := r.deletes[uid]; byController {
		r.add(loss{lossKind: lossKind{damage: deletion}, entry: entry, object: r.live[uid]})
	} else {
		r.removed[r.step] = r.removed[r.step].Clone().Insert(subject)
	}
	delete(r.live, uid)
	r.present[subject]--
}

// add completes a loss. Only deletes that succeed count more than once in a step, since pods that are
// being rolled anyway lose little by a second roll.
func (r *lossReader) add(l loss) {
	appeared := r.appeared[l.object.GetUID()]
	l.subject, l.step, l.rested, l.established = r.subjectOf(l.object), r.step, appeared < r.lastRest, appeared < r.lastCheckpoint
	l.others, l.had = r.present[l.subject]-1, r.counts[r.history.Entries[r.lastCheckpoint].Step][l.subject]
	l.rewound = r.rewinds.Has(l.step)
	l.rounds, l.latest = 1, r.history.Entries[r.at].At
	at := slices.IndexFunc(r.losses, func(earlier loss) bool {
		return earlier.lossKind == l.lossKind && earlier.step == l.step && earlier.refused == l.refused && earlier.established == l.established
	})
	if at >= 0 && l.latest-r.losses[at].latest >= time.Second {
		r.losses[at].rounds++
		r.losses[at].latest = l.latest
	}
	if at < 0 || l.damage == deletion && !l.refused {
		r.losses = append(r.losses, l)
	}
}

// rollingKinds replace their pods when their template changes.
var rollingKinds = sets.New("Deployment.apps", "StatefulSet.apps", "DaemonSet.apps")

func (r *lossReader) readTemplate(write history.Write) {
	if !rollingKinds.Has(kube.KeyOf(write.Object()).GroupKind().String()) {
		return
	}
	changed := slices.DeleteFunc(diff.Objects(write.Before, write.After), func(d verdict.Difference) bool {
		return !diff.Covers("spec.template", d.Path) || strings.Contains(d.Path, scenario.RivalLabel)
	})
	if len(changed) > 0 {
		r.add(loss{lossKind: lossKind{damage: roll}, entry: r.at, object: write.Before, diff: changed})
	}
}

func (r *lossReader) readSecret(write history.Write) {
	if write.After == nil || !diff.IsSecret(kube.KeyOf(write.After), "data") {
		return
	}
	data, _, _ := unstructured.NestedStringMap(write.After.Object, "data")
	for name, encoded := range data {
		kind := lossKind{overwrite, r.subjectOf(write.After), diff.Field("data", name)}
		if value, _ := base64.StdEncoding.DecodeString(encoded); r.secrets[kind] == "" {
			r.secrets[kind] = portable(r.history, string(value))
		}
	}
	if write.Before == nil {
		return
	}
	old, _, _ := unstructured.NestedStringMap(write.Before.Object, "data")
	for _, name := range slices.Sorted(maps.Keys(old)) {
		if old[name] != "" && old[name] != data[name] {
			changed := verdict.Difference{Path: diff.Field("data", name), Want: old[name], Got: data[name]}
			r.add(loss{
				lossKind: lossKind{damage: overwrite, field: changed.Path}, entry: r.at, object: write.Before,
				diff: diff.Hide(kube.KeyOf(write.Before), []verdict.Difference{changed}),
			})
		}
	}
}

// The stored object is valid, so a field that the server calls invalid is one that the write would change.
var (
	invalidTemplate = regexp.MustCompile(`(: |\[|, )spec\.template[.:]`)
	smallerClaim    = regexp.MustCompile(`spec\.resources\.requests\.storage: Forbidden: field can ?not be less`)
)

// readRefusal notes a destructive write that was stopped by something other than the controller's own guard.
// A precondition gives 409, and the disruption budget that an eviction asks about gives 429.
func (r *lossReader) readRefusal(request *history.Request) {
	guarded := slices.Contains([]int{http.StatusNotFound, http.StatusConflict, http.StatusTooManyRequests}, request.Code)
	if request.Code < http.StatusBadRequest || request.Code == http.StatusNotImplemented || guarded || request.Fault == scenario.FaultError {
		return
	}
	l := loss{entry: r.at, refused: true}
	switch kind := request.Key.GroupKind().String(); {
	case isDelete(request):
		l.damage = deletion
	case request.Verb == "create":
		return
	case rollingKinds.Has(kind) && invalidTemplate.MatchString(request.Error):
		l.damage = roll
	case kind == "PersistentVolumeClaim" && smallerClaim.MatchString(request.Error):
		l.damage = shrink
	default:
		return
	}
	for _, l.object = range r.live {
		if kube.KeyOf(l.object) == request.Key {
			r.add(l)
		}
	}
}
