package queue

import (
	"context"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
)

// Join is Open for a command beside a server. If that runs a private Redis, it connects to it.
func Join(ctx context.Context, o Options) (*Queue, error) {
	if o.URL != "" {
		return Open(ctx, o)
	}
	dir, err := filepath.Abs(o.Dir)
	if err == nil {
		_, err = os.Stat(dir)
	}
	if err != nil {
		return nil, fmt.Errorf("%w; give this command the server's SLUICE_DATA_DIR or REDIS_URL", err)
	}
	if socket, err := filepath.EvalSymlinks(filepath.Join(dir, socketName)); err == nil {
		if connection, err := new(net.Dialer).DialContext(ctx, "unix", socket); err == nil {
			_ = connection.Close()
			o.URL = (&url.URL{Scheme: "unix", Path: socket}).String()
		}
	}
	return Open(ctx, o)
}
