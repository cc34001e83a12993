package tap

import (
	"bytes"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/rehearse/rehearse/internal/base/kube"
)

// isAnnotatedLock reports whether a key names a ConfigMap or an Endpoints that is a leader lock, or that a
// request's body would make one.
func (t *Tap) isAnnotatedLock(key kube.Key, body []byte) bool {
	if !key.MayBeLock() {
		return false
	}
	if bytes.Contains(body, []byte(kube.LeaderAnnotation)) {
		if typed, kind, err := scheme.Codecs.UniversalDeserializer().Decode(body, nil, nil); err == nil {
			typed.GetObjectKind().SetGroupVersionKind(*kind)
			fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
			return err == nil && kube.IsLock(&kube.Object{Object: fields})
		}
	}
	return kube.IsLock(t.config.Recorder.Object(key))
}
