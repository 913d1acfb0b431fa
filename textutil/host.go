package textutil

import (
	"net"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
)

var hostName = regexp.MustCompile(`^(\*\.)?[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*$`)

// longestHost is the most bytes that DNS takes in a name.
const longestHost = 253

// SplitHost parts `host:port`. The port is empty if there is none.
func SplitHost(word string) (host, port string) {
	if host, port, err := net.SplitHostPort(word); err == nil {
		return host, port
	}
	return word, ""
}

// IsHost reports whether a word is `host`, `host:port` or `*.domain`.
func IsHost(word string) bool {
	host, port := SplitHost(strings.ToLower(word))
	if number, err := strconv.ParseUint(port, 10, 16); len(host) < len(word) && (err != nil || number == 0) {
		return false
	}
	if address, err := netip.ParseAddr(host); err == nil {
		return address.Zone() == ""
	}
	return len(host) <= longestHost && hostName.MatchString(host)
}
