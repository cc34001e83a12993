package specs

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/onsi/gomega/gcustom"
	"github.com/onsi/gomega/types"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/rehearse/rehearse"
	"github.com/rehearse/rehearse/internal/check/match"
)

// present refuses a nil object, so that no matcher, negated or not, passes on nothing.
func present(object metav1.Object) error {
	if object == nil || reflect.ValueOf(object).IsZero() {
		return errors.New("the object is nil: it does not exist")
	}
	return nil
}

// BeControlledBy matches an object whose controlling owner is this very one, by UID.
func BeControlledBy(owner metav1.Object) types.GomegaMatcher {
	return gcustom.MakeMatcher(func(object metav1.Object) (bool, error) {
		if err := errors.Join(present(object), present(owner)); err != nil {
			return false, err
		}
		if owner.GetUID() == "" {
			return false, fmt.Errorf("the owner %q has no UID: read it from the server first", owner.GetName())
		}
		return metav1.IsControlledBy(object, owner), nil
	}).WithTemplate("Expected {{.Actual.GetName}}, whose owners are\n{{format .Actual.GetOwnerReferences 1}}\n"+
		"{{.To}} be controlled by {{.Data.GetName}} with UID {{.Data.GetUID}}", owner)
}

// HaveNoOwner matches an object with no owner references.
func HaveNoOwner() types.GomegaMatcher {
	return gcustom.MakeMatcher(func(object metav1.Object) (bool, error) {
		if err := present(object); err != nil {
			return false, err
		}
		return len(object.GetOwnerReferences()) == 0, nil
	}).WithTemplate("Expected {{.Actual.GetName}} {{.To}} be without owners; it has\n{{format .Actual.GetOwnerReferences 1}}")
}

// HaveCondition matches an object whose status.conditions has that type with that status.
func HaveCondition(conditionType string, status metav1.ConditionStatus) types.GomegaMatcher {
	wanted := conditionType + "=" + string(status)
	seen := new([]string)
	return gcustom.MakeMatcher(func(object metav1.Object) (bool, error) {
		err := present(object)
		if err == nil {
			*seen, err = conditionsOf(object)
		}
		return slices.Contains(*seen, wanted), err
	}).WithTemplate("Expected {{.Actual.GetName}} {{.To}} have the condition {{.Data.Wanted}}; it has {{.Data.Seen}}", struct {
		Wanted string
		Seen   *[]string
	}{wanted, seen})
}

func conditionsOf(object metav1.Object) ([]string, error) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return nil, err
	}
	found, _, _ := unstructured.NestedFieldNoCopy(fields, "status", "conditions")
	conditions, _ := found.([]any)
	var all []string
	for _, each := range conditions {
		if condition, isMap := each.(map[string]any); isMap {
			all = append(all, fmt.Sprintf("%v=%v", condition["type"], condition["status"]))
		}
	}
	return all, nil
}

// HaveMail matches Session.Mail when exactly count of its mails are like the given one. Empty
// fields match anything, and Text is a substring.
func HaveMail(count int, like rehearse.Mail) types.GomegaMatcher {
	return gcustom.MakeMatcher(func(mails []rehearse.Mail) (bool, error) {
		found := 0
		for _, mail := range mails {
			if len(match.Mail(like, mail)) == 0 {
				found++
			}
		}
		return found == count, nil
	}).WithTemplate("Expected\n{{.FormattedActual}}\n{{.To}} have {{.Data.Count}} like\n{{format .Data.Like 1}}", struct {
		Count int
		Like  rehearse.Mail
	}{count, like})
}
