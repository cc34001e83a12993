package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// MailgunMachine asks by mail for the infrastructure of the Machine that owns it.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=cluster-api
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1alpha1"
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type MailgunMachine struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   MailgunMachineSpec `json:"spec,omitempty,omitzero"`
	Status MailStatus         `json:"status,omitempty,omitzero"`
}

// MailgunMachineSpec is the request for a machine.
type MailgunMachineSpec struct {
	MailRequest `json:",inline"`

	// ProviderID is set by the controller, from the message ID, once the mail is accepted.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	// +optional
	ProviderID string `json:"providerID,omitempty"`
}

// GetMailRequest returns the part of the spec that makes the mail.
func (m *MailgunMachine) GetMailRequest() MailRequest { return m.Spec.MailRequest }

// GetMailStatus returns the status, to read or change.
func (m *MailgunMachine) GetMailStatus() *MailStatus { return &m.Status }

// GetConditions serves Cluster API's condition helpers.
func (m *MailgunMachine) GetConditions() []metav1.Condition { return m.Status.Conditions }

// SetConditions serves Cluster API's condition helpers.
func (m *MailgunMachine) SetConditions(conditions []metav1.Condition) {
	m.Status.Conditions = conditions
}

// MailgunMachineList is a list of MailgunMachines.
//
// +kubebuilder:object:root=true
type MailgunMachineList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []MailgunMachine `json:"items"`
}

// MailgunMachineTemplate is what Cluster API makes MailgunMachines from.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=cluster-api
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1alpha1"
type MailgunMachineTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec MailgunMachineTemplateSpec `json:"spec"`
}

// MailgunMachineTemplateSpec holds the template.
type MailgunMachineTemplateSpec struct {
	Template MailgunMachineTemplateResource `json:"template"`
}

// MailgunMachineTemplateResource is the metadata and spec of each copy.
type MailgunMachineTemplateResource struct {
	// +optional
	ObjectMeta clusterv1.ObjectMeta `json:"metadata,omitempty,omitzero"`

	Spec MailgunMachineSpec `json:"spec"`
}

// MailgunMachineTemplateList is a list of MailgunMachineTemplates.
//
// +kubebuilder:object:root=true
type MailgunMachineTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []MailgunMachineTemplate `json:"items"`
}
