package desired

import (
	"errors"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	foov1 "github.com/rehearse/rehearse/controllers/foo/apis/example/v1alpha1"
)

// Outcome is how one pass over a Foo ended. It becomes the Foo's status and, when it is news, an event.
type Outcome struct {
	Reason, Message   string
	AvailableReplicas int32
	// Wrote says that the pass created or changed the Deployment.
	Wrote bool
}

// Synced is the outcome when the Foo controls deployment.
func Synced(deployment *appsv1.Deployment, wrote bool) Outcome {
	return Outcome{
		Reason: foov1.ReasonSynced, Message: "Foo synced successfully",
		AvailableReplicas: deployment.Status.AvailableReplicas, Wrote: wrote,
	}
}

// Collision is the outcome when someone else's Deployment has the name.
func Collision(name string) Outcome {
	return Outcome{Reason: foov1.ReasonResourceExists, Message: fmt.Sprintf("Resource %q already exists and is not managed by Foo", name)}
}

// Invalid is the outcome when CheckName fails.
func Invalid(problem error) Outcome {
	return Outcome{Reason: foov1.ReasonInvalidName, Message: "spec.deploymentName " + problem.Error()}
}

// CheckName says why no Deployment can have name, or returns nil.
func CheckName(name string) error {
	if name == "" {
		return errors.New("must be specified")
	}
	if problems := validation.IsDNS1123Subdomain(name); len(problems) > 0 {
		return fmt.Errorf("is not a valid name: %s", strings.Join(problems, "; "))
	}
	return nil
}

// EventType is Normal or Warning.
func (o Outcome) EventType() string {
	if o.Reason == foov1.ReasonSynced {
		return corev1.EventTypeNormal
	}
	return corev1.EventTypeWarning
}

// SetStatus puts the outcome into foo's status. It reports whether that changed the status, and
// whether there is news for an event, which a mere change in available replicas is not.
func (o Outcome) SetStatus(foo *foov1.Foo) (changed, news bool) {
	condition := metav1.Condition{
		Type: foov1.ConditionSynced, Status: metav1.ConditionFalse,
		Reason: o.Reason, Message: o.Message, ObservedGeneration: foo.Generation,
	}
	if o.Reason == foov1.ReasonSynced {
		condition.Status = metav1.ConditionTrue
	}
	conditionChanged := meta.SetStatusCondition(&foo.Status.Conditions, condition)
	changed = conditionChanged || foo.Status.AvailableReplicas != o.AvailableReplicas
	foo.Status.AvailableReplicas = o.AvailableReplicas
	return changed, conditionChanged || o.Wrote
}
