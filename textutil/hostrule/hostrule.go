// Package hostrule parses and matches the entries of allowHosts and privateHosts: `host`, `host:port`
// and `*.domain`.
package hostrule

import (
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Rule is an entry in its normal form. Host may start with "*.", and Port 0 stands for any port.
type Rule struct {
	Host string
	Port uint16
}

// maxName is the length in bytes of the longest name that DNS takes.
const maxName = 253

var hostName = regexp.MustCompile(`^(\*\.)?[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*$`)

// Valid reports whether a person may write the word as an entry.
func Valid(word string) bool {
	_, ok := parse(word)
	return ok
}

// Parse reads an entry or an address. Unlike [Valid], it also takes spaces around it, a name's
// final dot, and brackets around an address that has no port.
func Parse(text string) (Rule, bool) {
	text = strings.Replace(strings.TrimSuffix(strings.TrimSpace(text), "."), ".:", ":", 1)
	if strings.HasSuffix(text, "]") {
		text = strings.Trim(text, "[]")
	}
	return parse(text)
}

func parse(text string) (r Rule, ok bool) {
	if host, port, err := net.SplitHostPort(text); err == nil {
		number, err := strconv.ParseUint(port, 10, 16)
		if err != nil || number == 0 {
			return r, false
		}
		text, r.Port = host, uint16(number)
	}
	if address, err := netip.ParseAddr(text); err == nil {
		r.Host = address.Unmap().String()
		return r, address.Zone() == ""
	}
	r.Host = strings.ToLower(text)
	return r, len(r.Host) <= maxName && hostName.MatchString(r.Host)
}

// Covers reports whether one of the rules admits all that the target names.
func Covers(rules []string, target string) bool {
	wanted, ok := Parse(target)
	return ok && slices.ContainsFunc(rules, func(text string) bool {
		rule, ok := Parse(text)
		domain, wildcard := strings.CutPrefix(rule.Host, "*")
		return ok && (rule.Port == 0 || rule.Port == wanted.Port) &&
			(rule.Host == wanted.Host || wildcard && strings.HasSuffix(wanted.Host, domain))
	})
}

// Address is the rule as host:port.
func (r Rule) Address() string { return net.JoinHostPort(r.Host, strconv.Itoa(int(r.Port))) }
