package sandbox

import (
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// endpoint is a host in its normal form, and a port. In a rule, the host may
// start with "*.", and port 0 stands for any.
type endpoint struct {
	host string
	port uint16
}

var hostName = regexp.MustCompile(`^[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*$`)

// parseEndpoint reads host or host:port.
func parseEndpoint(text string) (e endpoint, ok bool) {
	host, port, err := net.SplitHostPort(text)
	if err != nil {
		host = strings.TrimSuffix(strings.TrimPrefix(text, "["), "]")
	} else if number, err := strconv.ParseUint(port, 10, 16); err == nil && number > 0 {
		e.port = uint16(number)
	} else {
		return e, false
	}
	if address, err := netip.ParseAddr(host); err == nil {
		e.host = address.Unmap().String()
		return e, address.Zone() == ""
	}
	e.host = strings.TrimSuffix(strings.ToLower(host), ".")
	return e, len(e.host) <= 253 && hostName.MatchString(e.host)
}

func (e endpoint) address() string { return net.JoinHostPort(e.host, strconv.Itoa(int(e.port))) }

// String is what a person would add to allowHosts.
func (e endpoint) String() string {
	if e.port == 80 || e.port == 443 {
		return e.host
	}
	return e.address()
}

type hostRules []endpoint

func parseHostRules(texts []string) (rules hostRules, err error) {
	for _, text := range texts {
		name, wildcard := strings.CutPrefix(strings.TrimSpace(text), "*.")
		rule, ok := parseEndpoint(name)
		if !ok {
			return nil, fmt.Errorf("%q is not a host: write example.com, example.com:8443 or *.example.com", text)
		}
		if wildcard {
			rule.host = "*." + rule.host
		}
		rules = append(rules, rule)
	}
	return rules, nil
}

func (rules hostRules) match(e endpoint) bool {
	return slices.ContainsFunc(rules, func(rule endpoint) bool {
		domain, wildcard := strings.CutPrefix(rule.host, "*")
		return (rule.port == 0 || rule.port == e.port) &&
			(rule.host == e.host || wildcard && strings.HasSuffix(e.host, domain))
	})
}

var (
	globalIPv6 = netip.MustParsePrefix("2000::/3")
	nat64      = netip.MustParsePrefix("64:ff9b::/96")
	// special holds the ranges that netip calls global although the internet doesn't route them.
	special = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"),
		netip.MustParsePrefix("100.64.0.0/10"),    // carrier NAT, and VPNs
		netip.MustParsePrefix("168.63.129.16/32"), // Azure's host agent
		netip.MustParsePrefix("192.0.0.0/24"),
		netip.MustParsePrefix("192.0.2.0/24"),
		netip.MustParsePrefix("192.88.99.0/24"),
		netip.MustParsePrefix("198.18.0.0/15"),
		netip.MustParsePrefix("198.51.100.0/24"),
		netip.MustParsePrefix("203.0.113.0/24"),
		netip.MustParsePrefix("240.0.0.0/4"),
		netip.MustParsePrefix("2001::/23"), // Teredo among others
		netip.MustParsePrefix("2001:db8::/32"),
		netip.MustParsePrefix("2002::/16"), // 6to4
		netip.MustParsePrefix("3fff::/20"),
	}
)

// isPublic reports whether an address is on the internet, and is not among own.
func isPublic(address netip.Addr, own []net.Addr) bool {
	address = address.Unmap().WithZone("")
	if nat64.Contains(address) {
		address = netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	isOwn := slices.ContainsFunc(own, func(a net.Addr) bool {
		network, ok := a.(*net.IPNet)
		return ok && network.IP.Equal(address.AsSlice())
	})
	return !isOwn && address.IsGlobalUnicast() && !address.IsPrivate() &&
		(address.Is4() || globalIPv6.Contains(address)) &&
		!slices.ContainsFunc(special, func(p netip.Prefix) bool { return p.Contains(address) })
}
