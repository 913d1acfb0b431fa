package repo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"sluice/runner/filetree"
	"sluice/runner/lfs"
	"sluice/workflow"
)

const submodule = "160000>" + string(unknown)

func (f *fixture) checkout(commit workflow.Commit) *Checkout {
	f.t.Helper()
	return must(f.Checkout(f.t.Context(), View{Commit: commit, Branch: "task", Excluded: Patterns{"/.agent/own/"}}))(f.t)
}

// again hands a checkout back, and gets the same folder for a commit.
func (f *fixture) again(c *Checkout, commit workflow.Commit) *Checkout {
	f.t.Helper()
	c.Release()
	next := f.checkout(commit)
	equal(f.t, next.Dir, c.Dir)
	return next
}

// capture asks the task's git with no sandbox.
func (f *fixture) capture(c *Checkout, how CaptureOptions) Result {
	f.t.Helper()
	how.Largest = 1 << 20
	how.Inside = func(ctx context.Context, stdin io.Reader, stdout io.Writer, script string, args ...string) (bool, error) {
		cmd := exec.CommandContext(ctx, "sh", append([]string{"-c", script, "sh"}, args...)...)
		cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout = c.Dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}, stdin, stdout
		return cmd.Run() == nil, nil
	}
	return must(c.Capture(f.t.Context(), how))(f.t)
}

func (f *fixture) captured(c *Checkout) files {
	f.t.Helper()
	return f.filesOf(f.capture(c, CaptureOptions{}).Tree)
}

func leftOut(result Result) map[string]workflow.LeftOutReason {
	reasons := map[string]workflow.LeftOutReason{}
	for _, l := range result.LeftOut {
		reasons[l.Path] = l.Reason
	}
	return reasons
}

func TestUnusualFilesPassUnharmed(t *testing.T) {
	f := newFixture(t)
	want := files{
		".gitattributes": "* text eol=crlf ident\n*.bin filter=lfs -text\n*.u16 working-tree-encoding=UTF-16LE\n",
		".gitignore":     "*.log\nbuild/\n",
		"lf":             "line\n", "text.u16": "a\n",
		"crlf": "$Id: old $\r\ncommitted against the attributes\r\n", "raw.bin": strings.Repeat("no pointer", 200),
		"tracked.log": "1", "build/tracked": "1", "run": "100755>#!/bin/sh", "link": "120000>nowhere",
		"vendor/lib": submodule, "-rf": "1", ":(glob)*": "1", "a \"b\"\\\n\xff": "1",
	}
	c := f.checkout(f.commit("main", "", want))
	disk := onDisk(t, c.Dir)
	equal(t, []string{disk["lf"], disk["text.u16"], disk["raw.bin"]}, []string{"line\r\n", "a\x00\r\x00\n\x00", want["raw.bin"]})
	sh(t, c.Dir, `printf 2 | tee build/tracked build/new new.log ':!new' '*' > tracked.log; printf 'more\r\n' >> lf`)
	maps.Copy(want, files{"build/tracked": "2", "tracked.log": "2", ":!new": "2", "*": "2", "lf": "line\nmore\n"})
	equal(t, f.captured(c), want)
}

func TestAReusedCheckoutHasTheBytesOfANewOne(t *testing.T) {
	f := newFixture(t)
	plain := f.local("", files{"a.cmd": "1\n", "b.cmd": "1\n"})
	crlf := f.local(plain, files{".gitattributes": "*.cmd text eol=crlf"})
	c := f.again(f.checkout(plain), crlf)
	equal(t, onDisk(t, c.Dir)["a.cmd"], "1\r\n")
	sh(t, c.Dir, `printf '1\n' > a.cmd`)
	equal(t, f.captured(c), f.filesOf(TreeOf(crlf)))
	equal(t, onDisk(t, f.again(c, crlf).Dir)["a.cmd"], "1\r\n")
}

func TestTheResultFollowsTheTasksIndex(t *testing.T) {
	f := newFixture(t)
	c := f.checkout(f.local("", files{
		".gitignore": "lib/\n*.env\n", "old.env": "1", "script": "1", "mixed": "1\r\n", "local": "1", "sparse": "1", "moved": submodule,
	}))
	const other = "1111111111111111111111111111111111111111"
	sh(t, c.Dir, `mkdir -p src/lib/deep .agent/own; printf 2 | tee src/lib/deep/forced src/lib/deep/not src/lib/planned .agent/own/a > hidden
		git add -f src/lib/deep/forced .agent; git commit -qm Forced; git add -N -f src/lib/planned; echo hidden >> .git/info/exclude
		git rm -q --cached old.env; git update-index --chmod=+x script
		echo 'mixed text' > .gitattributes; git add --renormalize mixed
		git update-index --assume-unchanged local; printf 2 > local; git update-index --skip-worktree sparse; rm sparse
		printf '[submodule "new"]\npath = new\nurl = ../new\n' > .gitmodules
		for name in moved new unnamed; do git update-index --add --cacheinfo 160000,`+other+`,$name; done`)
	result := f.capture(c, CaptureOptions{})
	equal(t, f.filesOf(result.Tree), files{
		".gitignore": "lib/\n*.env\n", ".gitattributes": "mixed text\n", ".gitmodules": "[submodule \"new\"]\npath = new\nurl = ../new\n",
		"src/lib/deep/forced": "2", "src/lib/planned": "2", "script": "100755>1", "mixed": "1\n", "local": "1", "sparse": "1",
		"moved": "160000>" + other, "new": "160000>" + other,
	})
	equal(t, leftOut(result), map[string]workflow.LeftOutReason{
		".agent/own/": workflow.AgentsOwn, "hidden": workflow.Ignored, "old.env": workflow.Ignored, "src/lib/deep/not": workflow.Ignored,
	})
}

func TestOnlyWhatGitCannotStoreIsLeftOut(t *testing.T) {
	f := newFixture(t)
	const attributes = "*.u16 working-tree-encoding=UTF-16"
	c := f.checkout(f.local("", files{".gitattributes": attributes, "grown": "1"}))
	sh(t, c.Dir, `mkdir empty deep; printf 1 | tee a z deep/kept bad.u16 > 'git~1'; mkfifo pipe; truncate -s 2M grown huge`)
	deep := must(os.OpenRoot(c.Dir))(t)
	defer deep.Close()
	long := "deep" + strings.Repeat("/"+strings.Repeat("d", 200), 30)
	check(t, errors.Join(deep.MkdirAll(long, 0o755), deep.WriteFile(long+"/file", nil, 0o644)))

	result := f.capture(c, CaptureOptions{})
	equal(t, f.filesOf(result.Tree), files{".gitattributes": attributes, "grown": "1", "a": "1", "z": "1", "deep/kept": "1"})
	var said []string
	for _, l := range result.LeftOut {
		said = append(said, fmt.Sprintf("%.8s: %.30s", l.Path, l.Why()))
	}
	equal(t, said, []string{
		"bad.u16: git says: hint: The file 'bad.", "deep/ddd: its path is longer than 3500 b", "empty/: git stores only files and link",
		"git~1: git stores no file of this nam", "grown: it is larger than 1 MiB", "huge: it is larger than 1 MiB", "pipe: git stores only files and link",
	})
	equal(t, onDisk(t, f.again(c, c.view.Commit).Dir), files{".gitattributes": attributes, "grown": "1"})
}

func TestACheckKeepsOnlyItsChangesToTrackedFiles(t *testing.T) {
	f := newFixture(t)
	c := f.checkout(f.local("", files{"a": "1", "b": "1"}))
	sh(t, c.Dir, "printf 2 | tee a report.xml > staged; git add staged; rm b")
	result := f.capture(c, CaptureOptions{TrackedOnly: true})
	equal(t, f.filesOf(result.Tree), files{"a": "2"})
	equal(t, result.LeftOut, nil)
}

func TestMergesObeyAttributes(t *testing.T) {
	f := newFixture(t)
	base := f.local("", files{"docs/.gitattributes": "log merge=union\nlock -merge\n", "docs/log": "1\n", "docs/lock": "1\n2\n3\n4\n5\n"})
	merge := func(name, ours, theirs string) Merged {
		return must(f.Merge(t.Context(), f.local(base, files{name: ours}), f.local(base, files{name: theirs})))(t)
	}
	equal(t, f.filesOf(merge("docs/log", "1\n2\n", "1\n3\n").Tree)["docs/log"], "1\n2\n3\n")
	equal(t, merge("docs/lock", "0\n2\n3\n4\n5\n", "1\n2\n3\n4\n0\n").Conflicts, []string{"docs/lock"})
}

func TestCaptureAndResetEveryKindOfChange(t *testing.T) {
	f := newFixture(t)
	original := files{
		"edited": "1", "removed": "1", "to-dir": "1", "to-file/a": "1", "to-link/a": "1", "to-fifo": "1", "to-script": "1",
		"locked/a": "1", "dropped-module": submodule,
	}
	start := f.local("", original)
	c := f.checkout(start)
	sh(t, c.Dir, `
		touch -r edited ../home/time; printf 2 > edited; touch -r ../home/time edited
		rm -r removed to-dir to-file to-fifo dropped-module
		mkdir -p to-dir new/deep empty; printf 2 | tee to-dir/a to-file new/deep/a > locked/a
		mv to-link moved; ln -s moved to-link; ln -s ../home outside
		chmod +x to-script
		git add -A; git commit -qm "The task's own"; git checkout -qb elsewhere
		git init -q nested; printf 2 > nested/a; git init -q locked
		mkfifo to-fifo pipe .gitignore new/.gitattributes; rm nested/.git/HEAD; mkfifo nested/.git/HEAD
		chmod 0 locked/a locked new/deep/a new/deep new .`)
	changed := files{
		"edited": "2", "to-dir/a": "2", "to-file": "2", "to-link": "120000>moved", "moved/a": "1", "outside": "120000>../home",
		"to-script": "100755>1", "locked/a": "2", "new/deep/a": "2", "nested/a": "2",
	}
	equal(t, f.captured(c), changed)

	c = f.again(c, start)
	equal(t, f.captured(c), original)
	equal(t, sh(t, c.Dir, "git status --porcelain; git branch; find . -name .git -o -name empty -o -name pipe"), "* task\n./.git")
}

func TestResetWithoutCapture(t *testing.T) {
	f := newFixture(t)
	start := f.local("", files{".gitignore": "*.log\n", "a": "1", "dir/b": "1", "old.log": "1", "module": submodule})
	c := f.checkout(start)
	sh(t, c.Dir, `printf 2 > a; mv dir moved; ln -s moved dir; echo hidden >> .gitignore; mkdir sub; echo hidden2 > sub/.gitignore
		touch hidden sub/hidden2 sub/kept.log module/file; git init -q module; chmod 0 sub; rm -rf .git; ln -s ../home .git
		touch ../index.lock ../home/session`)
	c = f.again(c, f.local(start, files{"old.log": gone}))
	equal(t, onDisk(t, c.Dir), files{".gitignore": "*.log\n", "a": "1", "dir/b": "1"})
	equal(t, onDisk(t, c.Home), nil)
}

func TestSluicesGitRunsNothingOfTheTasks(t *testing.T) {
	f := newFixture(t)
	start := f.local("", files{".gitattributes": "* filter=mine", "a": "1"})
	c := f.checkout(start)
	mark := filepath.Join(t.TempDir(), "obeyed")
	sh(t, c.Dir, `for key in filter.mine.clean filter.mine.smudge core.fsmonitor; do git config $key "touch `+mark+`"; done; printf 2 | tee a > new`)
	equal(t, f.captured(c), files{".gitattributes": "* filter=mine", "a": "2", "new": "2"})
	equal(t, git(t, f.again(c, start).Dir, "", "status", "--porcelain"), "")
	equal(t, exist(mark), false)
}

func TestOnlyWhatChangedIsRewritten(t *testing.T) {
	f := newFixture(t)
	start := f.local("", files{"same": "1", "other": "1"})
	c := f.checkout(start)
	before := must(stampOf(c.abs("same")))(t)
	c = f.again(c, f.local(start, files{"other": "2"}))
	equal(t, must(stampOf(c.abs("same")))(t) == before, true)
	equal(t, onDisk(t, c.Dir), files{"same": "1", "other": "2"})
}

func TestPool(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	start := f.local("", files{"a": "1"})
	var all []*Checkout
	for range maxIdle + 1 {
		all = append(all, f.checkout(start))
	}
	for _, c := range all {
		c.Release()
	}
	all[maxIdle].Discard() // too late to matter
	_, err := all[maxIdle].Capture(ctx, CaptureOptions{})
	failsWith(t, err, "already released")
	f.store.background.Wait()
	equal(t, len(must(os.ReadDir(f.store.scratchDir()))(t)), maxIdle)
	equal(t, f.checkout(start).Dir, all[maxIdle].Dir)

	other := &fixture{t: t, Mirror: must(f.store.Mirror(ctx, 8, f.remote))(t)}
	foreign := other.checkout(other.local("", nil))
	equal(t, slices.ContainsFunc(all, func(c *Checkout) bool { return c.Dir == foreign.Dir }), false)
}

func TestTheCacheIsBoundedBySize(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	start := f.commit("main", "", files{"a": strings.Repeat("1", 1<<20)})
	older, newer, busy := f.checkout(start), f.checkout(start), f.checkout(start)
	products := must(busy.TakeProducts("run", true))(t)
	older.Release()
	newer.Release()
	left := func() []bool {
		return []bool{exist(older.Dir), exist(newer.Dir), exist(busy.Dir), products.intact(), exist(f.dir)}
	}
	f.store.trim(3<<19, time.Time{})
	equal(t, left(), []bool{false, true, true, true, true})
	f.store.FreeSpace()
	equal(t, left(), []bool{false, false, true, true, true})

	products.Release()
	busy.Release()
	f.Release()
	f.store.FreeSpace()
	f.store.background.Wait()
	equal(t, left(), []bool{false, false, false, false, false})
	f.Mirror = must(f.store.Mirror(ctx, 7, f.remote))(t)
	equal(t, len(onDisk(t, f.checkout(start).Dir)), 1)
}

func TestTheCacheMayBeDeletedAtAnyTime(t *testing.T) {
	for _, pattern := range []string{"..", "mirrors", "mirrors/7/objects", "mirrors/7/objects/pack/*", "scratch", "scratch/*/work"} {
		t.Run(pattern, func(t *testing.T) {
			f, ctx := newFixture(t), t.Context()
			start := f.commit("main", "", files{"a": "1"})
			busy := f.checkout(start)
			f.checkout(start).Release()
			f.store.background.Wait()
			for _, path := range must(filepath.Glob(filepath.Join(f.store.dir, pattern)))(t) {
				check(t, os.RemoveAll(path))
			}
			if _, err := busy.Capture(ctx, CaptureOptions{}); err == nil {
				t.Fatal("what is left of the checkout counts as a result")
			}
			busy.Release()
			f.Recheck(ctx)
			f.Mirror = must(f.store.Mirror(ctx, 7, f.remote))(t)
			equal(t, f.captured(f.checkout(start)), files{"a": "1"})
			equal(t, must(os.Stat(filepath.Dir(f.store.dir)))(t).Mode().Perm(), private)
		})
	}
}

func TestAnUnusedMirrorGoesWithItsCheckouts(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	start := f.commit("main", "", files{"a": "1"})
	f.checkout(start).Release()
	monthAgo := time.Now().Add(-keepUnused)
	left := func() (mirrors []string, checkouts int) {
		f.store.trim(0, monthAgo)
		f.store.background.Wait()
		for _, entry := range must(os.ReadDir(f.store.mirrorsDir()))(t) {
			mirrors = append(mirrors, entry.Name())
		}
		return mirrors, len(must(os.ReadDir(f.store.scratchDir()))(t))
	}
	age := func(dir string) { check(t, os.Chtimes(dir, time.Time{}, monthAgo.Add(-time.Hour))) }

	ofEarlierProcess := filepath.Join(f.store.mirrorsDir(), "6")
	check(t, writeFiles(ofEarlierProcess, files{"HEAD": "1"}))
	age(ofEarlierProcess)
	age(f.dir) // but a job still has it
	other := &fixture{t: t, Mirror: must(f.store.Mirror(ctx, 8, f.remote))(t)}
	other.checkout(start).Release()
	age(other.dir)
	other.Release()
	mirrors, checkouts := left()
	equal(t, mirrors, []string{"7", "8"})
	equal(t, checkouts, 2)

	f.Release()
	age(f.dir)
	mirrors, checkouts = left()
	equal(t, mirrors, []string{"8"})
	equal(t, checkouts, 1)

	f.Mirror = must(f.store.Mirror(ctx, 7, f.remote))(t)
	equal(t, onDisk(t, f.checkout(start).Dir), files{"a": "1"})
}

// TestAsAnotherUser covers both ways in which Sluice runs. As root, it gives its files to the
// sandbox's user. As anyone else, permissions bind it.
func TestAsAnotherUser(t *testing.T) {
	const nobody = 65534
	t.Parallel()
	top := must(os.MkdirTemp("", "repo-user-"))(t)
	t.Cleanup(func() { check(t, filetree.RemoveAll(top)) })
	user, attributes := os.Geteuid(), &syscall.SysProcAttr{}
	if user == 0 {
		user, attributes.Credential = nobody, &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	asUser := func(dir, program string, args ...string) string {
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Dir, cmd.Env, cmd.SysProcAttr = dir, []string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + top, "GOCOVERDIR=" + top}, attributes
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return string(out)
	}
	check(t, os.Chown(top, user, -1))

	f := &fixture{t: t, Mirror: openMirror(t, filepath.Join(top, "store"), Remote{})}
	c := f.checkout(f.local("", files{"a": "1", "dir/b": "1"}))
	equal(t, must(os.Stat(filepath.Join(top, "store")))(t).Mode().Perm(), 0o700)
	check(t, os.Chmod(filepath.Join(top, "store"), 0o711)) // in place of the sandbox's mounts
	check(t, filepath.WalkDir(c.Dir, func(path string, _ fs.DirEntry, _ error) error { return os.Lchown(path, user, -1) }))
	equal(t, asUser(c.Dir, "sh", "-ec", "git status --porcelain; printf 2 > a; git -c user.name=T -c user.email=t@example.com commit -qam Edit; git show HEAD~:a"), "1")
	equal(t, f.captured(c), files{"a": "2", "dir/b": "1"})

	tests := filepath.Join(top, "tests")
	execute(t, top, "", "install", "-m", "755", must(os.Executable())(t), tests)
	asUser(top, tests, "-test.run=EveryKindOfChange|ResetWithoutCapture|CannotStore|Products")
}

func TestAHugeFileGoesPastGit(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	content := strings.Repeat("0123456789abcde\n", lfs.MaxFiltered/16) + "the secret"
	p := must(f.largeFiles().Add(strings.NewReader(content)))(t)
	want := files{".gitattributes": "*.wav filter=lfs", "huge.wav": "100755>" + p.String()}
	start := f.local("", want)
	c := f.checkout(start)
	equal(t, onDisk(t, c.Dir)["huge.wav"] == content, true)
	equal(t, f.captured(c), want)
	equal(t, must(f.Contains(ctx, start, f.local(start, files{"plain": content}), []string{"the secret"}))(t), true)
}
