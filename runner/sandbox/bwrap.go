package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"sluice/runner/filetree"
)

var systemPath = []string{"/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin"}

// reservedFolders are made anew for each command, so the host's can't take their place.
var reservedFolders = []string{"/", "/dev", "/etc", "/run", "/tmp", "/var", "/var/run", "/var/tmp"}

// memoryFolders live in memory. Apart from them, a task can write only to its workspace and its home.
var memoryFolders = []string{"/tmp", "/var/tmp", "/dev/shm", "/run"}

// systemSecrets are where programs under /usr keep settings, registry tokens among them.
var systemSecrets = []string{"/usr/etc", "/usr/local/etc"}

// systemMounts lists the system, with only the parts of /etc that toolchains need.
func systemMounts() (paths []string) {
	for _, pattern := range []string{
		"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/nix/store",
		"/etc/alternatives", "/etc/ld.so.*", "/etc/ld-musl-*", "/etc/os-release", "/etc/debian_version",
		"/etc/protocols", "/etc/services", "/etc/mime.types", "/etc/fonts", "/etc/chromium.d",
		"/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/ssl/openssl.cnf", "/etc/ca-certificates",
		"/etc/pki/ca-trust", "/etc/pki/tls/certs", "/etc/pki/tls/cert.pem", "/etc/crypto-policies",
		"/etc/java", "/etc/java-*", "/etc/maven/m2.conf", "/etc/maven/logging", "/etc/python3*", "/etc/php",
	} {
		matches, _ := filepath.Glob(pattern)
		paths = append(paths, matches...)
	}
	return paths
}

// mountable returns the absolute form of a path that tasks can be shown.
func (rt *Runtime) mountable(path string) (string, error) {
	if path == "" {
		return "", errors.New("a path to mount is empty")
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	info, err := os.Stat(path)
	if err != nil || rt.opts.Off {
		return path, err
	}
	target, err := realPath(path)
	if err != nil {
		return "", err
	}
	for _, name := range []string{path, target} {
		if slices.Contains(reservedFolders, name) || filetree.Within(name, insideRoot) || filetree.Within(name, "/proc") {
			return "", fmt.Errorf("cannot mount %s, because the sandbox has its own: keep tools in another folder", name)
		}
	}
	if rt.asRoot && info.IsDir() && closedToOthers(info) {
		return "", fmt.Errorf("tasks don't run as root, so they cannot read %s: run `chmod -R o+rX` on it", path)
	}
	return path, nil
}

// closedToOthers reports whether others lack the owner's right to read or execute.
func closedToOthers(info fs.FileInfo) bool {
	return info.Mode()>>6&^info.Mode()&0o005 != 0
}

// bwrapOptions describes the sandbox of one command, and ends with the supervisor's program.
func (sb *Sandbox) bwrapOptions(own folders, files *extraFiles) ([]string, error) {
	a := bwrapArgs{asRoot: sb.runtime.asRoot, files: files}
	a.add("--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try",
		"--as-pid-1", "--hostname", "sandbox", "--cap-drop", "ALL")
	if uid := strconv.Itoa(sb.uid); a.asRoot {
		// In a user namespace the task would still be the host's root by another
		// name. So the supervisor gets just the rights to become a real other user.
		a.add("--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID")
	} else {
		a.add("--unshare-user", "--uid", uid, "--gid", uid)
	}

	etc := "/etc"
	if sb.spec.Image != nil {
		a.showImage(sb.spec.Image.Root, "/", sb.ownPaths())
		etc = insideRoot + etc // see PrepareImage
	}
	a.add("--proc", "/proc", "--dev", "/dev", "--dir", "/var", "--dir", insideRoot, "--dir", etc)
	size := strconv.FormatInt(max(sb.runtime.opts.Memory/4, 1), 10)
	for _, dir := range memoryFolders {
		a.add("--perms", "1777", "--size", size, "--tmpfs", dir)
	}
	a.add("--symlink", "../run", "/var/run")

	for _, folder := range own {
		a.add(folder.mount()...)
	}
	a.bind(sb.runtime.self, insideSelf)
	a.write(etc+"/passwd", fmt.Sprintf("root:x:0:0::/root:/bin/sh\n%s:x:%d:%[2]d::%s:%s\n", userName, sb.uid, insideHome, sb.Shell()))
	a.write(etc+"/group", fmt.Sprintf("root:x:0:\n%s:x:%d:\n", userName, sb.uid))
	a.write(etc+"/hosts", "127.0.0.1 localhost sandbox\n::1 localhost\n")
	a.write(etc+"/gitconfig", "[safe]\ndirectory = *\n[user]\nname = agent\nemail = agent@sandbox.invalid\n"+sb.lfsFilter())
	supervisor, hidden := []string{insideSelf}, slices.Concat(systemSecrets, sb.runtime.opts.Hide)
	if sb.spec.Image == nil {
		a.mountAll("", slices.Concat(sb.runtime.mounts, sb.spec.Mounts, sb.spec.Programs), hidden)
	} else {
		a.mountAll("", sb.spec.Mounts, hidden)
		a.mountAll(insideHost, sb.programsInImage(), hidden)
		supervisor = a.supervisorInImage(sb.runtime)
	}
	a.add("--remount-ro", "/dev", "--remount-ro", "/", "--")
	return append(a.args, supervisor...), a.err
}

// lfsFilter sets git-lfs up as its installer does, if tasks have that program.
func (sb *Sandbox) lfsFilter() string {
	if sb.find("git-lfs") == "" {
		return ""
	}
	return "[filter \"lfs\"]\nclean = git-lfs clean -- %f\nsmudge = git-lfs smudge -- %f\nprocess = git-lfs filter-process\nrequired = true\n"
}

// bwrapArgs collects bwrap's options, and the errors met on the way.
type bwrapArgs struct {
	asRoot bool
	files  *extraFiles
	args   []string
	err    error
}

func (a *bwrapArgs) add(args ...string) { a.args = append(a.args, args...) }

// write adds a small file, passed through a pipe.
func (a *bwrapArgs) write(path, content string) {
	r, w, err := os.Pipe()
	if err == nil {
		a.add("--perms", "0644", "--file", a.files.add(r), path)
		_, err = w.WriteString(content)
		err = errors.Join(err, w.Close())
	}
	a.err = errors.Join(a.err, err)
}

// bind shows a host path read-only. A named file that only root may use is copied.
func (a *bwrapArgs) bind(host, inside string) {
	info, err := os.Stat(host)
	if err != nil || !a.asRoot || !info.Mode().IsRegular() || !closedToOthers(info) {
		a.add("--ro-bind", host, inside)
		return
	}
	file, err := os.Open(host)
	if err != nil {
		a.err = errors.Join(a.err, err)
		return
	}
	a.add("--perms", "0555", "--ro-bind-data", a.files.add(file), inside)
}

// mountAll mounts each path at its real location, with a link from the name that it was given by. A hidden
// path then needs to be covered only once, whichever links lead to it. Inside, all paths start with top.
func (a *bwrapArgs) mountAll(top string, paths, hidden []string) {
	visible := map[string]bool{} // by real path
	links := map[string]string{}
	for _, path := range paths {
		if target, err := realPath(path); err == nil {
			visible[target] = true
			if target != path {
				links[path] = target
			}
		}
	}
	for _, path := range hidden {
		if target, err := realPath(path); err == nil && path != "" {
			visible[target] = false
		}
	}

	var covers []string
	for _, path := range slices.Sorted(maps.Keys(visible)) { // parents first
		switch info, err := os.Stat(path); {
		case err != nil || visible[path] == visibleThroughParent(path, visible):
		case visible[path]:
			a.add("--dir", top+filepath.Dir(path)) // A mount would make its parents closed to other users.
			a.bind(path, top+path)
		case info.IsDir():
			a.add("--tmpfs", top+path)
			covers = append(covers, top+path)
		default:
			a.add("--ro-bind", os.DevNull, top+path)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(links)) {
		if !visibleThroughParent(path, visible) {
			a.add("--dir", top+filepath.Dir(path), "--symlink", top+links[path], top+path)
			visible[path] = true
		}
	}
	for _, path := range covers {
		a.add("--remount-ro", path)
	}
}

// visibleThroughParent reports whether the nearest listed folder above path is visible.
func visibleThroughParent(path string, visible map[string]bool) bool {
	for path != "/" {
		path = filepath.Dir(path)
		if shown, listed := visible[path]; listed {
			return shown
		}
	}
	return false
}
