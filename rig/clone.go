package rig

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Clone is a person's own checkout of the repository.
type Clone struct {
	Person
	Dir string
}

// Clone clones the repository as it is now.
func (p Person) Clone() Clone {
	p.T.Helper()
	return p.w.MainRepo().Clone(p.Login)
}

// TryGit runs git, and returns its output without the last line end.
func (c Clone) TryGit(args ...string) (string, error) {
	cmd := exec.Command("git", append([]string{"-c", "user.name=" + c.Login, "-c", "user.email=" + c.Login + "@example.com"}, args...)...)
	cmd.Dir, cmd.Env = c.Dir, append(os.Environ(), "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0")
	out, err := cmd.CombinedOutput()
	return strings.TrimSuffix(string(out), "\n"), err
}

// Git is TryGit for a command that must succeed.
func (c Clone) Git(args ...string) string {
	c.T.Helper()
	out, err := c.TryGit(args...)
	if err != nil {
		c.T.Fatalf("git %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return out
}

// Fetch brings origin/* up to date.
func (c Clone) Fetch() Clone {
	c.T.Helper()
	c.Git("fetch", "-q", "--prune")
	return c
}

// Branches lists the repository's branches whose names start as given.
func (c Clone) Branches(start string) (names []string) {
	c.T.Helper()
	for line := range strings.Lines(c.Git("ls-remote", "--heads", "origin")) {
		if _, name, _ := strings.Cut(strings.TrimSpace(line), "refs/heads/"); strings.HasPrefix(name, start) {
			names = append(names, name)
		}
	}
	return names
}

// AwaitBranches waits until the branches whose names start as given are just the wanted ones.
func (c Clone) AwaitBranches(start string, want ...string) {
	c.T.Helper()
	Eventually(c.T, fmt.Sprintf("the branches under %s to be %q", start, want), func() bool { return slices.Equal(c.Branches(start), want) })
}

// Show returns a file as a branch has it now.
func (c Clone) Show(branch, path string) string {
	c.T.Helper()
	return c.Fetch().Git("show", "origin/"+branch+":"+path)
}

// Paths lists the files that a branch has now.
func (c Clone) Paths(branch string) []string {
	c.T.Helper()
	return strings.Split(c.Fetch().Git("ls-tree", "-r", "--name-only", "origin/"+branch), "\n")
}

// Switch checks a branch out as it is now.
func (c Clone) Switch(branch string) {
	c.T.Helper()
	c.Fetch().Git("checkout", "-q", "--detach", "origin/"+branch)
}

// Write writes files into the checkout.
func (c Clone) Write(files Files) {
	c.T.Helper()
	for path, content := range files {
		path = filepath.Join(c.Dir, path)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			c.T.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			c.T.Fatal(err)
		}
	}
}

// CommitTo commits everything in the checkout, pushes it to a branch, and returns the commit.
func (c Clone) CommitTo(branch string) string {
	c.T.Helper()
	c.Git("add", "-A")
	c.Git("commit", "-q", "-m", "A person's commit")
	c.Git("push", "-q", "origin", "HEAD:refs/heads/"+branch)
	return c.Git("rev-parse", "HEAD")
}

// Push adds one commit with the files to a branch, and returns it.
func (c Clone) Push(branch string, files Files) string {
	c.T.Helper()
	c.Switch(branch)
	c.Write(files)
	return c.CommitTo(branch)
}

// OpenPull pushes a commit with the files to a new branch, and opens a draft pull request from that.
func (c Clone) OpenPull(branch, base string, files Files) int {
	c.T.Helper()
	c.Fetch().Git("switch", "-q", "-c", branch, "origin/"+base)
	c.Write(files)
	c.CommitTo(branch)
	request := Object{"head": branch, "base": base, "title": "Subtract", "body": "It adds sub.\r\n\r\nAnd more.<!-- hidden -->", "draft": true}
	return int(c.Do(http.MethodPost, "/pulls", request).Get("number").Int())
}

// FileOf returns a file as a pull request's head has it.
func (c Clone) FileOf(pull int, path string) string {
	c.T.Helper()
	return c.Show(c.Get("/pulls/%d", pull).Get("head.ref").Str, path)
}
