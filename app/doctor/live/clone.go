package live

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// clone is a bare copy of the repository, in a temporary folder.
type clone struct{ dir, url string }

// refusal is all that git printed when it failed.
type refusal string

func (r refusal) Error() string { return "git said " + quote(string(r)) }

func (r refusal) says(words string) bool { return strings.Contains(string(r), words) }

func basicAuth(token string) string {
	return base64.StdEncoding.EncodeToString([]byte("x-access-token:" + token))
}

// run gives git the token through its environment, which other users can't read, and none of this machine's settings.
func (c *clone) run(ctx context.Context, token, input string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(variable string) bool {
		steersGit := strings.HasPrefix(variable, "GIT_") || strings.HasPrefix(variable, "SSH_ASKPASS=")
		return steersGit && !strings.HasPrefix(variable, "GIT_SSL_CA") && !strings.HasPrefix(variable, "GIT_EXEC_PATH=")
	}),
		"GIT_DIR="+c.dir, "HOME="+c.dir, "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_TERMINAL_PROMPT=0", "LC_ALL=C",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=http."+c.url+".extraHeader", "GIT_CONFIG_VALUE_0=Authorization: Basic "+basicAuth(token),
	)
	var stdout, stderr strings.Builder
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = c.dir, strings.NewReader(input), &stdout, &stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // The terminal's Ctrl-C must not reach a push.
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = 5 * time.Second
	err := cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); exited && ctx.Err() == nil {
		return "", refusal(stderr.String())
	} else if err != nil {
		return "", fmt.Errorf("git %s: %w", args[0], errors.Join(ctx.Err(), err))
	}
	return strings.TrimSpace(stdout.String()), nil
}
