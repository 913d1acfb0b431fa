package config

import (
	"net"
	"net/netip"
	"strconv"
	"strings"

	"sluice/workflow/command/typed"
)

// longestRef is the most bytes that GitHub takes in a branch's name.
const longestRef = 255 - len("refs/heads/")

// refusedInRef is what git check-ref-format --branch refuses.
var refusedInRef = typed.NewPattern(`[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//|^[-/]|[./]$|(^|/)\.|\.lock(/|$)|^(@|HEAD)$`)

func isRefName(name string) bool { return len(name) <= longestRef && !refusedInRef.MatchString(name) }

// collide reports whether git can't hold both branches: one is the other, or a folder of it.
func collide(a, b string) bool {
	return strings.HasPrefix(a+"/", b+"/") || strings.HasPrefix(b+"/", a+"/")
}

var hostName = typed.NewPattern(`^(\*\.)?[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*$`)

func (f field) host() string {
	return strings.ToLower(f.matching(func(word string) bool {
		host, port, err := net.SplitHostPort(word)
		if err != nil {
			host, port = word, "443"
		}
		number, portErr := strconv.ParseUint(port, 10, 16)
		_, err = netip.ParseAddr(host)
		return portErr == nil && number > 0 && (err == nil || hostName.MatchString(strings.ToLower(host)))
	}, "a list of `host`, `host:port` or `*.domain`"))
}
