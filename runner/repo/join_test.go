package repo

import (
	"testing"

	"sluice/workflow"
)

func (f *fixture) join(j Joining) (workflow.Commit, *Clash) {
	f.t.Helper()
	j.Message, j.Author, j.At = "Join", author, noon
	tip, clash, err := f.Join(f.t.Context(), j)
	check(f.t, err)
	return tip, clash
}

func (f *fixture) joinCleanly(j Joining) workflow.Commit {
	f.t.Helper()
	tip, clash := f.join(j)
	equal(f.t, clash, nil)
	return tip
}

// resolve follows the recipe of Clash, writing text into the conflicting files.
func (f *fixture) resolve(clash *Clash, text string) workflow.Commit {
	f.t.Helper()
	t, ctx := f.t, f.t.Context()
	ours := f.joinCleanly(Joining{Onto: clash.Ours[0], Add: clash.Ours[1:]})
	merged := must(f.Merge(ctx, ours, clash.Theirs))(t)
	equal(t, merged.Conflicts, clash.Paths)
	tree := must(f.Overlay(ctx, merged.Tree, f.local("", files{clash.Paths[0]: text}), clash.Paths))(t)
	return must(f.Commit(ctx, NewCommit{Tree: tree, Parents: commits{ours, clash.Theirs}, Author: author}))(t)
}

func TestJoinWithoutConflicts(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	start := f.commit("main", "", files{"x": "0"})
	a, b := f.commit("a", start, files{"a": "1"}), f.commit("b", start, files{"b": "1"})
	later := f.commit("a", a, files{"a": "2"})

	equal(t, f.joinCleanly(Joining{Onto: start}), start)
	equal(t, f.joinCleanly(Joining{Onto: start, Add: commits{a, later, a, start}}), later)
	equal(t, f.joinCleanly(Joining{Onto: later, Add: commits{a, later}, AlwaysCommit: true}), later)
	forced := f.joinCleanly(Joining{Onto: start, Add: commits{a}, AlwaysCommit: true})
	equal(t, must(f.Parents(ctx, forced))(t), commits{start, a})

	both := Joining{Onto: start, Add: commits{b, later}, Within: commits{unknown}}
	tip := f.joinCleanly(both)
	equal(t, must(f.Parents(ctx, tip))(t), commits{b, later})
	equal(t, f.filesOf(TreeOf(tip)), files{"x": "0", "a": "2", "b": "1"})
	f.Mirror = f.replica()
	equal(t, f.joinCleanly(both), tip)
}

func TestJoinStartsWithThePieceThatHoldsOnto(t *testing.T) {
	f := newFixture(t)
	start := f.local("", files{"x": "0"})
	onto, other := f.local(start, files{"x": "1"}), f.local(start, files{"x": "2"})
	undo := f.local(onto, files{"x": "0"})
	equal(t, f.filesOf(TreeOf(f.joinCleanly(Joining{Onto: onto, Add: commits{other, undo}}))), files{"x": "2"})
}

func TestDiamondIsResolvedOnce(t *testing.T) {
	f := newFixture(t)
	start := f.local("", files{"x": "0\n"})
	left, right := f.local(start, files{"x": "left\n"}), f.local(start, files{"x": "right\n"})
	bystander := f.local(start, files{"y": "1\n"})

	integration := f.joinCleanly(Joining{Onto: start, Add: commits{bystander, left}, AlwaysCommit: true})
	accepting := Joining{Onto: integration, Add: commits{right}, Within: commits{bystander, left}, AlwaysCommit: true}
	_, clash := f.join(accepting)
	equal(t, clash, &Clash{Ours: commits{left}, Theirs: right, Paths: []string{"x"}})
	_, same := f.join(Joining{Onto: start, Add: commits{left, right}})
	equal(t, same, clash)

	resolution := f.resolve(clash, "both\n")
	accepting.Add = append(accepting.Add, resolution)
	integration = f.joinCleanly(accepting)
	baseline := f.joinCleanly(Joining{Onto: start, Add: commits{left, right, resolution}})
	equal(t, f.filesOf(TreeOf(baseline)), files{"x": "both\n"})

	fanIn := f.local(baseline, files{"x": "both, improved\n"})
	integration = f.joinCleanly(Joining{Onto: integration, Add: commits{fanIn}, AlwaysCommit: true})
	equal(t, f.filesOf(TreeOf(integration)), files{"x": "both, improved\n", "y": "1\n"})
}

func TestThreeResultsConflictInOneFile(t *testing.T) {
	f := newFixture(t)
	start := f.local("", files{"x": "0\n"})
	a, b, c := f.local(start, files{"x": "a\n"}), f.local(start, files{"x": "b\n"}), f.local(start, files{"x": "c\n"})

	_, clash := f.join(Joining{Onto: start, Add: commits{a, b, c}})
	equal(t, clash, &Clash{Ours: commits{a}, Theirs: b, Paths: []string{"x"}})
	ab := f.resolve(clash, "ab\n")
	_, clash = f.join(Joining{Onto: start, Add: commits{a, b, c, ab}})
	equal(t, clash, &Clash{Ours: commits{c}, Theirs: ab, Paths: []string{"x"}})
	abc := f.resolve(clash, "abc\n")
	equal(t, f.joinCleanly(Joining{Onto: start, Add: commits{a, b, c, ab, abc}}), abc)

	// The integration branch meets the same two pairs, one result at a time.
	integration := f.joinCleanly(Joining{Onto: start, Add: commits{a}, AlwaysCommit: true})
	integration = f.joinCleanly(Joining{Onto: integration, Add: commits{b, ab}, AlwaysCommit: true})
	_, clash = f.join(Joining{Onto: integration, Add: commits{c}, Within: commits{a, b, ab}})
	equal(t, clash, &Clash{Ours: commits{ab}, Theirs: c, Paths: []string{"x"}})
	integration = f.joinCleanly(Joining{Onto: integration, Add: commits{c, abc}, AlwaysCommit: true})
	equal(t, f.filesOf(TreeOf(integration)), files{"x": "abc\n"})
}

func TestClashWithACommitOfNoResult(t *testing.T) {
	f := newFixture(t)
	start := f.local("", files{"x": "0\n"})
	accepted, first, second := f.local(start, files{"a": "1"}), f.local(start, files{"b": "1"}), f.local(start, files{"x": "task\n"})
	pushed := f.local(accepted, files{"x": "person\n"})
	joining := Joining{Onto: pushed, Add: commits{first, second}, Within: commits{accepted}}
	_, clash := f.join(joining)
	equal(t, clash, &Clash{Ours: commits{pushed, first}, Theirs: second, Paths: []string{"x"}})
	resolution := f.resolve(clash, "both\n")
	joining.Add = append(joining.Add, resolution)
	equal(t, f.joinCleanly(joining), resolution)
}
