package engine

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/kube"
	"github.com/rehearse/rehearse/internal/scenario"
	"github.com/rehearse/rehearse/internal/tap"
)

// authored is what the scenario itself has written.
type authored struct {
	// applied holds each object as it was last applied, to tell which fields were left out since.
	applied map[kube.Key]*kube.Object
	// created lists what the scenario or the setup made, in order.
	created []kube.Key
	setup   map[kube.Key]bool
	// status marks the objects whose status it wrote, and finalizers holds those that it added.
	status     map[kube.Key]bool
	finalizers map[kube.Key][]string
}

func newAuthored() authored {
	return authored{
		applied: map[kube.Key]*kube.Object{}, setup: map[kube.Key]bool{},
		status: map[kube.Key]bool{}, finalizers: map[kube.Key][]string{},
	}
}

// input records one of the harness's own writes.
func (r *run) input(request history.Request, write history.Write, err error) {
	var refusal apierrors.APIStatus
	switch {
	case err == nil:
		request.Code, request.Key, request.Writes = http.StatusOK, kube.KeyOf(write.Object()), []history.Write{write}
	case errors.As(err, &refusal):
		request.Code, request.Error = int(refusal.Status().Code), err.Error()
	default:
		request.Error = err.Error()
	}
	r.recorder.Add(history.Entry{Input: &request})
}

func (r *run) create(resource kube.Resource, object *kube.Object) (*kube.Object, error) {
	created, err := r.client.Create(r.ctx, resource, object)
	request := history.Request{Verb: "create", Key: kube.KeyOf(object), Resource: resource.Plural}
	if err != nil {
		body, _ := object.MarshalJSON() // The request was made of it.
		request.Sent = tap.SentSecret(request.Key, body)
	}
	r.input(request, history.Write{After: created}, err)
	return created, err
}

func (r *run) patch(resource kube.Resource, before *kube.Object, patch kube.Patch) (*kube.Object, error) {
	key := kube.KeyOf(before)
	after, err := r.client.Patch(r.ctx, resource, key.Namespace, key.Name, patch)
	if err == nil && after.GetKind() != resource.Kind {
		after, err = r.client.Get(r.ctx, resource, key.Namespace, key.Name)
	}
	request := history.Request{Verb: "patch", Key: key, Resource: resource.Plural, Subresource: patch.Subresource}
	if err != nil {
		request.Sent = tap.SentSecret(key, patch.Body)
	}
	r.input(request, history.Write{Before: before, After: after}, err)
	return after, err
}

func (r *run) remove(resource kube.Resource, before *kube.Object, cascade metav1.DeletionPropagation) error {
	key := kube.KeyOf(before)
	err := r.client.Delete(r.ctx, resource, key.Namespace, key.Name, metav1.DeleteOptions{PropagationPolicy: &cascade})
	write := history.Write{Before: before}
	if err == nil {
		if after, _ := r.get(target{resource, key}); after != nil && after.GetUID() == before.GetUID() {
			write.After = after
		}
	}
	r.input(history.Request{Verb: "delete", Key: key, Resource: resource.Plural, Cascade: string(cascade)}, write, err)
	return err
}

// noteFinalizers remembers the finalizers that a write of the scenario added.
func (r *run) noteFinalizers(before, after *kube.Object, written []byte) {
	key := kube.KeyOf(after)
	for _, finalizer := range after.GetFinalizers() {
		if (before == nil || !slices.Contains(before.GetFinalizers(), finalizer)) && strings.Contains(string(written), finalizer) {
			r.authored.finalizers[key] = append(r.authored.finalizers[key], finalizer)
		}
	}
}

// judgeWrite compares the server's answer to a step's write with the one that the step expects.
func (r *run) judgeWrite(step scenario.Step, key kube.Key, err error) error {
	var refusal apierrors.APIStatus
	wanted := step.Rejected
	switch {
	case err != nil && !errors.As(err, &refusal):
		return err
	case err == nil && wanted == nil:
		return nil
	case err == nil:
		return r.fail(&key, nil, "the server accepted %s, which it should have rejected", step)
	case wanted == nil:
		return r.fail(&key, nil, "the server rejected %s: %v", step, err)
	}
	status := refusal.Status()
	// A webhook's refusal may carry only a code.
	reason := cmp.Or(string(status.Reason), strings.ReplaceAll(http.StatusText(int(status.Code)), " ", ""))
	if wanted.Reason != "" && wanted.Reason != reason {
		return r.fail(&key, nil, "%s was rejected as %s, not as %s: %v", step, reason, wanted.Reason, err)
	}
	if !strings.Contains(status.Message, wanted.Message) {
		return r.fail(&key, nil, "%s was rejected with a message that lacks %q: %v", step, wanted.Message, err)
	}
	return nil
}

func (r *run) patchStep(step scenario.Step) error {
	t, before, err := r.need(step.Patch.Object)
	if err != nil {
		return err
	}
	body, err := json.Marshal(step.Patch.Body)
	if err != nil {
		return r.mistake(err)
	}
	after, err := r.patch(t.resource, before, kube.Patch{Type: step.Patch.Type, Body: body, Subresource: step.Patch.Subresource})
	if err == nil {
		r.noteFinalizers(before, after, body)
		r.authored.status[t.key] = r.authored.status[t.key] || step.Patch.Subresource == "status"
	}
	return r.judgeWrite(step, t.key, err)
}

func (r *run) deleteStep(step scenario.Step) error {
	t, before, err := r.need(step.Delete.Object)
	if err != nil {
		return err
	}
	cascade := cmp.Or(step.Delete.Cascade, metav1.DeletePropagationBackground)
	// A real collector takes its time, during which a controller sees a terminating owner.
	lingers := cascade == metav1.DeletePropagationForeground && r.simulator != nil && !step.NoSettle
	if lingers {
		r.simulator.PauseCollector(true)
		defer r.simulator.PauseCollector(false)
	}
	if err := r.judgeWrite(step, t.key, r.remove(t.resource, before, cascade)); err != nil || !lingers {
		return err
	}
	defer r.recorder.Provoke()
	if err := r.settle(); err != nil {
		return err
	}
	if collected, err := r.collectOneDependent(before); err != nil || !collected {
		return err
	}
	return r.settle()
}

// collectOneDependent runs the paused collector until a dependent of owner is gone, so that a
// controller also sees its terminating owner without that child.
func (r *run) collectOneDependent(owner *kube.Object) (collected bool, err error) {
	var dependents []kube.Key
	for key, object := range r.recorder.Objects() {
		if metav1.IsControlledBy(object, owner) {
			dependents = append(dependents, key)
		}
	}
	r.simulator.PauseCollector(false)
	defer r.simulator.PauseCollector(true)
	for len(dependents) > 0 {
		if err := r.world.Sync(r.ctx); err != nil {
			return false, err
		}
		collected = slices.ContainsFunc(dependents, func(key kube.Key) bool { return r.recorder.Object(key) == nil })
		if collected || !r.simulator.Pending() {
			break
		}
		if err := r.simulator.Step(r.ctx); err != nil {
			return false, err
		}
		if r.bubble != nil {
			r.bubble.Wait()
		}
	}
	return collected, nil
}

func (r *run) waitStep(length time.Duration) error {
	if r.bubble == nil && length > longestRealWait {
		return needsVirtualTime(length)
	}
	return r.elapse(length)
}
