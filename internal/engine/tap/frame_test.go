package tap

import (
	"bufio"
	"bytes"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
)

const leaving = `{"kind":"ConfigMap","apiVersion":"v1","metadata":{"name":"a","namespace":"n","uid":"u","resourceVersion":"7",` +
	`"deletionTimestamp":"2000-01-01T00:00:00Z","labels":{"name":"decoy"}},"data":{"uid":"decoy"}}`

func TestAFrameIsTheSameInBothEncodings(t *testing.T) {
	sent := newFrame(watch.Modified, []byte(leaving))
	if got := sent.identity.Metadata; sent.name() != "n/a" || got.UID != "u" || got.ResourceVersion != "7" || !got.Terminating {
		t.Fatalf("identity: %+v", sent.identity)
	}
	wire, err := sent.asProtobuf()
	if err != nil {
		t.Fatal(err)
	}
	binary := readProtobufFrame(bufio.NewReader(bytes.NewReader(wire)))
	if binary.Type != sent.Type || binary.identity != sent.identity {
		t.Fatalf("from protobuf: %v %+v", binary.Type, binary.identity)
	}
	if wire, err = binary.asJSON(); err != nil {
		t.Fatal(err)
	}
	if text := readJSONFrame(bufio.NewReader(bytes.NewReader(wire))); text.Type != sent.Type || string(text.Object) != leaving {
		t.Fatalf("back in JSON: %s", wire)
	}
}

func TestACutBodyHasNoIdentity(t *testing.T) {
	for _, body := range []string{"", "[1]", "{", "k8s\x00", "k8s\x00\x12\xff"} {
		if got := identify([]byte(body)); got != (identity{}) {
			t.Errorf("%q: %+v", body, got)
		}
	}
}

func TestTerminatingObjectsAreFoundInLists(t *testing.T) {
	list := `{"metadata":{},"items":[{"metadata":{"uid":"stays","deletionTimestamp":null}},` + leaving + `]}`
	for _, body := range []string{leaving, list} {
		if got := terminatingIn([]byte(body)); !slices.Equal(got, []types.UID{"u"}) {
			t.Errorf("%s: %v", body, got)
		}
	}
}
