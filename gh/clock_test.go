package gh_test

import (
	"net/http"
	"testing"
	"time"
)

func TestOneReplyWithAWrongDateDoesNotSetTheClock(t *testing.T) {
	skews := make(chan time.Duration, 1)
	app := connect(t, "GET /repos/demo/calc", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Date", time.Now().Add(<-skews).UTC().Format(http.TimeFormat))
	})
	const hour = time.Hour
	for n, reply := range []struct{ skew, want time.Duration }{{hour, 0}, {0, 0}, {-hour, 0}, {0, 0}, {hour, 0}, {hour, 0}, {hour, hour}, {0, hour}} {
		skews <- reply.skew
		if err := app.Repo(calc).Reach(t.Context()); err != nil {
			t.Fatal(err)
		}
		if got := time.Until(app.Now()).Round(hour); got != reply.want {
			t.Errorf("after reply %d the clock is %s ahead, want %s", n+1, got, reply.want)
		}
	}
}
