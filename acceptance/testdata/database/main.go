// Database is an operator of the common sort: leader election, a finalizer, a StatefulSet, an
// account at a billing service, and admission and conversion webhooks.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"net/http"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

const finalizer = "example.com/close-account"

func newDatabase() *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{"apiVersion": "example.com/v1", "kind": "Database"}}
}

func main() {
	port := flag.Int("webhook-port", 9443, "")
	metrics := flag.String("metrics-bind-address", ":8080", "")
	leases := flag.String("leader-election-namespace", "", "")
	flag.Parse()
	ctrl.SetLogger(klog.Background())
	mgr, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{
		LeaderElection: true, LeaderElectionID: "database.example.com", LeaderElectionNamespace: *leases,
		Metrics:       server.Options{BindAddress: *metrics},
		WebhookServer: webhook.NewServer(webhook.Options{Host: "127.0.0.1", Port: *port}),
	})
	if err != nil {
		log.Fatal(err)
	}
	mgr.GetWebhookServer().Register("/validate", &admission.Webhook{Handler: admission.HandlerFunc(validate)})
	mgr.GetWebhookServer().Register("/convert", http.HandlerFunc(convert))
	if err := ctrl.NewControllerManagedBy(mgr).For(newDatabase()).Owns(&appsv1.StatefulSet{}).Complete(reconciler{mgr.GetClient()}); err != nil {
		log.Fatal(err)
	}
	if err := mgr.Start(ctrl.SetupSignalHandler()); err != nil {
		log.Fatal(err)
	}
}

type reconciler struct{ client.Client }

func (r reconciler) Reconcile(ctx context.Context, request ctrl.Request) (done ctrl.Result, err error) {
	database := newDatabase()
	if err := r.Get(ctx, request.NamespacedName, database); err != nil {
		return done, client.IgnoreNotFound(err)
	}
	account := database.GetAnnotations()["example.com/account"]
	if database.GetDeletionTimestamp() != nil {
		if !controllerutil.RemoveFinalizer(database, finalizer) {
			return done, nil
		}
		if _, err := bill(ctx, http.MethodDelete, "/"+account, ""); err != nil {
			return done, err
		}
		return done, r.Update(ctx, database)
	}
	if account == "" {
		if account, err = bill(ctx, http.MethodPost, "", string(database.GetUID())); err != nil {
			return done, err
		}
		controllerutil.AddFinalizer(database, finalizer)
		if err := unstructured.SetNestedField(database.Object, account, "metadata", "annotations", "example.com/account"); err != nil {
			return done, err
		}
		return done, r.Update(ctx, database)
	}

	size, _, _ := unstructured.NestedInt64(database.Object, "spec", "size")
	set := &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Namespace: request.Namespace, Name: request.Name}}
	if _, err := controllerutil.CreateOrUpdate(ctx, r.Client, set, func() error {
		if set.UID == "" {
			set.Spec = members(request.Name)
		} else if !metav1.IsControlledBy(set, database) {
			return fmt.Errorf("the StatefulSet %s is not ours", set.Name)
		}
		set.Spec.Replicas = new(int32(size))
		return ctrl.SetControllerReference(database, set, r.Scheme())
	}); err != nil {
		return done, err
	}
	if ready, found, _ := unstructured.NestedInt64(database.Object, "status", "ready"); found && ready == int64(set.Status.ReadyReplicas) {
		return done, nil
	}
	database.Object["status"] = map[string]any{"ready": int64(set.Status.ReadyReplicas)}
	return done, r.Status().Update(ctx, database)
}

func members(name string) appsv1.StatefulSetSpec {
	labels := map[string]string{"database": name}
	return appsv1.StatefulSetSpec{
		ServiceName: name, Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: labels},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "database", Image: "nginx"}}},
		},
		PersistentVolumeClaimRetentionPolicy: &appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{WhenDeleted: appsv1.DeletePersistentVolumeClaimRetentionPolicyType},
		VolumeClaimTemplates: []corev1.PersistentVolumeClaim{{
			ObjectMeta: metav1.ObjectMeta{Name: "data"},
			Spec: corev1.PersistentVolumeClaimSpec{
				AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
				Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}},
			},
		}},
	}
}

// bill calls the billing service at its production address, and returns the account's id.
func bill(ctx context.Context, method, path, key string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, method, "https://billing.test/v1/accounts"+path, strings.NewReader(`{"plan":"basic"}`))
	if err != nil {
		return "", err
	}
	request.Header.Set("Content-Type", "application/json")
	if key != "" {
		request.Header.Set("Idempotency-Key", key)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusBadRequest {
		return "", fmt.Errorf("billing: %s", response.Status)
	}
	var account struct{ ID string }
	err = json.NewDecoder(response.Body).Decode(&account)
	return account.ID, err
}

func validate(_ context.Context, request admission.Request) admission.Response {
	var database struct{ Spec struct{ Size int } }
	if err := json.Unmarshal(request.Object.Raw, &database); err != nil || database.Spec.Size%2 == 0 {
		return admission.Denied("the size must be odd")
	}
	return admission.Allowed("")
}

// convert renames spec.size of v1 to spec.members of v2, and back.
func convert(w http.ResponseWriter, request *http.Request) {
	var review apiextensionsv1.ConversionReview
	if err := json.NewDecoder(request.Body).Decode(&review); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	fields := map[string]string{"example.com/v1": "size", "example.com/v2": "members"}
	review.Response = &apiextensionsv1.ConversionResponse{UID: review.Request.UID, Result: metav1.Status{Status: metav1.StatusSuccess}}
	for _, raw := range review.Request.Objects {
		object := &unstructured.Unstructured{}
		if err := object.UnmarshalJSON(raw.Raw); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		if size, found, _ := unstructured.NestedInt64(object.Object, "spec", fields[object.GetAPIVersion()]); found {
			object.Object["spec"] = map[string]any{fields[review.Request.DesiredAPIVersion]: size}
		}
		object.SetAPIVersion(review.Request.DesiredAPIVersion)
		review.Response.ConvertedObjects = append(review.Response.ConvertedObjects, runtime.RawExtension{Object: object})
	}
	review.Request = nil
	w.Header().Set("Content-Type", "application/json")
	if err := json.NewEncoder(w).Encode(review); err != nil {
		log.Print(err)
	}
}
