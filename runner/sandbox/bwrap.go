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
)

var systemPath = []string{"/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin"}

// ownFolders are made anew for each command, so the host's can't take their place.
var ownFolders = []string{"/", "/dev", "/etc", "/tmp", "/var", "/var/tmp"}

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
func (s *Sandbox) mountable(path string) (string, error) {
	if path == "" {
		return "", errors.New("a path to mount is empty")
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	info, err := os.Stat(path)
	if err != nil || s.opts.Off {
		return path, err
	}
	target, err := realPath(path)
	if err != nil {
		return "", err
	}
	for _, name := range []string{path, target} {
		if slices.Contains(ownFolders, name) || within(name, insideRoot) || within(name, "/proc") {
			return "", fmt.Errorf("cannot mount %s, because the sandbox has its own: keep tools in another folder", name)
		}
	}
	if s.asRoot && info.IsDir() && closedToOthers(info) {
		return "", fmt.Errorf("tasks don't run as root, so they cannot read %s: run `chmod -R o+rX` on it", path)
	}
	return path, nil
}

// closedToOthers reports whether others lack the owner's right to read or execute.
func closedToOthers(info fs.FileInfo) bool {
	return info.Mode()>>6&^info.Mode()&0o005 != 0
}

// bwrapOptions describes the sandbox of one command.
func (b *Box) bwrapOptions(own folders, files *inherited) ([]string, error) {
	l := layout{asRoot: b.sandbox.asRoot, files: files}
	l.add("--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try",
		"--as-pid-1", "--hostname", "sandbox", "--cap-drop", "ALL")
	if uid := strconv.Itoa(b.uid); l.asRoot {
		// In a user namespace the task would still be the host's root by another
		// name. So the supervisor gets just the rights to become a real other user.
		l.add("--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID")
	} else {
		l.add("--unshare-user", "--uid", uid, "--gid", uid)
	}

	l.add("--proc", "/proc", "--dev", "/dev", "--dir", "/etc", "--dir", "/var", "--dir", insideRoot)
	// These live in memory, and are the only writable places but for the task's folders.
	size := strconv.FormatInt(max(b.sandbox.opts.Memory/4, 1), 10)
	for _, dir := range []string{"/tmp", "/var/tmp", "/dev/shm"} {
		l.add("--perms", "1777", "--size", size, "--tmpfs", dir)
	}

	for _, folder := range own {
		l.add(folder.mount()...)
	}
	l.bind(b.sandbox.self, insideSelf)
	l.write("/etc/passwd", fmt.Sprintf("root:x:0:0::/root:/bin/sh\n%s:x:%d:%[2]d::%s:/bin/sh\n", userName, b.uid, insideHome))
	l.write("/etc/group", fmt.Sprintf("root:x:0:\n%s:x:%d:\n", userName, b.uid))
	l.write("/etc/hosts", "127.0.0.1 localhost sandbox\n::1 localhost\n")
	l.write("/etc/gitconfig", "[safe]\ndirectory = *\n[user]\nname = agent\nemail = agent@sandbox.invalid\n"+b.sandbox.lfsFilter())
	l.show(slices.Concat(b.sandbox.mounts, b.spec.Mounts), slices.Concat(systemSecrets, b.sandbox.opts.Hide))
	l.add("--remount-ro", "/dev", "--remount-ro", "/")
	return l.args, l.err
}

// lfsFilter sets git-lfs up as its installer does, if tasks have that program.
func (s *Sandbox) lfsFilter() string {
	if !slices.ContainsFunc(s.path, func(dir string) bool { return exists(filepath.Join(dir, "git-lfs")) }) {
		return ""
	}
	return "[filter \"lfs\"]\nclean = git-lfs clean -- %f\nsmudge = git-lfs smudge -- %f\nprocess = git-lfs filter-process\nrequired = true\n"
}

// layout collects bwrap's options, and the errors met on the way.
type layout struct {
	asRoot bool
	files  *inherited
	args   []string
	err    error
}

func (l *layout) add(args ...string) { l.args = append(l.args, args...) }

// write adds a small file, passed through a pipe.
func (l *layout) write(path, content string) {
	r, w, err := os.Pipe()
	if err == nil {
		l.add("--perms", "0644", "--file", l.files.add(r), path)
		_, err = w.WriteString(content)
		err = errors.Join(err, w.Close())
	}
	l.err = errors.Join(l.err, err)
}

// bind shows a host path read-only. A named file that only root may use is copied.
func (l *layout) bind(host, inside string) {
	info, err := os.Stat(host)
	if err != nil || !l.asRoot || !info.Mode().IsRegular() || !closedToOthers(info) {
		l.add("--ro-bind", host, inside)
		return
	}
	file, err := os.Open(host)
	if err != nil {
		l.err = errors.Join(l.err, err)
		return
	}
	l.add("--perms", "0555", "--ro-bind-data", l.files.add(file), inside)
}

// show mounts each path where it really is, with a link from the name that it
// was given by. So a hidden path has one place to be covered, whatever leads to it.
func (l *layout) show(paths, hidden []string) {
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
		case err != nil || visible[path] == shownByParent(path, visible):
		case visible[path]:
			l.add("--dir", filepath.Dir(path)) // the parents that a mount makes are closed to others
			l.bind(path, path)
		case info.IsDir():
			l.add("--tmpfs", path)
			covers = append(covers, path)
		default:
			l.add("--ro-bind", os.DevNull, path)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(links)) {
		if !shownByParent(path, visible) {
			l.add("--dir", filepath.Dir(path), "--symlink", links[path], path)
			visible[path] = true
		}
	}
	for _, path := range covers {
		l.add("--remount-ro", path)
	}
}

// shownByParent reports whether the nearest listed folder above path is visible.
func shownByParent(path string, visible map[string]bool) bool {
	for path != "/" {
		path = filepath.Dir(path)
		if shown, listed := visible[path]; listed {
			return shown
		}
	}
	return false
}
