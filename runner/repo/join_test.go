package repo

import (
	"testing"

	"sluice/workflow"
)

func (f *fixture) join(j JoinRequest) (workflow.Commit, *Conflict) {
	f.t.Helper()
	j.Message, j.Author, j.At = "Join", author, noon
	tip, conflict, err := f.Join(f.t.Context(), j)
	check(f.t, err)
	return tip, conflict
}

func (f *fixture) joinCleanly(j JoinRequest) workflow.Commit {
	f.t.Helper()
	tip, conflict := f.join(j)
	equal(f.t, conflict, nil)
	return tip
}

// resolve follows the recipe of Clash, writing text into the conflicting files.
func (f *fixture) resolve(conflict *Conflict, text string) workflow.Commit {
	f.t.Helper()
	t, ctx := f.t, f.t.Context()
	ours := f.joinCleanly(JoinRequest{Onto: conflict.Ours[0], Add: conflict.Ours[1:]})
	merged := must(f.Merge(ctx, ours, conflict.Theirs))(t)
	equal(t, merged.Conflicts, conflict.Paths)
	tree := must(f.Overlay(ctx, merged.Tree, f.local("", files{conflict.Paths[0]: text}), conflict.Paths))(t)
	return must(f.Commit(ctx, NewCommit{Tree: tree, Parents: commits{ours, conflict.Theirs}, Author: author}))(t)
}

func TestJoinWithoutConflicts(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	start := f.commit("main", "", files{"x": "0"})
	a, b := f.commit("a", start, files{"a": "1"}), f.commit("b", start, files{"b": "1"})
	later := f.commit("a", a, files{"a": "2"})

	equal(t, f.joinCleanly(JoinRequest{Onto: start}), start)
	equal(t, f.joinCleanly(JoinRequest{Onto: start, Add: commits{a, later, a, start}}), later)
	equal(t, f.joinCleanly(JoinRequest{Onto: later, Add: commits{a, later}, AlwaysCommit: true}), later)
	forced := f.joinCleanly(JoinRequest{Onto: start, Add: commits{a}, AlwaysCommit: true})
	equal(t, must(f.Parents(ctx, forced))(t), commits{start, a})

	both := JoinRequest{Onto: start, Add: commits{b, later}, Within: commits{unknown}}
	tip := f.joinCleanly(both)
	equal(t, must(f.Parents(ctx, tip))(t), commits{b, later})
	equal(t, f.filesOf(TreeOf(tip)), files{"x": "0", "a": "2", "b": "1"})
	f.Mirror = f.replica()
	equal(t, f.joinCleanly(both), tip)
}

func TestJoinStartsWithTheCommitThatDescendsFromOnto(t *testing.T) {
	f := newFixture(t)
	start := f.local("", files{"x": "0"})
	onto, other := f.local(start, files{"x": "1"}), f.local(start, files{"x": "2"})
	undo := f.local(onto, files{"x": "0"})
	equal(t, f.filesOf(TreeOf(f.joinCleanly(JoinRequest{Onto: onto, Add: commits{other, undo}}))), files{"x": "2"})
}

func TestDiamondIsResolvedOnce(t *testing.T) {
	f := newFixture(t)
	start := f.local("", files{"x": "0\n"})
	left, right := f.local(start, files{"x": "left\n"}), f.local(start, files{"x": "right\n"})
	bystander := f.local(start, files{"y": "1\n"})

	integration := f.joinCleanly(JoinRequest{Onto: start, Add: commits{bystander, left}, AlwaysCommit: true})
	accepting := JoinRequest{Onto: integration, Add: commits{right}, Within: commits{bystander, left}, AlwaysCommit: true}
	_, conflict := f.join(accepting)
	equal(t, conflict, &Conflict{Ours: commits{left}, Theirs: right, Paths: []string{"x"}})
	_, same := f.join(JoinRequest{Onto: start, Add: commits{left, right}})
	equal(t, same, conflict)

	resolution := f.resolve(conflict, "both\n")
	accepting.Add = append(accepting.Add, resolution)
	integration = f.joinCleanly(accepting)
	baseline := f.joinCleanly(JoinRequest{Onto: start, Add: commits{left, right, resolution}})
	equal(t, f.filesOf(TreeOf(baseline)), files{"x": "both\n"})

	fanIn := f.local(baseline, files{"x": "both, improved\n"})
	integration = f.joinCleanly(JoinRequest{Onto: integration, Add: commits{fanIn}, AlwaysCommit: true})
	equal(t, f.filesOf(TreeOf(integration)), files{"x": "both, improved\n", "y": "1\n"})
}

func TestThreeResultsConflictInOneFile(t *testing.T) {
	f := newFixture(t)
	start := f.local("", files{"x": "0\n"})
	a, b, c := f.local(start, files{"x": "a\n"}), f.local(start, files{"x": "b\n"}), f.local(start, files{"x": "c\n"})

	_, conflict := f.join(JoinRequest{Onto: start, Add: commits{a, b, c}})
	equal(t, conflict, &Conflict{Ours: commits{a}, Theirs: b, Paths: []string{"x"}})
	ab := f.resolve(conflict, "ab\n")
	_, conflict = f.join(JoinRequest{Onto: start, Add: commits{a, b, c, ab}})
	equal(t, conflict, &Conflict{Ours: commits{c}, Theirs: ab, Paths: []string{"x"}})
	abc := f.resolve(conflict, "abc\n")
	equal(t, f.joinCleanly(JoinRequest{Onto: start, Add: commits{a, b, c, ab, abc}}), abc)

	// The integration branch meets the same two pairs, one result at a time.
	integration := f.joinCleanly(JoinRequest{Onto: start, Add: commits{a}, AlwaysCommit: true})
	integration = f.joinCleanly(JoinRequest{Onto: integration, Add: commits{b, ab}, AlwaysCommit: true})
	_, conflict = f.join(JoinRequest{Onto: integration, Add: commits{c}, Within: commits{a, b, ab}})
	equal(t, conflict, &Conflict{Ours: commits{ab}, Theirs: c, Paths: []string{"x"}})
	integration = f.joinCleanly(JoinRequest{Onto: integration, Add: commits{c, abc}, AlwaysCommit: true})
	equal(t, f.filesOf(TreeOf(integration)), files{"x": "abc\n"})
}

func TestConflictWithACommitOfNoResult(t *testing.T) {
	f := newFixture(t)
	start := f.local("", files{"x": "0\n"})
	accepted, first, second := f.local(start, files{"a": "1"}), f.local(start, files{"b": "1"}), f.local(start, files{"x": "task\n"})
	pushed := f.local(accepted, files{"x": "person\n"})
	joining := JoinRequest{Onto: pushed, Add: commits{first, second}, Within: commits{accepted}}
	_, conflict := f.join(joining)
	equal(t, conflict, &Conflict{Ours: commits{pushed, first}, Theirs: second, Paths: []string{"x"}})
	resolution := f.resolve(conflict, "both\n")
	joining.Add = append(joining.Add, resolution)
	equal(t, f.joinCleanly(joining), resolution)
}
