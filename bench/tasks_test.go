//go:build bench

package bench

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"sluice/rig"
	"sluice/standin"
)

// largeRepository has 20,000 files of 2 KB in 400 folders.
func largeRepository() map[string]string {
	files, random := map[string]string{}, random()
	for n := range 20_000 {
		var text strings.Builder
		for text.Len() < 2000 {
			fmt.Fprintf(&text, "const n%x = %d\n", random.Uint32(), random.Uint32())
		}
		files[fmt.Sprintf("part%d/package%d/file%d.txt", n%20, n/20%20, n)] = text.String()
	}
	return files
}

// handOver accepts a task at its gate, and returns the time until the next one's command read the clock.
func (w *world) handOver(issue, task int, latency time.Duration) time.Duration {
	pull := w.awaitGate(issue, task)
	w.SetFaults(standin.Faults{LatencyMs: latency.Seconds() * 1000})
	w.awaitQuiet(500 * time.Millisecond)
	said, mark := w.say(pull, "/accept")
	check := w.await(mark, "/check-runs", "Review needed")
	w.awaitGate(issue, task+1)
	w.SetFaults(standin.Faults{})
	return time.Unix(0, int64(number(w.T, check.text, `began=(\d+)`))).Sub(said)
}

func TestHandover(t *testing.T) {
	const samples, latency = 5, 50 * time.Millisecond
	w := start(t, rig.Options{Files: largeRepository()})
	issue := w.Submit(chains(1, 2*samples+1, true, "date +began=%s%N"))
	var near, far, clones []time.Duration
	for n := range samples {
		near, far = append(near, w.handOver(issue, 2*n+1, 0)), append(far, w.handOver(issue, 2*n+2, latency))
		clone := exec.Command("git", "clone", "--quiet", w.GitHub.CloneURL, t.TempDir())
		clones = append(clones, timed(func() { must(clone.Output()) }))
	}
	r, more := ratio(median(near), median(clones)), median(far)-median(near)
	row("/accept to next process, 20,000 files", ms(median(near)), "a clone "+ms(median(clones)), times(r), "0.5x or less", r <= 0.5)
	// A push is two HTTP requests, so that with two round trips to the API there are four.
	trips := ratio(more, latency)
	row("The same, at 50 ms", ms(median(far)), "at 0 ms "+ms(median(near)), fmt.Sprintf("%+.1f requests", trips), "4 or fewer", trips < 4.5)
}

func TestChains(t *testing.T) {
	const ideal = 20 * time.Second
	w := start(t, rig.Options{})
	submitted := time.Now()
	took := w.awaitDone(w.Submit(chains(5, 10, false, "sleep 2"))).at.Sub(submitted)
	row("Five chains of ten 2 s tasks", ms(took), "the ideal "+ms(ideal), times(ratio(took, ideal)), "1.15x or less", ratio(took, ideal) <= 1.15)
}

func TestRequests(t *testing.T) {
	for what, budget := range map[string]int{"an automatic": automaticRequests, "a gated": gatedRequests} {
		t.Run(what, func(t *testing.T) {
			t.Parallel()
			s := measureUsage(t, budget == gatedRequests, "sleep 2")
			row("Requests and pushes of "+what+" task", fmt.Sprintf("%d and %d", s.requests, s.pushes), fmt.Sprint(budgetTasks, " tasks"),
				fmt.Sprintf("%.1f and %.2f", float64(s.requests)/budgetTasks, float64(s.pushes-runPushes)/budgetTasks),
				fmt.Sprint(budget, " and ", taskPushes), s.within(budget))
		})
	}
}

func TestPlainComments(t *testing.T) {
	w := start(t, rig.Options{Env: []string{"SLUICE_SWEEP_EVERY=1h"}})
	issue := w.Submit(chains(1, 2, true, "true"))
	pull := w.awaitGate(issue, 1)
	w.awaitQuiet(3 * time.Second)
	before := w.CountCalls()
	for range 10 {
		w.Comment(issue, "Is this for 1/2 of the users?")
		w.Comment(pull, "Looks right. I would /accept it.")
	}
	w.awaitQuiet(time.Second)
	requests := w.CountCalls() - before
	row("Requests of a plain comment", fmt.Sprint(requests), "20 comments", fmt.Sprint(float64(requests)/20), "0", requests == 0)
}

func TestScale(t *testing.T) {
	used := func(tasks int) time.Duration {
		w := start(t, rig.Options{})
		defer w.App.Stop()
		before := cpu(w.App.Process.Pid)
		w.awaitDone(w.Submit(chains(tasks/10, 10, false, "true")))
		return cpu(w.App.Process.Pid) - before
	}
	before, many, after := used(50), used(500), used(50)
	few := (before + after) / 2
	row("The App's CPU for 500 tasks", ms(many), "50 tasks "+ms(few), times(ratio(many, few)), "15x or less", ratio(many, few) <= 15)
}
