package scaffold

import (
	"cmp"
	"encoding/base64"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/base/vars"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

// defaultCertDir is where controller-runtime looks in a pod. It follows TMPDIR, and so needs no setting.
const defaultCertDir = "/tmp/k8s-webhook-server/serving-certs"

var certificateWord = regexp.MustCompile(`(?i)cert|tls`)

// takeMounts turns the container's volumes into files. It reports whether the controller makes its own
// certificates, which shows in an empty Secret that it ships for them.
func (c *controller) takeMounts(d *deployment) (ownCertificates bool) {
	contents := map[string]map[string]string{}
	var certDirs []string
	for _, mount := range d.container.VolumeMounts {
		found := slices.IndexFunc(d.pod.Spec.Volumes, func(volume corev1.Volume) bool { return volume.Name == mount.Name })
		at := path.Join("/", mount.MountPath)
		if found < 0 || at == "/tmp" || at == "/" || strings.Contains(at, "/secrets/kubernetes.io/") {
			continue
		}
		volume := d.pod.Spec.Volumes[found]
		if secret := volume.Secret; (secret != nil || volume.EmptyDir != nil) && mount.SubPath == "" && certificateWord.MatchString(at+volume.Name) {
			var shipped *kube.Object
			if secret != nil {
				shipped = d.find("Secret", secret.SecretName)
			}
			if data := dataOf(shipped); len(data) == 0 || slices.Contains(slices.Collect(maps.Keys(data)), corev1.TLSPrivateKeyKey) {
				certDirs = append(certDirs, at)
				ownCertificates = ownCertificates || secret == nil || shipped != nil && data[corev1.TLSPrivateKeyKey] == ""
				continue
			}
		}
		contents[at] = map[string]string{}
		for name, text := range d.volumeFiles(volume) {
			if below, found := strings.CutPrefix(name+"/", mount.SubPath+"/"); found || mount.SubPath == "" {
				contents[at][path.Join(at, below)] = text
				c.files[path.Join(at, below)] = text
			}
		}
		if volume.EmptyDir != nil {
			contents[at][at+"/.keep"] = ""
		}
	}
	for _, at := range certDirs {
		if !c.move(at, "${WEBHOOK_CERT_DIR}") && (at != defaultCertDir || ownCertificates) {
			c.webhookCertDir = cmp.Or(c.webhookCertDir, at)
		}
	}
	// A path that the controller is told can be changed. Any other is fixed in its code.
	for _, at := range slices.Backward(slices.Sorted(maps.Keys(contents))) {
		if len(contents[at]) > 0 && c.move(at, "${FILES}"+at) {
			for name := range contents[at] {
				c.files[name[1:]] = c.files[name]
				delete(c.files, name)
			}
		}
	}
	return ownCertificates
}

// rewrite changes the text of every argument, variable and file.
func (c *controller) rewrite(change func(string) string) {
	c.args = scenario.Each(c.args, change)
	for _, texts := range []map[string]string{c.env, c.files} {
		for name, text := range texts {
			texts[name] = change(text)
		}
	}
}

func (c *controller) mentions(part string) (found bool) {
	c.rewrite(func(text string) string {
		found = found || strings.Contains(text, part)
		return text
	})
	return found
}

// move replaces a path wherever the controller is told it, and reports whether it is.
func (c *controller) move(from, to string) (told bool) {
	mention := regexp.MustCompile(`(^|[\s"'=,:\[])` + regexp.QuoteMeta(from) + `($|[\s"'/,}\]])`)
	c.rewrite(func(text string) string {
		told = told || mention.MatchString(text)
		return mention.ReplaceAllString(text, "${1}"+strings.ReplaceAll(to, "$", "$$")+"${2}")
	})
	return told
}

// volumeFiles returns the text of each file in a volume, by its path there.
func (d *deployment) volumeFiles(volume corev1.Volume) map[string]string {
	files := map[string]string{}
	add := func(kind, name string, optional *bool, items []corev1.KeyToPath) {
		data := d.needed(kind, name, optional, "its content under `files`")
		if items == nil {
			for key := range data {
				items = append(items, corev1.KeyToPath{Key: key, Path: key})
			}
		}
		for _, item := range items {
			if text, found := data[item.Key]; found {
				files[item.Path] = vars.Escape(text)
			}
		}
	}
	addFields := func(items []corev1.DownwardAPIVolumeFile) {
		for _, item := range items {
			if item.FieldRef != nil {
				files[item.Path] = d.podField(item.FieldRef.FieldPath)
			}
		}
	}
	switch {
	case volume.ConfigMap != nil:
		add("ConfigMap", volume.ConfigMap.Name, volume.ConfigMap.Optional, volume.ConfigMap.Items)
	case volume.Secret != nil:
		add("Secret", volume.Secret.SecretName, volume.Secret.Optional, volume.Secret.Items)
	case volume.DownwardAPI != nil:
		addFields(volume.DownwardAPI.Items)
	case volume.Projected != nil:
		for _, source := range volume.Projected.Sources {
			switch {
			case source.ConfigMap != nil:
				add("ConfigMap", source.ConfigMap.Name, source.ConfigMap.Optional, source.ConfigMap.Items)
			case source.Secret != nil:
				add("Secret", source.Secret.Name, source.Secret.Optional, source.Secret.Items)
			case source.DownwardAPI != nil:
				addFields(source.DownwardAPI.Items)
			}
		}
	}
	return files
}

func (d *deployment) find(kind, name string) *kube.Object {
	for _, object := range ofKind(d.objects, kind) {
		if object.GetName() == name {
			return object
		}
	}
	return nil
}

// needed returns the data of a ConfigMap or Secret that the pod takes, or notes what to add for want of it.
func (d *deployment) needed(kind, name string, optional *bool, cure string) map[string]string {
	object := d.find(kind, name)
	if object == nil && !ptr.Deref(optional, false) {
		d.repo.notef("Its pod needs the %s %s, which is not among its manifests. Add %s in %s.", kind, name, cure, projectFile)
	}
	d.noteIfSecret(object)
	return dataOf(object)
}

func (d *deployment) noteIfSecret(object *kube.Object) {
	if len(dataOf(object)) > 0 && object.GetKind() == "Secret" {
		d.repo.notef("%s has values from the Secret %s. If they are real, replace them with ${env.NAME} before you commit it.", projectFile, object.GetName())
	}
}

// dataOf returns the text in a ConfigMap or Secret, which may be nil.
func dataOf(object *kube.Object) map[string]string {
	data := map[string]string{}
	if object == nil {
		return data
	}
	for _, key := range [...]string{"data", "stringData"} {
		values, _ := object.Object[key].(map[string]any)
		for name, value := range values {
			text, _ := value.(string)
			if key == "data" && object.GetKind() == "Secret" {
				decoded, _ := base64.StdEncoding.DecodeString(text)
				text = string(decoded)
			}
			if utf8.ValidString(text) {
				data[name] = text
			}
		}
	}
	return data
}
