package kube

import (
	"time"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Term returns who holds a lock, which may be nil, and for how long each renewal lasts.
func Term(lock *Object) (holder string, length time.Duration) {
	if lock == nil {
		return "", 0
	}
	if record, annotated := lock.GetAnnotations()[LeaderAnnotation]; annotated {
		return gjson.Get(record, "holderIdentity").Str, time.Duration(gjson.Get(record, "leaseDurationSeconds").Int()) * time.Second
	}
	holder, _, _ = unstructured.NestedString(lock.Object, "spec", "holderIdentity")
	seconds, _, _ := unstructured.NestedInt64(lock.Object, "spec", "leaseDurationSeconds")
	return holder, time.Duration(seconds) * time.Second
}
