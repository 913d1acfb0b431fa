package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	securejoin "github.com/cyphar/filepath-securejoin"

	"sluice/lists"
	"sluice/runner/filetree"
	"sluice/workflow/plan"
)

// Image is an unpacked OCI image. Nothing in it is trusted, so nothing is mounted on its files or through its links.
type Image struct {
	// Root is a host folder that [PrepareImage] has seen, and whose files every user may read.
	Root string
	// Variables are what commands get of its ENV, apart from PATH.
	Variables map[string]string
	path      []string
}

// notFromImage are the variables that describe the sandbox, and those with which images point tools at folders to
// write in. An image is read-only, and without its variable each tool uses the home.
var notFromImage = []string{
	"PATH", "SHELL", "TERM", "TMPDIR", "GIT_TERMINAL_PROMPT",
	"XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME",
	"GOPATH", "GOCACHE", "GOMODCACHE", "CARGO_HOME", "GRADLE_USER_HOME", "MAVEN_CONFIG", "BUNDLE_APP_CONFIG", "COMPOSER_HOME",
	"NPM_CONFIG_CACHE", "PIP_CACHE_DIR", "UV_CACHE_DIR",
}

// NewImage returns the image in a folder, whose ENV is given as NAME=value.
func NewImage(root string, env []string) *Image {
	image := &Image{Root: root, Variables: map[string]string{}, path: systemPath}
	for _, variable := range env {
		switch name, value, ok := strings.Cut(variable, "="); {
		case !ok || name == "" || strings.Contains(variable, "\x00"):
		case name == "PATH" && value != "":
			image.path = filepath.SplitList(value)
		case !plan.IsOwnVariable(name) && !slices.Contains(notFromImage, strings.ToUpper(name)):
			image.Variables[name] = value
		}
	}
	// Ruby's default is in the image too. A path that ends in a colon keeps its default folders.
	if gems, ok := image.Variables["GEM_HOME"]; ok {
		image.Variables["GEM_HOME"], image.Variables["GEM_PATH"] = insideHome+"/.gem", searchPath(gems, image.Variables["GEM_PATH"])
	}
	image.Variables["GIT_CONFIG_SYSTEM"] = "/etc/gitconfig" // A git that was built for another prefix looks there.
	return image
}

// ImageError says why an image can't be used, and what a person can do about that.
type ImageError string

func (e ImageError) Error() string { return string(e) }

// ErrImageNeedsSandbox keeps a check from passing with other tools than those that the repository asked for.
const ErrImageNeedsSandbox = ImageError("this server's sandbox is off, and only the sandbox can make an image a task's root. " +
	"Have the operator turn it on, or remove `image` from the settings")

// PrepareImage turns the files of an image that each command has its own of into links to those. It deletes the
// unwanted entries of /etc.
func PrepareImage(folder string, unwanted []string) error {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	if info, statErr := root.Lstat("etc"); statErr != nil || !info.IsDir() {
		err = errors.Join(root.RemoveAll("etc"), root.Mkdir("etc", 0o755), root.Chmod("etc", 0o755))
	}
	for _, name := range []string{"etc/passwd", "etc/group", "etc/hosts", "etc/gitconfig"} {
		err = errors.Join(err, root.RemoveAll(name), root.Symlink(insideRoot+"/"+name, name))
	}
	// Every loader obeys ld.so.preload, so it would put the image's code into the supervisor.
	for _, name := range append([]string{"ld.so.preload"}, unwanted...) {
		err = errors.Join(err, root.RemoveAll("etc/"+name))
	}
	return err
}

// Require fails if the image lacks one of the programs, which that user needs. The host's system, a nil image, passes.
func (i *Image) Require(user string, programs ...string) error {
	for _, program := range programs {
		if i != nil && i.find(program) == "" {
			return ImageError(fmt.Sprintf("the image lacks `%s`, which %s needs. Install that in the image, or name another image", program, user))
		}
	}
	return nil
}

// find returns where a command finds a program, on the image's PATH unless it is absolute. That is nowhere if the image lacks it.
func (i *Image) find(program string) string {
	folders := i.path
	if filepath.IsAbs(program) {
		folders = []string{"/"}
	}
	for _, folder := range lists.Keep(folders, filepath.IsAbs) {
		inside := filepath.Join(folder, program)
		if file, err := securejoin.SecureJoin(i.Root, inside); err == nil {
			if info, err := os.Lstat(file); err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
				return inside
			}
		}
	}
	return ""
}

// showImage mounts all that an image has in a folder, but for the paths that the sandbox has its own of. The folders on
// the way to those are made anew, so that they can be added to.
func (a *bwrapArgs) showImage(root, folder string, own []string) {
	entries, err := os.ReadDir(filepath.Join(root, folder))
	a.err = errors.Join(a.err, err)
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		switch below := lists.Keep(own, func(own string) bool { return filetree.Within(own, path) }); {
		case slices.Contains(below, path), len(below) > 0 && !entry.IsDir():
		case len(below) > 0:
			a.add("--dir", path)
			a.showImage(root, path, below)
		case entry.Type() == fs.ModeSymlink: // A mount would follow it on the host.
			target, err := os.Readlink(root + path)
			a.err = errors.Join(a.err, err)
			a.add("--symlink", target, path)
		default:
			a.add("--ro-bind", root+path, path)
		}
	}
}

// ownPaths lists where a command in an image has something else than the image's files.
func (sb *Sandbox) ownPaths() []string {
	own := slices.Concat([]string{"/proc", "/dev", "/var/run", insideRoot}, memoryFolders, sb.spec.Mounts)
	for _, path := range sb.spec.Mounts {
		if target, err := realPath(path); err == nil {
			own = append(own, target)
		}
	}
	return own
}
