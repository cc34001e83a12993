package apiserver

import (
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	listvalidation "k8s.io/apimachinery/pkg/apis/meta/internalversion/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/rehearse/rehearse/internal/backend/apiserver/store"
)

const (
	nameField      = "metadata.name"
	namespaceField = "metadata.namespace"
)

// selection is the options of a list or a watch.
type selection = internalversion.ListOptions

func (c *call) selection(watching bool) (*selection, error) {
	given, options := &metav1.ListOptions{}, &selection{}
	err := metav1.Convert_url_Values_To_v1_ListOptions(&c.query, given, nil)
	if err == nil {
		err = internalversion.Convert_v1_ListOptions_To_internalversion_ListOptions(given, options, nil)
	}
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	options.Watch = watching
	internalversion.SetListOptionsDefaults(options, true)
	if err := invalidOptions("ListOptions", listvalidation.ValidateListOptions(options, true)); err != nil {
		return nil, err
	}
	if given.ShardSelector != "" {
		return nil, notImplemented("shardSelector")
	}
	if c.name != "" {
		options.FieldSelector = fields.OneTermEqualSelector(nameField, c.name)
	}
	for _, requirement := range options.FieldSelector.Requirements() {
		if err := c.checkSelectable(requirement.Field); err != nil {
			return nil, err
		}
	}
	return options, nil
}

func (c *call) checkSelectable(name string) error {
	own := c.kind.Rules.Fields
	switch {
	case name == nameField, name == namespaceField && (c.kind.Namespaced || own == nil && !c.kind.IsCustom()):
		return nil
	case own != nil && own(c.kind.New()).Has(name):
		return nil
	case own == nil && !c.kind.IsCustom():
		return apierrors.NewBadRequest(fmt.Sprintf("%q is not a known field selector: only %q, %q", name, nameField, namespaceField))
	default:
		return apierrors.NewBadRequest("field label not supported: " + name)
	}
}

// selected returns a stored object at the request's version if the request selects it, or nil.
func (c *call) selected(options *selection, stored *store.Version) (*store.Version, error) {
	if stored == nil || c.namespace != "" && stored.Meta().Namespace != c.namespace || !options.LabelSelector.Matches(labels.Set(stored.Meta().Labels)) {
		return nil, nil
	}
	item, err := c.view(stored)
	if err != nil || options.FieldSelector.Empty() {
		return item, err
	}
	set := fields.Set{}
	if own := c.kind.Rules.Fields; own != nil {
		set = own(item.Object)
	}
	set[nameField], set[namespaceField] = item.Meta().Name, item.Meta().Namespace
	if !options.FieldSelector.Matches(set) {
		return nil, nil
	}
	return item, nil
}
