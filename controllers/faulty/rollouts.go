package faulty

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rehearse/rehearse/controllers/faulty/api/v1alpha1"
)

// The controllers in this file take it for granted that pods start.

var deployments = []client.Object{&appsv1.Deployment{}}

// digest fits any name into a label, or into the name of a Service.
func digest(name string) string { return fmt.Sprintf("w%.6x", sha256.Sum256([]byte(name))) }

// ensureServer keeps a Deployment of the Widget's image.
func (r *reconciler) ensureServer(ctx context.Context, widget *v1alpha1.Widget, shape func(*corev1.PodSpec)) (*appsv1.Deployment, error) {
	server := &appsv1.Deployment{ObjectMeta: named(widget, "")}
	return server, r.ensure(ctx, widget, server, func() {
		pod := &server.Spec.Template.Spec
		if server.UID == "" {
			labels := map[string]string{"app": "widget", "widget": digest(widget.Name)}
			server.Spec.Selector, server.Spec.Template.Labels = metav1.SetAsLabelSelector(labels), labels
			pod.Containers = []corev1.Container{{Name: "server"}}
		}
		pod.Containers[0].Image = cmp.Or(widget.Spec.Image, "server:1")
		shape(pod)
	})
}

func isRolledOut(server *appsv1.Deployment) bool {
	status, replicas := server.Status, *server.Spec.Replicas
	return status.ObservedGeneration == server.Generation && status.UpdatedReplicas == replicas && status.Replicas == replicas && status.ReadyReplicas == replicas
}

// rollOutInTurn is the faulty one's attempt to keep two rollouts from overlapping.
func (r *reconciler) rollOutInTurn(ctx context.Context, widget *v1alpha1.Widget) error {
	server := &appsv1.Deployment{ObjectMeta: named(widget, "")}
	if found, err := r.find(ctx, server); err != nil || r.faulty && found && !isRolledOut(server) {
		return err
	}
	_, err := r.ensureServer(ctx, widget, func(*corev1.PodSpec) {})
	return err
}

func (r *reconciler) reportCreation(ctx context.Context, widget *v1alpha1.Widget) error {
	return r.reportRollout(ctx, widget, func(*appsv1.Deployment) bool { return true })
}

func (r *reconciler) reportReadyPods(ctx context.Context, widget *v1alpha1.Widget) error {
	return r.reportRollout(ctx, widget, func(server *appsv1.Deployment) bool { return server.Status.ReadyReplicas >= *server.Spec.Replicas })
}

// reportRollout has the faulty controller go by a shortcut.
func (r *reconciler) reportRollout(ctx context.Context, widget *v1alpha1.Widget, shortcut func(*appsv1.Deployment) bool) error {
	server, err := r.ensureServer(ctx, widget, func(*corev1.PodSpec) {})
	if err != nil {
		return err
	}
	return r.setReady(ctx, widget, isRolledOut(server) || r.faulty && shortcut(server), "Rollout")
}
