package tap

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"io"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/rehearse/rehearse/internal/base/kube"
)

// frame is one watch event. One with no Type ends the stream.
type frame struct {
	Type watch.EventType
	// Object is in JSON or protobuf, as it came.
	Object []byte

	identity identity
	resent   bool
}

func newFrame(eventType watch.EventType, object []byte) frame {
	return frame{Type: eventType, Object: object, identity: identify(object)}
}

func (f frame) carriesObject() bool {
	return f.Type == watch.Added || f.Type == watch.Modified || f.Type == watch.Deleted
}

func (f frame) name() string { return f.identity.Metadata.Namespace + "/" + f.identity.Metadata.Name }

func readJSONFrame(from *bufio.Reader) frame {
	line, err := from.ReadBytes('\n')
	if err != nil {
		return frame{}
	}
	event := gjson.Parse(string(line))
	// The history keeps the type, which would otherwise keep the whole line.
	return newFrame(watch.EventType(strings.Clone(event.Get("type").Str)), []byte(event.Get("object").Raw))
}

func readProtobufFrame(from *bufio.Reader) frame {
	var length uint32
	if binary.Read(from, binary.BigEndian, &length) != nil {
		return frame{}
	}
	message := make([]byte, length)
	var event metav1.WatchEvent
	if _, err := io.ReadFull(from, message); err != nil || event.Unmarshal(message) != nil {
		return frame{}
	}
	return newFrame(watch.EventType(event.Type), event.Object.Raw)
}

func (f frame) asJSON() ([]byte, error) {
	object := f.Object
	if bytes.HasPrefix(object, kube.ProtobufPrefix) {
		decoded, _, err := scheme.Codecs.UniversalDeserializer().Decode(object, nil, nil)
		if err != nil {
			return nil, err
		}
		if object, err = json.Marshal(decoded); err != nil {
			return nil, err
		}
	}
	return slices.Concat([]byte(`{"type":"`+f.Type+`","object":`), object, []byte("}\n")), nil
}

func (f frame) asProtobuf() ([]byte, error) {
	object, err := toProtobuf(f.Object)
	if err != nil {
		return nil, err
	}
	event, err := (&metav1.WatchEvent{Type: string(f.Type), Object: runtime.RawExtension{Raw: object}}).Marshal()
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(event))), event...), err
}
