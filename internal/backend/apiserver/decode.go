package apiserver

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"unicode"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
	"github.com/rehearse/rehearse/internal/base/kube"
)

func (c *call) contentType() string {
	media, _, _ := strings.Cut(c.header.Get("Content-Type"), ";")
	return strings.TrimSpace(media)
}

func unsupportedMedia(accepted string) error {
	return refusal(http.StatusUnsupportedMediaType, metav1.StatusReasonUnsupportedMediaType,
		"the body of the request was in an unknown format - accepted media types include: %s", accepted)
}

// readWriteOptions takes the options that create, update and patch share.
func (c *call) readWriteOptions() *metav1.UpdateOptions {
	options := &metav1.UpdateOptions{DryRun: c.query["dryRun"], FieldManager: c.query.Get("fieldManager"), FieldValidation: c.query.Get("fieldValidation")}
	c.dryRun, c.fieldValidation = len(options.DryRun) > 0, options.FieldValidation
	c.manager = cmp.Or(options.FieldManager, managerOf(c.header.Get("User-Agent")))
	return options
}

func managerOf(userAgent string) string {
	name, _, _ := strings.Cut(userAgent, "/")
	name = strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return -1
	}, name)
	return strings.ToValidUTF8(name[:min(len(name), metavalidation.FieldManagerMaxLength)], "")
}

// decodeBody returns the object that a create or update sent, with its defaults.
func (c *call) decodeBody(optionsKind string) (strategy.Object, error) {
	if err := invalidOptions(optionsKind, metavalidation.ValidateUpdateOptions(c.readWriteOptions())); err != nil {
		return nil, err
	}
	kind := c.bodyKind()
	var (
		object strategy.Object
		strays []error
		err    error
	)
	switch media := c.contentType(); {
	case media == runtime.ContentTypeJSON || media == "":
		object, strays, err = kind.Decode(c.body)
	case media == runtime.ContentTypeYAML:
		object, strays, err = decodeYAML(kind, c.body)
	case media == runtime.ContentTypeProtobuf && !kind.IsCustom():
		object = kind.New()
		err = decodeProtobuf(c.body, object)
	default:
		return nil, unsupportedMedia(mediaTypes(kind))
	}
	if err == nil {
		err = c.judgeStrays(strays)
	}
	if err != nil {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("%s in version %q cannot be handled as a %s: %v", kind.Kind, kind.Version, kind.Kind, err))
	}
	if err := checkType(kind, object); err != nil {
		return nil, err
	}
	kind.Default(object)
	return object, nil
}

func decodeYAML(kind *strategy.Kind, body []byte) (strategy.Object, []error, error) {
	converted, err := yaml.YAMLToJSON(body)
	if err != nil {
		return nil, nil, err
	}
	object, strays, err := kind.Decode(converted)
	if _, duplicate := yaml.YAMLToJSONStrict(body); duplicate != nil {
		strays = append([]error{duplicate}, strays...)
	}
	return object, strays, err
}

func decodeProtobuf(body []byte, into runtime.Object) error {
	wrapped, isProtobuf := bytes.CutPrefix(body, kube.ProtobufPrefix)
	if !isProtobuf {
		return errors.New("provided data does not appear to be a protobuf message")
	}
	var envelope runtime.Unknown
	if err := envelope.Unmarshal(wrapped); err != nil {
		return err
	}
	if envelope.Kind != "" {
		into.GetObjectKind().SetGroupVersionKind(envelope.GroupVersionKind())
	}
	return into.(strategy.Message).Unmarshal(envelope.Raw)
}

// judgeStrays treats unknown and duplicate fields as the client asked.
func (c *call) judgeStrays(strays []error) error {
	switch {
	case len(strays) == 0 || c.fieldValidation == metav1.FieldValidationIgnore:
	case c.fieldValidation == metav1.FieldValidationStrict:
		return runtime.NewStrictDecodingError(strays)
	default:
		for _, stray := range strays {
			c.warn(strings.Join(strings.Fields(stray.Error()), " "))
		}
	}
	return nil
}

// checkType refuses an object that says it is of another kind or version. A custom object of
// another kind is left to validation, as on a real server.
func checkType(kind *strategy.Kind, object strategy.Object) error {
	given := object.GetObjectKind().GroupVersionKind()
	if !kind.IsCustom() {
		object.GetObjectKind().SetGroupVersionKind(kind.GroupVersionKind)
		if given.Version == "" {
			given.Group, given.Version = kind.Group, kind.Version
		}
		given.Kind = cmp.Or(given.Kind, kind.Kind)
	}
	switch {
	case given.Kind == "":
		return apierrors.NewBadRequest(fmt.Sprintf("the object provided is unrecognized (must be of type %s): Object 'Kind' is missing", kind.Kind))
	case given.GroupVersion() != kind.GroupVersion():
		return apierrors.NewBadRequest(fmt.Sprintf("the API version in the data (%s) does not match the expected API version (%s)", given.GroupVersion(), kind.APIVersion()))
	case given.Kind != kind.Kind && !kind.IsCustom():
		return apierrors.NewBadRequest(fmt.Sprintf("%s in version %q cannot be handled as a %s", given.Kind, given.Version, kind.Kind))
	default:
		return nil
	}
}

// checkPlace makes sure that an object is the one that the URL names.
func (c *call) checkPlace(object strategy.Object) error {
	meta := strategy.Meta(object)
	if meta.Namespace != "" && meta.Namespace != c.namespace && c.kind.Namespaced {
		return apierrors.NewBadRequest("the namespace of the provided object does not match the namespace sent on the request")
	}
	meta.Namespace = c.namespace
	switch {
	case c.name == "" || c.name == meta.Name:
		return nil
	case meta.Name == "":
		return apierrors.NewBadRequest(fmt.Sprintf("the name of the object (%s based on URL) was undeterminable: name must be provided", c.name))
	default:
		return apierrors.NewBadRequest(fmt.Sprintf("the name of the object (%s) does not match the name on the URL (%s)", meta.Name, c.name))
	}
}
