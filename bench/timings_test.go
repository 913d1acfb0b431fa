//go:build bench

package bench

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"sluice/rig"
)

func line(what string, small, large time.Duration) {
	fmt.Printf("%-44s small %-9s large %s\n", what, ms(small), ms(large))
}

func medianOfThree(act func()) time.Duration {
	return median([]time.Duration{timed(act), timed(act), timed(act)})
}

// randomGraph writes a workflow whose first six tasks wait at gates, with a random graph below them.
func randomGraph(tasks int) string {
	var yaml strings.Builder
	yaml.WriteString("queue: none\ntaskAutoAccepted: none\ntasks:\n")
	for id, random := 1, random(); id <= tasks; id++ {
		after := ""
		if id > 6 {
			after = fmt.Sprint(id-1, ", ", 1+random.IntN(id-2))
		}
		fmt.Fprintf(&yaml, "- {id: %d, title: Step %[1]d, dependencies: [%s], prompt: '@sh echo $$ >> step%[1]d.txt'}\n", id, after)
	}
	return yaml.String()
}

// TestCommands times each comment until its answer, on workflows of 8 and of 500 tasks. The answer
// is a refusal for the commands that need an open question or a hold.
func TestCommands(t *testing.T) {
	commands := []string{
		"/help", "/status", "/inbox", "/logs 1", "/validate", "/amend 1 More.", "/ask 1 Why?", "/tell 1 Hurry.", "/answer 1 Yes.",
		"/confirm 1", "/decline 1", "/goto 1 none Again.", "/arbiter 1", "/apply 1", "/update", "/plan", "/submit",
		"/request-changes 1 More.", "/rework 2", "/revise 2", "/pause", "/stop", "/continue", "/accept 3",
		"/cancel 4 --downstream proceed", "/defer 5", "/reject --workflow",
	}
	w := start(t, rig.Options{})
	answers := func(tasks int) (took []time.Duration) {
		submitted := time.Now()
		issue := w.Submit(randomGraph(tasks))
		took = append(took, w.await(0, "POST", fmt.Sprintf("/issues/%d/comments", issue)).at.Sub(submitted))
		for task := range 6 {
			w.awaitGate(issue, task+1)
		}
		for _, command := range commands {
			w.awaitQuiet(250 * time.Millisecond)
			said, mark := w.say(issue, command)
			answer := w.await(mark, "POST")
			for !strings.Contains(answer.text, "addReaction") && !strings.Contains(answer.text, fmt.Sprintf("/issues/%d/comments", issue)) {
				mark++
				answer = w.await(mark, "POST")
			}
			took = append(took, answer.at.Sub(said))
		}
		return took
	}
	small, large := answers(8), answers(500)
	for n, command := range append([]string{"Opening the issue"}, commands...) {
		line(command, small[n], large[n])
	}
}

func TestValidate(t *testing.T) {
	validate := func(tasks int) time.Duration {
		file := filepath.Join(t.TempDir(), "workflow.yml")
		if err := os.WriteFile(file, []byte(randomGraph(tasks)), 0o600); err != nil {
			t.Fatal(err)
		}
		cmd := func() *exec.Cmd { return exec.Command(rig.Sluice, "validate", file) }
		return medianOfThree(func() { must(cmd().Output()) })
	}
	line("sluice validate, 8 and 500 tasks", validate(8), validate(500))
}

// TestLogPage also times a first start, and one on the data that these logs have left.
func TestLogPage(t *testing.T) {
	w := start(t, rig.Options{NoApp: true})
	serve := func() { w.Serve() }
	first := timed(serve)
	page := func(lines int) time.Duration {
		issue := w.Submit(chains(1, 2, true, fmt.Sprintf(`seq -f "line %%.0f of <what> a build & its tests print" %d`, lines)))
		link := w.Check(w.awaitGate(issue, 1)).LogURL
		return medianOfThree(func() {
			reply := must(http.Get(link)) //nolint:bodyclose // the linter cannot see through must
			defer reply.Body.Close()
			must(io.Copy(io.Discard, reply.Body))
		})
	}
	line("The log page, 1 KB and 20 MiB", page(20), page(500_000))
	w.App.Stop()
	line("sluice serve, first and second start", first, timed(serve))
}
