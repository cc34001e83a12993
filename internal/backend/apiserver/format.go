package apiserver

import (
	"bytes"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/munnerz/goautoneg"
	"google.golang.org/protobuf/encoding/protowire"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/rehearse/rehearse/internal/backend/apiserver/store"
	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
	"github.com/rehearse/rehearse/internal/base/kube"
)

// format is the form in which a client wants objects.
type format struct {
	media string
	// as is empty for the objects themselves.
	as string
}

const (
	asTable        = "Table"
	asMetadata     = "PartialObjectMetadata"
	asMetadataList = "PartialObjectMetadataList"
	metaVersion    = "meta.k8s.io/v1"
)

func negotiate(accept string, kind *strategy.Kind, verb string) (format, error) {
	if accept == "" || accept == runtime.ContentTypeJSON {
		return format{media: runtime.ContentTypeJSON}, nil
	}
	for _, offer := range goautoneg.ParseAccept(accept) {
		chosen := format{media: offer.Type + "/" + offer.SubType, as: offer.Params["as"]}
		if chosen.media == "*/*" || chosen.media == "application/*" {
			chosen.media = runtime.ContentTypeJSON
		}
		if chosen.as != "" && offer.Params["g"]+"/"+offer.Params["v"] != metaVersion || !chosen.suits(kind, verb) {
			continue
		}
		if isList := verb == "list" || verb == "deletecollection"; strings.HasPrefix(chosen.as, asMetadata) && isList != (chosen.as == asMetadataList) {
			return chosen, refusal(http.StatusNotAcceptable, metav1.StatusReasonNotAcceptable, "you requested %s, but the request is a %s", chosen.as, verb)
		}
		return chosen, nil
	}
	return format{}, refusal(http.StatusNotAcceptable, metav1.StatusReasonNotAcceptable, "only the following media types are accepted: %s", mediaTypes(kind))
}

func (f format) suits(kind *strategy.Kind, verb string) bool {
	if f.as != "" && f.as != asTable && f.as != asMetadata && f.as != asMetadataList {
		return false
	}
	switch f.media {
	case runtime.ContentTypeJSON:
		return true
	case runtime.ContentTypeYAML:
		return verb != "watch"
	case runtime.ContentTypeProtobuf:
		return f.as != asTable && (f.as != "" || !kind.IsCustom())
	default:
		return false
	}
}

func mediaTypes(kind *strategy.Kind) string {
	if kind.IsCustom() {
		return "application/json, application/yaml"
	}
	return "application/json, application/yaml, application/vnd.kubernetes.protobuf"
}

func (f format) isProtobuf() bool { return f.media == runtime.ContentTypeProtobuf }

// bare returns an object's JSON, or its protobuf message with no envelope.
func (f format) bare(version *store.Version) []byte {
	switch {
	case f.as == "" && f.isProtobuf():
		return version.Protobuf
	case f.as == "":
		return version.JSON()
	case f.isProtobuf():
		return store.Must(metadataOf(version).Marshal())
	default:
		return store.Must(json.Marshal(metadataOf(version)))
	}
}

func metadataOf(version *store.Version) *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: metaVersion, Kind: asMetadata}, ObjectMeta: *version.Meta()}
}

// wrap turns what bare returns into a whole body.
func (f format) wrap(apiVersion, kind string, bare []byte) []byte {
	if f.as != "" {
		apiVersion, kind = metaVersion, f.as
	}
	switch f.media {
	case runtime.ContentTypeProtobuf:
		return kube.WrapProtobuf(apiVersion, kind, bare)
	case runtime.ContentTypeYAML:
		return store.Must(yaml.JSONToYAML(bare))
	default:
		return bare
	}
}

func (c *call) encode(version *store.Version) []byte {
	if c.format.as == asTable {
		return c.encodeList(version.Kind, []*store.Version{version}, metav1.ListMeta{ResourceVersion: version.Meta().ResourceVersion})
	}
	return c.format.wrap(version.Kind.APIVersion(), version.Kind.Kind, c.format.bare(version))
}

func (c *call) objectReply(code int, version *store.Version) reply {
	if c.format == (format{media: runtime.ContentTypeJSON}) {
		return reply{code: code, contentType: c.format.media, object: version}
	}
	return reply{code: code, contentType: c.format.media, body: c.encode(version)}
}

func (c *call) listReply(items []*store.Version, meta metav1.ListMeta) reply {
	return reply{code: http.StatusOK, contentType: c.format.media, body: c.encodeList(c.kind, items, meta)}
}

// encodeList joins the items' own encodings.
func (c *call) encodeList(kind *strategy.Kind, items []*store.Version, meta metav1.ListMeta) []byte {
	var body []byte
	switch {
	case c.format.as == asTable:
		rows := table(kind, items, meta, metav1.IncludeObjectPolicy(c.query.Get("includeObject")))
		if c.sentColumns {
			rows.ColumnDefinitions = nil
		}
		body, c.sentColumns = store.Must(json.Marshal(rows)), true
	case c.format.isProtobuf():
		// In every list's message, field 1 is the metadata and field 2 the items.
		body = protowire.AppendBytes(protowire.AppendTag(body, 1, protowire.BytesType), store.Must(meta.Marshal()))
		for _, item := range items {
			body = protowire.AppendBytes(protowire.AppendTag(body, 2, protowire.BytesType), c.format.bare(item))
		}
	default:
		body = c.format.jsonList(kind, items, meta)
	}
	return c.format.wrap(kind.APIVersion(), kind.ListKind, body)
}

func (f format) jsonList(kind *strategy.Kind, items []*store.Version, meta metav1.ListMeta) []byte {
	head := struct {
		metav1.TypeMeta
		Metadata metav1.ListMeta `json:"metadata"`
	}{metav1.TypeMeta{APIVersion: kind.APIVersion(), Kind: kind.ListKind}, meta}
	// The items of a built-in list do not repeat their kind.
	opening := []byte(`{"kind":"` + kind.Kind + `","apiVersion":"` + head.APIVersion + `",`)
	if f.as != "" {
		head.APIVersion, head.Kind = metaVersion, f.as
	}
	body := store.Must(json.Marshal(head))
	if kind.IsCustom() && f.as == "" && meta.Continue == "" {
		body = append(body[:len(body)-2], `,"continue":""}}`...)
	}
	body = append(body[:len(body)-1], `,"items":[`...)
	for i, item := range items {
		if i > 0 {
			body = append(body, ',')
		}
		encoded, wasTyped := bytes.CutPrefix(f.bare(item), opening)
		if wasTyped {
			body = append(body, '{')
		}
		body = append(body, encoded...)
	}
	return append(body, "]}"...)
}
