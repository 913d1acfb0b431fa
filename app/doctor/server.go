package doctor

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"syscall"
	"time"
)

// serverPatience is longer than a server waits for its Redis, so that it can say what is wrong.
const serverPatience = 8 * time.Second

// checkServer asks the server that these settings describe whether it is ready.
func (d *Doctor) checkServer(ctx context.Context) {
	const subject = "server"
	address := d.Settings.MetricsListen
	if d.Settings.Web {
		address = d.Settings.Listen
	}
	if address == "" {
		d.advise(subject, "A replica without the web role can be asked only at SLUICE_METRICS_LISTEN, which is not set.")
		return
	}
	switch status, said, err := askReady(ctx, address); {
	case errors.Is(err, syscall.ECONNREFUSED):
		d.advise(subject, "None is running at %s, so no issue is worked on: start `sluice serve`.", address)
	case err != nil:
		d.fault(subject, "It does not answer at %s (%v): read its log, and restart it.", address, err)
	case status == http.StatusOK && said == "ok":
		d.ok(subject, "It is ready at %s.", address)
	case status == http.StatusServiceUnavailable:
		d.fault(subject, "It runs at %s, but is not ready. %s Its log has the cause.", address, said)
	default:
		d.fault(subject, "Another program answers at %s, with status %d: stop that, or set SLUICE_LISTEN to a free address.", address, status)
	}
}

func askReady(ctx context.Context, address string) (status int, said string, err error) {
	host, port, _ := net.SplitHostPort(address)
	if net.ParseIP(host).IsUnspecified() {
		host = ""
	}
	ctx, cancel := context.WithTimeout(ctx, serverPatience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+net.JoinHostPort(cmp.Or(host, "localhost"), port)+"/readyz", nil)
	if err != nil {
		return 0, "", err
	}
	direct := &http.Transport{DisableKeepAlives: true} // A proxy would answer in the server's place.
	response, err := direct.RoundTrip(request)
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, 200))
	return response.StatusCode, strings.TrimSpace(string(body)), err
}
