package simulator

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
)

var (
	serviceKind       = schema.GroupKind{Kind: "Service"}
	endpointSliceKind = schema.GroupKind{Group: "discovery.k8s.io", Kind: "EndpointSlice"}
	serviceController = controller{kind: serviceKind, reconcile: (*Simulator).reconcileService, podSelector: serviceSelector}
)

const (
	sliceManager = "endpointslice-controller.k8s.io"
	// sliceCapacity is the most endpoints that the server takes in one slice.
	sliceCapacity = 1000
)

func serviceSelector(service *entry) (labels.Selector, map[string]string) {
	required := typed[corev1.Service](service).Spec.Selector
	if len(required) == 0 {
		return nil, nil
	}
	return labels.ValidatedSetSelector(required), required
}

// reconcileService gives a Service its load balancer, and its EndpointSlices if it has a selector.
func (s *Simulator) reconcileService(ctx context.Context, subject *entry) error {
	if err := s.giveAddress(ctx, subject); err != nil {
		return err
	}
	stored := filter(s.cache.controlled(subject, endpointSliceKind), func(slice *entry) bool {
		return !slice.terminating() && typed[discoveryv1.EndpointSlice](slice).Labels[discoveryv1.LabelManagedBy] == sliceManager
	})
	wanted := s.slicesFor(subject)
	for i, slice := range wanted {
		if i >= len(stored) {
			return s.create(ctx, endpointSliceKind, slice)
		}
		old := typed[discoveryv1.EndpointSlice](stored[i])
		if same := equality.Semantic.DeepEqual; same(old.Endpoints, slice.Endpoints) && same(old.Ports, slice.Ports) && same(old.Labels, slice.Labels) {
			continue
		}
		edited := *old
		edited.Labels, edited.Endpoints, edited.Ports = slice.Labels, slice.Endpoints, slice.Ports
		if err := s.update(ctx, stored[i], &edited, ""); err != nil {
			return err
		}
	}
	return s.deleteAll(ctx, stored[len(wanted):])
}

// slicesFor groups a Service's pods by the ports that they serve. With no pods, one slice is empty.
func (s *Simulator) slicesFor(subject *entry) []*discoveryv1.EndpointSlice {
	service := typed[corev1.Service](subject)
	if subject.selector == nil || service.Spec.Type == corev1.ServiceTypeExternalName {
		return nil
	}
	meta := metav1.ObjectMeta{
		Namespace: service.Namespace, GenerateName: service.Name + "-", OwnerReferences: []metav1.OwnerReference{subject.asController()},
		Labels: labels.Merge(service.Labels, labels.Set{discoveryv1.LabelServiceName: service.Name, discoveryv1.LabelManagedBy: sliceManager}),
	}
	if service.Spec.ClusterIP == corev1.ClusterIPNone {
		meta.Labels[corev1.IsHeadlessService] = ""
	}
	var wanted []*discoveryv1.EndpointSlice
	for _, member := range s.cache.podsOf(subject) {
		pod := typed[corev1.Pod](member)
		if pod.Status.PodIP == "" || podFinished(member) {
			continue
		}
		ports := portsOf(service, pod)
		i := slices.IndexFunc(wanted, func(slice *discoveryv1.EndpointSlice) bool {
			return len(slice.Endpoints) < sliceCapacity && equality.Semantic.DeepEqual(slice.Ports, ports)
		})
		if i < 0 {
			i, wanted = len(wanted), append(wanted, &discoveryv1.EndpointSlice{ObjectMeta: meta, AddressType: discoveryv1.AddressTypeIPv4, Ports: ports})
		}
		wanted[i].Endpoints = append(wanted[i].Endpoints, endpointOf(service, pod))
	}
	if wanted == nil {
		wanted = append(wanted, &discoveryv1.EndpointSlice{ObjectMeta: meta, AddressType: discoveryv1.AddressTypeIPv4})
	}
	return wanted
}

func endpointOf(service *corev1.Service, pod *corev1.Pod) discoveryv1.Endpoint {
	serving, terminating := conditionIsTrue(pod.Status.Conditions, corev1.PodReady), pod.DeletionTimestamp != nil
	endpoint := discoveryv1.Endpoint{
		Addresses: []string{pod.Status.PodIP},
		Conditions: discoveryv1.EndpointConditions{
			Ready: new(service.Spec.PublishNotReadyAddresses || serving && !terminating), Serving: &serving, Terminating: &terminating,
		},
		TargetRef: &corev1.ObjectReference{Kind: podKind.Kind, Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID},
	}
	if pod.Spec.NodeName != "" {
		endpoint.NodeName = &pod.Spec.NodeName
	}
	if pod.Spec.Hostname != "" && pod.Spec.Subdomain == service.Name {
		endpoint.Hostname = &pod.Spec.Hostname
	}
	return endpoint
}

// portsOf resolves a Service's target ports on a pod, leaving out names that the pod lacks.
func portsOf(service *corev1.Service, pod *corev1.Pod) []discoveryv1.EndpointPort {
	var ports []discoveryv1.EndpointPort
	for _, port := range service.Spec.Ports {
		number := port.TargetPort.IntVal
		if port.TargetPort.Type == intstr.String {
			number = namedPort(pod, port.TargetPort.StrVal, port.Protocol)
		}
		if number != 0 {
			ports = append(ports, discoveryv1.EndpointPort{Name: &port.Name, Port: &number, Protocol: &port.Protocol, AppProtocol: port.AppProtocol})
		}
	}
	return ports
}

func namedPort(pod *corev1.Pod, name string, protocol corev1.Protocol) int32 {
	for _, container := range slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers) {
		for _, port := range container.Ports {
			if port.Name == name && port.Protocol == protocol {
				return port.ContainerPort
			}
		}
	}
	return 0
}
