package kube

import "k8s.io/apimachinery/pkg/runtime"

// ProtobufPrefix opens every body in Kubernetes' protobuf.
var ProtobufPrefix = []byte("k8s\x00")

// WrapProtobuf turns an object's message into a whole body.
func WrapProtobuf(apiVersion, kind string, message []byte) []byte {
	envelope := runtime.Unknown{TypeMeta: runtime.TypeMeta{APIVersion: apiVersion, Kind: kind}, Raw: message}
	body := make([]byte, len(ProtobufPrefix)+envelope.Size())
	_, _ = envelope.MarshalToSizedBuffer(body[copy(body, ProtobufPrefix):]) // Strings and bytes always encode.
	return body
}
