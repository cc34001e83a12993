// Package v1alpha1 holds the Widget, the one kind that the catalogue's controllers reconcile.
//
// +kubebuilder:object:generate=true
// +groupName=faulty.example.com
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the group and version of this API.
var GroupVersion = schema.GroupVersion{Group: "faulty.example.com", Version: "v1alpha1"}

// AddToScheme registers this API's kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	metav1.AddToGroupVersion(scheme, GroupVersion)
	scheme.AddKnownTypes(GroupVersion, &Widget{}, &WidgetList{})
	return nil
}

// Widget means something different to each controller of the catalogue.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
type Widget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   WidgetSpec   `json:"spec,omitempty,omitzero"`
	Status WidgetStatus `json:"status,omitempty,omitzero"`
}

// WidgetSpec holds every setting that some controller reads.
type WidgetSpec struct {
	// Size is a number of replicas.
	Size *int32 `json:"size,omitempty"`
	// Settings end up in a ConfigMap.
	Settings map[string]string `json:"settings,omitempty"`
	// Monitored asks for a second ConfigMap.
	Monitored bool `json:"monitored,omitempty"`
	// Source names a ConfigMap or a Secret that the user supplies.
	Source string `json:"source,omitempty"`
	// Image is what its pods run.
	Image string `json:"image,omitempty"`
	// Tier is its level of service.
	// +kubebuilder:validation:Enum=bronze;silver;gold
	Tier string `json:"tier,omitempty"`
}

// WidgetStatus holds everything that some controller reports.
type WidgetStatus struct {
	// Phase is Ready or Failed.
	Phase string `json:"phase,omitempty"`
	// Since is when the phase was reached.
	Since *metav1.Time `json:"since,omitempty"`
	// Account is the Widget's account with the billing service.
	Account string `json:"account,omitempty"`
	// Conditions may hold Ready.
	// +listType=map
	// +listMapKey=type
	Conditions *[]metav1.Condition `json:"conditions,omitempty"` // a pointer keeps the struct comparable
}

// WidgetList is a list of Widgets.
//
// +kubebuilder:object:root=true
type WidgetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Widget `json:"items"`
}
