//go:build bench

package bench

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// random gives the same inputs in every run.
func random() *rand.Rand { return rand.New(rand.NewPCG(2027, 1)) }

// row prints one figure beside its peer or baseline. A missed target is a result, not a failure.
func row(what, sluice, beside, result, target string, met bool) {
	fmt.Printf("%-44s %-12s %-24s %-14s %-18s %s\n", what, sluice, beside, result, target, map[bool]string{true: "met", false: "MISSED"}[met])
}

func ratio[T ~int64 | ~float64](a, b T) float64 { return float64(a) / float64(b) }

func times(ratio float64) string { return fmt.Sprintf("%.2fx", ratio) }

func ms(d time.Duration) string { return fmt.Sprintf("%.0f ms", d.Seconds()*1000) }

func mb(bytes int64) string { return fmt.Sprintf("%.1f MB", float64(bytes)/1e6) }

func median[T ~int64 | ~float64](samples []T) T {
	return slices.Sorted(slices.Values(samples))[len(samples)/2]
}

func timed(act func()) time.Duration {
	began := time.Now()
	act()
	return time.Since(began)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// number returns what the pattern's group matches in the text.
func number(t testing.TB, text, pattern string) float64 {
	t.Helper()
	found := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if found == nil {
		t.Fatalf("%s is not in:\n%s", pattern, text)
	}
	return must(strconv.ParseFloat(found[1], 64))
}

func proc(pid int, file string) string {
	return string(must(os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))))
}

// memory is a process's resident set: VmRSS now, VmHWM at its peak, or RssAnon without files.
func memory(t testing.TB, pid int, kind string) int64 {
	return int64(number(t, proc(pid, "status"), kind+`:\s+(\d+) kB`)) << 10
}

// cpu is a process's user and system time, without its children's.
func cpu(pid int) time.Duration {
	const user, system, tick = 13, 14, 10 * time.Millisecond
	fields := strings.Fields(proc(pid, "stat"))
	return time.Duration(must(strconv.Atoi(fields[user]))+must(strconv.Atoi(fields[system]))) * tick
}

// awaitQuiet waits until the App has made no request for that long.
func (w *world) awaitQuiet(quiet time.Duration) {
	for {
		select {
		case <-w.arrived:
		case <-time.After(quiet):
			return
		}
	}
}

// say posts a comment. It returns the time at which GitHub had it, and the mark from before it.
func (w *world) say(thread int, body string) (at time.Time, mark int) {
	mark = w.mark()
	w.Comment(thread, body)
	requests := w.since(mark)
	return requests[slices.IndexFunc(requests, func(r request) bool { return !r.byApp })].at, mark
}
