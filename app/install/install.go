// Package install gets the built-in agents' programs, at the versions that Sluice is tested with.
package install

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"sluice/lists"
	"sluice/runner/agent"
)

// OldestNode is the first major version of Node.js that every agent runs on.
const OldestNode = 22

// Agent is the tested release of a built-in agent.
type Agent struct{ agent.Known }

// Names lists the agents that can be installed.
func Names() []string {
	return lists.Map(agent.Builtin(), func(known agent.Known) string { return known.Name })
}

// Lookup returns the agent of that name in any letter case, if it is a built-in one.
func Lookup(name string) (Agent, bool) {
	known, ok := agent.Lookup(strings.ToLower(strings.TrimSpace(name)))
	return Agent{known}, ok
}

// Version returns the pinned version.
func (a Agent) Version() string { return a.Packages[0][strings.LastIndex(a.Packages[0], "@")+1:] }

// folder has the version in its name, so that a newer Sluice doesn't take an older release for its own.
func (a Agent) folder(dir string) string { return filepath.Join(dir, a.Name+"-"+a.Version()) }

func (a Agent) path(folder string) string {
	if a.Native {
		platform := runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
		return filepath.Join(folder, "node_modules", a.Program+"-"+platform, "bin", a.Program)
	}
	return filepath.Join(folder, "node_modules", ".bin", a.Program)
}

// InstalledIn reports whether dir holds the pinned version.
func (a Agent) InstalledIn(dir string) bool {
	_, err := exec.LookPath(a.path(a.folder(dir)))
	return err == nil
}

// Command starts the agent that is installed in dir, or else the one on PATH. It is nil if there is neither.
func (a Agent) Command(dir string) []string {
	for _, program := range []string{a.path(a.folder(dir)), a.Program} {
		if path, err := exec.LookPath(program); err == nil {
			return append([]string{path}, a.Args...)
		}
	}
	return nil
}

// CheckNode checks what `node --version` printed.
func CheckNode(version string) error {
	var major int
	if _, err := fmt.Sscanf(version, "v%d.", &major); err != nil {
		return fmt.Errorf("there is no Node.js: install version %d or later, with npm, and put it on PATH", OldestNode)
	}
	if major < OldestNode {
		return fmt.Errorf("this Node.js is %s: install version %d or later, and put it first on PATH", strings.TrimSpace(version), OldestNode)
	}
	return nil
}

// CheckTools says what this machine lacks to install and run the agent.
func (a Agent) CheckTools(ctx context.Context) error {
	version, _ := exec.CommandContext(ctx, "node", "--version").Output()
	if err := CheckNode(string(version)); err != nil && !a.Native {
		return err
	}
	if _, err := exec.LookPath("npm"); err != nil {
		return fmt.Errorf("there is no npm: install Node.js %d or later, which comes with it", OldestNode)
	}
	return nil
}

// Install puts the agent into dir, atomically. No package's script is run.
func (a Agent) Install(ctx context.Context, dir string) error {
	if err := a.CheckTools(ctx); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return fmt.Errorf("%w: set SLUICE_DATA_DIR or SLUICE_AGENTS_DIR to a folder that Sluice may write to", err)
	}
	draft, err := os.MkdirTemp(dir, ".installing-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	// Under root, tasks run as other users, who must be able to read it.
	args := []string{"-c", `umask 022; chmod 755 . && exec npm "$@"`, "sh", "install", "--prefix", draft,
		"--save-exact", "--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=error"}
	npm := exec.CommandContext(ctx, "/bin/sh", append(args, a.Packages...)...)
	npm.Dir = draft
	if output, err := npm.CombinedOutput(); err != nil {
		return fmt.Errorf("npm failed (%w): check its registry and the network, and try again\n%.2000s", err, strings.TrimSpace(string(output)))
	}
	if _, err := exec.LookPath(a.path(draft)); err != nil {
		return fmt.Errorf("its packages hold no program for %s/%s: choose another agent", runtime.GOOS, runtime.GOARCH)
	}
	if err := os.RemoveAll(a.folder(dir)); err != nil {
		return err
	}
	return os.Rename(draft, a.folder(dir))
}
