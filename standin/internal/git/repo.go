// Package git is the stand-in's bare repository. Refs and the commit graph are also kept in memory,
// so that questions about ancestry start no process. A Repo is not safe for concurrent use, except
// for StorePack and UploadPack.
package git

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"sluice/lists"
)

// The namespaces of refs, and the object id that means "none".
const (
	Heads = "refs/heads/"
	Tags  = "refs/tags/"
	Pulls = "refs/pull/"
	Zero  = "0000000000000000000000000000000000000000"
)

// Repo is a bare repository that nothing else writes to.
type Repo struct {
	dir     string
	refs    map[string]string
	commits map[string]*Commit
	diffs   map[[2]*Commit][]File
	merges  map[[2]*Commit]string

	reader  *exec.Cmd
	ask     io.WriteCloser
	answers *bufio.Reader
}

// Update moves a ref. Old is Zero for a new ref, and New is Zero for a deleted one.
type Update struct{ Ref, Old, New string }

// Create makes a repository in the new folder dir, whose HEAD is branch. If source is not empty it is a copy of
// that repository, and branch starts at the source's HEAD.
func Create(dir, branch, source string) (*Repo, error) {
	r := &Repo{
		dir: dir, refs: map[string]string{}, commits: map[string]*Commit{},
		diffs: map[[2]*Commit][]File{}, merges: map[[2]*Commit]string{},
	}
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, err
	}
	steps := [][]string{{"init", "--quiet", "--bare", "--template=", "--initial-branch=" + branch}}
	if source != "" {
		steps = append(steps,
			[]string{"fetch", "--quiet", "--update-shallow", "--", source, "refs/heads/*:refs/heads/*", "refs/tags/*:refs/tags/*"},
			[]string{"fetch", "--quiet", "--update-shallow", "--", source, "+HEAD:" + Heads + branch})
	}
	for _, step := range steps {
		if _, err := r.run(nil, step...); err != nil {
			return nil, err
		}
	}
	listing, err := r.run(nil, "for-each-ref", "--format=%(objectname) %(refname)")
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(listing) {
		sha, ref, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		r.refs[ref] = sha
	}
	return r, r.startReader()
}

// Close ends the process that reads objects.
func (r *Repo) Close() error {
	r.ask.Close()
	return r.reader.Wait()
}

// Refs maps every ref to its object. Callers must not change it.
func (r *Repo) Refs() map[string]string { return r.refs }

// RefsUnder lists, in order, the refs whose names have the prefix.
func (r *Repo) RefsUnder(prefix string) []string {
	return lists.Keep(slices.Sorted(maps.Keys(r.refs)), func(ref string) bool { return strings.HasPrefix(ref, prefix) })
}

// Branch returns the tip of a branch, or nil.
func (r *Repo) Branch(name string) *Commit { return r.Commit(r.refs[Heads+name]) }

// SetHead sets the branch that a clone checks out.
func (r *Repo) SetHead(branch string) error {
	_, err := r.run(nil, "symbolic-ref", "HEAD", Heads+branch)
	return err
}

// Apply makes all the updates or none.
func (r *Repo) Apply(updates []Update) error {
	var script bytes.Buffer
	for _, u := range updates {
		fmt.Fprintf(&script, "update %s\x00%s\x00%s\x00", u.Ref, u.New, u.Old)
	}
	if _, err := r.run(&script, "update-ref", "-z", "--stdin"); err != nil {
		return err
	}
	for _, u := range updates {
		if u.New == Zero {
			delete(r.refs, u.Ref)
		} else {
			r.refs[u.Ref] = u.New
		}
	}
	return nil
}

// Move is the update that takes ref from where it is to sha.
func (r *Repo) Move(ref, sha string) Update {
	return Update{Ref: ref, Old: cmp.Or(r.refs[ref], Zero), New: sha}
}

func (r *Repo) command(args ...string) *exec.Cmd {
	settings := []string{
		"-c", "core.fsync=none", "-c", "gc.auto=0", "-c", "maintenance.auto=false",
		"-c", "uploadpack.allowAnySHA1InWant=true", "-c", "uploadpack.allowFilter=true",
	}
	cmd := exec.Command("git", append(settings, args...)...)
	cmd.Env = append(plainEnv(), "GIT_DIR="+r.dir)
	return cmd
}

// plainEnv keeps the machine's and the caller's settings from git, their LFS filters among them.
func plainEnv() []string {
	return []string{
		"PATH=" + os.Getenv("PATH"), "LC_ALL=C", "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_NO_REPLACE_OBJECTS=1",
	}
}

func (r *Repo) run(input io.Reader, args ...string) (string, error) {
	var stdout, stderr strings.Builder
	cmd := r.command(args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = input, &stdout, &stderr
	if err := cmd.Run(); err != nil {
		return "", fmt.Errorf("git %s: %s (%w)", args[0], strings.Join(strings.Fields(stderr.String()), " "), err)
	}
	return stdout.String(), nil
}

// LFSFolder is where git-lfs keeps the objects of a local repository, which may be bare or a worktree.
func LFSFolder(source string) (string, error) {
	ask := func(args ...string) (string, error) {
		cmd := exec.Command("git", args...)
		cmd.Dir, cmd.Env = source, plainEnv()
		output, err := cmd.Output()
		if err != nil {
			return "", fmt.Errorf("git %s in %s: %w", args[0], source, err)
		}
		return strings.TrimSuffix(string(output), "\n"), nil
	}
	folder, err := ask("config", "--default=lfs", "lfs.storage")
	if err != nil || filepath.IsAbs(folder) {
		return folder, err
	}
	gitDir, err := ask("rev-parse", "--path-format=absolute", "--git-common-dir")
	return filepath.Join(gitDir, folder), err
}
