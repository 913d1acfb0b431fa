package jobs

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"sluice/runner/sandbox"
	"sluice/runner/tasklog"
	"sluice/workflow"
)

// maxArgument is a little less than what Linux allows one argument or variable.
const maxArgument = 120 << 10

// ran is what came of a shell command.
type ran struct {
	output       string
	failure      *workflow.Hold
	refusedHosts []string
	cutShort     bool // it did not come to an end of its own
}

// shell runs a task's command, which gets a template's inputs as variables.
func (e *execution) shell(w *workspace, what, script string, env ...string) (ran, error) {
	for name, value := range e.env.Inputs {
		env = append(env, name+"="+value)
	}
	return e.script(w, what, script, env...)
}

func (e *execution) script(w *workspace, what, script string, env ...string) (ran, error) {
	sb, err := e.Sandbox.Open(w.spec)
	if err != nil {
		return ran{}, err
	}
	defer sb.Close()
	limited, cancel := e.limited()
	defer cancel()
	fmt.Fprint(e.log, tasklog.CommandLine(script))
	output := newDigest()
	both := e.Secrets.redacting(io.MultiWriter(tasklog.Output(e.log.to), output))
	command := shellCommand(sb.Shell(), script)
	command.Env, command.Stdout, command.Stderr = env, both, both
	err = sb.Run(limited, command)
	_ = both.flush() // a log that fails says so when it is closed
	if err := w.ended(err); err != nil {
		return ran{}, err
	}
	reason := workflow.CheckFailed
	exit, exited := errors.AsType[*sandbox.ExitError](err)
	if !exited {
		reason = workflow.EnvironmentUnavailable
	}
	result := ran{output.String(), e.failure(limited, what, reason, err), e.Secrets.redactEach(sb.RefusedHosts()), err != nil && (!exited || exit.Reason != "")}
	if result.failure != nil {
		result.failure.Output, result.failure.Hosts = cmp.Or(result.output, result.failure.Output), result.refusedHosts
	}
	return result, nil
}

// shellCommand passes a script that is too long for an argument as input. The shell reads all of
// that first, so the script finds its input empty either way.
func shellCommand(shell, script string) sandbox.Command {
	if len(script) <= maxArgument {
		return sandbox.Command{Args: []string{shell, "-e", "-c", script}}
	}
	command := shellCommand(shell, `sluice_script=$(cat); eval "unset sluice_script; $sluice_script"`)
	command.Stdin = strings.NewReader(script)
	return command
}

// feedbackVariable passes feedback to a command as data. If there is too much, the newest stays.
func feedbackVariable(feedback string) string {
	newest := strings.ToValidUTF8(feedback[max(0, len(feedback)-maxArgument):], "")
	return "SLUICE_FEEDBACK=" + strings.ReplaceAll(newest, "\x00", "")
}
