// Package desired says what a Foo's Deployment and status should be. It calls no API, and both
// implementations of the controller use it.
package desired

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	foov1 "github.com/rehearse/rehearse/controllers/foo/apis/example/v1alpha1"
)

const (
	containerName = "nginx"
	image         = "nginx:latest"
)

var fooKind = foov1.SchemeGroupVersion.WithKind("Foo")

// NewDeployment returns the Deployment to create for foo.
func NewDeployment(foo *foov1.Foo) *appsv1.Deployment {
	deployment := &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{
			Name:            foo.Spec.DeploymentName,
			Namespace:       foo.Namespace,
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(foo, fooKind)},
		},
		Spec: appsv1.DeploymentSpec{Selector: &metav1.LabelSelector{MatchLabels: labels(foo)}},
	}
	Align(deployment, foo)
	return deployment
}

// Align sets the fields that foo decides, and keeps what the server or anyone else has added.
func Align(deployment *appsv1.Deployment, foo *foov1.Foo) {
	for key, value := range labels(foo) {
		metav1.SetMetaDataLabel(&deployment.ObjectMeta, key, value)
		metav1.SetMetaDataLabel(&deployment.Spec.Template.ObjectMeta, key, value)
	}
	if foo.Spec.Replicas != nil {
		deployment.Spec.Replicas = new(*foo.Spec.Replicas)
	}
	pod := &deployment.Spec.Template.Spec
	if i := slices.IndexFunc(pod.Containers, func(c corev1.Container) bool { return c.Name == containerName }); i >= 0 {
		pod.Containers[i].Image = image
		return
	}
	pod.Containers = append(pod.Containers, corev1.Container{Name: containerName, Image: image, ImagePullPolicy: corev1.PullIfNotPresent})
}

// Aligned reports whether Align would change nothing. It spares a resync the copy of a cached object.
func Aligned(deployment *appsv1.Deployment, foo *foov1.Foo) bool {
	for key, value := range labels(foo) {
		if deployment.Labels[key] != value || deployment.Spec.Template.Labels[key] != value {
			return false
		}
	}
	return (foo.Spec.Replicas == nil || ptr.Equal(deployment.Spec.Replicas, foo.Spec.Replicas)) &&
		slices.ContainsFunc(deployment.Spec.Template.Spec.Containers, func(c corev1.Container) bool { return c.Name == containerName && c.Image == image })
}

// Superseded reports whether deployment is foo's under a name that foo no longer asks for, and has
// yet to be deleted.
func Superseded(deployment *appsv1.Deployment, foo *foov1.Foo) bool {
	return metav1.IsControlledBy(deployment, foo) && deployment.Name != foo.Spec.DeploymentName && deployment.DeletionTimestamp == nil
}

// Owner returns the name of the Foo that controls deployment, if a Foo does.
func Owner(deployment *appsv1.Deployment) (name string, found bool) {
	owner := metav1.GetControllerOfNoCopy(deployment)
	if owner == nil || schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind() != fooKind.GroupKind() {
		return "", false
	}
	return owner.Name, true
}

// StillWanted reports whether live, just read from the server, asks for what cached does. A cache
// can lag behind a deletion or an edit, and acting on it would bring back what the user removed.
func StillWanted(cached, live *foov1.Foo) bool {
	return live.UID == cached.UID && live.Generation == cached.Generation && live.DeletionTimestamp == nil
}

func labels(foo *foov1.Foo) map[string]string {
	return map[string]string{"app": "nginx", "controller": labelValue(foo.Name)}
}

// labelValue fits a name into a label. The digest keeps long names with one beginning apart.
func labelValue(name string) string {
	if len(name) <= validation.LabelValueMaxLength {
		return name
	}
	digest := sha256.Sum256([]byte(name))
	suffix := fmt.Sprintf("-%x", digest[:5])
	return strings.TrimRight(name[:validation.LabelValueMaxLength-len(suffix)], ".-") + suffix
}
