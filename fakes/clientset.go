package fakes

import (
	"errors"
	"fmt"
	"reflect"
	goruntime "runtime"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/rest"
	clienttesting "k8s.io/client-go/testing"
)

// Clientset is a fake clientset that client-gen generated, for built-in kinds or custom ones.
type Clientset interface {
	Tracker() clienttesting.ObjectTracker
	Actions() []clienttesting.Action
	ClearActions()
}

// NewClientset returns client-go's fake clientset with some objects, attached as by [Attach].
func NewClientset(config *rest.Config, objects ...runtime.Object) (*fake.Clientset, error) {
	clientset := fake.NewSimpleClientset() //nolint:staticcheck // the tracker is replaced, so the cheaper one will do
	if err := Attach(config, clientset); err != nil {
		return nil, err
	}
	for _, object := range objects {
		if err := clientset.Tracker().Add(object); err != nil {
			return nil, fmt.Errorf("fakes: seeding a %T: %w", object, err)
		}
	}
	return clientset, nil
}

// Attach backs fake clientsets by the API server that config reaches, and moves the objects that
// they hold there. Their Actions, their prepended reactors and informers on them work as before,
// and Tracker reads and writes the same server. Call it before a clientset is in use.
//
// When config is a [Cluster]'s, seeded objects are stored as they are, with their UIDs and status;
// a namespace comes into being when it is first written to; and a custom kind that has no CRD is
// served with no schema. Any other server gets ordinary requests and applies its own rules.
func Attach(config *rest.Config, clientsets ...Clientset) error {
	var attached []*attachment
	for _, clientset := range clientsets {
		one, err := newAttachment(config, clientset)
		if err != nil {
			return fmt.Errorf("fakes: attaching a %T: %w", clientset, err)
		}
		attached = append(attached, one)
	}
	for _, one := range attached {
		if err := one.takeOver(); err != nil {
			return fmt.Errorf("fakes: %w", err)
		}
	}
	return nil
}

// attachment is a clientset that is about to be backed by a server.
type attachment struct {
	tracker *tracker
	fake    *clienttesting.Fake
	// slot is the clientset's own field for its tracker.
	slot *clienttesting.ObjectTracker
}

func newAttachment(config *rest.Config, clientset Clientset) (*attachment, error) {
	fake, slot := partsOf(clientset)
	if fake == nil || slot == nil {
		return nil, errors.New("it is not a fake clientset that client-gen generated")
	}
	if _, again := (*slot).(*tracker); again {
		return nil, errors.New("it is attached already")
	}
	kinds := kindsOf(reflect.TypeOf(clientset))
	if len(kinds) == 0 {
		return nil, errors.New("it has no typed clients; make a dynamic or metadata client from the rest.Config instead")
	}
	backed, err := newTracker(config, kinds)
	if err != nil {
		return nil, err
	}
	if backed.cluster != nil {
		err = backed.cluster.serve(kinds)
	}
	return &attachment{tracker: backed, fake: fake, slot: slot}, err
}

// partsOf reaches into a generated clientset, which has no way to set its tracker. Leaving the old
// one in place would let Tracker().Add succeed and change nothing.
func partsOf(clientset Clientset) (*clienttesting.Fake, *clienttesting.ObjectTracker) {
	value := reflect.Indirect(reflect.ValueOf(clientset))
	if value.Kind() != reflect.Struct || !value.CanAddr() {
		return nil, nil
	}
	address := func(name string) any {
		if field := value.FieldByName(name); field.IsValid() {
			return reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Interface()
		}
		return nil
	}
	fake, _ := address("Fake").(*clienttesting.Fake)
	slot, _ := address("tracker").(*clienttesting.ObjectTracker)
	return fake, slot
}

func (a *attachment) takeOver() error {
	if *a.slot != nil {
		for _, kind := range a.tracker.kinds {
			if err := a.move(kind); err != nil {
				return err
			}
		}
	}
	a.fake.Lock()
	defer a.fake.Unlock()
	*a.slot = a.tracker
	// The server takes the place of the constructor's reactors, behind any that were prepended.
	a.fake.ReactionChain = replace[clienttesting.Reactor](a.fake.ReactionChain,
		&clienttesting.SimpleReactor{Verb: "*", Resource: "*", Reaction: a.tracker.react},
		func(reactor clienttesting.Reactor) bool {
			simple, isSimple := reactor.(*clienttesting.SimpleReactor)
			return isSimple && simple.Verb == "*" && simple.Resource == "*" && madeIn(simple.Reaction, "ObjectReaction")
		})
	a.fake.WatchReactionChain = replace[clienttesting.WatchReactor](a.fake.WatchReactionChain,
		&clienttesting.SimpleWatchReactor{Resource: "*", Reaction: a.tracker.reactToWatch},
		func(reactor clienttesting.WatchReactor) bool {
			simple, isSimple := reactor.(*clienttesting.SimpleWatchReactor)
			return isSimple && simple.Resource == "*" && madeIn(simple.Reaction, ".NewSimpleClientset", ".NewClientset")
		})
	return nil
}

// move seeds the objects of one kind that the old tracker holds.
func (a *attachment) move(kind *goKind) error {
	resources := []schema.GroupVersionResource{kind.resource}
	// client-go's tracker files seeded objects under a guessed plural.
	if guessed, _ := meta.UnsafeGuessKindToResource(kind.kind); guessed != kind.resource {
		resources = append(resources, guessed)
	}
	for _, resource := range resources {
		list, err := (*a.slot).List(resource, kind.kind, "")
		if runtime.IsNotRegisteredError(err) {
			continue
		}
		if err != nil {
			return err
		}
		if err := a.tracker.addList(list); err != nil {
			return fmt.Errorf("seeding %s: %w", kind.resource.Resource, err)
		}
	}
	return nil
}

// replace puts a reactor in place of the last one that matches, or else at the end.
func replace[R any](chain []R, reactor R, matches func(R) bool) []R {
	for i := len(chain) - 1; i >= 0; i-- {
		if matches(chain[i]) {
			chain[i] = reactor
			return chain
		}
	}
	return append(chain, reactor)
}

// madeIn reports whether a closure was written inside a function with one of the names.
func madeIn(closure any, functions ...string) bool {
	name := goruntime.FuncForPC(reflect.ValueOf(closure).Pointer()).Name()
	for _, function := range functions {
		if strings.Contains(name, function+".") {
			return true
		}
	}
	return false
}
