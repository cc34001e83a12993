package builtin

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
)

// Paths are never changed, so these are shared.
var (
	metadataPath = field.NewPath("metadata")
	specPath     = field.NewPath("spec")
	statusPath   = field.NewPath("status")
)

// problems collects what is wrong with an object. The texts are the real server's, because
// controllers and their tests match on them.
type problems field.ErrorList

// judge turns a function that collects problems into a Validate rule.
func judge[T strategy.Object](check func(p *problems, object, old T)) func(object, old T) field.ErrorList {
	return func(object, old T) field.ErrorList {
		var p problems
		check(&p, object, old)
		return field.ErrorList(p)
	}
}

// statusPart is a status subresource with checks of its own.
func statusPart[T strategy.Object](check func(p *problems, object, old T)) []strategy.Part[T] {
	return []strategy.Part[T]{{Name: "status", Validate: judge(check)}}
}

func (p *problems) add(errs ...*field.Error) { *p = append(*p, errs...) }

func (p *problems) required(at *field.Path, detail string) { p.add(field.Required(at, detail)) }

func (p *problems) forbidden(at *field.Path, detail string) { p.add(field.Forbidden(at, detail)) }

// invalid adds one problem for each detail, and so none for a value that has no fault.
func (p *problems) invalid(at *field.Path, value any, details ...string) {
	for _, detail := range details {
		p.add(field.Invalid(at, value, detail))
	}
}

// present reports whether a required text is given.
func (p *problems) present(at *field.Path, text string) bool {
	if text == "" {
		p.required(at, "")
	}
	return text != ""
}

// format checks a text that has to be given.
func (p *problems) format(at *field.Path, text string, faults func(string) []string) {
	if p.present(at, text) {
		p.invalid(at, text, faults(text)...)
	}
}

// optionalFormat checks a text that may be empty.
func (p *problems) optionalFormat(at *field.Path, text string, faults func(string) []string) {
	if text != "" {
		p.invalid(at, text, faults(text)...)
	}
}

// unique checks that a text is not among those seen, and adds it to them.
func (p *problems) unique(at *field.Path, text string, seen map[string]bool) {
	if seen[text] && text != "" {
		p.add(field.Duplicate(at, text))
	}
	seen[text] = true
}

func (p *problems) immutable(at *field.Path, value, old any) {
	p.add(apivalidation.ValidateImmutableField(value, old, at)...)
}

func (p *problems) labels(at *field.Path, set map[string]string) {
	p.add(metavalidation.ValidateLabels(set, at)...)
}

func (p *problems) labelName(at *field.Path, name string) {
	p.invalid(at, name, content.IsLabelKey(name)...)
}

func (p *problems) selector(at *field.Path, selector *metav1.LabelSelector) {
	p.add(metavalidation.ValidateLabelSelector(selector, metavalidation.LabelSelectorValidationOptions{}, at)...)
}

func (p *problems) port(at *field.Path, number int32) {
	p.invalid(at, number, validation.IsValidPortNum(int(number))...)
}

func (p *problems) portOrName(at *field.Path, port intstr.IntOrString) {
	if port.Type == intstr.String {
		p.invalid(at, port.StrVal, validation.IsValidPortName(port.StrVal)...)
	} else {
		p.port(at, port.IntVal)
	}
}

// amount checks a count or a percentage, if there is one.
func (p *problems) amount(at *field.Path, amount *intstr.IntOrString) {
	switch {
	case amount == nil:
	case amount.Type == intstr.String:
		p.invalid(at, amount, validation.IsValidPercent(amount.StrVal)...)
	default:
		nonNegative(p, at, &amount.IntVal)
	}
}

// share checks an amount that cannot exceed the whole.
func (p *problems) share(at *field.Path, amount *intstr.IntOrString) {
	p.amount(at, amount)
	if amount != nil && amount.Type == intstr.String && magnitude(amount) > 100 {
		p.invalid(at, amount, "must not be greater than 100%")
	}
}

func magnitude(amount *intstr.IntOrString) int {
	number, _ := strconv.Atoi(strings.TrimSuffix(amount.String(), "%"))
	return number
}

// nonNegative checks a number, if there is one.
func nonNegative[N int32 | int64](p *problems, at *field.Path, number *N) {
	if valueOf(number) < 0 {
		p.add(apivalidation.ValidateNonnegativeField(int64(*number), at)...)
	}
}

// counts are the numbers under one path, by field name.
type counts map[string]*int32

func (p *problems) nonNegative(at *field.Path, numbers counts) {
	before := len(*p)
	for name, number := range numbers {
		if valueOf(number) < 0 {
			nonNegative(p, at.Child(name), number)
		}
	}
	p.sortFrom(before)
}

// address checks an IP address, and reports whether it is one.
func (p *problems) address(at *field.Path, text string) bool {
	faults := validation.IsValidIPForLegacyField(at, text, true, nil)
	p.add(faults...)
	return len(faults) == 0
}

func (p *problems) network(at *field.Path, text string) {
	p.add(validation.IsValidCIDRForLegacyField(at, text, true, nil)...)
}

// optionalOneOf checks a choice, if one is made.
func optionalOneOf[T ~string](p *problems, at *field.Path, name string, value *T, allowed ...T) {
	if value != nil {
		oneOf(p, at.Child(name), *value, allowed...)
	}
}

// requiredOneOf checks a choice that has no default.
func requiredOneOf[T ~string](p *problems, at *field.Path, value T, allowed ...T) {
	if p.present(at, string(value)) {
		oneOf(p, at, value, allowed...)
	}
}

func oneOf[T ~string](p *problems, at *field.Path, value T, allowed ...T) {
	if !slices.Contains(allowed, value) {
		p.add(field.NotSupported(at, value, allowed))
	}
}

func sortedKeys[K cmp.Ordered, V any](entries map[K]V) []K {
	if len(entries) == 0 {
		return nil
	}
	keys := slices.AppendSeq(make([]K, 0, len(entries)), maps.Keys(entries))
	slices.Sort(keys)
	return keys
}

func valueOf[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}

// orValue fills in a field that is empty.
func orValue[T comparable](target *T, value T) { *target = cmp.Or(*target, value) }

func countTrue(conditions ...bool) (count int) {
	for _, holds := range conditions {
		if holds {
			count++
		}
	}
	return count
}

// givenFields returns the JSON names of the pointers that are set in a union.
func givenFields(union any) []string {
	var names []string
	value := reflect.ValueOf(union).Elem()
	for i := range value.NumField() {
		if member := value.Field(i); member.Kind() == reflect.Pointer && !member.IsNil() {
			name, _, _ := strings.Cut(value.Type().Field(i).Tag.Get("json"), ",")
			names = append(names, name)
		}
	}
	return names
}

func (p *problems) forbidGiven(at *field.Path, detail string, given map[string]bool) {
	before := len(*p)
	for name, isGiven := range given {
		if isGiven {
			p.forbidden(at.Child(name), detail)
		}
	}
	p.sortFrom(before)
}

// sortFrom orders the problems that a walk over a map added.
func (p *problems) sortFrom(start int) {
	slices.SortFunc((*p)[start:], func(a, b *field.Error) int { return cmp.Compare(a.Field, b.Field) })
}
