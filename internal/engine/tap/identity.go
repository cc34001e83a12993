package tap

import (
	"bytes"
	"strings"

	"github.com/tidwall/gjson"
	"google.golang.org/protobuf/encoding/protowire"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rehearse/rehearse/internal/base/kube"
)

// identity is the little that the tap reads of most objects.
type identity struct {
	Kind     string
	Metadata struct {
		Namespace, Name string
		UID             types.UID
		ResourceVersion string
		Terminating     bool
	}
}

// identify reads what it can: a body that is no object has an empty identity.
func identify(body []byte) identity {
	if envelope, isProtobuf := bytes.CutPrefix(body, kube.ProtobufPrefix); isProtobuf {
		return identifyProtobuf(envelope)
	}
	return identifyJSON(gjson.ParseBytes(body))
}

func identifyJSON(object gjson.Result) identity {
	// The history keeps these strings, which would otherwise keep the whole body.
	text := func(value gjson.Result) string { return strings.Clone(value.Str) }
	found := identity{Kind: text(object.Get("kind"))}
	for key, value := range object.Get("metadata").ForEach {
		switch key.Str {
		case "namespace":
			found.Metadata.Namespace = text(value)
		case "name":
			found.Metadata.Name = text(value)
		case "uid":
			found.Metadata.UID = types.UID(text(value))
		case "resourceVersion":
			found.Metadata.ResourceVersion = text(value)
		case "deletionTimestamp":
			found.Metadata.Terminating = value.Str != ""
		}
	}
	return found
}

// Field numbers in runtime.Unknown, runtime.TypeMeta, every object, and metav1.ObjectMeta.
const (
	envelopeType, envelopeObject = 1, 2
	typeKind                     = 2
	objectMetadata               = 1

	metaName, metaNamespace, metaUID, metaResourceVersion, metaDeletionTimestamp = 1, 3, 5, 6, 9
)

func identifyProtobuf(envelope []byte) identity {
	found := identity{Kind: string(protobufField(protobufField(envelope, envelopeType), typeKind))}
	metadata := protobufField(protobufField(envelope, envelopeObject), objectMetadata)
	found.Metadata.Namespace = string(protobufField(metadata, metaNamespace))
	found.Metadata.Name = string(protobufField(metadata, metaName))
	found.Metadata.UID = types.UID(protobufField(metadata, metaUID))
	found.Metadata.ResourceVersion = string(protobufField(metadata, metaResourceVersion))
	found.Metadata.Terminating = len(protobufField(metadata, metaDeletionTimestamp)) > 0
	return found
}

// protobufField returns a string or a nested message, or nil.
func protobufField(message []byte, wanted protowire.Number) []byte {
	for {
		number, wireType, length := protowire.ConsumeField(message)
		if length < 0 {
			return nil
		}
		if number == wanted && wireType == protowire.BytesType {
			value, _ := protowire.ConsumeBytes(message[protowire.SizeTag(number):])
			return value
		}
		message = message[length:]
	}
}

// terminatingIn returns the objects of a JSON reply that are being deleted.
func terminatingIn(body []byte) (uids []types.UID) {
	if !bytes.Contains(body, []byte(`"deletionTimestamp"`)) {
		return nil
	}
	reply := gjson.ParseBytes(body)
	for _, object := range append(reply.Get("items").Array(), reply) {
		if metadata := identifyJSON(object).Metadata; metadata.Terminating {
			uids = append(uids, metadata.UID)
		}
	}
	return uids
}
