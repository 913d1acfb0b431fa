// Package sandbox runs a task's commands under bubblewrap. A command sees its
// workspace, its home and a read-only system. Its only way out is one loopback
// port, behind which Sluice serves the task's services and a filtering proxy.
package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
)

const (
	defaultMemory    = 8 << 30
	defaultProcesses = 4096
	defaultDisk      = 20 << 30
)

// Options are the operator's settings, shared by all tasks.
type Options struct {
	// Program supervises each command, so it must call [Main]. The default is this executable.
	Program string
	// Off runs commands with a clean environment but no isolation, and limits only their files.
	Off bool
	// Tools are host folders, mounted read-only at the same path and put on PATH.
	Tools []string
	// Hide lists files and folders that stay invisible under a mounted folder.
	// A mount that names something inside a hidden folder shows only that.
	Hide []string
	// PrivateHosts are the host:port pairs that a task may be allowed to reach
	// although their address is not public.
	PrivateHosts []string
	// Memory is the most that all of a command's processes may use, in bytes.
	Memory int64
	// Processes is the most processes and threads that a command may have.
	Processes int
	// Disk is the most that the files which a command makes or changes may take up, in bytes.
	Disk int64
	// Reserve is the free space that commands must leave on the workspaces' file system, in bytes.
	Reserve int64
	// FreeSpace, if not nil, deletes what nobody uses. It is called before a command is stopped for
	// the reserve. Commands can't start or end meanwhile, so it must not wait for one.
	FreeSpace func()
	// Dir is a folder on the file system of the workspaces; the temporary folder by default.
	Dir string
	// Copies turns overlays off, even where they work.
	Copies bool
}

// Runtime opens sandboxes. It is safe for concurrent use.
type Runtime struct {
	opts    Options
	self    string // this executable, which supervises each command
	bwrap   string
	asRoot  bool     // Under root, tasks need a user of their own.
	mounts  []string // the system, the toolchains and Tools
	path    []string
	reserve reserve

	variables    map[string]string        // what the host's toolchains need
	node         string                   // the first on path, if any
	ownLibraries func() ([]string, error) // those of self
	runsInImage  sync.Map                 // the pairs of an image and a program that checkLibraries has passed

	noOverlays error
	namespace  *syscall.SysProcAttr // Under root, this user namespace lets tasks share one user.
}

// New checks that a sandbox can start on this machine. If not, the error names
// the cause and the remedy.
func New(ctx context.Context, opts Options) (*Runtime, error) {
	rt := &Runtime{opts: opts, asRoot: !opts.Off && os.Geteuid() == 0}
	if err := rt.configure(); err != nil {
		return nil, fmt.Errorf("sandbox: %w", err)
	}
	if opts.Off {
		rt.noOverlays = errors.New("the sandbox is off")
		rt.path = append(rt.path, filepath.SplitList(os.Getenv("PATH"))...)
		rt.addRustup()
	} else {
		rt.addSystem()
		if err := rt.probe(ctx); ctx.Err() != nil {
			return nil, ctx.Err()
		} else if err != nil {
			return nil, fmt.Errorf("the sandbox cannot start: %w\n%s\n%s", err, remedy(runtime.GOOS, err), withoutSandbox)
		}
	}
	// The reserve is set after the probe, which must not call FreeSpace: the caches may not be open yet.
	rt.reserve = reserve{size: opts.Reserve, freeSpace: opts.FreeSpace}
	return rt, nil
}

func (rt *Runtime) configure() (err error) {
	opts := &rt.opts
	if min(opts.Memory, int64(opts.Processes), opts.Disk, opts.Reserve) < 0 {
		return errors.New("the limits cannot be negative")
	}
	opts.Memory = cmp.Or(opts.Memory, defaultMemory)
	opts.Processes = cmp.Or(opts.Processes, defaultProcesses)
	opts.Disk = cmp.Or(opts.Disk, defaultDisk)
	if !mainCalled && opts.Program == "" {
		return errors.New("call sandbox.Main first in main or TestMain")
	}
	if rt.self, err = os.Executable(); err != nil {
		return err
	}
	if rt.self, err = realPath(cmp.Or(opts.Program, rt.self)); err != nil {
		return err
	}
	if err = checkHosts(opts.PrivateHosts); err != nil {
		return fmt.Errorf("private hosts: %w", err)
	}
	for _, tool := range opts.Tools {
		if tool, err = rt.mountable(tool); err != nil {
			return fmt.Errorf("tools: %w", err)
		}
		rt.mounts = append(rt.mounts, tool)
		if bin := existing(tool, "bin"); bin != nil {
			tool = bin[0]
		}
		rt.path = append(rt.path, tool)
	}
	return nil
}

// addSystem makes the host's system folders and its go, node and rustup usable inside.
func (rt *Runtime) addSystem() {
	rt.mounts = append(rt.mounts, systemMounts()...)
	for _, name := range []string{"go", "node"} {
		program, mounts, err := ProgramMounts(name)
		if err != nil {
			continue // The host does not have it either.
		}
		rt.mounts = append(rt.mounts, mounts...)
		if dir := filepath.Dir(program); !slices.Contains(systemPath, dir) {
			if target, err := realPath(program); err == nil {
				rt.path = append(rt.path, filepath.Dir(target))
			}
		}
	}
	rt.addRustup()
	rt.path = append(rt.path, systemPath...)
	rt.node, rt.ownLibraries = rt.find("node"), sync.OnceValues(func() ([]string, error) { return Libraries(rt.self) })
}

func (rt *Runtime) probe(ctx context.Context) (err error) {
	if rt.bwrap, err = exec.LookPath("bwrap"); err != nil {
		return err
	}
	if rt.noOverlays = rt.tryOverlays(ctx); rt.noOverlays == nil {
		return nil
	}
	rt.namespace = nil
	dir, err := os.MkdirTemp("", "sluice-probe-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	return rt.runOnce(ctx, Spec{Workspace: dir, Home: dir}, "true")
}

func (rt *Runtime) runOnce(ctx context.Context, spec Spec, args ...string) error {
	sb, err := rt.Open(spec)
	if err != nil {
		return err
	}
	return errors.Join(sb.Run(ctx, Command{Args: args}), sb.Close())
}

const withoutSandbox = "SLUICE_SANDBOX=off runs without a sandbox: agents can then read everything that Sluice can, its keys included."

// remedy says what an operator can do about a failed probe.
func remedy(goos string, err error) string {
	const (
		ubuntu = "On Ubuntu 24.04, AppArmor restricts user namespaces: install apparmor-profiles and load its " +
			"bwrap-userns-restrict profile, or set the sysctl kernel.apparmor_restrict_unprivileged_userns=0."
		docker = "In Docker, add --security-opt seccomp=unconfined --security-opt apparmor=unconfined " +
			"--security-opt systempaths=unconfined, and run as a user other than root. " +
			"On Kubernetes, see docs/kubernetes.md. On a host, allow user namespaces (the sysctl user.max_user_namespaces)."
	)
	switch text := err.Error(); {
	case goos != "linux":
		return "It needs Linux. On macOS, run Sluice in a Linux container or virtual machine."
	case errors.Is(err, exec.ErrNotFound):
		return "Install bubblewrap, for example with `apt install bubblewrap`."
	case strings.Contains(text, "Unknown option"):
		return "Install bubblewrap 0.8 or later."
	case strings.Contains(text, "RTM_NEWADDR"), strings.Contains(text, "uid map"):
		return ubuntu
	default:
		return docker + "\n" + ubuntu
	}
}

// realPath is the absolute form of path, with no symbolic link in it.
func realPath(path string) (string, error) {
	abs, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(abs)
}
