package specs_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/onsi/gomega/types"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/rehearse/rehearse"
	"github.com/rehearse/rehearse/specs"
)

var (
	owner     = &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "web", UID: "1"}}
	successor = &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "web", UID: "2"}}
	pod       = &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "child", OwnerReferences: []metav1.OwnerReference{{Name: "web", UID: "1", Controller: new(true)}}},
		Status:     corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionFalse}}},
	}
	mails = []rehearse.Mail{{From: "Dev <dev@example.com>", Subject: "Hello", Text: "One cluster please."}}
)

func ExampleBeControlledBy() {
	// In a spec: Expect(s.Get("pod/child")).To(specs.BeControlledBy(s.Get("cm/web")))
	fmt.Println(specs.BeControlledBy(owner).Match(pod))
	// Output: true <nil>
}

func ExampleHaveNoOwner() {
	fmt.Println(specs.HaveNoOwner().Match(owner))
	// Output: true <nil>
}

func ExampleHaveCondition() {
	fmt.Println(specs.HaveCondition("Ready", metav1.ConditionFalse).Match(pod))
	// Output: true <nil>
}

func ExampleHaveMail() {
	// In a spec: Expect(s.Mail()).To(specs.HaveMail(1, rehearse.Mail{From: "dev@example.com"}))
	fmt.Println(specs.HaveMail(1, rehearse.Mail{From: "dev@example.com", Text: "cluster"}).Match(mails))
	// Output: true <nil>
}

func TestEachMatcherFailsAndSaysWhy(t *testing.T) {
	for says, tc := range map[string]struct {
		matcher types.GomegaMatcher
		actual  any
	}{
		"to be controlled by web with UID 2":                     {specs.BeControlledBy(successor), pod},
		"Expected child to be without owners":                    {specs.HaveNoOwner(), pod},
		"to have the condition Ready=True; it has [Ready=False]": {specs.HaveCondition("Ready", metav1.ConditionTrue), pod},
		"to have 2 like": {specs.HaveMail(2, rehearse.Mail{}), mails},
		"Goodbye":        {specs.HaveMail(1, rehearse.Mail{Subject: "Goodbye"}), mails},
	} {
		matched, err := tc.matcher.Match(tc.actual)
		if message := tc.matcher.FailureMessage(tc.actual); matched || err != nil || !strings.Contains(message, says) {
			t.Errorf("want a failure that says %q, got %v, %v and %q", says, matched, err, message)
		}
	}
}

func TestAMissingObjectIsAnErrorSoThatNegationCannotPass(t *testing.T) {
	for _, matcher := range []types.GomegaMatcher{specs.BeControlledBy(owner), specs.HaveNoOwner(), specs.HaveCondition("Ready", "True")} {
		if _, err := matcher.Match((*unstructured.Unstructured)(nil)); err == nil {
			t.Error("a nil object gave no error")
		}
	}
	if _, err := specs.BeControlledBy(&corev1.ConfigMap{}).Match(pod); err == nil {
		t.Error("an owner with no UID gave no error")
	}
}
