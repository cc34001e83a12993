package apiserver

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/utils/ptr"
	kjson "sigs.k8s.io/json"

	"github.com/rehearse/rehearse/internal/backend/apiserver/store"
	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
)

func (c *call) deleteOptions() (*metav1.DeleteOptions, error) {
	options := &metav1.DeleteOptions{}
	var err error
	switch media := c.contentType(); {
	case len(c.body) == 0:
		err = metav1.Convert_url_Values_To_v1_DeleteOptions(&c.query, options, nil)
	case media == runtime.ContentTypeJSON || media == "":
		err = kjson.UnmarshalCaseSensitivePreserveInts(c.body, options)
	case media == runtime.ContentTypeYAML:
		err = utilyaml.Unmarshal(c.body, options)
	case media == runtime.ContentTypeProtobuf:
		err = decodeProtobuf(c.body, options)
	default:
		return nil, unsupportedMedia(mediaTypes(c.kind))
	}
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	c.dryRun = len(options.DryRun) > 0
	if warning := c.kind.Rules.OrphanWarning; warning != "" && options.PropagationPolicy == nil && orphanDependents(options) == nil {
		c.warn(warning)
	}
	return options, invalidOptions("DeleteOptions", metavalidation.ValidateDeleteOptions(options))
}

func (c *call) delete() (reply, error) {
	options, err := c.deleteOptions()
	if err != nil {
		return reply{}, err
	}
	result, gone, err := c.deleteOne(options)
	if err != nil {
		return reply{}, err
	}
	c.afterWrite(c.kind)
	if gone && !c.kind.Rules.ReturnsDeleted {
		details := &metav1.StatusDetails{Name: c.name, Group: c.kind.Group, Kind: c.kind.Plural, UID: result.Meta().UID}
		return statusReply(http.StatusOK, &metav1.Status{Status: metav1.StatusSuccess, Details: details}), nil
	}
	if result, err = c.view(result); err != nil {
		return reply{}, err
	}
	if orphan := orphanDependents(options); !gone && orphan != nil && !*orphan {
		return c.objectReply(http.StatusAccepted, result), nil
	}
	return c.objectReply(http.StatusOK, result), nil
}

func orphanDependents(options *metav1.DeleteOptions) *bool {
	return options.OrphanDependents //nolint:staticcheck // clients may still send it
}

func (c *call) deleteCollection() (reply, error) {
	options, err := c.deleteOptions()
	if err != nil {
		return reply{}, err
	}
	items, meta, err := c.page()
	if err != nil {
		return reply{}, err
	}
	defer c.afterWrite(c.kind)
	for _, item := range items {
		c.name = item.Meta().Name
		if _, _, err := c.deleteOne(options); err != nil && !apierrors.IsNotFound(err) {
			return reply{}, err
		}
	}
	return c.listReply(items, meta), nil
}

// deleteOne removes an object or marks it, and returns its last state at the storage version.
func (c *call) deleteOne(options *metav1.DeleteOptions) (result *store.Version, gone bool, err error) {
	for {
		stored := c.stored()
		if stored == nil {
			return nil, false, apierrors.NewNotFound(c.kind.Resource(), c.name)
		}
		if err := c.checkPreconditions(stored.Meta(), options.Preconditions); err != nil {
			return nil, false, err
		}
		if err := c.admitDeletion(stored, options); err != nil {
			return nil, false, err
		}
		if result, gone, err = c.attemptDeletion(stored, options); !errors.Is(err, store.ErrRaced) {
			return result, gone, err
		}
	}
}

func (c *call) checkPreconditions(meta *metav1.ObjectMeta, wanted *metav1.Preconditions) error {
	var err error
	switch {
	case wanted == nil:
		return nil
	case wanted.UID != nil && *wanted.UID != meta.UID:
		err = fmt.Errorf("the UID in the precondition (%s) does not match the UID in record (%s). The object might have been deleted and then recreated", *wanted.UID, meta.UID)
	case wanted.ResourceVersion != nil && *wanted.ResourceVersion != meta.ResourceVersion:
		err = fmt.Errorf("the ResourceVersion in the precondition (%s) does not match the ResourceVersion in record (%s). The object might have been modified", *wanted.ResourceVersion, meta.ResourceVersion)
	default:
		return nil
	}
	return apierrors.NewConflict(schema.GroupResource{Group: c.kind.Group, Resource: c.kind.Kind}, c.name, err)
}

func (c *call) attemptDeletion(stored *store.Version, options *metav1.DeleteOptions) (result *store.Version, gone bool, err error) {
	marked := strategy.Copy(stored.Object)
	changed, gone := markDeleted(stored.Kind, marked, options)
	result = stored
	if changed {
		if marked, err = stored.Kind.Normalize(marked); err != nil {
			return nil, false, err
		}
		if c.dryRun {
			result = store.NewVersion(stored.Kind, marked)
		} else if !stored.Same(marked) {
			result, err = c.store.Put(stored, stored.Kind, marked)
		}
	}
	if gone && err == nil && !c.dryRun {
		result, err = c.store.Remove(result)
	}
	return result, gone, err
}

// markDeleted does to an object what a delete does. It reports whether that is to be stored, and
// whether the object then goes.
func markDeleted(kind *strategy.Kind, object strategy.Object, options *metav1.DeleteOptions) (changed, gone bool) {
	meta, rules, now := strategy.Meta(object), &kind.Rules, metav1.NewTime(time.Now())
	if rules.Terminate != nil && meta.DeletionTimestamp == nil {
		meta.DeletionTimestamp = &now
		setPropagation(meta, rules, options)
		rules.Terminate(object)
		return true, false
	}
	if rules.Held != nil && rules.Held(object) {
		return false, false
	}
	requested := options.GracePeriodSeconds
	if requested != nil && *requested < 0 {
		requested = ptr.To[int64](1)
	}
	grace := ptr.Deref(meta.DeletionGracePeriodSeconds, 0)
	graceful := rules.GracePeriod != nil && (meta.DeletionTimestamp == nil || grace > 0)
	if graceful && meta.DeletionTimestamp != nil && (requested == nil || *requested >= grace) {
		return false, false
	}
	setPropagation(meta, rules, options)
	if !graceful && len(meta.Finalizers) == 0 {
		return false, true
	}
	if meta.DeletionTimestamp == nil && meta.Generation > 0 {
		meta.Generation++
	}
	deadline := now.Time
	switch {
	case graceful && meta.DeletionTimestamp == nil:
		grace = rules.GracePeriod(object, requested)
		deadline = now.Add(time.Duration(grace) * time.Second)
	case graceful:
		deadline, grace = meta.DeletionTimestamp.Add(time.Duration(*requested-grace)*time.Second), *requested
		if deadline.Before(now.Time) {
			deadline, grace = now.Time, min(grace, 1)
		}
	case meta.DeletionTimestamp != nil && meta.DeletionTimestamp.Before(&now):
		deadline = meta.DeletionTimestamp.Time
	}
	meta.DeletionTimestamp, meta.DeletionGracePeriodSeconds = &metav1.Time{Time: deadline}, &grace
	return true, grace == 0 && len(meta.Finalizers) == 0
}

// setPropagation leaves the one finalizer, if any, that tells the garbage collector what to do.
func setPropagation(meta *metav1.ObjectMeta, rules *strategy.Rules[strategy.Object], options *metav1.DeleteOptions) {
	isPolicy := func(name string) bool {
		return name == metav1.FinalizerOrphanDependents || name == metav1.FinalizerDeleteDependents
	}
	wanted, present := "", slices.IndexFunc(meta.Finalizers, isPolicy)
	switch policy, orphan := ptr.Deref(options.PropagationPolicy, ""), orphanDependents(options); {
	case rules.IgnoresPropagation:
	case policy == metav1.DeletePropagationOrphan || ptr.Deref(orphan, false):
		wanted = metav1.FinalizerOrphanDependents
	case policy == metav1.DeletePropagationForeground:
		wanted = metav1.FinalizerDeleteDependents
	case policy != "" || orphan != nil:
	case present >= 0:
		return
	case rules.OrphansByDefault:
		wanted = metav1.FinalizerOrphanDependents
	}
	if present >= 0 && meta.Finalizers[present] == wanted {
		return
	}
	meta.Finalizers = slices.DeleteFunc(meta.Finalizers, isPolicy)
	if wanted != "" {
		meta.Finalizers = append(meta.Finalizers, wanted)
	}
}
