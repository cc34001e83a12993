package fakes_test

import (
	"context"
	"fmt"
	"log"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	kubefake "k8s.io/client-go/kubernetes/fake"

	foov1alpha1 "github.com/rehearse/rehearse/controllers/foo/apis/example/v1alpha1"
	foofake "github.com/rehearse/rehearse/controllers/foo/generated/clientset/versioned/fake"
	"github.com/rehearse/rehearse/fakes"
)

// Any client works on a cluster's configuration.
func ExampleNewCluster() {
	ctx := context.Background()
	cluster, err := fakes.NewCluster(fakes.Options{Workloads: true})
	if err != nil {
		log.Fatal(err)
	}
	defer cluster.Close()
	deployments := kubernetes.NewForConfigOrDie(cluster.Config()).AppsV1().Deployments("default")

	if _, err := deployments.Create(ctx, deployment("web", 3), metav1.CreateOptions{}); err != nil {
		log.Fatal(err)
	}
	web, _ := deployments.Get(ctx, "web", metav1.GetOptions{})
	fmt.Println(web.Status.AvailableReplicas, "available")
	// Output: 3 available
}

// A write that is based on an old read conflicts, and is recorded all the same.
func ExampleNewClientset() {
	ctx := context.Background()
	cluster, err := fakes.NewCluster(fakes.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer cluster.Close()
	clientset, err := fakes.NewClientset(cluster.Config(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "prices"}})
	if err != nil {
		log.Fatal(err)
	}
	configMaps := clientset.CoreV1().ConfigMaps("shop")

	prices, _ := configMaps.Get(ctx, "prices", metav1.GetOptions{})
	for _, price := range []string{"3", "4"} {
		prices.Data = map[string]string{"tea": price}
		_, err := configMaps.Update(ctx, prices, metav1.UpdateOptions{})
		fmt.Println("conflict:", apierrors.IsConflict(err))
	}
	fmt.Println(len(clientset.Actions()), "actions")
	// Output:
	// conflict: false
	// conflict: true
	// 3 actions
}

// Two clientsets share one store, so deleting a custom owner collects a built-in dependent.
func ExampleAttach() {
	ctx := context.Background()
	foo := &foov1alpha1.Foo{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "web"}}
	web := deployment("web", 1)
	web.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(foo, fooKind)}
	kube, foos := kubefake.NewClientset(web), foofake.NewSimpleClientset(foo)

	cluster, err := fakes.NewCluster(fakes.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer cluster.Close()
	if err := fakes.Attach(cluster.Config(), kube, foos); err != nil {
		log.Fatal(err)
	}

	if err := foos.ExampleV1alpha1().Foos("default").Delete(ctx, "web", metav1.DeleteOptions{}); err != nil {
		log.Fatal(err)
	}
	_, err = kube.AppsV1().Deployments("default").Get(ctx, "web", metav1.GetOptions{})
	fmt.Println(err)
	// Output: deployments.apps "web" not found
}
