package apiserver

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/mergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/apimachinery/pkg/util/validation/field"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/utils/ptr"
	kjson "sigs.k8s.io/json"

	"github.com/rehearse/rehearse/internal/backend/apiserver/managed"
	"github.com/rehearse/rehearse/internal/backend/apiserver/store"
	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
	"github.com/rehearse/rehearse/internal/base/httpbody"
)

const maxPatchOperations = 10000

// surviving turns a panic into a refusal, as a real server does: the patch libraries panic on
// some malformed patches.
func surviving(patch edit) edit {
	return func(live *store.Version) (object strategy.Object, err error) {
		defer func() {
			if reason := recover(); reason != nil {
				err = apierrors.NewInternalError(fmt.Errorf("the patch cannot be applied: %v", reason))
			}
		}()
		return patch(live)
	}
}

func (c *call) patch() (reply, error) {
	patchType := types.PatchType(c.contentType())
	accepted := "application/json-patch+json, application/merge-patch+json, application/apply-patch+yaml"
	edits := map[types.PatchType]edit{types.JSONPatchType: c.jsonPatch, types.MergePatchType: c.mergePatch, types.ApplyYAMLPatchType: c.apply}
	if !c.kind.IsCustom() {
		accepted, edits[types.StrategicMergePatchType] = accepted+", application/strategic-merge-patch+json", c.strategicPatch
	}
	edit, isApply := edits[patchType], patchType == types.ApplyYAMLPatchType
	if edit == nil {
		return reply{}, unsupportedMedia(accepted)
	}
	shared := c.readWriteOptions()
	options := &metav1.PatchOptions{DryRun: shared.DryRun, FieldManager: shared.FieldManager, FieldValidation: shared.FieldValidation}
	if c.query.Has("force") {
		options.Force = ptr.To(isTrue(c.query["force"]))
	}
	if err := invalidOptions("PatchOptions", metavalidation.ValidatePatchOptions(options, patchType)); err != nil {
		return reply{}, err
	}
	if !isApply && !json.Valid(c.body) {
		return reply{}, apierrors.NewBadRequest("invalid JSON patch")
	}
	return c.changeReply(func(live *store.Version) (strategy.Object, error) {
		object, err := surviving(edit)(live)
		if err != nil {
			return nil, err
		}
		if !isApply {
			c.owners().Update(live, object, c.manager)
		}
		return object, c.checkPlace(object)
	}, isApply)
}

func badPatch(err error) error {
	return apierrors.NewBadRequest(fmt.Sprintf("error decoding patch: %v", err))
}

func unprocessable(err error) error {
	return apierrors.NewGenericServerResponse(http.StatusUnprocessableEntity, "", schema.GroupResource{}, "", err.Error(), 0, false)
}

func (c *call) jsonPatch(live *store.Version) (strategy.Object, error) {
	operations, err := jsonpatch.DecodePatch(c.body)
	if err != nil {
		return nil, badPatch(err)
	}
	if len(operations) > maxPatchOperations {
		return nil, apierrors.NewRequestEntityTooLargeError(fmt.Sprintf("The allowed maximum operations in a JSON patch is %d, got %d", maxPatchOperations, len(operations)))
	}
	// One at a time, since a few copies can double the document again and again.
	patched := live.JSON()
	for start := 0; start < len(operations); {
		end := len(operations)
		if i := slices.IndexFunc(operations[start:], func(o jsonpatch.Operation) bool { return o.Kind() == "copy" }); i >= 0 {
			end = start + i + 1
		}
		if patched, err = operations[start:end].Apply(patched); err != nil {
			return nil, unprocessable(err)
		}
		if len(patched) > len(live.JSON())+httpbody.APILimit {
			return nil, unprocessable(errors.New("the patch copies too much"))
		}
		start = end
	}
	return c.checkPatched(c.bodyKind().Decode(patched))
}

func (c *call) mergePatch(live *store.Version) (strategy.Object, error) {
	var patch map[string]any
	strays, err := kjson.UnmarshalStrict(c.body, &patch)
	if err != nil {
		return nil, badPatch(err)
	}
	patched := merge(patchable(live, patch), patch)
	return c.decodeMerged(live, patch, patched, strays)
}

func (c *call) strategicPatch(live *store.Version) (strategy.Object, error) {
	var patch map[string]any
	strays, err := kjson.UnmarshalStrict(c.body, &patch)
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	patched, err := strategicpatch.StrategicMergeMapPatch(runtime.DeepCopyJSON(patchable(live, patch)), runtime.DeepCopyJSON(patch), live.Object)
	is := func(target error) bool { return errors.Is(err, target) }
	switch {
	case err == nil:
		return c.decodeMerged(live, patch, patched, strays)
	case is(mergepatch.ErrNoListOfLists) || is(mergepatch.ErrPatchContentNotMatchRetainKeys):
		return nil, unprocessable(err)
	case slices.ContainsFunc([]error{
		mergepatch.ErrBadJSONDoc, mergepatch.ErrBadPatchFormatForPrimitiveList, mergepatch.ErrBadPatchFormatForRetainKeys,
		mergepatch.ErrBadPatchFormatForSetElementOrderList, mergepatch.ErrUnsupportedStrategicMergePatchFormat,
	}, is):
		return nil, apierrors.NewBadRequest(err.Error())
	default:
		return nil, err
	}
}

func namesManagedFields(patch map[string]any) bool {
	metadata, _ := patch["metadata"].(map[string]any)
	_, named := metadata["managedFields"]
	return named
}

// patchable returns what a patch applies to. That leaves out managedFields unless it names them.
func patchable(live *store.Version, patch map[string]any) map[string]any {
	if namesManagedFields(patch) {
		return managed.Whole(live)
	}
	return live.Fields()
}

// merge applies a JSON merge patch (RFC 7386), and changes neither argument.
func merge(target, patch map[string]any) map[string]any {
	merged := make(map[string]any, len(target)+len(patch))
	for key, value := range target {
		if _, patched := patch[key]; !patched {
			merged[key] = value
		}
	}
	for key, value := range patch {
		switch value := value.(type) {
		case nil:
		case map[string]any:
			within, _ := target[key].(map[string]any)
			merged[key] = merge(within, value)
		case []any:
			merged[key] = withoutNullFields(value)
		default:
			merged[key] = value
		}
	}
	return merged
}

// withoutNullFields departs from the RFC, as the real server does, for objects within lists.
func withoutNullFields(items []any) []any {
	items = slices.Clone(items)
	for i, item := range items {
		switch item := item.(type) {
		case map[string]any:
			items[i] = merge(nil, item)
		case []any:
			items[i] = withoutNullFields(item)
		}
	}
	return items
}

func (c *call) decodeMerged(live *store.Version, patch, patched map[string]any, patchStrays []error) (strategy.Object, error) {
	object, strays, err := c.bodyKind().DecodeFields(patched)
	if err == nil && !namesManagedFields(patch) {
		object.SetManagedFields(slices.Clone(live.Meta().ManagedFields))
	}
	return c.checkPatched(object, append(patchStrays, strays...), err)
}

// checkPatched judges what came of decoding a patched object, and fills in its defaults.
func (c *call) checkPatched(object strategy.Object, strays []error, err error) (strategy.Object, error) {
	kind := c.bodyKind()
	if err == nil {
		err = c.judgeStrays(strays)
	}
	if err == nil && !kind.IsCustom() {
		err = checkType(kind, object)
	}
	if err != nil {
		return nil, apierrors.NewInvalid(schema.GroupKind{}, "", field.ErrorList{field.Invalid(field.NewPath("patch"), string(c.body), err.Error())})
	}
	kind.Default(object)
	return object, nil
}

func (c *call) apply(live *store.Version) (strategy.Object, error) {
	configuration := map[string]any{}
	// JSON is YAML, and far quicker to read as what it is.
	duplicates, err := kjson.UnmarshalStrict(c.body, &configuration)
	if err != nil {
		configuration = map[string]any{}
		if err := utilyaml.Unmarshal(c.body, &configuration); err != nil {
			return nil, badPatch(err)
		}
		if err := utilyaml.UnmarshalStrict(c.body, &map[string]any{}); err != nil {
			duplicates = []error{err}
		}
	}
	object, err := c.owners().Apply(live, configuration, c.manager, isTrue(c.query["force"]))
	if err != nil {
		return nil, err
	}
	if err := c.judgeStrays(duplicates); err != nil {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("error strict decoding patch: %v", err))
	}
	if live == nil && object.GetUID() != "" {
		return nil, c.conflict(fmt.Errorf("uid mismatch: the provided object specified uid %s, and no existing object was found", object.GetUID()))
	}
	return object, nil
}
