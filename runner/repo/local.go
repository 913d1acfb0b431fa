package repo

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"sluice/lists"
	"sluice/runner/lfs"
	"sluice/textutil"
	"sluice/workflow"
)

// Local is a person's own checkout, as though all that git does not ignore were committed to the default branch.
// The files of its submodules count as its own.
type Local struct {
	Repo    workflow.Repo
	Commit  workflow.Commit
	Mirror  *Mirror  // has the commit, and is to be released
	Missing []string // the submodules that are not checked out
}

// localReader has the person's own git read a checkout, so that their ignore rules and filters apply. All
// that it writes goes into a bare repository, which borrows the checkout's objects.
type localReader struct {
	top, bare string
	mirror    *Mirror
	borrowed  []string
	missing   []string
}

// ReadLocal reads the checkout that holds a folder, and changes nothing in it.
func (s *Store) ReadLocal(ctx context.Context, folder string) (Local, error) {
	top, err := personsGit(folder, "rev-parse", "--show-toplevel").line(ctx)
	if err != nil {
		return Local{}, err
	}
	bare, err := s.newScratch()
	if err != nil {
		return Local{}, err
	}
	if err := (&gitDir{dir: bare}).setUp(ctx); err != nil {
		return Local{}, err
	}
	r := &localReader{top: top, bare: bare}
	local := Local{Repo: r.repository(ctx)}
	if r.mirror, err = s.Mirror(ctx, local.Repo.ID, Remote{URL: bare}); err != nil {
		return Local{}, err
	}
	if local.Commit, err = r.commit(ctx, local.Repo.DefaultBranch); err == nil {
		err = r.mirror.Need(ctx, local.Commit)
	}
	if err != nil {
		r.mirror.Release()
		return Local{}, err
	}
	local.Mirror, local.Missing = r.mirror, r.missing
	return local, nil
}

// personsGit leaves out the variables with which git tells a hook about one repository.
func personsGit(dir string, args ...string) gitCmd {
	return gitCmd{args: args, dir: dir, env: slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"}, name)
	})}
}

// ask returns nothing where git has no answer.
func (r *localReader) ask(ctx context.Context, args ...string) string {
	answer, _ := personsGit(r.top, args...).line(ctx)
	return answer
}

var ownerAndName = regexp.MustCompile(`[:/]([\w-]+)/([\w.-]+?)(?:\.git)?/*$`)

// repository takes its name from origin's address, since the operator grants registries by name.
func (r *localReader) repository(ctx context.Context) workflow.Repo {
	repo := workflow.Repo{Owner: "local", Name: "checkout"}
	if found := ownerAndName.FindStringSubmatch(r.ask(ctx, "remote", "get-url", "origin")); found != nil {
		repo.Owner, repo.Name = found[1], found[2]
	}
	repo.DefaultBranch = cmp.Or(strings.TrimPrefix(r.ask(ctx, "symbolic-ref", "-q", originPrefix+"HEAD"), originPrefix),
		r.ask(ctx, "branch", "--show-current"), "main")
	return repo
}

// commit puts the files on a branch of the bare repository. It adds the history and the tags if the checkout has all of them.
func (r *localReader) commit(ctx context.Context, branch string) (workflow.Commit, error) {
	tree, err := r.tree(ctx, ".")
	if err != nil {
		return "", err
	}
	bare := &Mirror{gitDir: &gitDir{dir: r.bare}}
	commit := NewCommit{Tree: tree, Message: "The files of the checkout", Author: Identity{Name: "Sluice"}, At: time.Now()}
	var tags string
	whole := r.ask(ctx, "rev-parse", "--is-shallow-repository") == "false" && r.ask(ctx, "config", "--get-regexp", `\.(promisor|partialclone)$`) == ""
	if head := r.ask(ctx, "rev-parse", "-q", "--verify", "HEAD"); whole && head != "" {
		commit.Parents = []workflow.Commit{workflow.Commit(head)}
		tags = r.ask(ctx, "for-each-ref", "--format=%(objectname) %(refname)", tagsPrefix)
	}
	id, err := bare.Commit(ctx, commit)
	if err != nil {
		return "", err
	}
	refs := strings.TrimSpace(fmt.Sprintf("%s %s%s\n%s", id, headsPrefix, branch, tags))
	return id, writeFiles(r.bare, map[string]string{"packed-refs": refs + "\n"})
}

// tree writes what `git add -A` gives in one repository of the checkout, with the files of those inside it.
func (r *localReader) tree(ctx context.Context, folder string) (Tree, error) {
	git, err := r.borrow(ctx, filepath.Join(r.top, folder))
	if err != nil {
		return "", err
	}
	if err := git("add", "--all").run(ctx); err != nil {
		return "", err
	}
	large, errLarge := git("ls-files", "-z", ":(attr:filter=lfs)").output(ctx)
	staged, errStaged := git("ls-files", "-z", "--stage").output(ctx)
	err = errors.Join(errLarge, errStaged)
	for _, name := range splitNUL(large) {
		err = cmp.Or(err, r.addLargeFile(path.Join(folder, name)))
	}
	for _, record := range splitNUL(staged) {
		if entry := treeEntry(record); err == nil && entry.isSubmodule() {
			err = r.includeSubmodule(ctx, git, folder, entry.path())
		}
	}
	if err != nil {
		return "", err
	}
	id, err := git("write-tree").line(ctx)
	return Tree(id), err
}

func (r *localReader) includeSubmodule(ctx context.Context, git func(...string) gitCmd, folder, name string) error {
	if err := git("update-index", "--force-remove", "--", name).run(ctx); err != nil {
		return err
	}
	inner := path.Join(folder, name)
	if !exist(filepath.Join(r.top, inner, ".git")) {
		r.missing = append(r.missing, inner)
		return nil
	}
	tree, err := r.tree(ctx, inner)
	if err != nil {
		return err
	}
	return git("read-tree", "--prefix="+name+"/", string(tree)).run(ctx)
}

// borrow returns a git for the repository at dir that has a copy of its index, and writes only to the bare repository.
func (r *localReader) borrow(ctx context.Context, dir string) (git func(args ...string) gitCmd, err error) {
	paths, err := personsGit(dir, "rev-parse", "--path-format=absolute", "--git-path", "objects", "--git-path", "index").line(ctx)
	if err != nil {
		return nil, err
	}
	objects, index, _ := strings.Cut(paths, "\n")
	r.borrowed = append(r.borrowed, objects)
	copied := filepath.Join(r.bare, fmt.Sprint("index-", len(r.borrowed)))
	env := []string{"GIT_INDEX_FILE=" + copied, "GIT_OBJECT_DIRECTORY=" + filepath.Join(r.bare, "objects")}
	settings := []string{"core.splitIndex=false", "core.fsmonitor=false", "core.hooksPath=" + os.DevNull, "lfs.storage=" + filepath.Join(r.bare, "lfs")}
	options := lists.Map(settings, textutil.ShellQuoted)
	env = append(env, "GIT_CONFIG_PARAMETERS="+strings.Join(options, " "))
	return func(args ...string) gitCmd { return personsGit(dir, args...).with(env...) },
		errors.Join(copyIndex(index, copied), writeFiles(r.bare, map[string]string{"objects/info/alternates": lines(r.borrowed)}))
}

// copyIndex keeps the file's time, by which git knows which of its entries it can trust.
func copyIndex(from, to string) error {
	info, err := os.Stat(from)
	if errors.Is(err, fs.ErrNotExist) { // Nothing was ever added.
		return nil
	} else if err != nil {
		return err
	}
	content, err := os.ReadFile(from)
	return errors.Join(err, os.WriteFile(to, content, 0o600), os.Chtimes(to, time.Time{}, info.ModTime()))
}

func (r *localReader) addLargeFile(name string) error {
	file, err := os.Open(filepath.Join(r.top, name))
	if err != nil {
		return err
	}
	defer file.Close()
	content := bufio.NewReader(file)
	start, _ := content.Peek(lfs.MaxPointer) // A short file is all there is.
	if _, isPointer := lfs.ParsePointer(start); isPointer {
		return fmt.Errorf("%s is only a pointer to its content: run `git lfs pull`", name)
	}
	return r.mirror.AddLargeFile(content)
}
