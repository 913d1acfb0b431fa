package jobs

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"sluice/lists"
	"sluice/queue"
	"sluice/runner/tasklog"
)

const (
	digestHead = 2 << 10
	digestTail = 8 << 10

	// An excerpt is an alarm's line and the few after it, which tend to say what went wrong.
	excerptLines  = 4
	excerptBefore = 150 // bytes
	excerptAfter  = 350
	// Each alarm has its own allowance, so that a chatty log can't crowd a failed test out.
	excerptsPerAlarm = 5
	scanBatch        = 64 << 10
)

// digest keeps the part of a command's output that matters, in bounded memory: its start, its
// end, and the first lines between them that tell of a failure.
type digest struct {
	ends     *queue.HeadTail
	excerpts []excerpt
	taken    [len(tasklog.Alarms)]int

	window  []byte // output that is yet to be scanned, after a little that has been
	offset  int    // of the window in the output
	scanned int    // bytes of the window
}

// excerpt is a piece of the output, and where it starts.
type excerpt struct {
	at   int
	text string
}

func newDigest() *digest { return &digest{ends: queue.NewHeadTail(digestHead, digestTail)} }

func (d *digest) Write(p []byte) (int, error) {
	for batch := range slices.Chunk(p, scanBatch) {
		d.window = append(d.window, batch...)
		if len(d.window) >= scanBatch {
			d.scan()
		}
	}
	return d.ends.Write(p)
}

// scan looks for alarms in the window, except at its end, where an excerpt would not be whole.
func (d *digest) scan() {
	limit := len(d.window) - excerptAfter
	if limit <= d.scanned {
		return
	}
	for n, alarm := range tasklog.Alarms {
		for from := max(d.scanned, digestHead-len(alarm)+1-d.offset); from < limit && d.taken[n] < excerptsPerAlarm; {
			found := bytes.Index(d.window[from:], []byte(alarm))
			from += found
			if found < 0 || from >= limit {
				break
			}
			if d.take(from) {
				d.taken[n]++
			}
			from += len(alarm)
		}
	}
	dropped := max(0, limit-excerptBefore)
	d.window, d.offset, d.scanned = slices.Delete(d.window, 0, dropped), d.offset+dropped, limit-dropped
}

// take keeps the lines at an offset in the window, unless an excerpt has them already.
func (d *digest) take(at int) bool {
	if slices.ContainsFunc(d.excerpts, func(e excerpt) bool { return e.at <= d.offset+at && d.offset+at < e.at+len(e.text) }) {
		return false
	}
	start := max(0, at-excerptBefore)
	start += bytes.LastIndexByte(d.window[start:at], '\n') + 1
	lines := strings.SplitAfter(string(d.window[start:at+excerptAfter]), "\n")
	d.excerpts = append(d.excerpts, excerpt{d.offset + start, strings.Join(lists.First(lines, excerptLines), "")})
	return true
}

func (d *digest) String() string {
	d.scan()
	slices.SortFunc(d.excerpts, func(a, b excerpt) int { return cmp.Compare(a.at, b.at) })
	text := d.ends.String()
	var missed []string
	for _, e := range d.excerpts {
		if !strings.Contains(text, e.text) {
			missed = append(missed, strings.TrimRight(e.text, "\r\n"))
		}
	}
	if len(missed) > 0 {
		text += "\n[Among the lines left out:]\n" + strings.Join(slices.Compact(missed), "\n[…]\n")
	}
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", ""), "\uFFFD")
}
