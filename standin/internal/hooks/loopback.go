package hooks

import (
	"context"
	"errors"
	"net"
	"strings"
)

var errNotLoopback = errors.New("not a loopback address")

// dialLoopback keeps webhooks on this machine. It looks no name up.
func dialLoopback(ctx context.Context, network, address string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	ip := net.ParseIP(host)
	if host == "" || strings.EqualFold(host, "localhost") || ip.IsUnspecified() {
		ip = net.IPv4(127, 0, 0, 1)
	}
	if !ip.IsLoopback() {
		return nil, errNotLoopback
	}
	return new(net.Dialer).DialContext(ctx, network, net.JoinHostPort(ip.String(), port))
}
