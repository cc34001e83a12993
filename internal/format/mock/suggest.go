package mock

import (
	"cmp"
	"fmt"
	"net/netip"
	"net/url"
	"regexp"
	"strings"

	"github.com/rehearse/rehearse/internal/base/vars"
)

// A suggestion is one line of YAML for the project file's mocks. It takes a caller's text whole or not at all,
// since a secret that was cut or rewritten would escape masking.

var (
	plainWord    = regexp.MustCompile(`^[\w./-]+$`)
	plainSegment = regexp.MustCompile(`^[\w.~-]*$`)
	holdsID      = regexp.MustCompile(`^\d+$|[0-9a-f]{8}`)
)

// SuggestForPod returns a mock that answers a call to a pod.
func SuggestForPod(call PodCall) string {
	var container string
	if call.Container != "" {
		container = "container: " + vars.JSON(call.Container) + ", "
	}
	if call.Logs {
		return fmt.Sprintf(`pods: {logs: {log: {%sstdout: ""}}}`, container)
	}
	var words []string
	for i, arg := range call.Args {
		if i == 2 || !plainWord.MatchString(arg) || strings.Contains(arg, call.Namespace) || strings.Contains(arg, call.Pod) {
			words = append(words, "*")
			break
		}
		words = append(words, arg)
	}
	return fmt.Sprintf(`pods: {exec: {run: {command: %s, %sstdout: ""}}}`, vars.JSON(strings.Join(words, " ")), container)
}

// SuggestForRequest returns a mock that answers a request, or if one with a name has its host, the route to add.
func SuggestForRequest(name, method, address, namespace string) string {
	called, err := url.Parse(address)
	if err != nil {
		called = &url.URL{}
	}
	segments := strings.Split(cmp.Or(called.EscapedPath(), "/"), "/")
	for i, segment := range segments {
		if !plainSegment.MatchString(segment) || holdsID.MatchString(segment) || namespace != "" && strings.Contains(segment, namespace) {
			segments[i] = fmt.Sprintf("{part%d}", i)
		}
	}
	request := method + " " + strings.Join(segments, "/")
	if _, err := parsePattern(request); err != nil {
		request = "/{path...}"
	}
	routes := fmt.Sprintf("routes: {call: {request: %s, json: {}}}", vars.JSON(request))
	if name != "" {
		return fmt.Sprintf("%s: {%s}", name, routes)
	}
	return fmt.Sprintf("service: {hosts: [%s], %s}", vars.JSON(suggestHost(called.Hostname(), namespace)), routes)
}

// suggestHost leaves out what differs from run to run: the namespace, and a pod's name or address.
func suggestHost(host, namespace string) string {
	if ip, err := netip.ParseAddr(host); err == nil && ip.IsPrivate() {
		return netip.PrefixFrom(ip, ip.BitLen()/2).Masked().String()
	}
	if _, domain, found := strings.Cut(host+".", "."+namespace+"."); found && namespace != "" {
		return strings.TrimSuffix("*.${NAMESPACE}."+domain, ".")
	}
	return vars.Escape(host)
}
