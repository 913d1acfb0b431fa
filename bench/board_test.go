//go:build bench

package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"sluice/queue/queuetest"
	"sluice/rig"
)

// TestBoard has two servers, so that their samples can alternate.
func TestBoard(t *testing.T) {
	const samples = 101
	few, many := boardOf(t, 100), boardOf(t, 10_000)
	var withFew, withMany []time.Duration
	before := many.CountCalls()
	for range samples {
		withFew, withMany = append(withFew, timed(few.load)), append(withMany, timed(many.load))
	}
	requests, slower := many.CountCalls()-before, ratio(median(withMany), median(withFew))
	precisely := func(d time.Duration) string { return fmt.Sprintf("%.1f ms", d.Seconds()*1000) }
	row("The board with 10,000 runs", precisely(median(withMany)), "100 runs "+precisely(median(withFew)), times(slower), "3x or less", slower <= 3)
	row(fmt.Sprint("Requests for ", samples, " loads of it"), fmt.Sprint(requests), "", "", "none for a run", requests < samples)
}

// filledBoard is a server on which that many runs wait for one person.
type filledBoard struct {
	*world
	load func()
}

func boardOf(t *testing.T, runs int) filledBoard {
	server := queuetest.Start(t)
	w := start(t, rig.Options{Env: []string{"REDIS_URL=" + server.URL}})
	issue := w.Submit(prompted(5, 1))
	w.awaitGate(issue, 1)
	w.awaitQuiet(time.Second)
	multiply(t, server.Client(), w.GitHub.RepoID, issue, runs)
	link := w.BoardLink()
	return filledBoard{w, func() {
		if _, page := rig.FetchPage(t, link); !strings.Contains(page, fmt.Sprintf("<title>(%d) Board", runs)) {
			t.Fatalf("the board does not count %d runs:\n%s", runs, page)
		}
	}}
}
