package builtin

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

const severalSources = "may not have more than one field specified at a time"

func (p *problems) variable(at *field.Path, variable corev1.EnvVar) {
	p.format(at.Child("name"), variable.Name, validation.IsRelaxedEnvVarName)
	from := variable.ValueFrom
	if from == nil {
		return
	}
	at = at.Child("valueFrom")
	if from.FieldRef != nil {
		p.podField(at.Child("fieldRef"), from.FieldRef.FieldPath, fieldsForVariables)
	}
	if from.ResourceFieldRef != nil {
		p.resourceField(at.Child("resourceFieldRef"), from.ResourceFieldRef)
	}
	if from.ConfigMapKeyRef != nil {
		p.keyReference(at.Child("configMapKeyRef"), from.ConfigMapKeyRef.Name, from.ConfigMapKeyRef.Key)
	}
	if from.SecretKeyRef != nil {
		p.keyReference(at.Child("secretKeyRef"), from.SecretKeyRef.Name, from.SecretKeyRef.Key)
	}
	switch sources := len(givenFields(from)); {
	case sources == 0:
		p.invalid(at, "", "must specify one of: `fieldRef`, `resourceFieldRef`, `configMapKeyRef`, `secretKeyRef` or `fileKeyRef`")
	case variable.Value != "":
		p.invalid(at, "", "may not be specified when `value` is not empty")
	case sources > 1:
		p.invalid(at, "", severalSources)
	}
}

// The downward API offers these fields of a pod. It knows of a few more, and offers them nowhere.
var (
	fieldsForVariables = []string{
		"metadata.name", "metadata.namespace", "metadata.uid", "spec.nodeName", "spec.serviceAccountName",
		"status.hostIP", "status.hostIPs", "status.podIP", "status.podIPs",
	}
	fieldsForFiles = []string{"metadata.annotations", "metadata.labels", "metadata.name", "metadata.namespace", "metadata.uid"}
	knownPodFields = slices.Concat(fieldsForVariables, fieldsForFiles, []string{"spec.restartPolicy", "spec.schedulerName", "status.phase"})
)

func (p *problems) podField(reference *field.Path, path string, offered []string) {
	at := reference.Child("fieldPath")
	within, key, _ := strings.Cut(path, "['")
	switch key, subscripted := strings.CutSuffix(key, "']"); {
	case !p.present(at, path), path == "spec.host":
	case subscripted && within == "metadata.labels":
		p.labelName(reference, key)
	case subscripted && within == "metadata.annotations":
		p.labelName(reference, strings.ToLower(key))
	case slices.Contains(knownPodFields, path):
		oneOf(p, at, path, offered...)
	default:
		p.invalid(at, path, "error converting fieldPath: field label not supported: "+path)
	}
}

func (p *problems) resourceField(at *field.Path, reference *corev1.ResourceFieldSelector) {
	name := reference.Resource
	if !strings.HasPrefix(name, "limits.hugepages-") && !strings.HasPrefix(name, "requests.hugepages-") {
		requiredOneOf(p, at.Child("resource"), name,
			"limits.cpu", "limits.ephemeral-storage", "limits.memory", "requests.cpu", "requests.ephemeral-storage", "requests.memory")
	}
	if reference.Divisor.IsZero() {
		return
	}
	units := []string{"1", "1k", "1M", "1G", "1T", "1P", "1E", "1Ki", "1Mi", "1Gi", "1Ti", "1Pi", "1Ei"}
	if strings.HasSuffix(name, ".cpu") {
		units = []string{"1m", "1"}
	}
	if divisor := reference.Divisor.DeepCopy(); !slices.Contains(units, divisor.String()) {
		p.invalid(at.Child("divisor"), name, "only divisor's values "+strings.Join(units, ", ")+" are supported with this resource")
	}
}

func (p *problems) keyReference(at *field.Path, name, key string) {
	p.invalid(at.Child("name"), name, validation.IsDNS1123Subdomain(name)...)
	p.format(at.Child("key"), key, validation.IsConfigMapKey)
}

func (p *problems) variableSource(list *field.Path, index int, source corev1.EnvFromSource) {
	p.optionalFormat(list.Index(index).Child("prefix"), source.Prefix, validation.IsRelaxedEnvVarName)
	if source.ConfigMapRef != nil {
		p.format(list.Index(index).Child("configMapRef", "name"), source.ConfigMapRef.Name, validation.IsDNS1123Subdomain)
	}
	if source.SecretRef != nil {
		p.format(list.Index(index).Child("secretRef", "name"), source.SecretRef.Name, validation.IsDNS1123Subdomain)
	}
	switch len(givenFields(&source)) {
	case 0:
		p.invalid(list, "", "must specify one of: `configMapRef` or `secretRef`")
	case 2:
		p.invalid(list, "", severalSources)
	}
}
