package mailgun

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	jsonpatch "github.com/evanphx/json-patch/v5"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/cluster-api/util/patch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/rehearse/rehearse/controllers/mailgun/api/v1alpha1"
)

// report mirrors the object's record to its status. The status depends on nothing that it held
// before, so it comes back the same after a restore.
func (r *reconciler) report(ctx context.Context, object mailObject, situation standing) error {
	helper, err := patch.NewHelper(object, &pinnedClient{Client: r.client, version: object.GetResourceVersion()})
	if err != nil {
		return err
	}
	known := readRecord(object)
	if known.sent() {
		status := object.GetMailStatus()
		status.MessageID, status.Initialization.Provisioned = known.messageID, new(true)
	}
	if situation.owner == "" && known == (record{}) {
		// By Cluster API's contract, an object that has no owner yet is left alone.
		conditions.Delete(object, clusterv1.ReadyCondition)
		conditions.Delete(object, clusterv1.PausedCondition)
	} else {
		conditions.Set(object, readyCondition(known, situation))
		conditions.Set(object, pausedCondition(situation))
	}
	return helper.Patch(ctx, object, patch.WithOwnedConditions{Conditions: []string{clusterv1.ReadyCondition, clusterv1.PausedCondition}})
}

func readyCondition(known record, situation standing) metav1.Condition {
	ready := metav1.Condition{Type: clusterv1.ReadyCondition, Status: metav1.ConditionFalse}
	switch {
	case known.sent():
		ready.Status, ready.Reason = metav1.ConditionTrue, infrav1.ReasonSent
	case situation.obstacle != nil:
		ready.Reason, ready.Message = situation.obstacle.reason, situation.obstacle.message
	case known.pending():
		ready.Status, ready.Reason = metav1.ConditionUnknown, infrav1.ReasonUnconfirmed
		ready.Message = "Mailgun may have taken the mail; waiting for its events to tell"
	case known.refusedMail != "":
		ready.Reason, ready.Message = infrav1.ReasonRefused, known.refusal
	default:
		ready.Reason, ready.Message = infrav1.ReasonPostponed, known.refusal
	}
	return ready
}

func pausedCondition(situation standing) metav1.Condition {
	if situation.paused() {
		return metav1.Condition{Type: clusterv1.PausedCondition, Status: metav1.ConditionTrue, Reason: clusterv1.PausedReason, Message: situation.obstacle.message}
	}
	return metav1.Condition{Type: clusterv1.PausedCondition, Status: metav1.ConditionFalse, Reason: clusterv1.NotPausedReason}
}

var errReplaced = errors.New("the object was replaced by another of its name")

// refresh reads object again, and fails if it is not the same object.
func refresh(ctx context.Context, live client.Reader, object client.Object) error {
	// Decoding into a used object would keep the map entries that the server has dropped.
	fresh := reflect.New(reflect.TypeOf(object).Elem())
	if err := live.Get(ctx, client.ObjectKeyFromObject(object), fresh.Interface().(client.Object)); err != nil {
		return err
	}
	if fresh.Interface().(client.Object).GetUID() != object.GetUID() {
		return errReplaced
	}
	reflect.ValueOf(object).Elem().Set(fresh.Elem())
	return nil
}

// pinnedClient keeps the patch helper to one object. The helper addresses it by name and locks
// only conditions, so it could give one object's receipt to a namesake, whose mail would then
// never be sent.
type pinnedClient struct {
	client.Client
	// version is the latest resourceVersion known to be this object's.
	version string
}

func (c *pinnedClient) Get(ctx context.Context, _ client.ObjectKey, object client.Object, _ ...client.GetOption) error {
	err := refresh(ctx, c.Client, object)
	if err == nil {
		c.version = object.GetResourceVersion()
	}
	return err
}

func (c *pinnedClient) Status() client.SubResourceWriter {
	return pinnedStatus{SubResourceWriter: c.Client.Status(), pin: c}
}

type pinnedStatus struct {
	client.SubResourceWriter
	pin *pinnedClient
}

func (s pinnedStatus) Patch(ctx context.Context, object client.Object, change client.Patch, options ...client.SubResourcePatchOption) error {
	data, err := change.Data(object)
	if err != nil {
		return err
	}
	locked, err := jsonpatch.MergeMergePatches(data, fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q}}`, s.pin.version))
	if err != nil {
		return err
	}
	if err := s.SubResourceWriter.Patch(ctx, object, client.RawPatch(change.Type(), locked), options...); err != nil {
		return err
	}
	s.pin.version = object.GetResourceVersion()
	return nil
}
