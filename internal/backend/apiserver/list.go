package apiserver

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"sort"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/rehearse/rehearse/internal/backend/apiserver/store"
)

func (c *call) get() (reply, error) {
	if _, err := c.reached(c.query.Get("resourceVersion")); err != nil {
		return reply{}, err
	}
	stored := c.stored()
	if stored == nil {
		return reply{}, apierrors.NewNotFound(c.kind.Resource(), c.name)
	}
	live, err := c.view(stored)
	if err == nil {
		live, err = c.show(live)
	}
	if err != nil {
		return reply{}, err
	}
	return c.objectReply(http.StatusOK, live), nil
}

func parseRevision(resourceVersion string) (int64, error) {
	if resourceVersion == "" {
		return 0, nil
	}
	revision, err := strconv.ParseUint(resourceVersion, 10, 63)
	if err != nil {
		return 0, apierrors.NewBadRequest(fmt.Sprintf("invalid resource version: %v", err))
	}
	return int64(revision), nil
}

// reached parses a resourceVersion, and refuses one that is yet to come.
func (c *call) reached(resourceVersion string) (int64, error) {
	revision, err := parseRevision(resourceVersion)
	if err != nil || revision == 0 {
		return 0, err
	}
	if current := c.store.Revision(); revision > current {
		tooLarge := apierrors.NewTimeoutError(fmt.Sprintf("Too large resource version: %d, current: %d", revision, current), 1)
		tooLarge.ErrStatus.Details.Causes = []metav1.StatusCause{{Type: metav1.CauseTypeResourceVersionTooLarge, Message: "Too large resource version"}}
		return 0, tooLarge
	}
	return revision, nil
}

func (c *call) list() (reply, error) {
	items, meta, err := c.page()
	if err != nil {
		return reply{}, err
	}
	return c.listReply(items, meta), nil
}

// continuation is the content of a continue token.
type continuation struct {
	Revision int64  `json:"rv"`
	After    string `json:"after"`
}

func (t continuation) String() string {
	return base64.RawURLEncoding.EncodeToString(store.Must(json.Marshal(t)))
}

// position returns where a list starts. Revision 0 is the present.
func (c *call) position(options *selection) (start continuation, err error) {
	if options.Continue != "" {
		if options.ResourceVersion != "" && options.ResourceVersion != "0" {
			return start, apierrors.NewBadRequest("specifying resource version is not allowed when using continue")
		}
		decoded, err := base64.RawURLEncoding.DecodeString(options.Continue)
		if err != nil || json.Unmarshal(decoded, &start) != nil || start.After == "" {
			return start, apierrors.NewBadRequest("invalid continue token: continue key is not valid")
		}
		return start, nil
	}
	revision, err := c.reached(options.ResourceVersion)
	if options.ResourceVersionMatch == metav1.ResourceVersionMatchExact || options.ResourceVersionMatch == "" && options.Limit > 0 {
		start.Revision = revision
	}
	return start, err
}

// page returns the objects that a list request selects.
func (c *call) page() (items []*store.Version, meta metav1.ListMeta, err error) {
	options, err := c.selection(false)
	if err != nil {
		return nil, meta, err
	}
	start, err := c.position(options)
	if err != nil {
		return nil, meta, err
	}
	var all []*store.Version
	if resource := c.kind.Family.Storage.Resource(); start.Revision == 0 {
		all, start.Revision = c.store.List(resource, c.namespace)
	} else if all, err = c.store.ListAt(resource, c.namespace, start.Revision); err != nil {
		return nil, meta, listExpired(start)
	}
	all = all[sort.Search(len(all), func(i int) bool { return all[i].Key() > start.After }):]
	meta.ResourceVersion = strconv.FormatInt(start.Revision, 10)
	for i, stored := range all {
		// A real server answers resourceVersion 0 from its cache, all at once.
		if options.Limit > 0 && int64(len(items)) == options.Limit && options.ResourceVersion != "0" {
			meta.Continue = continuation{Revision: start.Revision, After: all[i-1].Key()}.String()
			if options.LabelSelector.Empty() && options.FieldSelector.Empty() {
				meta.RemainingItemCount = ptr.To(int64(len(all) - i))
			}
			break
		}
		item, err := c.selected(options, stored)
		if err != nil {
			return nil, meta, err
		}
		if item != nil {
			items = append(items, item)
		}
	}
	return items, meta, nil
}

func listExpired(start continuation) error {
	if start.After == "" {
		return apierrors.NewResourceExpired("The resourceVersion for the provided list is too old.")
	}
	err := apierrors.NewResourceExpired("The provided continue parameter is too old to display a consistent list result. " +
		"You can start a new list without the continue parameter, or use the continue token in this response to retrieve the remainder of the results.")
	err.ErrStatus.Continue = continuation{After: start.After}.String()
	return err
}
