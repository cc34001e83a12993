package edit

import (
	"cmp"
	"encoding/base64"
	"maps"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
)

// Word is in each name and text that is made up.
const Word = "edited"

// otherValues returns values for a scalar, with the most ordinary first. Some may equal the present one.
func otherValues(n *node) (values []any) {
	if n.isChoice() {
		for _, choice := range n.schema.Enum {
			if value := decode(choice.Raw); value != nil {
				values = append(values, value)
			}
		}
		return values
	}
	switch name := n.typeName(); {
	case isQuantity(n):
		return otherQuantities(n)
	case name == "boolean" && n.value == nil:
		return []any{true, false}
	case name == "boolean":
		return []any{n.value != true}
	case name == "integer" || name == "number" || name == "" && n.schema != nil && n.schema.XIntOrString:
		return otherNumbers(n)
	case name == "string":
		for _, text := range otherTexts(n) {
			values = append(values, text)
		}
	}
	return values
}

// mostOfAnything keeps a bound from asking for thousands of pods.
const mostOfAnything = 10

func otherNumbers(n *node) (values []any) {
	limits, step := cmp.Or(n.schema, &schema{}), int64(1)
	least, most := int64(0), int64(math.MaxInt32)
	if limits.MultipleOf != nil {
		step = max(int64(*limits.MultipleOf), 1)
	}
	if limits.Minimum != nil {
		if least = int64(math.Ceil(*limits.Minimum)); limits.ExclusiveMinimum {
			least += step
		}
	}
	if limits.Maximum != nil {
		if most = int64(min(*limits.Maximum, math.MaxInt32)); limits.ExclusiveMaximum {
			most -= step
		}
	}
	var numbers []int64
	switch value := n.value.(type) {
	case int64:
		numbers = []int64{value + step, value - step, least}
	case float64:
		return []any{value * 2, value / 2}
	case nil:
		usual := 2 * step
		if strings.HasSuffix(strings.ToLower(n.name), "port") {
			usual = 30080 // It suits a node port too.
		}
		numbers = []int64{min(max(usual, least), most), least}
	}
	if most <= mostOfAnything {
		numbers = append(numbers, most)
	}
	for _, number := range numbers {
		if number >= least && number <= most && !slices.Contains(values, any(number)) {
			values = append(values, number)
		}
	}
	return values
}

var (
	quantityText  = regexp.MustCompile(`^\d+(\.\d+)?([KMGT]i|[MGT])$`)
	quantityName  = regexp.MustCompile(`(?i)(^cpu|memory|storage|(disk|storage|volume)Size)$`)
	lastNumber    = regexp.MustCompile(`\d+(\D*)$`)
	versionText   = regexp.MustCompile(`^v?\d+(\.\d+)*([-+][\w.-]*)?$`)
	durationName  = regexp.MustCompile(`(?i)(timeout|interval|period|duration|ttl|delay)$`)
	addressName   = regexp.MustCompile(`(?i)(url|uri|endpoint)$`)
	filePathName  = regexp.MustCompile(`(?i)(path|dir)$`)
	imageName     = regexp.MustCompile(`(?i)image$`)
	otherAddress  = regexp.MustCompile(`^[^@\s]+@[^@\s]+$`)
	leadingNumber = regexp.MustCompile(`^v?\d+(\.\d+)*`)
)

func isQuantity(n *node) bool {
	text, _ := n.value.(string)
	return n.schema != nil && n.schema.XIntOrString && strings.Contains(n.schema.Pattern, "[KMGTPE]i") ||
		quantityText.MatchString(text) || n.typeName() == "string" && quantityName.MatchString(n.name) && (text == "" || text[0] <= '9')
}

func otherQuantities(n *node) []any {
	text, isText := n.value.(string)
	if number, isNumber := n.value.(int64); isNumber {
		text, isText = strconv.FormatInt(number, 10), true
	}
	if !isText && strings.Contains(strings.ToLower(n.name), "cpu") {
		return []any{"500m"}
	} else if !isText {
		return []any{"1Gi"}
	}
	quantity, err := resource.ParseQuantity(text)
	if err != nil {
		return nil
	}
	half := resource.NewMilliQuantity(quantity.MilliValue()/2, quantity.Format)
	quantity.Add(quantity)
	return []any{quantity.String(), half.String()}
}

// choices holds the values of Kubernetes' own fields, which a CRD that embeds them often lacks, by how their paths end.
var choices = map[string][]string{
	"pullpolicy":               {"Always", "IfNotPresent"},
	"restartpolicy":            {"OnFailure", "Never"},
	"dnspolicy":                {"Default"},
	"protocol":                 {"UDP", "TCP"},
	"servicetype":              {"NodePort", "ClusterIP"},
	"service.type":             {"NodePort", "ClusterIP"},
	"externaltrafficpolicy":    {"Local"},
	"podmanagementpolicy":      {"Parallel"},
	"concurrencypolicy":        {"Forbid"},
	"terminationmessagepolicy": {"FallbackToLogsOnError"},
	"whenunsatisfiable":        {"ScheduleAnyway"},
	"].effect":                 {"NoSchedule"},
	"].operator":               {"Exists"},
	"accessmodes":              {"ReadWriteOnce", "ReadWriteMany"},
	"schedule":                 {"0 3 * * *", "0 4 * * *"},
	"timezone":                 {"Europe/Paris"},
}

func knownChoices(n *node) []string {
	path := strings.ToLower(n.fieldPath())
	for ending, values := range choices {
		if strings.HasSuffix(path, ending) {
			return values
		}
	}
	return nil
}

// IsImage reports whether a path names the image of a container.
func IsImage(path string) bool { return imageName.MatchString(path) }

func otherTexts(n *node) []string {
	old, _ := n.value.(string)
	format := cmp.Or(n.schema, &schema{}).Format
	if known := knownChoices(n); known != nil {
		return known
	}
	length, notDuration := time.ParseDuration(old)
	switch {
	case IsImage(n.name):
		return []string{otherImage(old)}
	case format == "date-time":
		return []string{"2100-01-01T00:00:00Z"}
	case format == "byte":
		return []string{base64.StdEncoding.EncodeToString([]byte(Word))}
	case old == "true" || old == "false":
		return []string{strconv.FormatBool(old == "false")}
	case versionText.MatchString(old):
		return []string{nextVersion(old)}
	case notDuration == nil:
		return []string{strconv.Itoa(2*max(int(length.Seconds()), 1)) + "s"}
	case otherAddress.MatchString(old):
		return []string{Word + "." + old}
	case old != "":
		return []string{old + "-" + Word}
	case format == "duration" || durationName.MatchString(n.name):
		return []string{"90s"}
	case strings.HasSuffix(strings.ToLower(n.name), "version"):
		return []string{"1.2.3"}
	case format == "uri" || addressName.MatchString(n.name):
		return []string{"https://example.com/" + Word}
	case format == "email":
		return []string{Word + "@example.com"}
	case filePathName.MatchString(n.name):
		return []string{"/" + Word}
	}
	return []string{Word}
}

// otherImage takes the next version. With no such tag it takes another name, since a tag decides the default pull policy.
func otherImage(image string) string {
	image, _, _ = strings.Cut(image, "@")
	name, tag := image, ""
	if at := strings.LastIndex(image, ":"); at > strings.LastIndex(image, "/") {
		name, tag = image[:at], image[at:]
	}
	if tag != "" && versionText.MatchString(tag[1:]) {
		return name + ":" + nextVersion(tag[1:])
	}
	return strings.TrimPrefix(name+"-"+Word, "-") + tag
}

func nextVersion(version string) string {
	return leadingNumber.ReplaceAllStringFunc(version, func(numbers string) string {
		return lastNumber.ReplaceAllStringFunc(numbers, func(last string) string {
			number, _ := strconv.Atoi(last)
			return strconv.Itoa(number + 1)
		})
	})
}

// shapes holds a value for each Kubernetes type that its required fields alone do not make useful. A schema is of
// that type if it has all these fields.
var shapes = []struct {
	fields []string
	value  string
}{
	{[]string{"key", "operator", "effect", "tolerationSeconds"}, `{"key": "edited", "operator": "Exists", "effect": "NoSchedule"}`},
	{[]string{"limits", "requests"}, `{"requests": {"cpu": "100m", "memory": "128Mi"}}`},
	{[]string{"name", "value", "valueFrom"}, `{"name": "EDITED", "value": "edited"}`},
	{[]string{"name", "image", "command"}, `{"name": "edited", "image": "edited"}`},
	{[]string{"name", "emptyDir", "hostPath"}, `{"name": "edited", "emptyDir": {}}`},
	{[]string{"matchLabels", "matchExpressions"}, `{"matchLabels": {"edited": "edited"}}`},
	{[]string{"maxSkew", "topologyKey"}, `{"maxSkew": 1, "topologyKey": "kubernetes.io/hostname", "whenUnsatisfiable": "ScheduleAnyway"}`},
}

func shapeOf(n *node) any {
	for _, shape := range shapes {
		if n.schema != nil && !slices.ContainsFunc(shape.fields, func(name string) bool { return n.schema.Properties[name].Type == "" }) {
			return decode([]byte(shape.value))
		}
	}
	return nil
}

// smallestObject has the fields that an object must have.
func smallestObject(n *node) map[string]any {
	fields := map[string]any{}
	for _, name := range cmp.Or(n.schema, &schema{}).Required {
		if field := n.field(name); field.schema != nil && field.schema.Default == nil {
			fields[name] = someValue(field)
		}
	}
	return fields
}

// someValue returns a value for a place that has none, or nil.
func someValue(n *node) any {
	switch {
	case len(n.samples) > 0:
		return n.samples[0]
	case n.isList():
		return []any{someValue(n.item(0))}
	case n.isScalar():
		if values := otherValues(n); len(values) > 0 {
			return values[0]
		}
		return nil
	case shapeOf(n) != nil:
		return shapeOf(n)
	}
	fields := smallestObject(n)
	if name := n.field("name"); len(fields) == 0 && name.typeName() == "string" {
		fields["name"] = Word
	}
	return fields
}

// newKey returns a key that a map lacks.
func newKey(n *node) string {
	present, _ := n.value.(map[string]any)
	var keys []string
	for _, sample := range n.samples {
		entries, _ := sample.(map[string]any)
		keys = append(keys, slices.Sorted(maps.Keys(entries))...)
	}
	if isQuantity(n.field(Word)) {
		keys = append(keys, "cpu", "memory", "ephemeral-storage")
	}
	if at := slices.IndexFunc(keys, func(key string) bool { return present[key] == nil }); at >= 0 {
		return keys[at]
	}
	return Word
}

// newItem returns an item that a list lacks, or nil: one from a sample, or the last under another name, or a new one.
func newItem(n *node) (any, source) {
	items, _ := n.value.([]any)
	next := n.item(len(items))
	isNew := func(item any) bool {
		return item != nil && !slices.ContainsFunc(items, func(old any) bool {
			return reflect.DeepEqual(old, item) || nameOf(old) != "" && nameOf(old) == nameOf(item)
		})
	}
	if at := slices.IndexFunc(next.samples, isNew); at >= 0 {
		return next.samples[at], sampled
	}
	next.samples = nil
	if len(items) > 0 && shapeOf(next) == nil {
		last := n.item(len(items) - 1)
		if fields, isObject := last.value.(map[string]any); isObject {
			return renamed(last, fields), madeUp
		}
		next = last
	}
	if item := someValue(next); isNew(item) {
		return item, madeUp
	}
	return nil, madeUp
}

// nameOf returns an item's name, or else the first of its fields that is called something like one.
func nameOf(item any) string {
	fields, _ := item.(map[string]any)
	for _, field := range append([]string{"name"}, slices.Sorted(maps.Keys(fields))...) {
		if name, isText := fields[field].(string); isText && strings.HasSuffix(strings.ToLower(field), "name") {
			return name
		}
	}
	return ""
}

// renamed returns a copy of an item with other values in the fields that tell items apart.
func renamed(item *node, fields map[string]any) any {
	keys, copied := cmp.Or(item.parent.schema, &schema{}).XListMapKeys, maps.Clone(fields)
	for name := range fields {
		lower := strings.ToLower(name)
		if field := item.field(name); field.isScalar() && (strings.HasSuffix(lower, "name") || strings.HasSuffix(lower, "port") || lower == "key" || len(keys) > 0 && name == keys[0]) {
			if values := slices.DeleteFunc(otherValues(field), func(value any) bool { return value == field.value }); len(values) > 0 {
				copied[name] = values[0]
			}
		}
	}
	return copied
}
