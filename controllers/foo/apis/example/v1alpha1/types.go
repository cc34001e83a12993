package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ConditionSynced is true when the Foo controls a Deployment that follows its spec.
const ConditionSynced = "Synced"

// The reasons of the Synced condition, and of the events that announce it.
const (
	ReasonSynced         = "Synced"
	ReasonResourceExists = "ErrResourceExists"
	ReasonInvalidName    = "ErrInvalidDeploymentName"
)

// Foo keeps an nginx Deployment running.
//
// +genclient
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Deployment",type=string,JSONPath=`.spec.deploymentName`
// +kubebuilder:printcolumn:name="Available",type=integer,JSONPath=`.status.availableReplicas`
// +kubebuilder:printcolumn:name="Synced",type=string,JSONPath=`.status.conditions[?(@.type=="Synced")].status`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type Foo struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   FooSpec   `json:"spec,omitempty"`
	Status FooStatus `json:"status,omitempty"`
}

// FooSpec is the Deployment that a Foo asks for.
type FooSpec struct {
	// DeploymentName names the Deployment, in the Foo's namespace. Changing it replaces the Deployment.
	// +optional
	DeploymentName string `json:"deploymentName"`

	// Replicas is the number of pods. Leave it out to let something else, such as an autoscaler, decide.
	// +kubebuilder:validation:Minimum=0
	// +optional
	Replicas *int32 `json:"replicas,omitempty"`
}

// FooStatus is what the controller last saw.
type FooStatus struct {
	// AvailableReplicas is copied from the Deployment.
	// +optional
	AvailableReplicas int32 `json:"availableReplicas"`

	// Conditions holds Synced.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// FooList is a list of Foos.
//
// +kubebuilder:object:root=true
type FooList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Foo `json:"items"`
}
