package repo

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"sluice/workflow"
)

const submodule = "160000>" + string(unknown)

func (f *fixture) checkout(owner string, commit workflow.Commit) *Checkout {
	f.t.Helper()
	c := must(f.Checkout(f.t.Context(), owner))(f.t)
	check(f.t, c.Reset(f.t.Context(), commit, "sluice/1/t1"))
	return c
}

func (f *fixture) captured(c *Checkout) files {
	f.t.Helper()
	return f.filesOf(must(c.Capture(f.t.Context()))(f.t))
}

func TestUnusualFilesPassUnharmed(t *testing.T) {
	f := newFixture(t)
	want := files{
		".gitattributes": "* text=auto eol=crlf ident\n*.bin filter=lfs\n*.u16 working-tree-encoding=UTF-16\n",
		".gitignore":     "*.log\nbuild/\n",
		"lf":             "$Id$\nline\n", "crlf": "$Id: old $\r\nline\r\n", "text.u16": "plain\n",
		"big.bin":     "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n",
		"tracked.log": "1", "build/tracked": "1", "run": "100755>#!/bin/sh", "link": "120000>nowhere",
		"vendor/lib": submodule, "-rf": "1", ":(glob)*": "1", "a \"b\"\\\n\xff": "1",
	}
	c := f.checkout("task", f.commit("main", "", want))
	equal(t, onDisk(t, c.Dir)["lf"], want["lf"])
	equal(t, git(t, c.Dir, "", "status", "--porcelain", "--branch"), "## sluice/1/t1")
	sh(t, c.Dir, "find . -type f -exec touch {} +; git init -q vendor/lib; echo 1 > vendor/lib/file")
	equal(t, f.captured(c), want)

	sh(t, c.Dir, `printf 2 | tee build/tracked build/new new.log ':!new' '*' > tracked.log; printf 'a\r\n' > lf`)
	maps.Copy(want, files{"build/tracked": "2", "tracked.log": "2", ":!new": "2", "*": "2", "lf": "a\r\n"})
	equal(t, f.captured(c), want)
}

func TestCaptureAndResetEveryKindOfChange(t *testing.T) {
	f := newFixture(t)
	original := files{
		"edited": "1", "removed": "1", "to-dir": "1", "to-file/a": "1", "to-link/a": "1", "to-fifo": "1", "to-script": "1",
		"locked/a": "1", "dropped-module": submodule,
	}
	start := f.local("", original)
	c := f.checkout("task", start)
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

	check(t, c.Reset(t.Context(), start, "again"))
	equal(t, f.captured(c), original)
	equal(t, sh(t, c.Dir, "git status --porcelain; git branch; find . -name .git -o -name empty -o -name pipe"), "* again\n./.git")
}

func TestResetWithoutCapture(t *testing.T) {
	f := newFixture(t)
	start := f.local("", files{".gitignore": "*.log\n", "a": "1", "dir/b": "1", "old.log": "1", "module": submodule})
	c := f.checkout("task", start)
	sh(t, c.Dir, `printf 2 > a; mv dir moved; ln -s moved dir; echo hidden >> .gitignore; mkdir sub; echo hidden2 > sub/.gitignore
		touch hidden sub/hidden2 sub/kept.log module/file; git init -q module; chmod 0 sub; rm -rf .git; ln -s ../home .git
		touch ../index.lock ../home/session`)
	check(t, c.Reset(t.Context(), f.local(start, files{"old.log": gone}), "task"))
	equal(t, onDisk(t, c.Dir), files{".gitignore": "*.log\n", "a": "1", "dir/b": "1", "sub/kept.log": ""})
	equal(t, onDisk(t, c.Home), files{"session": ""})
}

func TestFileIgnoredAfterACaptureIsLeftOutOfTheNext(t *testing.T) {
	f := newFixture(t)
	c := f.checkout("task", f.local("", nil))
	equal(t, f.captured(c), nil)
	sh(t, c.Dir, "touch out")
	equal(t, f.captured(c), files{"out": ""})
	sh(t, c.Dir, "printf out > .gitignore")
	equal(t, f.captured(c), files{".gitignore": "out"})
}

func TestTheTasksGitSettingsAreNotObeyed(t *testing.T) {
	f := newFixture(t)
	start := f.local("", files{".gitattributes": "* filter=mine", "a": "1"})
	c := f.checkout("task", start)
	sh(t, c.Dir, `mark="touch $PWD/../home/obeyed"; git config filter.mine.clean "$mark"; git config core.fsmonitor "$mark"
		rm .git/info/attributes; echo new > .git/info/exclude; printf 2 | tee a > new`)
	equal(t, f.captured(c), files{".gitattributes": "* filter=mine", "a": "2", "new": "2"})
	check(t, c.Reset(t.Context(), start, "task"))
	equal(t, git(t, c.Dir, "", "status", "--porcelain"), "")
	equal(t, onDisk(t, c.Home), nil)
}

func TestInstalledFilesBelongToSetup(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	start := f.local("", files{".gitignore": "deps/", "module": submodule})
	c := f.checkout("task", start)
	sh(t, c.Dir, `mkdir deps tools; printf 1 | tee deps/a tools/a tools/edited rewritten adopted 'odd [x]' > module/a; ln -s a tools/link`)
	check(t, c.Installed(ctx))
	installed := onDisk(t, c.Dir)
	check(t, c.Reset(ctx, start, "task"))
	equal(t, onDisk(t, c.Dir), installed)
	equal(t, git(t, c.Dir, "", "status", "--porcelain"), "")
	equal(t, f.captured(c), files{".gitignore": "deps/", "module": submodule})

	sh(t, c.Dir, `printf 1 > rewritten; printf 2 | tee tools/edited tools/new > deps/new; rm .gitignore`)
	equal(t, f.captured(c), files{"module": submodule, "tools/edited": "2", "tools/new": "2", "deps/new": "2"})

	check(t, c.Reset(ctx, f.local(start, files{".gitignore": gone, "adopted": "1"}), "task"))
	delete(installed, ".gitignore")
	delete(installed, "tools/edited")
	equal(t, onDisk(t, c.Dir), installed)
	equal(t, f.captured(c), files{"module": submodule, "adopted": "1"})
}

func TestResetAfterSetupRewritesOnlyWhatChanged(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	original := files{"source": "1", "lockfile": "1", "removed": "1", "to-fifo": "1"}
	start := f.local("", original)
	c := f.checkout("task", start)
	sh(t, c.Dir, "printf 2 > lockfile; rm removed to-fifo; mkfifo to-fifo")
	check(t, os.Chtimes(c.abs("source"), noon, noon))
	check(t, c.Installed(ctx))
	check(t, c.Reset(ctx, start, "task"))
	equal(t, onDisk(t, c.Dir), original)
	equal(t, must(os.Stat(c.abs("source")))(t).ModTime(), noon)
}

func TestNextOwnerFindsNoTrace(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	start := f.local("", files{".gitignore": "deps/", "dir/a": "1", "module": submodule})
	first := f.checkout("first", start)
	sh(t, first.Dir, "mkdir deps; touch deps/a ../home/session")
	check(t, first.Installed(ctx))
	first.Release()

	kept := f.checkout("first", start)
	first.Discard() // too late to matter
	failsWith(t, first.Reset(ctx, start, "task"), "handed back")
	equal(t, kept.Kept, true)
	equal(t, onDisk(t, kept.Home), files{"session": ""})
	equal(t, onDisk(t, kept.Dir), files{".gitignore": "deps/", "dir/a": "1", "deps/a": ""})
	sh(t, kept.Dir, "printf 2 | tee dir/a captured > module/a; git init -q dir; git init -q module; git init -q deps; chmod 0 deps ../home")
	must(kept.Capture(ctx))(t)
	kept.Release()

	second := f.checkout("second", start)
	equal(t, second.Dir, first.Dir)
	equal(t, second.Kept, false)
	equal(t, onDisk(t, second.Home), nil)
	equal(t, onDisk(t, second.Dir), files{".gitignore": "deps/", "dir/a": "1"})
	second.Release()
	equal(t, f.checkout("second", start).Kept, false) // setup never ran
}

func TestPool(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	start := f.local("", files{"a": "1"})
	var all []*Checkout
	for i := range maxIdle + 1 {
		all = append(all, f.checkout(fmt.Sprint(i), start))
	}
	for _, c := range all {
		c.Release()
	}
	f.store.chores.Wait()
	equal(t, len(must(os.ReadDir(f.store.scratchDir()))(t)), maxIdle)
	equal(t, f.checkout("5", start).Dir, all[5].Dir)
	equal(t, f.checkout("new", start).Dir, all[1].Dir)

	foreign := must(must(f.store.Mirror(ctx, 8, f.remote))(t).Checkout(ctx, "6"))(t)
	equal(t, onDisk(t, foreign.Dir), nil)
	_, err := foreign.Capture(ctx)
	failsWith(t, err, "not reset")
}

func TestAnUnusedMirrorGoesWithItsCheckouts(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	start := f.commit("main", "", files{"a": "1"})
	f.checkout("task", start).Release()
	monthAgo := time.Now().Add(-keepUnused)
	left := func() (mirrors []string, checkouts int) {
		check(t, f.store.expire(monthAgo))
		f.store.chores.Wait()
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
	other.checkout("task", start).Release()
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
	equal(t, onDisk(t, f.checkout("task", start).Dir), files{"a": "1"})
}

// TestAsAnotherUser covers both ways in which Sluice runs. As root, it gives its files to the
// sandbox's user. As anyone else, permissions bind it.
func TestAsAnotherUser(t *testing.T) {
	const nobody = 65534
	t.Parallel()
	top := must(os.MkdirTemp("", "repo-user-"))(t)
	t.Cleanup(func() { check(t, removeAll(top)) })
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
	c := f.checkout("task", f.local("", files{"a": "1", "dir/b": "1"}))
	equal(t, must(os.Stat(filepath.Join(top, "store")))(t).Mode().Perm(), 0o700)
	check(t, os.Chmod(filepath.Join(top, "store"), 0o711)) // in place of the sandbox's mounts
	check(t, filepath.WalkDir(c.Dir, func(path string, _ fs.DirEntry, _ error) error { return os.Lchown(path, user, -1) }))
	equal(t, asUser(c.Dir, "sh", "-ec", "git status --porcelain; printf 2 > a; git commit -qam Edit; git show HEAD~:a"), "1")
	equal(t, f.captured(c), files{"a": "2", "dir/b": "1"})

	tests := filepath.Join(top, "tests")
	execute(t, top, "", "install", "-m", "755", must(os.Executable())(t), tests)
	asUser(top, tests, "-test.run=EveryKindOfChange|ResetWithoutCapture|NextOwner")
}
