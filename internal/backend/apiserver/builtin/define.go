package builtin

import (
	"reflect"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
)

type option func(*strategy.Kind)

// define describes a namespaced kind that takes every verb, unless options say otherwise.
func define[T strategy.Object](version schema.GroupVersion, plural string, rules strategy.Rules[T], options ...option) *strategy.Kind {
	kind := strategy.Typed(version, plural, rules)
	kind.Namespaced = true
	for _, apply := range options {
		apply(kind)
	}
	return kind
}

// relate makes two kinds views of the same objects.
func relate(convert func(strategy.Object, *strategy.Kind) strategy.Object, storage, other *strategy.Kind) {
	family := &strategy.Family{Versions: []*strategy.Kind{storage, other}, Storage: storage, Convert: convert}
	storage.Family, other.Family = family, family
}

func clusterScoped(kind *strategy.Kind) { kind.Namespaced = false }

func returnsDeleted(kind *strategy.Kind) { kind.Rules.ReturnsDeleted = true }

func deprecated(warning string) option {
	return func(kind *strategy.Kind) { kind.Deprecation = warning }
}

func short(names ...string) option { return func(kind *strategy.Kind) { kind.ShortNames = names } }

func category(names ...string) option { return func(kind *strategy.Kind) { kind.Categories = names } }

func verbs(names ...string) option { return func(kind *strategy.Kind) { kind.Verbs = names } }

func action(name string, takes schema.GroupVersionKind, verbs ...string) option {
	return func(kind *strategy.Kind) {
		kind.Actions = append(kind.Actions, strategy.Action{Name: name, Kind: takes, Verbs: verbs})
	}
}

// status keeps Spec and Status apart. It acts before the kind's own Prepare, and before that of a
// part named status if the kind's rules have one.
func status(kind *strategy.Kind) {
	rules := &kind.Rules
	if rules.Unowned == nil {
		rules.Unowned = strategy.Paths("status")
	}
	rules.Prepare = keeping("Status", rules.Prepare)
	if kind.Part("status") == nil {
		rules.Parts = append(rules.Parts, strategy.Part[strategy.Object]{Name: "status"})
	}
	part := kind.Part("status")
	if part.Unowned == nil {
		part.Unowned = strategy.Paths("spec")
	}
	part.Prepare = keeping("Spec", part.Prepare)
}

// keeping returns a Prepare that keeps a field as it was, or empty in a new object, and goes on.
func keeping(name string, next func(object, old strategy.Object)) func(object, old strategy.Object) {
	return func(object, old strategy.Object) {
		if old == nil {
			fieldOf(object, name).SetZero()
		} else {
			fieldOf(object, name).Set(fieldOf(old, name))
		}
		if next != nil {
			next(object, old)
		}
	}
}

func fieldOf(object strategy.Object, name string) reflect.Value {
	return reflect.ValueOf(object).Elem().FieldByName(name)
}

// plain is for a kind with no rules of its own.
func plain[T strategy.Object]() strategy.Rules[T] { return strategy.Rules[T]{} }

// specGeneration is for a kind whose only rule is that its generation follows its spec.
func specGeneration[T strategy.Object]() strategy.Rules[T] {
	return strategy.Rules[T]{Changed: specChanged[T]}
}

// anyName is for a kind whose only rule is that a name need not be a DNS name.
func anyName[T strategy.Object]() strategy.Rules[T] {
	return strategy.Rules[T]{ValidName: pathSegmentName}
}

func specChanged[T strategy.Object](object, old T) bool {
	return !equality.Semantic.DeepEqual(fieldOf(object, "Spec").Addr().Interface(), fieldOf(old, "Spec").Addr().Interface())
}

func pathSegmentName(name string, prefix bool) []string {
	if prefix {
		return content.IsPathSegmentPrefix(name)
	}
	return content.IsPathSegmentName(name)
}

// orDefault points an unset optional field at a value.
func orDefault[T any](field **T, value T) {
	if *field == nil {
		*field = &value
	}
}
