package builtin

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func (p *problems) probes(at *field.Path, container *corev1.Container, pod *corev1.PodSpec) {
	if hooks := container.Lifecycle; hooks != nil {
		p.hook(at.Child("lifecycle", "postStart"), hooks.PostStart, pod)
		p.hook(at.Child("lifecycle", "preStop"), hooks.PreStop, pod)
	}
	if probe := container.LivenessProbe; probe != nil {
		p.probe(at.Child("livenessProbe"), probe, true)
	}
	if probe := container.ReadinessProbe; probe != nil {
		p.probe(at.Child("readinessProbe"), probe, false)
	}
	if probe := container.StartupProbe; probe != nil {
		p.probe(at.Child("startupProbe"), probe, true)
	}
}

func (p *problems) hook(at *field.Path, hook *corev1.LifecycleHandler, pod *corev1.PodSpec) {
	if hook == nil {
		return
	}
	given, grace := givenFields(hook), valueOf(pod.TerminationGracePeriodSeconds)
	p.handler(at, corev1.ProbeHandler{Exec: hook.Exec, HTTPGet: hook.HTTPGet, TCPSocket: hook.TCPSocket}, given)
	if sleep := hook.Sleep; sleep != nil && len(given) == 1 && (sleep.Seconds < 0 || sleep.Seconds > grace) {
		p.invalid(at.Child("sleep"), sleep.Seconds, fmt.Sprintf("must be non-negative and less than terminationGracePeriodSeconds (%d)", grace))
	}
}

// handler checks the first of the actions that are given, and refuses the others.
func (p *problems) handler(at *field.Path, handler corev1.ProbeHandler, given []string) {
	switch {
	case len(given) == 0:
		p.required(at, "must specify a handler type")
		return
	case handler.Exec != nil:
		if len(handler.Exec.Command) == 0 {
			p.required(at.Child("exec", "command"), "")
		}
	case handler.HTTPGet != nil:
		p.portOrName(at.Child("httpGet", "port"), handler.HTTPGet.Port)
		oneOf(p, at.Child("httpGet", "scheme"), handler.HTTPGet.Scheme, corev1.URISchemeHTTP, corev1.URISchemeHTTPS)
		for _, header := range handler.HTTPGet.HTTPHeaders {
			p.invalid(at.Child("httpGet", "httpHeaders"), header.Name, validation.IsHTTPHeaderName(header.Name)...)
		}
	case handler.TCPSocket != nil:
		p.portOrName(at.Child("tcpSocket", "port"), handler.TCPSocket.Port)
	case handler.GRPC != nil:
		p.port(at.Child("grpc", "port"), handler.GRPC.Port)
	}
	for _, name := range given[1:] {
		p.forbidden(at.Child(name), "may not specify more than 1 handler type")
	}
}

// probe checks a probe, which may be one whose failure kills its container.
func (p *problems) probe(at *field.Path, probe *corev1.Probe, kills bool) {
	p.handler(at, probe.ProbeHandler, givenFields(&probe.ProbeHandler))
	p.nonNegative(at, counts{
		"initialDelaySeconds": &probe.InitialDelaySeconds, "timeoutSeconds": &probe.TimeoutSeconds, "periodSeconds": &probe.PeriodSeconds,
		"successThreshold": &probe.SuccessThreshold, "failureThreshold": &probe.FailureThreshold,
	})
	switch grace := probe.TerminationGracePeriodSeconds; {
	case grace == nil:
	case *grace <= 0:
		p.invalid(at.Child("terminationGracePeriodSeconds"), *grace, "must be greater than 0")
	case !kills:
		p.invalid(at.Child("terminationGracePeriodSeconds"), *grace, "must not be set for readinessProbes")
	}
	if kills && probe.SuccessThreshold != 1 {
		p.invalid(at.Child("successThreshold"), probe.SuccessThreshold, "must be 1")
	}
}
