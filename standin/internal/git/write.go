package git

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"slices"
	"strings"
)

// ErrConflict says that two commits do not merge cleanly.
var ErrConflict = errors.New("merge conflict")

// Draft is a commit to be written. Its files are those of Tree, or else of its first parent, with
// Files added and Remove taken away.
type Draft struct {
	Parents           []*Commit
	Tree              string
	Files             map[string]string
	Remove            []string
	Message           string
	Author, Committer Signature
}

var (
	quotePath     = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	cleanIdentity = strings.NewReplacer("<", "", ">", "", "\n", "").Replace
)

// ValidPath reports whether a commit may hold a file at path.
func ValidPath(path string) bool {
	return fs.ValidPath(path) && path != "." && !strings.Contains(path, "\x00") &&
		!slices.Contains(strings.Split(strings.ToLower(path), "/"), ".git")
}

// Write stores a commit and moves no ref.
func (r *Repo) Write(d Draft) (*Commit, error) {
	var script bytes.Buffer
	fmt.Fprintf(&script, "commit refs/scratch\nmark :1\nauthor %s\ncommitter %s\n", d.Author.line(), d.Committer.line())
	fmt.Fprintf(&script, "data %d\n%s\n", len(d.Message)+len("\n"), d.Message)
	keyword := "from"
	for _, parent := range d.Parents {
		fmt.Fprintln(&script, keyword, parent.SHA)
		keyword = "merge"
	}
	if d.Tree != "" {
		fmt.Fprintf(&script, "M 040000 %s \"\"\n", d.Tree)
	}
	for path, content := range d.Files {
		if !ValidPath(path) {
			return nil, fmt.Errorf("%q is not a path inside a repository", path)
		}
		fmt.Fprintf(&script, "M 100644 inline \"%s\"\ndata %d\n%s\n", quotePath(path), len(content), content)
	}
	for _, path := range d.Remove {
		fmt.Fprintf(&script, "D \"%s\"\n", quotePath(path))
	}
	// A branch that is reset to nothing is never written.
	script.WriteString("\nget-mark :1\nreset refs/scratch\n")
	sha, err := r.run(&script, "fast-import", "--quiet")
	if err != nil {
		return nil, err
	}
	return r.Commit(strings.TrimSpace(sha)), nil
}

func (s Signature) line() string {
	return fmt.Sprintf("%s <%s> %d +0000", cleanIdentity(s.Name), cleanIdentity(s.Email), s.When.Unix())
}

// MergeTree returns the tree that merging two commits gives, or ErrConflict.
func (r *Repo) MergeTree(base, head *Commit) (string, error) {
	if head.Contains(base) {
		return head.Tree, nil
	}
	key := [2]*Commit{base, head}
	tree, known := r.merges[key]
	if !known {
		output, err := r.run(nil, "merge-tree", "--write-tree", "--allow-unrelated-histories", base.SHA, head.SHA)
		if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || exit.ExitCode() != 1) {
			return "", err
		}
		tree = strings.TrimSpace(output)
		r.merges[key] = tree
	}
	if tree == "" {
		return "", ErrConflict
	}
	return tree, nil
}

// Rebase replays commits on top of tip. Merges and commits that change nothing are left out.
func (r *Repo) Rebase(tip *Commit, commits []*Commit, committer Signature) (*Commit, error) {
	for _, c := range commits {
		if len(c.Parents) != 1 {
			continue
		}
		// A sibling of c that has the tip's files makes c's parent the merge base.
		sibling, err := r.Write(Draft{Parents: c.Parents, Tree: tip.Tree, Author: committer, Committer: committer})
		if err != nil {
			return nil, err
		}
		tree, err := r.MergeTree(sibling, c)
		if err != nil {
			return nil, err
		}
		if tree == tip.Tree {
			continue
		}
		tip, err = r.Write(Draft{Parents: []*Commit{tip}, Tree: tree, Message: c.Message, Author: c.Author, Committer: committer})
		if err != nil {
			return nil, err
		}
	}
	return tip, nil
}
