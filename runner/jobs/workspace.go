package jobs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"sluice/runner/repo"
	"sluice/runner/sandbox"
	"sluice/workflow"
)

// maxFeedback keeps $SLUICE_FEEDBACK within what Linux allows one variable.
const maxFeedback = 120 << 10

// workspace returns the task's own checkout at a commit, with what `setup` installs. It returns
// no checkout if that failed or was stopped.
func (s *shift) workspace(ctx context.Context, commit workflow.Commit, branch string) (*repo.Checkout, *workflow.Hold, error) {
	subject := s.ticket.Subject
	checkout, err := s.mirror.Checkout(ctx, fmt.Sprint(subject.Run, "/", subject.Task))
	if err != nil {
		return nil, nil, err
	}
	var hold *workflow.Hold
	if s.site.Setup != "" && !checkout.Kept {
		hold, err = s.setUp(ctx, checkout, branch)
	}
	if err == nil && hold == nil && !s.stopped() {
		if err = checkout.Reset(ctx, commit, branch); err == nil {
			return checkout, nil, nil
		}
	}
	checkout.Discard()
	return nil, hold, err
}

// setUp may reach public addresses, so it runs on the run's start, with an empty home: nothing
// that an agent has written is there to be run.
func (s *shift) setUp(ctx context.Context, checkout *repo.Checkout, branch string) (*workflow.Hold, error) {
	if err := checkout.Reset(ctx, s.site.Start, branch); err != nil {
		return nil, err
	}
	spec := s.spec(checkout)
	spec.Public = true
	ran, err := s.script(spec, "The repository's `setup` command", s.site.Setup)
	if err != nil || s.stopped() {
		return nil, err
	}
	if ran.failure == nil {
		return nil, checkout.Installed(ctx)
	}
	ran.failure.Reason = workflow.EnvironmentUnavailable
	if len(ran.refusedHosts) > 0 {
		ran.failure.Cause += " " + sentence("It was not allowed to reach `%s`", strings.Join(ran.refusedHosts, "`, `"))
	}
	return ran.failure, nil
}

// scratch returns a checkout at a commit that nothing is installed in, and that no task gets back.
func (s *shift) scratch(ctx context.Context, commit workflow.Commit, branch string) (*repo.Checkout, error) {
	checkout, err := s.mirror.Checkout(ctx, s.queued.ID)
	if err != nil {
		return nil, err
	}
	if err := checkout.Reset(ctx, commit, branch); err != nil {
		checkout.Discard()
		return nil, err
	}
	return checkout, nil
}

// spec is what a task's programs may see and reach.
func (s *shift) spec(checkout *repo.Checkout) sandbox.Spec {
	spec := sandbox.Spec{
		Workspace: checkout.Dir, Home: checkout.Home, Mounts: []string{checkout.Objects}, AllowHosts: s.site.AllowHosts,
		Services: map[string]http.Handler{}, URLs: map[string]string{},
	}
	fullName := strings.ToLower(s.home.Repo.Owner + "/" + s.home.Repo.Name)
	for name, registry := range s.Settings.Registries {
		if upstream, err := url.Parse(registry.URL); err == nil && slices.Contains(registry.Repos, fullName) {
			service := "registry-" + name
			spec.Services[service] = sandbox.Registry(upstream, registry.Authorization)
			spec.URLs["SLUICE_REGISTRY_"+strings.ToUpper(strings.NewReplacer("-", "_", ".", "_").Replace(name))] = service
		}
	}
	return spec
}

// ran is what came of a shell command.
type ran struct {
	output       string
	failure      *workflow.Hold
	refusedHosts []string
}

// shell runs a task's command, which gets a template's inputs as variables.
func (s *shift) shell(spec sandbox.Spec, what, script string, env ...string) (ran, error) {
	for name, value := range s.site.Inputs {
		env = append(env, name+"="+value)
	}
	return s.script(spec, what, script, env...)
}

func (s *shift) script(spec sandbox.Spec, what, script string, env ...string) (ran, error) {
	box, err := s.Sandbox.Open(spec)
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
	reason := workflow.CheckFailed
	if _, exited := errors.AsType[*sandbox.ExitError](err); !exited {
		reason = workflow.EnvironmentUnavailable
	}
	result := ran{output.String(), s.failure(limited, what, reason, err), box.RefusedHosts()}
	if result.failure != nil {
		result.failure.Output = result.output
	}
	return result, nil
}

// feedbackVariable passes feedback to a command as data. If there is too much, the newest stays.
func feedbackVariable(feedback string) string {
	newest := strings.ToValidUTF8(feedback[max(0, len(feedback)-maxFeedback):], "")
	return "SLUICE_FEEDBACK=" + strings.ReplaceAll(newest, "\x00", "")
}
