package repo

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"sluice/workflow"
)

type heads = map[string]workflow.Commit

const unknown workflow.Commit = "1234567890123456789012345678901234567890"

func TestFetchSeesTheRealHeads(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	first := f.commit("main", "", files{"a": "1"})
	equal(t, must(f.Fetch(ctx, "main", "absent", "ma*"))(t), heads{"main": first})

	rewritten := f.commit("other", "", files{"a": "2"})
	git(t, f.origin, "", "branch", "--force", "main", "other")
	equal(t, must(f.Fetch(ctx, "main"))(t), heads{"main": rewritten})
	equal(t, f.filesOf(TreeOf(rewritten)), files{"a": "2"})

	before := f.requests.Load()
	check(t, f.Need(ctx, first, rewritten))
	equal(t, f.requests.Load(), before)
	is(t, f.Need(ctx, unknown), ErrNoRef)
	failsWith(t, f.Need(ctx, "--all"), "not a full git object id")
}

func TestAReadGetsThroughAServersErrors(t *testing.T) {
	f := newFixture(t)
	tip := f.commit("main", "", files{"a": "1"})
	failing := func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if n := f.requests.Load(); n == 1 || n == 3 || n == 6 || n == 9 { // twice in the listing, and twice in the download
			w.WriteHeader(http.StatusBadGateway)
		} else {
			server.ServeHTTP(w, r)
		}
	}
	f.intercept.Store(&failing)
	equal(t, must(f.Fetch(t.Context(), "main"))(t), heads{"main": tip})
}

func TestNeedTakesIDsThatStartAlike(t *testing.T) {
	f := newFixture(t)
	var commits []workflow.Commit
	for seen := (map[workflow.Commit]bool{}); len(seen) == len(commits); {
		commit := f.commit(fmt.Sprint("b", len(commits)), "", files{"a": "1"})
		commits, seen[commit[:2]] = append(commits, commit), true
	}
	check(t, f.Need(t.Context(), commits...))
	equal(t, must(f.missing(t.Context(), commits))(t), nil)
}

func TestResolve(t *testing.T) {
	f := newFixture(t)
	old := f.commit("main", "", files{"a": "1"})
	tip := f.commit("main", old, files{"a": "2"})
	sh(t, f.origin, `git tag light main~; git tag main main~; git tag blob refs/heads/main:a
		git -c user.name=T -c user.email=t@example.com tag -m note annotated light`)
	for ref, want := range map[string]workflow.Commit{
		"main": tip, "light": old, "annotated": old, string(old): old, strings.ToUpper(string(old[:8])): old,
		"absent": "", "blob": "", "": "", "--help": "", "main~1": "", "abcdef012": "", string(unknown): "",
	} {
		m := f.replica()
		commit, isBranch, err := m.Resolve(t.Context(), ref)
		if want == "" {
			is(t, err, ErrNoRef)
			continue
		}
		check(t, err)
		equal(t, commit, want)
		equal(t, isBranch, ref == "main")
		equal(t, messageOf(t, m, commit), "main")
	}
}

func TestOddBranchNamesStayText(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	start := f.commit("main", "", files{"a": "1"})
	for _, name := range []string{"-x", "a#b", "ü/$(x)", "+a=b'\"", "wide\u00a0space"} {
		check(t, f.Push(ctx, Update{Branch: name, New: start}))
		equal(t, must(f.Fetch(ctx, name))(t), heads{name: start})
		c := must(f.Checkout(ctx, View{Commit: start, Branch: name}))(t)
		equal(t, git(t, c.Dir, "", "symbolic-ref", "HEAD"), headsPrefix+name)
	}
	for _, name := range []string{"", "a:b", "../../x", "a b", "a*", "a/", "a.lock", "a\nb"} {
		failsWith(t, f.Push(ctx, Update{Branch: name, New: start}), "not a valid branch name")
		failsWith(t, errorOf(f.Checkout(ctx, View{Commit: start, Branch: name})), "not a valid branch name")
	}
}

func TestPushCanBeRepeated(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	start := f.commit("main", "", files{"a": "1"})
	check(t, f.Push(ctx, Update{Branch: "moved", New: start}, Update{Branch: "deleted", New: start}))
	unrelated := f.local("", files{"a": "2"})
	updates := []Update{{"moved", start, unrelated}, {"deleted", start, ""}, {"made", "", unrelated}}
	want := heads{"main": start, "moved": unrelated, "made": unrelated}
	for _, m := range []*Mirror{f.Mirror, f.Mirror, f.replica()} {
		check(t, m.Push(ctx, updates...))
		equal(t, f.branches(), want)
	}
	check(t, f.Push(ctx, append(updates, Update{Branch: "more", New: start})...))
	equal(t, f.branches()["more"], start)
	is(t, f.Push(ctx, Update{Branch: "lost", New: unknown}), ErrNoRef)
}

func TestStalePushChangesNothing(t *testing.T) {
	f := newFixture(t)
	start := f.commit("main", "", files{"a": "1"})
	theirs := f.commit("dir/task", start, files{"a": "theirs"})
	ours := f.local("", files{"a": "ours"})
	for _, stale := range []Update{
		{"dir/task", start, ours}, {"dir/task", "", ours}, {"dir/task", start, ""}, {"absent", start, ours},
		{"dir", "", ours}, {"dir/task/below", "", ours},
	} {
		err := f.Push(t.Context(), Update{Branch: "innocent", New: ours}, stale)
		is(t, err, ErrStale)
		failsWith(t, err, stale.Branch)
		equal(t, f.branches(), heads{"main": start, "dir/task": theirs})
	}
}

// onPush lets handle answer the request that carries a push.
func (f *fixture) onPush(handle func(w http.ResponseWriter, serve func(http.ResponseWriter))) {
	intercept := func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		serve := func(w http.ResponseWriter) { server.ServeHTTP(w, r) }
		if strings.HasSuffix(r.URL.Path, "/git-receive-pack") {
			handle(w, serve)
		} else {
			serve(w)
		}
	}
	f.intercept.Store(&intercept)
}

func TestBranchMovesDuringPush(t *testing.T) {
	f := newFixture(t)
	start := f.commit("main", "", files{"a": "1"})
	theirs := f.commit("theirs", start, files{"a": "2"})
	f.onPush(func(w http.ResponseWriter, serve func(http.ResponseWriter)) {
		if err := writeFiles(f.origin, files{"refs/heads/main": string(theirs) + "\n"}); err != nil {
			t.Error(err)
		}
		serve(w)
	})
	ours := f.local("", files{"a": "3"})
	is(t, f.Push(t.Context(), Update{"new", "", ours}, Update{"main", start, ours}), ErrStale)
	equal(t, f.branches(), heads{"main": theirs, "theirs": theirs})
}

func TestPushWhoseReplyIsLostSucceeds(t *testing.T) {
	f := newFixture(t)
	f.onPush(func(w http.ResponseWriter, serve func(http.ResponseWriter)) {
		serve(httptest.NewRecorder())
		w.WriteHeader(http.StatusBadGateway)
	})
	ours := f.local("", files{"a": "1"})
	check(t, f.Push(t.Context(), Update{"main", "", ours}))
	equal(t, f.branches(), heads{"main": ours})
}

func TestAStalePushCountsAsMadeOnlyIfItWas(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	start := f.commit("main", "", files{"a": "1"})
	for name, plan := range map[string]struct {
		updates func(branch string, work workflow.Commit) []Update
		shows   bool // that it was made
	}{
		"round": {func(branch string, work workflow.Commit) []Update {
			return []Update{{branch, work, f.local(work, files{branch: "next"})}}
		}, true},
		"rollback": {func(branch string, work workflow.Commit) []Update {
			return []Update{{branch + "-snapshot", "", work}, {branch, work, start}}
		}, true},
		"discard": {func(branch string, work workflow.Commit) []Update { return []Update{{branch, work, start}} }, false},
	} {
		for _, then := range []string{"made", "overtaken", "rewritten"} {
			branch := name + "-" + then
			parent := f.commit(branch, start, files{"work": branch})
			check(t, f.Need(ctx, parent))
			updates := plan.updates(branch, parent)
			switch then {
			case "made":
				check(t, f.Push(ctx, updates...))
				parent = updates[len(updates)-1].New
			case "rewritten":
				parent = start
			}
			f.commit(branch, parent, files{"theirs": branch})
			is(t, f.Push(ctx, updates...), ErrStale)
			if got := must(f.WasPushed(ctx, updates...))(t); got != (plan.shows && then == "made") {
				t.Errorf("%s: got %v", branch, got)
			}
		}
	}
}

func TestHookRefusesPush(t *testing.T) {
	f := newFixture(t)
	sh(t, f.origin, `mkdir hooks; printf '#!/bin/sh\n[ $1 = refs/heads/fine ] || { echo "GH013: rule violations"; exit 1; }' > hooks/update
		chmod +x hooks/update`)
	ours := f.local("", files{"a": "1"})
	refused, ok := errors.AsType[*Refused](f.Push(t.Context(), Update{"fine", "", ours}, Update{"guarded", "", ours}))
	equal(t, ok, true)
	equal(t, refused.Reason, "GH013: rule violations\nerror: hook declined to update refs/heads/guarded\nhook declined")
	equal(t, f.branches(), nil)
}

func TestOnlyADeliberateRejectionIsARefusal(t *testing.T) {
	f := newFixture(t)
	ours := f.local("", files{"a": "1"})
	push := func() (isRefusal bool) {
		err := f.Push(t.Context(), Update{"main", "", ours})
		if err == nil || errors.Is(err, ErrStale) {
			t.Fatalf("got %v", err)
		}
		_, isRefusal = errors.AsType[*Refused](err)
		return isRefusal
	}
	check(t, writeFiles(f.origin, files{"refs/heads/main.lock": ""}))
	equal(t, push(), false)
	for _, reply := range []struct {
		status    int
		text      string
		isRefusal bool
	}{
		{http.StatusForbidden, "This repository was archived so it is read-only.", true},
		{http.StatusForbidden, "You have exceeded a secondary rate limit.", false},
		{http.StatusUnauthorized, "Bad credentials", false},
		{http.StatusServiceUnavailable, "Try later", false},
	} {
		intercept := func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { http.Error(w, reply.text, reply.status) }
		f.intercept.Store(&intercept)
		equal(t, push(), reply.isRefusal)
	}
}

func TestTokenStaysOffDiskAndOutOfErrors(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	check(t, f.Push(ctx, Update{"copy", "", f.commit("main", "", files{"a": "1"})}))
	holdsToken := func(text string) bool {
		return strings.Contains(text, token) || strings.Contains(text, base64.StdEncoding.EncodeToString([]byte("x-access-token:"+token)))
	}
	equal(t, holdsToken(fmt.Sprint(onDisk(t, f.store.dir))), false)

	echo := func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		http.Error(w, "saw "+token+" in "+r.Header.Get("Authorization"), http.StatusInternalServerError)
	}
	f.intercept.Store(&echo)
	_, err := f.Fetch(ctx, "main")
	failsWith(t, err, "saw *** in Basic ***")

	anonymous := must(f.store.Mirror(ctx, 7, Remote{URL: f.remote.URL}))(t)
	_, err = anonymous.Fetch(ctx, "main")
	failsWith(t, err, "could not read Username")
}

func TestCancellingEndsAStalledFetch(t *testing.T) {
	f := newFixture(t)
	ctx, cancel := context.WithCancel(t.Context())
	stall := func(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
		cancel()
		<-r.Context().Done() // only when git's HTTP helper is gone too
	}
	f.intercept.Store(&stall)
	is(t, f.Need(ctx, unknown), context.Canceled)
}

func TestManyJobsAtOnce(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	start := f.commit("main", "", files{"a": "1"})
	f.writes.Store(writesPerRepack - 3) // a repack runs among them
	var jobs errgroup.Group
	for i := range 6 {
		jobs.Go(func() error {
			name := fmt.Sprint("task", i)
			c, err := f.Checkout(ctx, View{Commit: start, Branch: name})
			if err != nil {
				return err
			}
			defer c.Release()
			if err := writeFiles(c.Dir, files{name: name}); err != nil {
				return err
			}
			result, captureErr := c.Capture(ctx, CaptureOptions{Largest: 100})
			commit, err := f.Commit(ctx, NewCommit{Tree: result.Tree, Parents: []workflow.Commit{start}, Author: author})
			return errors.Join(captureErr, err, f.Push(ctx, Update{Branch: name, New: commit}))
		})
	}
	check(t, jobs.Wait())
	for i := range 6 {
		name := fmt.Sprint("task", i)
		equal(t, f.filesOf(TreeOf(f.branches()[name])), files{"a": "1", name: name})
	}
}

func TestRepackKeepsUnreferencedCommits(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	start := f.commit("main", "", files{"a": "1"})
	check(t, f.Need(ctx, start))
	f.writes.Store(writesPerRepack - 1)
	commit := must(f.Commit(ctx, NewCommit{Tree: TreeOf(start), Message: "kept", Author: author}))(t)
	f.store.background.Wait()
	equal(t, must(filepath.Glob(filepath.Join(f.objects(), "??", "*")))(t), nil)
	equal(t, messageOf(t, f.Mirror, commit), "kept")
}

func TestRestartAfterAKill(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	dir := filepath.Dir(f.store.dir)
	first := f.commit("main", "", files{"a": "1"})
	c := f.checkout(first)
	second := f.commit("main", first, files{"a": "2"})
	check(t, writeFiles(f.dir, files{"refs/have/" + string(second[:2]) + ".lock": "", "objects/pack/tmp_pack_x": "", "config": "[co"}))

	if beside := openMirror(t, dir, f.remote); beside.dir == f.dir {
		t.Fatal("two stores share a mirror")
	}
	check(t, f.store.Close())
	m := openMirror(t, dir, f.remote)
	equal(t, must(m.missing(ctx, []workflow.Commit{first}))(t), nil)
	check(t, m.Need(ctx, second))

	// A power cut leaves an empty object.
	commit := must(m.Commit(ctx, NewCommit{Tree: TreeOf(first), Author: author}))(t)
	check(t, m.store.Close())
	_, err := os.Stat(c.Dir)
	is(t, err, os.ErrNotExist)
	sh(t, m.objects(), fmt.Sprintf("rm -f %[1]s/%[2]s; touch %[1]s/%[2]s", commit[:2], commit[2:]))
	m = openMirror(t, dir, f.remote)
	check(t, m.Need(ctx, first))
	equal(t, must(m.Commit(ctx, NewCommit{Tree: TreeOf(first), Author: author}))(t), commit)
	equal(t, must(m.Parents(ctx, commit))(t), nil)
}

func TestOnlyAPushThatWasMadeCountsAsJustPushed(t *testing.T) {
	f := newFixture(t)
	theirs := f.commit("task", "", files{"a": "theirs"})
	ours := f.local("", files{"a": "ours"})
	is(t, f.Push(t.Context(), Update{Branch: "task", New: ours}), ErrStale)
	check(t, f.Push(t.Context(), Update{Branch: "other", New: ours}))
	equal(t, f.JustPushed("task", ours), false)
	equal(t, f.JustPushed("other", theirs), false)
	equal(t, f.replica().JustPushed("other", ours), false)
}
