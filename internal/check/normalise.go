package check

import (
	"cmp"
	"encoding/base64"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/rehearse/rehearse/internal/diff"
	"github.com/rehearse/rehearse/internal/kube"
	"github.com/rehearse/rehearse/internal/scenario"
)

// anything is the value of a field that equals every other value, and its own absence.
const anything = "*"

// stamp stands for a time or a counter in a pod template's annotations, where writing it is what
// restarts the pods. A fault may cause a restart more, but must not lose one.
const stamp = `"(stamp)"`

var (
	uidPattern  = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	timePattern = regexp.MustCompile(`(\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d(\.\d+)?(Z| ?[+-]\d\d:?\d\d)?( UTC)?( m=\S+)?`)
	timeName    = regexp.MustCompile(`(?i:time|date|expir|since|until|[-_]at$)|At$`)
	// counterInText and lengthInText match what a message says of how far things have got, and how fast.
	counterInText = regexp.MustCompile(`(?i)(generation|resource ?version)\W{1,3}\d+`)
	lengthInText  = regexp.MustCompile(`\b(\d+(\.\d+)?(h|m|s|ms|µs|ns))+\b`)
	reportName    = regexp.MustCompile(`(?i)message|duration|elapsed`)
)

// bookkeeping holds the fields that only say how an object got where it is.
var bookkeeping = map[string]bool{
	"apiVersion": true, "kind": true, "metadata.name": true, "metadata.namespace": true, "metadata.uid": true,
	"metadata.resourceVersion": true, "metadata.generation": true, "metadata.creationTimestamp": true, "metadata.managedFields": true,
	`metadata.annotations["kubectl.kubernetes.io/last-applied-configuration"]`: true,
	`metadata.annotations["deployment.kubernetes.io/revision"]`:                true,
}

// allocated holds the names of fields whose values the cluster hands out.
var allocated = map[string]bool{
	"clusterIP": true, "clusterIPs": true, "nodePort": true, "healthCheckNodePort": true, "loadBalancer": true,
	"podIP": true, "podIPs": true, "hostIP": true, "hostIPs": true, "nodeName": true, "volumeName": true,
}

// troubles are the types of condition that by convention mean the same when False as when absent.
var troubles = []string{"Degraded", "Error", "Failed", "Failing", "Reconciling", "Stalled"}

func isPastTrouble(item any) bool {
	condition, _ := item.(map[string]any)
	kind, _ := condition["type"].(string)
	return condition["status"] == "False" && slices.Contains(troubles, kind)
}

// normaliser takes out of objects what two runs of a correct controller need not share.
type normaliser struct {
	// names replaces the run's namespace, generated names and allocated addresses inside text.
	names *strings.Replacer
	// versions holds the present resource versions, which controllers copy to notice a change.
	versions map[string]bool
}

func newNormaliser(w *world) *normaliser {
	n := &normaliser{versions: map[string]bool{}}
	standIns := map[string]string{}
	for _, r := range w.records {
		n.versions[r.object.GetResourceVersion()] = true
		if prefix := GeneratedPrefix(r.object); prefix != "" {
			standIns[r.key.Name] = prefix + "*"
		}
		for _, field := range [...][2]string{{"spec", "clusterIP"}, {"status", "podIP"}} {
			if address, _, _ := unstructured.NestedString(r.object.Object, field[:]...); address != "" && address != "None" {
				standIns[address] = "(address)"
			}
		}
	}
	var pairs []string
	namespace := w.history.Namespace
	if namespace != "" {
		standIns[namespace] = "${NAMESPACE}"
	}
	for _, text := range slices.SortedFunc(maps.Keys(standIns), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
		standIn := standIns[text]
		if namespace != "" && text != namespace {
			standIn = strings.ReplaceAll(standIn, namespace, standIns[namespace])
		}
		pairs = append(pairs, text, standIn)
	}
	n.names = strings.NewReplacer(pairs...)
	return n
}

// GeneratedPrefix returns an object's generateName if the server made its name from that, or "".
func GeneratedPrefix(object *kube.Object) string {
	const longestPrefix, suffix = 58, 5
	prefix, name := object.GetGenerateName(), object.GetName()
	kept := prefix[:min(len(prefix), longestPrefix)]
	if strings.HasPrefix(name, kept) && len(name) == len(kept)+suffix {
		return prefix
	}
	return ""
}

func (n *normaliser) text(text string) string {
	text = n.names.Replace(text)
	if strings.Count(text, "-") >= 4 {
		text = uidPattern.ReplaceAllString(text, "(uid)")
	}
	if strings.Count(text, ":") >= 2 {
		text = timePattern.ReplaceAllString(text, "(time)")
	}
	return text
}

func (n *normaliser) key(key kube.Key) kube.Key {
	key.Namespace, key.Name = n.text(key.Namespace), n.text(key.Name)
	return key
}

// flattener collects the leaves of objects by path. Leaves with no order among them share a path.
type flattener struct {
	*normaliser
	leaves map[string][]string
	secret bool
}

func (f *flattener) walk(path, name string, value any) {
	if bookkeeping[path] || name == scenario.RivalLabel || allocated[name] && value != "None" {
		return
	}
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for name, field := range value {
			f.walk(diff.Field(path, f.text(name)), name, field)
		}
	case []any:
		key := diff.ListKey(value)
		unordered := strings.HasPrefix(path, "status") || strings.HasPrefix(path, "metadata")
		for i, item := range value {
			switch {
			case name == "conditions" && isPastTrouble(item):
			case key != "":
				f.walk(diff.Item(path, key, f.text(diff.KeyValue(item, key))), name, item)
			case unordered:
				f.walk(path, name, item)
			default:
				f.walk(diff.Index(path, i), name, item)
			}
		}
	default:
		leaf := f.leaf(path, name, value)
		if leaf == anything && strings.HasPrefix(path, "spec.template.metadata.annotations") {
			leaf = stamp
		}
		f.leaves[path] = append(f.leaves[path], leaf)
	}
}

func (f *flattener) leaf(path, name string, value any) string {
	text, isText := value.(string)
	if !isText {
		text = diff.JSON(value)
	} else if f.secret && strings.HasPrefix(path, "data") {
		if decoded, err := base64.StdEncoding.DecodeString(text); err == nil {
			text = string(decoded)
		}
	}
	if f.isCounter(name, text) {
		return anything
	}
	if !isText {
		return text
	}
	text = f.text(text)
	if strings.HasPrefix(path, "status") && strings.ContainsAny(text, "0123456789") && reportName.MatchString(name) {
		text = lengthInText.ReplaceAllString(counterInText.ReplaceAllString(text, "$1 (counter)"), "(duration)")
	}
	if text == "(time)" && path != "metadata.deletionTimestamp" {
		return anything
	}
	return diff.JSON(text)
}

// isCounter reports whether a number is a generation, a resource version or a Unix time.
func (n *normaliser) isCounter(name, text string) bool {
	const digitsOfUnixTime = 9
	if text == "" || text[0] < '0' || text[0] > '9' {
		return false
	}
	if _, err := strconv.ParseUint(text, 10, 64); err != nil {
		return false
	}
	lower := strings.ToLower(name)
	return strings.Contains(lower, "generation") || strings.HasSuffix(lower, "resourceversion") ||
		n.versions[text] && (strings.HasSuffix(lower, "version") || strings.HasSuffix(lower, "revision") || strings.HasSuffix(lower, "rv")) ||
		len(text) >= digitsOfUnixTime && timeName.MatchString(name)
}
