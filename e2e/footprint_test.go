package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"sluice/rig"
	"sluice/rig/expect"
)

func TestAFloodOfOutputCostsLittleAndKeepsWhatMatters(t *testing.T) {
	w := rig.Start(t, rig.Options{NoRace: true, Files: rig.Recording(rig.Files{"flood.sh": `test -e heard.txt && exit
echo first-words
seq -f 'ERROR: retrying %g' 1000
head -c 250M /dev/zero
printf '\n--- FAIL: TestRoof\n    roof_test.go:7: it leaks\n'
head -c 250M /dev/zero
echo last-words
exit 1`})})
	issue := w.Submit(`
taskAutoAccepted: none
tasks:
  - {id: 1, prompt: "@say Built.", verify: sh flood.sh}
  - {id: 2, timeout: 1s, run: "yes on and on"}`)
	endless := w.Pull(issue, 2)
	w.Outlast(endless, rig.Check{}, "/continue", func(c rig.Check) bool { return rig.Has(c.Summary, "on and on\non and on") })
	w.AwaitComment(endless, "On hold: timeout", "on and on")
	heard := w.Clone().HeardBy(w.Pull(issue, 1))
	expect.Has(t, "what the agent heard", heard, "first-words", "FAIL: TestRoof", "it leaks", "last-words", "left out")
	if len(heard) > 32<<10 {
		t.Errorf("the agent got %d bytes", len(heard))
	}
	status, err := os.ReadFile(fmt.Sprint("/proc/", w.App.Process.Pid, "/status"))
	expect.NoError(t, err)
	const limit = 300 << 10 // less than the output
	if peak, _ := strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1])); peak > limit {
		t.Errorf("Sluice used %d KiB", peak)
	}
}

// offspring lists the processes below one, by their ids.
func offspring(pid string) (all []string) {
	lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list) // the thread may have ended
		for child := range strings.FieldsSeq(string(children)) {
			all = append(append(all, child), offspring(child)...)
		}
	}
	slices.Sort(all)
	return all
}

func TestAHundredTasksThatWaitForAnswersHoldNoProcess(t *testing.T) {
	const tasks = 100
	w := rig.Start(t, rig.Options{NoRace: true, Files: rig.Recording(nil)})
	app := fmt.Sprint(w.App.Process.Pid)
	idle := offspring(app)
	if len(idle) == 0 {
		t.Fatal("not even the private Redis is seen")
	}
	text := "taskAutoAccepted: none\ntasks:\n"
	for id := 1; id <= tasks; id++ {
		text += fmt.Sprintf("  - {id: %d, title: Paint, prompt: %q}\n", id, rig.AskColour)
	}
	issue := w.Submit(text)
	for asked := 10; asked <= tasks; asked += 10 {
		rig.Eventually(t, fmt.Sprint(asked, " tasks to ask"), func() bool {
			status := w.Said(issue, "## Sluice: ")
			return len(status) > 0 && strings.Count(status[0].Body, "| 🟡 Answer needed |") >= asked
		})
	}
	rig.Eventually(t, "the last job's processes to end", func() bool { return slices.Equal(offspring(app), idle) })

	pull := w.Pull(issue, 1)
	w.CardForm(pull)
	w.Command(pull, "/answer Blue")
	expect.Has(t, "the answer", w.Clone().HeardBy(pull), "Answer: Blue")
}
