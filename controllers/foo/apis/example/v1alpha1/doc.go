// Package v1alpha1 holds the Foo API.
//
// +kubebuilder:object:generate=true
// +groupName=example.com
package v1alpha1
