package sandbox

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"sluice/runner/filetree"
)

// maxLinks bounds a chain of symbolic links, as the kernel does.
const maxLinks = 40

// ProgramMounts finds a program on the host, by path or on PATH. It returns
// the absolute path to run, and the Mounts that let it run with args: the
// program, its interpreter, the arguments that are absolute paths of files, and
// the installation that each belongs to. A file that belongs to none is mounted
// alone, never with its folder.
func ProgramMounts(name string, args ...string) (path string, mounts []string, err error) {
	if path, err = exec.LookPath(name); err != nil {
		return "", nil, fmt.Errorf("%s: %w: install it, or give its absolute path", name, ErrNotFound)
	}
	if path, err = filepath.Abs(path); err != nil {
		return "", nil, err
	}
	files := []string{path}
	for _, arg := range args {
		if info, err := os.Stat(arg); err == nil && filepath.IsAbs(arg) && info.Mode().IsRegular() {
			files = append(files, filepath.Clean(arg))
		}
	}
	for _, file := range files {
		mounts = append(mounts, withInstallation(file)...)
		if program := interpreter(file); program != "" {
			mounts = append(mounts, withInstallation(program)...)
		}
	}
	slices.Sort(mounts)
	return path, slices.Compact(mounts), nil
}

// withInstallation lists a file, each link on the way to it, and what they belong to.
func withInstallation(file string) (paths []string) {
	for range maxLinks {
		dir, err := realPath(filepath.Dir(file))
		if err != nil {
			break
		}
		paths = append(paths, file)
		paths = append(paths, installation(filepath.Join(dir, filepath.Base(file)))...)
		if file, err = os.Readlink(file); err != nil {
			break
		}
		if !filepath.IsAbs(file) {
			file = filepath.Join(dir, file)
		}
	}
	return paths
}

// installation recognises what a file is part of by the marks that installers leave.
func installation(file string) []string {
	const modules = "/node_modules"
	if project, _, ok := strings.Cut(file, modules+"/"); ok {
		return []string{project + modules}
	}
	dir := filepath.Dir(file)
	if slices.Contains([]string{".js", ".mjs", ".cjs"}, filepath.Ext(file)) {
		return existing(dir, "node_modules", "package.json")
	}
	prefix := filepath.Dir(dir)
	switch {
	case filepath.Base(dir) != "bin" || filetree.Within(prefix, "/usr") || prefix == "/":
		return nil
	case len(existing(prefix, "pkg/tool", "src/runtime")) == 2:
		return existing(prefix, "bin", "lib", "pkg", "src", "go.env", "VERSION")
	case len(existing(prefix, "conda-meta", "pyvenv.cfg", "include/node", "lib/node_modules")) > 0:
		return existing(prefix, "bin", "lib", "lib64", "libexec", "include", "ssl/cacert.pem", "ssl/cert.pem", "pyvenv.cfg")
	}
	return nil
}

func existing(dir string, names ...string) (paths []string) {
	for _, name := range names {
		path := filepath.Join(dir, name)
		if _, err := os.Stat(path); err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}

// interpreter returns the host's path of the program that a script names in its first line. A name that is
// given through env is looked up inside the sandbox, except for node, which addSystem takes from the host.
func interpreter(script string) string {
	words := firstLine(script)
	if len(words) == 0 {
		return ""
	}
	name := words[0]
	if filepath.Base(name) == "env" && isNode(words) {
		name = "node"
	}
	if path, err := exec.LookPath(name); err == nil && filepath.IsAbs(path) {
		return path
	}
	return ""
}

// firstLine returns the words after a script's #!, and none for any other file.
func firstLine(script string) []string {
	file, err := os.Open(script)
	if err != nil {
		return nil
	}
	defer file.Close()
	first, _ := bufio.NewReader(file).ReadSlice('\n')
	if line, isScript := strings.CutPrefix(string(first), "#!"); isScript {
		return strings.Fields(line)
	}
	return nil
}

func isNode(firstLine []string) bool {
	return slices.ContainsFunc(firstLine, func(word string) bool { return filepath.Base(word) == "node" })
}
