package sandbox

import (
	"fmt"
	"net"
	"net/netip"
	"slices"

	"sluice/textutil/hostrule"
)

// checkHosts fails for the first text that is no entry of a list of hosts.
func checkHosts(texts []string) error {
	for _, text := range texts {
		if _, ok := hostrule.Parse(text); !ok {
			return fmt.Errorf("%q is not a host: write example.com, example.com:8443 or *.example.com", text)
		}
	}
	return nil
}

var (
	globalIPv6 = netip.MustParsePrefix("2000::/3")
	nat64      = netip.MustParsePrefix("64:ff9b::/96")
	// unroutable holds the ranges that netip calls global although the internet doesn't route them.
	unroutable = []netip.Prefix{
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
		!slices.ContainsFunc(unroutable, func(p netip.Prefix) bool { return p.Contains(address) })
}
