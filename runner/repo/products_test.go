package repo

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	"sluice/runner/sandbox"
	"sluice/workflow"
)

// sandboxed runs tasks in a real sandbox, which has setup's products under the checkout or in it.
type sandboxed struct {
	*fixture
	sandbox *sandbox.Runtime
}

func inBothWays(t *testing.T, test func(*testing.T, sandboxed)) {
	t.Parallel()
	for name, copies := range map[string]bool{"as a layer": false, "as a copy": true} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			sb := must(sandbox.New(t.Context(), sandbox.Options{Dir: t.TempDir(), Copies: copies}))(t)
			equal(t, sb.Overlays(), !copies)
			f.store.options.Owner = sb.Owner
			test(t, sandboxed{f, sb})
		})
	}
}

func (b sandboxed) inside(c *Checkout, quick bool) Inside {
	return func(ctx context.Context, stdin io.Reader, stdout io.Writer, script string, args ...string) (bool, error) {
		spec := sandbox.Spec{Workspace: c.Dir, Home: c.Home, Owned: true, Mounts: []string{c.Objects}}
		spec.Under.Workspace, spec.Under.Home = c.Under()
		sb := must(b.sandbox.Open(spec))(b.t)
		defer sb.Close()
		command := sandbox.Command{Args: append([]string{"sh", "-c", script, "sh"}, args...), Stdin: stdin, Stdout: stdout, Quick: quick}
		err := sb.Run(ctx, command)
		if _, exited := errors.AsType[*sandbox.ExitError](err); exited {
			return false, nil
		}
		return err == nil, err
	}
}

func (b sandboxed) run(c *Checkout, script string) string {
	b.t.Helper()
	var out strings.Builder
	if !must(b.inside(c, false)(b.t.Context(), nil, &out, "exec 2>&1; set -e; "+script))(b.t) {
		b.t.Fatalf("%s\n%s", script, out.String())
	}
	return strings.TrimSpace(out.String())
}

func (b sandboxed) setUp(commit workflow.Commit, earlier *Products, script string) *Products {
	b.t.Helper()
	c := must(b.Checkout(b.t.Context(), View{Commit: commit, Branch: "setup", Products: earlier, Copy: true}))(b.t)
	defer c.Release()
	check(b.t, c.DropOldSubmodules())
	b.run(c, script)
	return must(c.TakeProducts("run", earlier == nil))(b.t)
}

func (b sandboxed) open(commit workflow.Commit, products *Products) *Checkout {
	b.t.Helper()
	return must(b.Checkout(b.t.Context(), View{Commit: commit, Branch: "task", Products: products, Copy: !b.sandbox.Overlays()}))(b.t)
}

func (b sandboxed) result(c *Checkout) Result {
	b.t.Helper()
	return must(c.Capture(b.t.Context(), CaptureOptions{Inside: b.inside(c, true), Largest: 1 << 20}))(b.t)
}

const listFiles = `find . ~ -name .git -prune -o ! -type d -printf '%p ' -exec cat {} \; -printf '\n' | sort`

func TestProductsAreEachTasksOwnAndNoPartOfItsResult(t *testing.T) {
	inBothWays(t, func(t *testing.T, b sandboxed) {
		tracked := files{".gitignore": "deps/", "src/a": "1", "lock": "1"}
		start := b.local("", tracked)
		products := b.setUp(start, nil, `mkdir -p deps tools venv/lib; printf '*' > venv/.gitignore; printf 2 > lock
			printf 1 | tee deps/a deps/forced tools/a tools/edited venv/lib/a src/made rewritten 'odd [x]' > ~/cache; ln -s a tools/link
			git config mine.local yes; git config --global mine.global yes; echo '*.tmp' >> .git/info/exclude`)
		first := b.open(start, products)
		pristine := b.run(first, listFiles)
		equal(t, b.run(first, "git status --porcelain; git config mine.local; git config mine.global; cat lock ~/cache"), "yes\nyes\n11")
		equal(t, b.filesOf(b.result(first).Tree), tracked)

		b.run(first, `printf 1 > rewritten; printf 2 | tee tools/edited tools/new deps/new venv/lib/new a.tmp > ~/cache; git add -f deps/forced
			rm -r tools/a deps/a src; mkdir src; printf 1 > src/a; git config mine.local no; chmod 0 tools`)
		result := b.result(first)
		equal(t, b.filesOf(result.Tree), files{".gitignore": "deps/", "src/a": "1", "lock": "1", "tools/edited": "2", "tools/new": "2", "deps/forced": "1"})
		equal(t, leftOut(result), map[string]workflow.LeftOutReason{"a.tmp": workflow.Ignored, "deps/new": workflow.Ignored, "venv/lib/": workflow.Ignored})

		equal(t, b.run(b.open(start, products), listFiles), pristine)
		first.Release()
		reused := b.open(start, products)
		equal(t, reused.Dir, first.Dir)
		equal(t, b.run(reused, listFiles+"; git config mine.local"), pristine+"\nyes")
	})
}

func TestProductsAreOlderThanWhatSetupDidNotSee(t *testing.T) {
	inBothWays(t, func(t *testing.T, b sandboxed) {
		start := b.local("", files{"source": "1"})
		later := b.local(start, files{"source": "2"})
		early := b.open(later, nil)
		products := b.setUp(start, nil, "cp source built")
		early.Release()
		c := b.open(later, products)
		equal(t, c.Dir, early.Dir)
		equal(t, b.run(c, "find source -newer built"), "source")
	})
}

func TestProductsFollowTheirInputs(t *testing.T) {
	inBothWays(t, func(t *testing.T, b sandboxed) {
		inputs := Patterns{"package.json"}
		start := b.local("", files{"web/package.json": "1", "old": submodule})
		changed := b.local(start, files{"web/package.json": "2", "old": gone})
		first := b.setUp(start, nil, "echo first > log; touch old/file")
		second := b.setUp(changed, first, "echo second >> log")
		equal(t, b.run(b.open(changed, second), "cat log; ls"), "first\nsecond\nlog\nweb")
		for commit, want := range map[workflow.Commit]struct {
			products *Products
			current  bool
		}{
			b.local(start, files{"code": "1"}):                                      {first, true},
			b.local(changed, files{"code": "1"}):                                    {second, true},
			b.local(changed, files{"package.json": "1"}):                            {second, false},
			b.local(changed, files{"new": submodule}):                               {second, false},
			b.local(start, files{"web/package.json": "2", "old": gone, "else": ""}): {first, false},
		} {
			found, current, err := b.FindProducts(t.Context(), "run", commit, inputs)
			check(t, err)
			equal(t, []bool{found == want.products, current}, []bool{true, want.current})
		}
		found, _, err := b.FindProducts(t.Context(), "another run", start, inputs)
		equal(t, found == nil && err == nil, true)
	})
}

func TestProductsAndACommandsOutputReachTheNextCommandAnywhere(t *testing.T) {
	inBothWays(t, func(t *testing.T, b sandboxed) {
		start := b.local("", files{".gitignore": "deps/\nout/\n*.o\n", "src/a": "1"})
		products := b.setUp(start, nil, "mkdir -p deps/sub; printf 1 | tee deps/a deps/b deps/sub/a src/a.o > ~/cache")
		for _, build := range []string{
			"true",
			"mkdir out; printf 2 | tee out/a deps/a deps/sub/new src/new > ~/new; ln -s a out/link",
			"rm -r deps/b deps/sub src ~/cache; mkdir deps/sub src; printf 2 | tee src/a > deps/sub/b",
		} {
			c := b.open(start, products)
			want := b.run(c, build+"; "+listFiles)
			result := b.result(c)
			output := must(c.Output(t.Context(), result))(t)
			equal(t, output.Empty(), build == "true")
			var stored bytes.Buffer
			check(t, output.Write(&stored))
			next := b.open(must(b.Commit(t.Context(), NewCommit{Tree: result.Tree, Author: author}))(t), products)
			check(t, next.Restore(t.Context(), &stored))
			equal(t, b.run(next, listFiles), want)
		}
	})
}

func TestProductsCanDefineAFilter(t *testing.T) {
	inBothWays(t, func(t *testing.T, b sandboxed) {
		start := b.local("", files{"a.note": "1"})
		c := b.open(start, b.setUp(start, nil, `git config filter.strip.clean 'grep -v output'; git config filter.strip.required true
			echo '*.note filter=strip' > .git/info/attributes`))
		b.run(c, `printf 'code\noutput\n' | tee a.note b.note > plain; chmod +x b.note; echo output > failing.note`)
		result := b.result(c)
		equal(t, b.filesOf(result.Tree), files{"a.note": "code\n", "b.note": "100755>code\n", "plain": "code\noutput\n"})
		equal(t, leftOut(result), map[string]workflow.LeftOutReason{"failing.note": workflow.Unstorable})
	})
}

func TestAnAgentGetsItsSmallIgnoredFilesBack(t *testing.T) {
	f := newFixture(t)
	start := f.local("", files{".gitignore": "lib/\nbuild/\n*.log\n"})
	c := f.checkout(start)
	sh(t, c.Dir, "mkdir -p src/lib build; printf 1 | tee src/lib/util.py build/small a.log > ../home/cache; truncate -s 65M build/large")
	var stored bytes.Buffer
	check(t, must(c.Ignored(f.capture(c, CaptureOptions{})))(t).Write(&stored))
	next := f.checkout(f.local(start, files{"a.log": "a person's"}))
	check(t, next.Restore(t.Context(), &stored))
	equal(t, onDisk(t, next.Dir), files{".gitignore": "lib/\nbuild/\n*.log\n", "src/lib/util.py": "1", "a.log": "a person's"})
	equal(t, must(os.ReadDir(next.Home))(t), nil)
}

func TestPatterns(t *testing.T) {
	patterns := Patterns{"*.lock", "/top", "deps/", "a/**/b", "!keep.lock"}
	for name, want := range map[string]bool{
		"x/y.lock": true, "x/keep.lock": false, "top": true, "top/in": true, "x/top": false,
		"x/deps/in": true, "deps/": true, "deps": false, "a/b": true, "a/x/y/b": true, "x/a/b": false,
	} {
		if patterns.Match(name) != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}
