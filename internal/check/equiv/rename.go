package equiv

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/check/model"
)

// runTime replaces a time that was read from the clock during the run.
const runTime = "(time)"

// clockSlack allows for times that are rounded to the second, and for the API server's own clock.
const clockSlack = 5 * time.Second

const (
	uuidSyntax = `[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`
	timeSyntax = `(?:(\d{4}-\d\d-\d\d)[T ])?(\d\d:\d\d:\d\d)(?:\.\d+)?(Z| ?[+-]\d\d:?\d\d)?(?: UTC)?(?: m=[+-][\d.]+)?`
)

var (
	uuids      = regexp.MustCompile(uuidSyntax)
	timestamps = regexp.MustCompile(timeSyntax)
	ipv4s      = regexp.MustCompile(`\d+\.\d+\.\d+\.\d+`)
)

// renamer replaces what is particular to one run by words that are the same in every run.
type renamer struct {
	cluster *model.Cluster
	// names replaces the run's namespace and generated names.
	names *strings.Replacer
	// addresses holds the Service or Pod of each address.
	addresses map[string]*model.Record
}

func newRenamer(cluster *model.Cluster) *renamer {
	n := &renamer{cluster: cluster, addresses: map[string]*model.Record{}}
	const variable = "${NAMESPACE}"
	namespace, names := cluster.History.Namespace, map[string]string{}
	for _, r := range cluster.Records {
		if prefix := model.GeneratedPrefix(r.Object); prefix != "" {
			names[r.Key.Name] = prefix + "*"
		}
		if r.Key.Group == "" && (r.Key.Kind == "Service" || r.Key.Kind == "Pod") {
			for _, address := range append(valuesAt(r.Object.Object, []string{"spec", "clusterIP"}), valuesAt(r.Object.Object, []string{"status", "podIP"})...) {
				n.addresses[address] = r
			}
		}
	}
	if namespace != "" {
		for name, renamed := range names {
			names[name] = strings.ReplaceAll(renamed, namespace, variable)
		}
		names[namespace] = variable
	}
	var pairs []string
	for _, name := range slices.SortedFunc(maps.Keys(names), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
		pairs = append(pairs, name, names[name])
	}
	n.names = strings.NewReplacer(pairs...)
	return n
}

func (n *renamer) text(text string) string {
	text = n.names.Replace(text)
	if hasShape(text, "x-xxxx-xxxx-xxxx-x") {
		text = uuids.ReplaceAllStringFunc(text, func(uid string) string { return n.label("uid", uid, n.cluster.ByUID[types.UID(uid)]) })
	}
	if len(n.addresses) > 0 && hasShape(text, "0.0") {
		text = ipv4s.ReplaceAllStringFunc(text, func(ip string) string { return n.label("address", ip, n.addresses[ip]) })
	}
	if hasShape(text, "00:00:00") {
		return timestamps.ReplaceAllStringFunc(text, n.time)
	}
	return n.time(text)
}

// hasShape reports whether a text has a part in which each 0 of shape is a digit, each x is anything, and the rest
// is as written. It spares most texts a regular expression, which costs far more.
func hasShape(text, shape string) bool {
next:
	for start := 0; start+len(shape) <= len(text); start++ {
		for i := range len(shape) {
			if want, got := shape[i], text[start+i]; want != got && want != 'x' && (want != '0' || got < '0' || got > '9') {
				continue next
			}
		}
		return true
	}
	return false
}

// label names a value by the object that it was handed out to, if there is one.
func (n *renamer) label(what, value string, r *model.Record) string {
	if r == nil {
		return value
	}
	name := strings.ToLower(r.Key.Kind) + "/" + uuids.ReplaceAllString(n.names.Replace(r.Key.Name), "*")
	if Derived(r) && model.GeneratedPrefix(r.Object) != "" {
		name = strings.ToLower(r.Key.Kind) + "/*"
	}
	if !r.Live && !r.Restored {
		name = "deleted " + name
	}
	return "(" + what + " of " + name + ")"
}

func (n *renamer) time(text string) string {
	if at, isTime := parseTime(text); isTime && at.After(n.cluster.Began.Add(-clockSlack)) && at.Before(n.cluster.Began.Add(n.cluster.Elapsed+clockSlack)) {
		return runTime
	}
	return text
}

func (n *renamer) key(key kube.Key) kube.Key {
	key.Namespace, key.Name = n.text(key.Namespace), n.text(key.Name)
	return key
}

// parseTime reads a date with a time of day, or a Unix time in seconds or a smaller unit.
func parseTime(text string) (at time.Time, isTime bool) {
	const fewestDigits = 9
	if len(text) < fewestDigits || text[0] < '1' || text[0] > '9' {
		return at, false
	}
	if number, err := strconv.ParseInt(text, 10, 64); err == nil {
		for number > 1e11 {
			number /= 1000
		}
		return time.Unix(number, 0), true
	}
	parts := timestamps.FindStringSubmatch(text)
	if parts == nil || parts[0] != text {
		return at, false
	}
	at, err := time.Parse("2006-01-02 15:04:05 Z0700", parts[1]+" "+parts[2]+" "+cmp.Or(strings.ReplaceAll(strings.TrimSpace(parts[3]), ":", ""), "Z"))
	return at, err == nil
}
