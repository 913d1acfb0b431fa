package rules_test

import (
	"fmt"
	"slices"
	"strings"

	"sluice/workflow"
)

// change is one edit of one file, written PATH@N.
type change string

func (c change) path() string {
	path, _, _ := strings.Cut(string(c), "@")
	return path
}

type commit struct {
	parents  []workflow.Commit
	changes  []change // its own and its ancestors'
	byPerson bool
	marked   bool // it starts no CI
}

// git is a repository in which a commit is a set of changes. Two commits conflict where each
// has a change to the same file that the other lacks.
type git struct {
	commits  map[workflow.Commit]commit
	branches map[string]workflow.Commit
	made     []change
	copies   int
}

const root workflow.Commit = "c0"

func newGit() *git {
	return &git{commits: map[workflow.Commit]commit{root: {}}, branches: map[string]workflow.Commit{"main": root}}
}

func (g *git) edit(paths ...string) []change {
	first := len(g.made)
	for _, path := range paths {
		g.made = append(g.made, change(fmt.Sprintf("%s@%d", path, len(g.made)+1)))
	}
	return slices.Clone(g.made[first:])
}

func (g *git) commit(changes []change, parents ...workflow.Commit) workflow.Commit {
	id := workflow.Commit(fmt.Sprint("c", len(g.commits)-g.copies))
	all := slices.Concat(changes, g.changes(parents...))
	slices.Sort(all)
	g.commits[id] = commit{parents: parents, changes: slices.Compact(all)}
	return id
}

// push is a person's commit on a branch.
func (g *git) push(branch string, changes []change, merged ...workflow.Commit) {
	id := g.commit(changes, append([]workflow.Commit{g.branches[branch]}, merged...)...)
	made := g.commits[id]
	made.byPerson = true
	g.commits[id], g.branches[branch] = made, id
}

func (g *git) changes(ids ...workflow.Commit) []change {
	var all []change
	for _, id := range ids {
		all = append(all, g.commits[id].changes...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// added returns the changes that one commit has and the other lacks.
func (g *git) added(from, to workflow.Commit) []change {
	return only(g.commits[to].changes, func(c change) bool { return !slices.Contains(g.commits[from].changes, c) })
}

func (g *git) same(a, b workflow.Commit) bool { return slices.Equal(g.changes(a), g.changes(b)) }

func (g *git) diff(from, to workflow.Commit) []workflow.FileChange {
	return slices.Compact(each(g.added(from, to), func(c change) workflow.FileChange {
		return workflow.FileChange{Path: c.path(), Kind: workflow.Modified}
	}))
}

// holds reports whether id is the tip or one of its ancestors.
func (g *git) holds(tip, id workflow.Commit) bool {
	seen := map[workflow.Commit]bool{}
	var visit func(workflow.Commit) bool
	visit = func(at workflow.Commit) bool {
		if seen[at] {
			return false
		}
		seen[at] = true
		return at == id || slices.ContainsFunc(g.commits[at].parents, visit)
	}
	return visit(tip)
}

func (g *git) conflicts(ours, theirs workflow.Commit) []string {
	touched := each(g.added(theirs, ours), change.path)
	return slices.Compact(only(each(g.added(ours, theirs), change.path), func(path string) bool { return slices.Contains(touched, path) }))
}

// independent drops the commits that another one holds.
func (g *git) independent(ids []workflow.Commit) []workflow.Commit {
	var kept []workflow.Commit
	for _, id := range ids {
		if !slices.Contains(kept, id) && !slices.ContainsFunc(ids, func(other workflow.Commit) bool { return other != id && g.holds(other, id) }) {
			kept = append(kept, id)
		}
	}
	return kept
}

// join merges pieces into onto. For a clash it blames a single commit where it can.
func (g *git) join(onto workflow.Commit, pieces, within []workflow.Commit) (workflow.Commit, *workflow.Clash) {
	pieces = g.independent(append([]workflow.Commit{onto}, pieces...))
	first := slices.IndexFunc(pieces, func(piece workflow.Commit) bool { return g.holds(piece, onto) })
	pieces = slices.Concat(pieces[first:first+1], pieces[:first], pieces[first+1:])
	tip := pieces[0]
	for n, piece := range pieces[1:] {
		paths := g.conflicts(tip, piece)
		if len(paths) == 0 {
			tip = g.commit(nil, tip, piece)
			continue
		}
		joined := only(pieces[:n+1], func(id workflow.Commit) bool { return id != onto })
		for _, ours := range slices.Concat(g.independent(within), joined) {
			if paths := g.conflicts(ours, piece); len(paths) > 0 {
				return "", &workflow.Clash{Ours: []workflow.Commit{ours}, Theirs: piece, Paths: paths}
			}
		}
		return "", &workflow.Clash{Ours: append([]workflow.Commit{onto}, joined...), Theirs: piece, Paths: paths}
	}
	return tip, nil
}

func only[T any](all []T, test func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(v T) bool { return !test(v) })
}

func each[T, U any](all []T, f func(T) U) []U {
	var out []U
	for _, v := range all {
		out = append(out, f(v))
	}
	return out
}
