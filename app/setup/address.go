package setup

import (
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"sluice/config"
)

func isPlainAddress(address string) bool {
	u, err := url.Parse(address)
	return err == nil && (u.Scheme == "https" || u.Scheme == "http") && u.Hostname() != "" && u.User == nil && !strings.ContainsAny(address, "?# ")
}

var (
	privateDomains = []string{"localhost", "localdomain", "local", "internal", "intranet", "lan", "home", "corp", "arpa", "invalid", "test"}
	sharedRange    = netip.MustParsePrefix("100.64.0.0/10") // carriers and Tailscale use it
)

// isPrivate reports whether an address is plainly not on the internet. It looks no name up,
// since this machine may get another answer than GitHub does.
func isPrivate(address string) bool {
	if !isPlainAddress(address) {
		return false
	}
	u, _ := url.Parse(address)
	host := strings.ToLower(strings.TrimSuffix(u.Hostname(), "."))
	if ip, err := netip.ParseAddr(host); err == nil {
		ip = ip.Unmap()
		return !ip.IsGlobalUnicast() || ip.IsPrivate() || sharedRange.Contains(ip)
	}
	dot := strings.LastIndexByte(host, '.')
	return dot < 0 || slices.Contains(privateDomains, host[dot+1:])
}

// selfHosted reports whether GitHub is an Enterprise Server, which may be on the operator's own network.
func selfHosted(settings config.Server) bool {
	return !strings.HasSuffix(settings.GitHubURL, "://github.com") && !strings.HasSuffix(settings.GitHubURL, ".ghe.com")
}
