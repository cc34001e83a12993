package webhook

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	reviewv1 "k8s.io/api/admission/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"
	webhookerrors "k8s.io/apiserver/pkg/admission/plugin/webhook/errors"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
	"github.com/rehearse/rehearse/internal/base/kube"
)

// Request is a write that waits for admission.
type Request struct {
	// Kind is what the URL names, and Body the kind of the objects. They differ for a scale.
	Kind, Body                   *strategy.Kind
	Namespace, Name, Subresource string
	Operation                    admission.Operation
	// Object is nil for a delete, and Old for a create. Mutate replaces Object.
	Object, Old strategy.Object
	Options     runtime.Object
	DryRun      bool
	User        user.Info
	// NamespaceLabels is nil for an object that no namespace selector applies to.
	NamespaceLabels labels.Set

	Authorizer authorizer.UnconditionalAuthorizer
	Convert    func(object strategy.Object, to *strategy.Kind) (strategy.Object, error)
	Warn       func(warnings ...string)
}

// hook is a webhook of either sort, with its defaults.
type hook struct {
	admissionv1.ValidatingWebhook
	mutating, reinvocable bool
}

// Mutate calls the webhooks of mutating configurations in order. Those that ask for it are called
// once more if a later one changed the object.
func (n *Network) Mutate(ctx context.Context, configurations []strategy.Object, r *Request) error {
	var hooks []*hook
	for _, configuration := range configurations {
		for _, given := range configuration.(*admissionv1.MutatingWebhookConfiguration).Webhooks {
			hooks = append(hooks, &hook{
				mutating: true, reinvocable: *given.ReinvocationPolicy == admissionv1.IfNeededReinvocationPolicy,
				ValidatingWebhook: admissionv1.ValidatingWebhook{
					Name: given.Name, ClientConfig: given.ClientConfig, Rules: given.Rules, FailurePolicy: given.FailurePolicy,
					MatchPolicy: given.MatchPolicy, NamespaceSelector: given.NamespaceSelector, ObjectSelector: given.ObjectSelector,
					TimeoutSeconds: given.TimeoutSeconds, AdmissionReviewVersions: given.AdmissionReviewVersions, MatchConditions: given.MatchConditions,
				},
			})
		}
	}
	// saw holds the object as each reinvocable hook left it.
	saw := map[*hook]strategy.Object{}
	for round := range 2 {
		for _, hook := range hooks {
			if last, again := saw[hook]; round > 0 && (!again || last == r.Object) {
				continue
			}
			called, err := n.admit(ctx, hook, r)
			if err != nil {
				return err
			}
			if called && hook.reinvocable {
				saw[hook] = r.Object
			}
		}
	}
	return nil
}

// Validate calls every webhook of validating configurations, and returns the first refusal.
func (n *Network) Validate(ctx context.Context, configurations []strategy.Object, r *Request) error {
	var first error
	for _, configuration := range configurations {
		for _, given := range configuration.(*admissionv1.ValidatingWebhookConfiguration).Webhooks {
			if _, err := n.admit(ctx, &hook{ValidatingWebhook: given}, r); first == nil {
				first = err
			}
		}
	}
	return first
}

// admit calls a hook if the request is one for it.
func (n *Network) admit(ctx context.Context, hook *hook, r *Request) (called bool, err error) {
	kind, err := r.target(hook)
	if kind == nil {
		return false, err
	}
	body := r.Body
	if r.Body == r.Kind {
		body = kind
	}
	objects := []strategy.Object{r.Object, r.Old}
	for i, object := range objects {
		if object != nil {
			if objects[i], err = r.Convert(object, body); err != nil {
				return false, apierrors.NewInternalError(err)
			}
		}
	}
	if wanted, err := r.meetsConditions(ctx, hook, body, objects[0], objects[1]); !wanted {
		return false, err
	}
	request := r.review(kind, body, objects[0], objects[1])
	response, err := n.ask(ctx, hook, request)
	switch {
	case err != nil && *hook.FailurePolicy == admissionv1.Ignore:
		return true, nil
	case err != nil:
		return true, apierrors.NewInternalError(fmt.Errorf("failed calling webhook %q: %w", hook.Name, err))
	}
	r.Warn(response.Warnings...)
	if !response.Allowed {
		return true, webhookerrors.ToStatusErr(hook.Name, response.Result)
	}
	if err := r.patch(body, request.Object.Raw, response.Patch); err != nil {
		return true, apierrors.NewInternalError(fmt.Errorf("admission webhook %q: %w", hook.Name, err))
	}
	return true, nil
}

func (r *Request) review(kind, body *strategy.Kind, object, old strategy.Object) *reviewv1.AdmissionRequest {
	resource := func(kind *strategy.Kind) *metav1.GroupVersionResource {
		return &metav1.GroupVersionResource{Group: kind.Group, Version: kind.Version, Resource: kind.Plural}
	}
	return &reviewv1.AdmissionRequest{
		Kind: metav1.GroupVersionKind(body.GroupVersionKind), Resource: *resource(kind), SubResource: r.Subresource,
		RequestKind: (*metav1.GroupVersionKind)(&r.Body.GroupVersionKind), RequestResource: resource(r.Kind), RequestSubResource: r.Subresource,
		Name: r.Name, Namespace: r.Namespace, Operation: reviewv1.Operation(r.Operation), DryRun: &r.DryRun,
		UserInfo: authenticationv1.UserInfo{Username: r.User.GetName(), Groups: r.User.GetGroups()},
		Object:   runtime.RawExtension{Raw: encode(object)}, OldObject: runtime.RawExtension{Raw: encode(old)},
		Options: runtime.RawExtension{Object: r.Options},
	}
}

func encode(object strategy.Object) []byte {
	if object == nil {
		return nil
	}
	encoded, _ := json.Marshal(object) // It was decoded, so it encodes.
	return encoded
}

// ask returns a well-formed response, or why there is none.
func (n *Network) ask(ctx context.Context, hook *hook, request *reviewv1.AdmissionRequest) (*reviewv1.AdmissionResponse, error) {
	version := reviewVersion(hook.AdmissionReviewVersions)
	request.UID = n.nextUID()
	review := reviewv1.AdmissionReview{TypeMeta: metav1.TypeMeta{APIVersion: "admission.k8s.io/" + version, Kind: "AdmissionReview"}, Request: request}
	var service admissionv1.ServiceReference
	if hook.ClientConfig.Service != nil {
		service = *hook.ClientConfig.Service
	}
	var answer reviewv1.AdmissionReview
	timeout := time.Duration(*hook.TimeoutSeconds) * time.Second
	if err := n.post(ctx, address(hook.ClientConfig.URL, service.Namespace, service.Name), hook.ClientConfig.CABundle, timeout, &review, &answer); err != nil {
		return nil, fmt.Errorf("failed to call webhook: %w", err)
	}
	response, problem := answer.Response, ""
	switch {
	case response == nil:
		problem = "webhook response was absent"
	case version != "v1":
		if !hook.mutating {
			response.Patch = nil
		}
	case response.UID != request.UID:
		problem = fmt.Sprintf("expected response.uid=%q, got %q", request.UID, response.UID)
	case answer.TypeMeta != review.TypeMeta:
		problem = fmt.Sprintf("expected webhook response of %v, got %v", review.GroupVersionKind(), answer.GroupVersionKind())
	case !hook.mutating && (len(response.Patch) > 0 || response.PatchType != nil):
		problem = "validating webhook may not return response.patch"
	case (len(response.Patch) > 0) != (response.PatchType != nil):
		problem = "webhook must return both response.patch and response.patchType, or neither"
	}
	if problem != "" {
		return nil, errors.New("received invalid webhook response: " + problem)
	}
	return response, nil
}

// patch replaces the request's object if a webhook's patch changes it.
func (r *Request) patch(body *strategy.Kind, sent, patch []byte) error {
	if len(patch) == 0 {
		return nil
	}
	operations, err := jsonpatch.DecodePatch(patch)
	if err != nil || len(operations) == 0 {
		return err
	}
	if sent == nil {
		return errors.New("attempted to modify the object, which is not supported for this operation")
	}
	patched, err := operations.Apply(sent)
	if err != nil {
		return err
	}
	// What a webhook adds to a custom object is pruned only when that is stored.
	fields, err := kube.Decode(patched)
	if err != nil {
		return err
	}
	object, err := body.FromFields(fields.Object)
	if err != nil || bytes.Equal(encode(object), sent) {
		return err
	}
	if object.GetObjectKind().GroupVersionKind() != body.GroupVersionKind {
		return errors.New("attempted to change the object's apiVersion or kind")
	}
	body.Default(object)
	r.Object, err = r.Convert(object, r.Body)
	return err
}
