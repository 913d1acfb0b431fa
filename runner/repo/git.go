package repo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"sluice/lists"
	"sluice/workflow"
)

// inheritedEnv is all that git sees of the environment: enough to run and to reach a server.
var inheritedEnv = []string{
	"PATH", "TMPDIR", "GIT_EXEC_PATH",
	"http_proxy", "https_proxy", "HTTPS_PROXY", "no_proxy", "NO_PROXY", "all_proxy", "ALL_PROXY",
	"SSL_CERT_FILE", "SSL_CERT_DIR", "GIT_SSL_CAINFO", "GIT_SSL_CAPATH",
}

// gitCmd is one run of the git program.
type gitCmd struct {
	args    []string
	env     []string
	dir     string
	stdin   io.Reader
	secrets []string // removed from errors
}

func (m *Mirror) git(args ...string) gitCmd {
	env := []string{
		"GIT_DIR=" + m.dir, "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_ATTR_NOSYSTEM=1",
		"HOME=" + m.dir, "GIT_TERMINAL_PROMPT=0", "GIT_ALLOW_PROTOCOL=file:http:https", "LC_ALL=C",
	}
	for _, name := range inheritedEnv {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return gitCmd{args: args, env: env, dir: m.dir}
}

func (g gitCmd) with(env ...string) gitCmd {
	g.env = slices.Concat(g.env, env)
	return g
}

// setting passes git one setting through the environment, which other users can't read, unlike its arguments.
func (g gitCmd) setting(key, value string) gitCmd {
	return g.with("GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0="+key, "GIT_CONFIG_VALUE_0="+value)
}

func (g gitCmd) input(text string) gitCmd {
	g.stdin = strings.NewReader(text)
	return g
}

// stream runs git with its output going to w.
func (g gitCmd) stream(ctx context.Context, w io.Writer) error {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "git", g.args...)
	cmd.Env, cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = g.env, g.dir, g.stdin, w, &stderr
	// Cancelling must reach git's helpers too, and SIGTERM lets each remove its locks.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = 10 * time.Second
	err := cmd.Run()
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		err = ctx.Err()
	}
	return &gitError{verb: g.args[0], stderr: g.redact(strings.TrimSpace(stderr.String())), cause: err}
}

// output returns what git printed, also when it failed.
func (g gitCmd) output(ctx context.Context) (string, error) {
	var out strings.Builder
	err := g.stream(ctx, &out)
	return out.String(), err
}

func (g gitCmd) line(ctx context.Context) (string, error) {
	out, err := g.output(ctx)
	return strings.TrimSpace(out), err
}

// commits returns the ids that git printed.
func (g gitCmd) commits(ctx context.Context) ([]workflow.Commit, error) {
	out, err := g.output(ctx)
	if err != nil {
		return nil, err
	}
	return lists.Map(strings.Fields(out), func(id string) workflow.Commit { return workflow.Commit(id) }), nil
}

func (g gitCmd) run(ctx context.Context) error { return g.stream(ctx, nil) }

func (g gitCmd) redact(text string) string {
	for _, secret := range g.secrets {
		text = strings.ReplaceAll(text, secret, "***")
	}
	return text
}

type gitError struct {
	verb, stderr string
	cause        error
}

func (e *gitError) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("git %s: %v: %s", e.verb, e.cause, e.stderr), ": ")
}

func (e *gitError) Unwrap() error { return e.cause }

// exitedWithOne reports exit status 1, which many git commands use for an answer rather than a failure.
func exitedWithOne(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.ExitCode() == 1
}

func stderrOf(err error) string {
	if failure, ok := errors.AsType[*gitError](err); ok {
		return failure.stderr
	}
	return ""
}

// OutOfSpace reports whether the error, git's or any other, is that of a full disk.
func OutOfSpace(err error) bool {
	said := strings.ToLower(stderrOf(err))
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) ||
		strings.Contains(said, "no space left") || strings.Contains(said, "quota exceeded") || strings.Contains(said, "out of diskspace")
}

func splitNUL(out string) []string {
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
}

func joinNUL(records []string) string {
	if len(records) == 0 {
		return ""
	}
	return strings.Join(records, "\x00") + "\x00"
}

var badBranch = regexp.MustCompile(`[\x00-\x20\x7f~^:?*[\\]|\.\.|@\{|(^|/)(\.|/|$)|\.lock(/|$)|\.$`)

// An object's id may be shortened to shortestID digits.
const shortestID, fullID = 7, 40

// isID reports whether text is an object's id, whole or cut to no fewer than that many digits.
func isID(text string, digits int) bool {
	return len(text) >= digits && len(text) <= fullID && strings.Trim(text, "0123456789abcdef") == ""
}

// checkIDs keeps anything that git could read as an option or an expression off its command line.
func checkIDs[ID ~string](ids ...ID) error {
	for _, id := range ids {
		if !isID(string(id), fullID) {
			return fmt.Errorf("%q is not a full git object id", id)
		}
	}
	return nil
}

func checkBranch(name string) error {
	if badBranch.MatchString(name) {
		return fmt.Errorf("%q is not a valid branch name", name)
	}
	return nil
}
