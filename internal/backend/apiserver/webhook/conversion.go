package webhook

import (
	"context"
	"errors"
	"fmt"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
)

const conversionTimeout = 30 * time.Second

// RouteConversions sends a kind's conversions to a URL, whatever its CRD says.
func (n *Network) RouteConversions(kind schema.GroupKind, url string) { n.converters.Store(kind, url) }

// Convert has a kind's conversion webhook turn an object into that version.
func (n *Network) Convert(ctx context.Context, object *strategy.Custom, to *strategy.Kind) (*strategy.Custom, error) {
	if object.Name == "" && object.GenerateName == "" && len(object.Content) == 0 {
		return object, nil // Field ownership converts empty objects, which no webhook is shown.
	}
	converted, err := n.convert(ctx, object, to)
	if err != nil {
		// Not wrapped: the webhook's HTTP status is not the server's.
		return nil, fmt.Errorf("conversion webhook for %s failed: %s", object.GroupVersionKind(), err.Error())
	}
	return converted, nil
}

func (n *Network) convert(ctx context.Context, object *strategy.Custom, to *strategy.Kind) (*strategy.Custom, error) {
	config := to.Family.Webhook.ClientConfig
	if url, routed := n.converters.Load(to.GroupKind()); routed {
		config = &apiextensionsv1.WebhookClientConfig{URL: new(url.(string))}
	}
	if config == nil {
		return nil, errors.New("it has no clientConfig")
	}
	var service apiextensionsv1.ServiceReference
	if config.Service != nil {
		service = *config.Service
	}
	review := apiextensionsv1.ConversionReview{
		TypeMeta: metav1.TypeMeta{APIVersion: "apiextensions.k8s.io/" + reviewVersion(to.Family.Webhook.ConversionReviewVersions), Kind: "ConversionReview"},
		Request:  &apiextensionsv1.ConversionRequest{UID: n.nextUID(), DesiredAPIVersion: to.APIVersion(), Objects: []runtime.RawExtension{{Object: object}}},
	}
	var answer apiextensionsv1.ConversionReview
	if err := n.post(ctx, address(config.URL, service.Namespace, service.Name), config.CABundle, conversionTimeout, &review, &answer); err != nil {
		return nil, err
	}
	response := answer.Response
	switch {
	case response == nil:
		return nil, errors.New("no response provided")
	case response.UID != review.Request.UID:
		return nil, fmt.Errorf("expected response.uid=%q, got %q", review.Request.UID, response.UID)
	case response.Result.Status != metav1.StatusSuccess && response.Result.Message != "":
		return nil, errors.New(response.Result.Message)
	case response.Result.Status != metav1.StatusSuccess:
		return nil, fmt.Errorf("response.result.status was '%s', not 'Success'", response.Result.Status)
	case len(response.ConvertedObjects) != 1:
		return nil, fmt.Errorf("returned %d objects, expected 1", len(response.ConvertedObjects))
	}
	decoded, _, err := to.Decode(response.ConvertedObjects[0].Raw)
	if err != nil {
		return nil, err
	}
	converted := decoded.(*strategy.Custom)
	switch {
	case converted.GroupVersionKind() != to.GroupVersionKind:
		return nil, fmt.Errorf("returned invalid object: got %s, expected %s", converted.GroupVersionKind(), to.GroupVersionKind)
	case converted.Name != object.Name || converted.Namespace != object.Namespace || converted.UID != object.UID:
		return nil, errors.New("returned invalid object: must have the same name, namespace and UID")
	}
	// Of the metadata, a webhook may change only labels and annotations.
	labels, annotations := converted.Labels, converted.Annotations
	converted.ObjectMeta = object.ObjectMeta
	converted.Labels, converted.Annotations = labels, annotations
	return converted, nil
}

// reviewVersion returns the first version of reviews that both sides know. They differ only in name.
func reviewVersion(accepted []string) string {
	for _, version := range accepted {
		if version == "v1" || version == "v1beta1" {
			return version
		}
	}
	return "v1"
}
