package jobs

import (
	"bytes"
	"slices"
	"strings"

	"sluice/queue"
)

const (
	digestHead    = 2 << 10
	digestTail    = 8 << 10
	maxAlarms     = 40
	maxAlarmBytes = 200
)

// alarms are what test runners and compilers say where something is wrong.
var alarms = [][]byte{
	[]byte("FAIL"), []byte("not ok "), []byte("panic:"), []byte("error:"), []byte("Error:"), []byte("ERROR"), []byte("error["), []byte("✖"),
}

// digest keeps the part of a command's output that matters, in bounded memory: its start, its
// end, and the first lines between them that tell of a failure.
type digest struct {
	ends   *queue.HeadTail
	size   int
	alarms []string
}

func newDigest() *digest { return &digest{ends: queue.NewHeadTail(digestHead, digestTail)} }

func (d *digest) Write(p []byte) (int, error) {
	if d.size += len(p); d.size > digestHead && len(d.alarms) < maxAlarms && alarming(p) {
		for line := range bytes.Lines(p) {
			if len(d.alarms) < maxAlarms && alarming(line) {
				d.alarms = append(d.alarms, string(bytes.TrimSpace(line[:min(len(line), maxAlarmBytes)])))
			}
		}
	}
	return d.ends.Write(p)
}

func alarming(text []byte) bool {
	return slices.ContainsFunc(alarms, func(alarm []byte) bool { return bytes.Contains(text, alarm) })
}

func (d *digest) String() string {
	text := d.ends.String()
	missed := slices.DeleteFunc(slices.Clone(d.alarms), func(line string) bool { return strings.Contains(text, line) })
	if len(missed) > 0 {
		text += "\n[Among the lines left out:]\n" + strings.Join(missed, "\n")
	}
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", ""), "\uFFFD")
}
