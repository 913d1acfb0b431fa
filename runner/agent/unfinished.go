package agent

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"sluice/lists"
)

// An agent may end its turn while its work goes on in the background, since it expects to be woken.
// But everything is killed when the turn ends, so such a turn is not done. A server is different:
// nobody waits for it. Only the agent can tell the two apart, so it is asked.

const (
	maxReminders = 3
	maxListed    = 20 // bounds the list of what is still running

	allFinished = "Nothing is unfinished."
	reminder    = "You ended your turn, but these are still running:\n%s\n\n" +
		"They are killed when your turn ends, and you will not be woken. Wait now for each one whose result matters, " +
		"and act on that result. Then write your final message again, in full. If what is still running by then does " +
		"not matter to your work, as a server or a build daemon doesn't, add `" + allFinished + "` as the last line."
)

// finishedLine matches allFinished as a message's last line, with any marks around it.
var finishedLine = regexp.MustCompile(`(?i)(^|\n)\W*` + strings.TrimSuffix(allFinished, ".") + `\W*$`)

// unfinishedError lists what was still running when the agent ended its turn.
type unfinishedError []string

func (e unfinishedError) Error() string {
	return "it ended its turn with work still running: " + strings.ReplaceAll(strings.TrimPrefix(e.list(), "- "), "\n- ", "; ")
}

func (e unfinishedError) reminder() string { return fmt.Sprintf(reminder, e.list()) }

func (e unfinishedError) list() string {
	lines := lists.Map(lists.First(e, maxListed), func(item string) string { return "- " + label(item) })
	if more := len(e) - len(lines); more > 0 {
		lines = append(lines, fmt.Sprintf("- and %d more", more))
	}
	return strings.Join(lines, "\n")
}

// checkFinished returns an unfinishedError if the prompt that has just ended left work running.
func (r *run) checkFinished(reminded bool) error {
	if reminded && r.log.cutSummary(finishedLine) {
		return nil
	}
	if running := slices.Concat(r.log.callsInProgress(), r.backgroundProcesses()); len(running) > 0 {
		return unfinishedError(running)
	}
	return nil
}

// backgroundProcesses describes the commands that run on although ACP shows them as ended.
func (r *run) backgroundProcesses() (left []string) {
	if !r.profile.builtIn() { // It may detach helper processes, which would look like unfinished work.
		return nil
	}
	seen := map[string]bool{} // A subshell has its shell's command line, and must not be listed again.
	for _, p := range r.parent.Processes(r.process.running) {
		command, wrapped := r.profile.unwrap(p.Command)
		if p.Orphan || wrapped && !seen[p.Command] {
			left = append(left, fmt.Sprintf("process %d: %.200s", p.PID, r.log.redact([]byte(command))))
		}
		seen[p.Command] = true
	}
	return left
}
