package deployed

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/rehearse/rehearse/internal/backend"
	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/base/vars"
)

const (
	// instanceLabel tells the pods of one instance from those of the last.
	instanceLabel = "rehearse/instance"

	accountDir     = "/var/run/secrets/kubernetes.io/serviceaccount"
	certificateDir = "/tmp/k8s-webhook-server/serving-certs"
	firstOwnPort   = 18000
)

// workload is the Deployment that runs the controller.
type workload struct {
	manifest   *kube.Object
	deployment *appsv1.Deployment
	// container points into deployment.
	container *corev1.Container
}

// findWorkload prefers a container of the image's repository, then one called manager, and then the
// only one that there is.
func findWorkload(manifests []*kube.Object, image string) (workload, error) {
	var all []workload
	for _, manifest := range manifests {
		if manifest.GroupVersionKind() != appsv1.SchemeGroupVersion.WithKind("Deployment") {
			continue
		}
		deployment := &appsv1.Deployment{}
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(manifest.Object, deployment); err != nil {
			return workload{}, fmt.Errorf("%s: %w", kube.KeyOf(manifest), err)
		}
		for i := range deployment.Spec.Template.Spec.Containers {
			all = append(all, workload{manifest: manifest, deployment: deployment, container: &deployment.Spec.Template.Spec.Containers[i]})
		}
	}
	for _, fits := range []func(workload) bool{
		func(w workload) bool { return repository(w.container.Image) == repository(image) },
		func(w workload) bool { return w.container.Name == "manager" },
		func(workload) bool { return len(all) == 1 },
	} {
		if i := slices.IndexFunc(all, fits); i >= 0 {
			return all[i], nil
		}
	}
	return workload{}, fmt.Errorf("its manifests have no Deployment with a container of the image %s, or one called manager", repository(image))
}

func repository(image string) string {
	image, _, _ = strings.Cut(image, "@")
	if colon := strings.LastIndex(image, ":"); colon > strings.LastIndex(image, "/") {
		return image[:colon]
	}
	return image
}

func (w workload) serviceAccount() string {
	pod := w.deployment.Spec.Template.Spec
	return cmp.Or(pod.ServiceAccountName, pod.DeprecatedServiceAccount, "default")
}

func (i *instance) webhookPort() int {
	port := 9443
	for _, declared := range i.workload.container.Ports {
		if strings.Contains(declared.Name, "webhook") {
			port = int(declared.ContainerPort)
		}
	}
	return cmp.Or(i.WebhookPort, port)
}

// accountSecret holds what a pod's ServiceAccount volume would, for the tap.
func (i *instance) accountSecret() *corev1.Secret {
	return newSecret("rehearse-"+i.id, map[string][]byte{
		"token": []byte(i.server.Token), "ca.crt": i.server.CA, "namespace": []byte(i.wiring.Namespace), "kubeconfig": i.server.Kubeconfig(),
	})
}

func newSecret(name string, data map[string][]byte) *corev1.Secret {
	return &corev1.Secret{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}, ObjectMeta: metav1.ObjectMeta{Name: name}, Data: data}
}

// rewire points the Deployment's container at the image, the tap and the mocks.
func (i *instance) rewire() error {
	deployment, container := i.workload.deployment, i.workload.container
	for _, meta := range []*metav1.ObjectMeta{&deployment.ObjectMeta, &deployment.Spec.Template.ObjectMeta} {
		metav1.SetMetaDataLabel(meta, backend.InstallLabel, i.wiring.World.Namespace())
		metav1.SetMetaDataLabel(meta, instanceLabel, i.id)
	}
	container.Image, container.ImagePullPolicy = i.Image, corev1.PullNever

	volume := i.accountSecret().Name
	deployment.Spec.Template.Spec.Volumes = append(deployment.Spec.Template.Spec.Volumes,
		corev1.Volume{Name: volume, VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: volume}}})
	container.VolumeMounts = append(
		slices.DeleteFunc(container.VolumeMounts, func(mount corev1.VolumeMount) bool { return mount.MountPath == accountDir }),
		corev1.VolumeMount{Name: volume, MountPath: accountDir, ReadOnly: true})

	var mistakes []error
	lookup := i.variables()
	expand := func(text string) string {
		expanded, err := vars.Text(text, lookup)
		mistakes = append(mistakes, err)
		// kubelet would read $(NAME) as a reference.
		return strings.ReplaceAll(expanded, "$", "$$")
	}
	for _, arg := range i.wiring.Args {
		container.Args = append(container.Args, expand(arg))
	}
	env := i.server.ProxyEnv(accountDir + "/ca.crt")
	env["KUBERNETES_SERVICE_HOST"], env["KUBERNETES_SERVICE_PORT"], _ = net.SplitHostPort(i.server.APIAddress)
	for _, name := range slices.Sorted(maps.Keys(i.wiring.Env)) {
		env[name] = expand(i.wiring.Env[name])
	}
	container.Env = slices.DeleteFunc(container.Env, func(own corev1.EnvVar) bool { _, replaced := env[own.Name]; return replaced })
	// They come first, since the manifest's own values may refer to them.
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(env))) {
		container.Env = slices.Insert(container.Env, 0, corev1.EnvVar{Name: name, Value: env[name]})
	}
	return errors.Join(mistakes...)
}

// variables gives ${...} names their meaning inside a pod, where every port is free.
func (i *instance) variables() vars.Lookup {
	known := map[string]any{
		"KUBECONFIG": accountDir + "/kubeconfig", "NAMESPACE": i.wiring.World.Namespace(),
		"WEBHOOK_CERT_DIR": certificateDir, "WEBHOOK_PORT": i.webhookPort(),
	}
	for name, address := range i.server.MockAddresses {
		known["mocks."+name+".url"], known["mocks."+name+".address"] = "http://"+address, address
	}
	return func(name string) (any, bool, error) {
		if _, found := known[name]; !found && strings.HasPrefix(name, "PORT.") {
			known[name] = firstOwnPort + len(known)
		}
		if value, found := known[name]; found {
			return value, true, nil
		}
		return vars.Env(name)
	}
}
