package mock

import (
	"math"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"strings"
)

// MatchHost reports whether an entry of a mock's hosts covers a HOST or HOST:PORT. The entry is a name, in which
// * stands for any text, with or without a port, or a range such as 10.0.0.0/8. Of two that match, the one with the
// higher rank spells out more.
func MatchHost(entry, address string) (rank int, matches bool) {
	called := url.URL{Host: strings.ToLower(address)}
	host := strings.TrimSuffix(called.Hostname(), ".")
	if addresses, err := netip.ParsePrefix(entry); err == nil {
		ip, err := netip.ParseAddr(host)
		return addresses.Bits() / 4, err == nil && addresses.Contains(ip)
	}
	entry = strings.ToLower(entry)
	if rank = len(entry) - strings.Count(entry, "*"); !strings.Contains(entry, "*") {
		rank += math.MaxInt16
	}
	// A Service has the same address with the cluster's domain as without.
	for _, name := range [...]string{called.Hostname(), host, strings.TrimSuffix(host, ".cluster.local")} {
		if matchWildcards(entry, name) || strings.Contains(entry, ":") && matchWildcards(entry, net.JoinHostPort(name, called.Port())) {
			return rank, true
		}
	}
	return rank, entry == called.Host
}

// matchWildcards reports whether text is pattern, with any text for each *.
func matchWildcards(pattern, text string) bool {
	if !strings.Contains(pattern, "*") {
		return pattern == text
	}
	matches, _ := regexp.MatchString(`(?s)^`+strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*")+`$`, text) // All else is quoted.
	return matches
}
