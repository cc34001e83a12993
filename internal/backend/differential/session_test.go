//go:build envtest

package differential

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"

	"github.com/rehearse/rehearse/internal/backend"
	"github.com/rehearse/rehearse/internal/backend/apiserver"
	"github.com/rehearse/rehearse/internal/base/kube"
)

// server is one of those that are compared.
type server struct {
	transport http.RoundTripper
	hooks     backend.Endpoint
	// untilTimeout is how long @until waits.
	untilTimeout time.Duration
}

// answer is what one step got.
type answer struct {
	Code     int      `json:"code"`
	Warnings []string `json:"warnings,omitempty"`
	Body     any      `json:"body"`
}

// session plays one script on one server.
type session struct {
	server
	ctx       context.Context
	namespace string
	answers   []answer
}

// play returns an answer for each step. Its error is a mistake in the script or a broken server.
func (s server) play(ctx context.Context, namespace string, steps []step) ([]answer, error) {
	playing := &session{server: s, ctx: ctx, namespace: namespace}
	if got, err := playing.do(parseStep("create ns {metadata: {name: " + namespace + "}}")); err != nil || got.Code >= 300 {
		return nil, errors.Join(err, fmt.Errorf("no namespace: %v", got))
	}
	for _, step := range steps {
		got, err := playing.do(step)
		// The real server may reset a request that comes while it swaps a changed CRD's handlers.
		waiting := func() bool { return step.has("until") && (err != nil || !playing.holds(got, step.options["until"])) }
		for deadline := time.Now().Add(s.untilTimeout); waiting() && time.Now().Before(deadline); {
			time.Sleep(100 * time.Millisecond)
			got, err = playing.do(step)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", step.text, err)
		}
		playing.answers = append(playing.answers, got)
	}
	return playing.answers, nil
}

func (s *session) holds(got answer, text string) bool {
	if code, err := strconv.Atoi(text); err == nil {
		return got.Code == code
	}
	return bytes.Contains(encode(got), []byte(s.expand(text)))
}

func encode(value any) []byte {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return encoded
}

var variable = regexp.MustCompile(`\$\{[^}]+}`)

func (s *session) expand(text string) string {
	return variable.ReplaceAllStringFunc(text, func(name string) string {
		first, path, _ := strings.Cut(name[2:len(name)-1], ".")
		switch first {
		case "NS":
			return s.namespace
		case "HOOKS":
			return s.hooks.URL
		case "CA":
			return base64.StdEncoding.EncodeToString(s.hooks.CABundle)
		case "REPEAT":
			count, _ := strconv.Atoi(path)
			return strings.Repeat("x", count)
		}
		if number, err := strconv.Atoi(first); err == nil && number >= 1 && number <= len(s.answers) {
			return fmt.Sprint(cmp.Or(pick(s.answers[number-1].Body, path), any("")))
		}
		return name
	})
}

// pick returns the value at a dotted path, or nil.
func pick(value any, path string) any {
	for name := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '.' }) {
		list, _ := value.([]any)
		fields, _ := value.(map[string]any)
		if index, err := strconv.Atoi(name); err == nil && index < len(list) {
			value = list[index]
		} else {
			value = fields[name]
		}
	}
	return value
}

var (
	methods = map[string]string{
		"get": http.MethodGet, "watch": http.MethodGet, "create": http.MethodPost, "update": http.MethodPut, "edit": http.MethodPut, "delete": http.MethodDelete,
	}
	patchTypes = map[string]types.PatchType{
		"merge": types.MergePatchType, "json": types.JSONPatchType, "strategic": types.StrategicMergePatchType, "apply": types.ApplyPatchType,
	}
	protobufCodec = protobuf.NewSerializer(scheme.Scheme, scheme.Scheme)
)

func (s *session) do(step step) (answer, error) {
	if methods[step.verb] == "" && patchTypes[step.verb] == "" {
		return answer{}, fmt.Errorf("there is no verb %q", step.verb)
	}
	target, resource, err := s.locate(step)
	if err != nil {
		return answer{}, err
	}
	body, err := s.body(step, resource)
	if err != nil {
		return answer{}, err
	}
	header, query := s.header(step), target.Query()
	switch {
	case step.verb == "edit":
		read, err := s.send(http.MethodGet, &url.URL{Path: target.Path}, http.Header{}, nil)
		if err != nil || read.Code != http.StatusOK {
			return read, err
		}
		if body, err = jsonpatch.MergePatch(encode(read.Body), body); err != nil {
			return answer{}, err
		}
	case step.verb == "watch":
		// A list makes a real server's cache catch up, so that the watch has only to replay it.
		if _, err := s.send(http.MethodGet, &url.URL{Path: target.Path}, http.Header{}, nil); err != nil {
			return answer{}, err
		}
		query.Set("watch", "true")
		query.Set("timeoutSeconds", "2")
	case step.verb == "apply" && !query.Has("fieldManager"):
		query.Set("fieldManager", "applier")
	}
	if step.has("protobuf") && body != nil && methods[step.verb] != "" {
		if body, err = toProtobuf(body); err != nil {
			return answer{}, err
		}
		header.Set("Content-Type", runtime.ContentTypeProtobuf)
	}
	target.RawQuery = query.Encode()
	return s.send(cmp.Or(methods[step.verb], http.MethodPatch), target, header, body)
}

func (s *session) locate(step step) (*url.URL, kube.Resource, error) {
	path, query, _ := strings.Cut(s.expand(step.target), "?")
	if strings.HasPrefix(path, "/") {
		return &url.URL{Path: path, RawQuery: query}, kube.Resource{}, nil
	}
	parts := append(strings.SplitN(path, "/", 3), "", "")
	resource, err := apiserver.Catalog(crds).Resolve(parts[0])
	namespace := s.namespace
	if step.has("ns") {
		namespace = s.expand(step.options["ns"])
	}
	return &url.URL{Path: resource.Path(namespace, parts[1], parts[2]), RawQuery: query}, resource, err
}

func (s *session) body(step step, resource kube.Resource) ([]byte, error) {
	if step.body == "" {
		return nil, nil
	}
	text := []byte(s.expand(step.body))
	if step.has("verbatim") {
		return text, nil
	}
	var value any
	if err := yaml.Unmarshal(text, &value, func(d *json.Decoder) *json.Decoder { d.UseNumber(); return d }); err != nil {
		return nil, err
	}
	whole := step.verb == "create" || step.verb == "update" || step.verb == "apply"
	if fields, isObject := value.(map[string]any); isObject && whole && resource.Kind != "" {
		fields["apiVersion"], fields["kind"] = cmp.Or(fields["apiVersion"], any(resource.APIVersion())), cmp.Or(fields["kind"], any(resource.Kind))
	}
	return encode(value), nil
}

func (s *session) header(step step) http.Header {
	header := http.Header{"Content-Type": {cmp.Or(string(patchTypes[step.verb]), runtime.ContentTypeJSON)}, "Accept": {runtime.ContentTypeJSON}}
	if step.has("protobuf") {
		header.Set("Accept", runtime.ContentTypeProtobuf+", "+runtime.ContentTypeJSON)
	}
	for name, value := range step.options {
		if name == "as" {
			header.Set("Accept", "application/json;g=meta.k8s.io;v=v1;as="+value)
		} else if name != strings.ToLower(name) {
			header.Set(name, s.expand(value))
		}
	}
	return header
}

func toProtobuf(body []byte) ([]byte, error) {
	object, _, err := scheme.Codecs.UniversalDeserializer().Decode(body, nil, nil)
	if err != nil {
		return nil, err
	}
	return runtime.Encode(protobufCodec, object)
}

func (s *session) send(method string, target *url.URL, header http.Header, body []byte) (answer, error) {
	request, err := http.NewRequestWithContext(s.ctx, method, "http://"+kube.Host+target.String(), bytes.NewReader(body))
	if err != nil {
		return answer{}, err
	}
	request.Header = header
	header.Set("User-Agent", cmp.Or(header.Get("User-Agent"), "probe/1.0"))
	response, err := s.transport.RoundTrip(request)
	if err != nil {
		return answer{}, err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	if err != nil {
		return answer{}, err
	}
	got := answer{Code: response.StatusCode, Warnings: response.Header.Values("Warning")}
	switch media := response.Header.Get("Content-Type"); {
	case media == runtime.ContentTypeProtobuf:
		object, _, err := protobufCodec.Decode(content, nil, nil)
		if err != nil {
			return answer{}, err
		}
		content = encode(object)
	case media == runtime.ContentTypeYAML:
		if content, err = yaml.YAMLToJSON(content); err != nil {
			return answer{}, err
		}
	case !strings.HasPrefix(media, runtime.ContentTypeJSON) && got.Code >= 300:
		// Clients make a Status of such a refusal.
		status := kube.Refusal(got.Code, nil).Status()
		status.APIVersion, status.Kind, status.Details = "v1", "Status", nil
		content = encode(status)
	case !strings.HasPrefix(media, runtime.ContentTypeJSON):
		got.Body = string(content)
		return got, nil
	case got.Code == http.StatusOK && target.Query().Has("watch"):
		content = fmt.Appendf(nil, `{"events":[%s]}`, bytes.ReplaceAll(bytes.TrimSpace(content), []byte("\n"), []byte(",")))
	}
	decoder := json.NewDecoder(bytes.NewReader(content))
	decoder.UseNumber()
	return got, decoder.Decode(&got.Body)
}
