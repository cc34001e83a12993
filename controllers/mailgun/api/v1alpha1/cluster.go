package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// MailgunCluster asks by mail for the infrastructure of the Cluster that owns it.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=cluster-api
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1alpha1"
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type MailgunCluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   MailgunClusterSpec `json:"spec,omitempty,omitzero"`
	Status MailStatus         `json:"status,omitempty,omitzero"`
}

// MailgunClusterSpec is the request for a cluster.
type MailgunClusterSpec struct {
	MailRequest `json:",inline"`
}

// GetMailRequest returns the part of the spec that makes the mail.
func (m *MailgunCluster) GetMailRequest() MailRequest { return m.Spec.MailRequest }

// GetMailStatus returns the status, to read or change.
func (m *MailgunCluster) GetMailStatus() *MailStatus { return &m.Status }

// GetConditions serves Cluster API's condition helpers.
func (m *MailgunCluster) GetConditions() []metav1.Condition { return m.Status.Conditions }

// SetConditions serves Cluster API's condition helpers.
func (m *MailgunCluster) SetConditions(conditions []metav1.Condition) {
	m.Status.Conditions = conditions
}

// MailgunClusterList is a list of MailgunClusters.
//
// +kubebuilder:object:root=true
type MailgunClusterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []MailgunCluster `json:"items"`
}

// MailgunClusterTemplate is what Cluster API makes MailgunClusters from.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=cluster-api
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1alpha1"
type MailgunClusterTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec MailgunClusterTemplateSpec `json:"spec"`
}

// MailgunClusterTemplateSpec holds the template.
type MailgunClusterTemplateSpec struct {
	Template MailgunClusterTemplateResource `json:"template"`
}

// MailgunClusterTemplateResource is the metadata and spec of each copy.
type MailgunClusterTemplateResource struct {
	// +optional
	ObjectMeta clusterv1.ObjectMeta `json:"metadata,omitempty,omitzero"`

	Spec MailgunClusterSpec `json:"spec"`
}

// MailgunClusterTemplateList is a list of MailgunClusterTemplates.
//
// +kubebuilder:object:root=true
type MailgunClusterTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []MailgunClusterTemplate `json:"items"`
}
