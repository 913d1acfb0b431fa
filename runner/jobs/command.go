package jobs

import (
	"errors"
	"io"
	"strings"

	"sluice/runner/sandbox"
	"sluice/workflow"
)

// maxFeedback keeps $SLUICE_FEEDBACK within what Linux allows one variable.
const maxFeedback = 120 << 10

// ran is what came of a shell command.
type ran struct {
	output       string
	failure      *workflow.Hold
	refusedHosts []string
	cutShort     bool // it did not come to an end of its own
}

// shell runs a task's command, which gets a template's inputs as variables.
func (s *shift) shell(w *workspace, what, script string, env ...string) (ran, error) {
	for name, value := range s.site.Inputs {
		env = append(env, name+"="+value)
	}
	return s.script(w, what, script, env...)
}

func (s *shift) script(w *workspace, what, script string, env ...string) (ran, error) {
	box, err := s.Sandbox.Open(w.spec)
	if err != nil {
		return ran{}, err
	}
	defer box.Close()
	limited, cancel := s.limited()
	defer cancel()
	s.logf("$ %s", script)
	output := newDigest()
	both := s.Secrets.redacting(io.MultiWriter(s.log.to, output))
	err = box.Run(limited, sandbox.Command{Args: []string{"sh", "-e", "-c", script}, Env: env, Stdout: both, Stderr: both})
	_ = both.flush() // a log that fails says so when it is closed
	if err := w.ended(err); err != nil {
		return ran{}, err
	}
	reason := workflow.CheckFailed
	exit, exited := errors.AsType[*sandbox.ExitError](err)
	if !exited {
		reason = workflow.EnvironmentUnavailable
	}
	result := ran{output.String(), s.failure(limited, what, reason, err), box.RefusedHosts(), err != nil && (!exited || exit.Reason != "")}
	if result.failure != nil {
		result.failure.Output, result.failure.Hosts = result.output, result.refusedHosts
	}
	return result, nil
}

// feedbackVariable passes feedback to a command as data. If there is too much, the newest stays.
func feedbackVariable(feedback string) string {
	newest := strings.ToValidUTF8(feedback[max(0, len(feedback)-maxFeedback):], "")
	return "SLUICE_FEEDBACK=" + strings.ReplaceAll(newest, "\x00", "")
}
