package repo

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sluice/workflow"
)

type commits = []workflow.Commit

func TestCommit(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	a, b := f.local("", files{"a": "1"}), f.local("", files{"a": "2"})
	message := "-F $(x)\n\n# not a comment\nparent " + string(unknown) + "\n\nSluice-Task: 1/2/3"
	description := NewCommit{Tree: TreeOf(a), Parents: commits{b, a}, Message: message + "\x00", Author: author, At: noon}
	commit := must(f.Commit(ctx, description))(t)
	equal(t, must(f.Commit(ctx, description))(t), commit)
	equal(t, messageOf(t, f.Mirror, commit), message)
	equal(t, must(f.Parents(ctx, commit))(t), commits{b, a})
	equal(t, git(t, f.dir, "", "log", "-1", "--format=%an %ce %cI", string(commit))[:47], "sluice[bot] bot@example.com 2026-01-02T12:00:00")
	equal(t, must(f.SameTree(ctx, TreeOf(commit), TreeOf(a)))(t), true)
	equal(t, must(f.SameTree(ctx, TreeOf(commit), TreeOf(b)))(t), false)
	equal(t, must(f.IsAncestor(ctx, a, commit))(t), true)
	equal(t, must(f.IsAncestor(ctx, commit, a))(t), false)

	_, err := f.IsAncestor(ctx, unknown, a)
	failsWith(t, err, string(unknown))
	_, err = f.Parents(ctx, unknown)
	failsWith(t, err, string(unknown))
	_, err = f.Merge(ctx, unknown, a)
	failsWith(t, err, string(unknown))
}

func TestChanges(t *testing.T) {
	f := newFixture(t)
	long := strings.Repeat("a line that stays\n", 20)
	from := f.local("", files{"edited": "1\n2\n", "old": long, "removed": "x\n", "script": "sh\n"})
	to := f.local(from, files{
		":\tü\n": "new\n", "edited": "1\n3\n4\n", "image": "\x00\x01", "old": gone, "new": long + "more\n", "removed": gone, "script": "100755>sh\n",
	})
	equal(t, must(f.Changes(t.Context(), from, to))(t), []workflow.FileChange{
		{Path: ":\tü\n", Kind: workflow.Added, Added: 1},
		{Path: "edited", Kind: workflow.Modified, Added: 2, Removed: 1},
		{Path: "image", Kind: workflow.Added, Binary: true},
		{Path: "new", From: "old", Kind: workflow.Renamed, Added: 1},
		{Path: "removed", Kind: workflow.Removed, Removed: 1},
		{Path: "script", Kind: workflow.Modified},
	})
	equal(t, must(f.Changes(t.Context(), to, to))(t), nil)
}

func TestContains(t *testing.T) {
	f := newFixture(t)
	const key = "BEGIN\nfirstHalf\nsecondHalf\nEND\n"
	old := "hunter2\n" + strings.Repeat("filler\n", 9)
	from := f.local("", files{"old": old, "key": "BEGIN\ndummy\nEND\n"})
	for name, c := range map[string]struct {
		changes files
		want    bool
	}{
		"text":           {files{"a": "x=hunter2"}, true},
		"binary":         {files{"a": "\x00hunter2\x00"}, true},
		"hidden":         {files{"a": "hunter2", ".gitattributes": "* -diff"}, true},
		"name":           {files{"hunter2": ""}, true},
		"symlink":        {files{"a": "120000>hunter2"}, true},
		"key with CRLF":  {files{"a": strings.ReplaceAll(key, "\n", "\r\n")}, true},
		"key replaced":   {files{"key": key}, true},
		"already there":  {files{"old": old + "more\n"}, false},
		"moved":          {files{"old": gone, "new": old}, false},
		"removed":        {files{"old": gone}, false},
		"over two lines": {files{"a": "hunt\ner2"}, false},
	} {
		if got := must(f.Contains(t.Context(), from, f.local(from, c.changes), []string{"", "hunter2", key}))(t); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestSecretSpansWrites(t *testing.T) {
	for size := 1; size < 20; size++ {
		search := newPatchSearch([]string{"one\ntwo"})
		for chunk := range slices.Chunk([]byte("@@ -1 +1 @@\n-gone\n+x one\r\n+two x\n+last\n"), size) {
			must(search.Write(chunk))(t)
		}
		equal(t, search.found, true)
	}
}

func TestConflictIsResolved(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	const odd, lookalike = ":(x)*\n", "Heading\n=======\n<<<<<<< an example\n"
	base := f.local("", files{odd: "0\r\n", "doc": lookalike + "0\n", "dropped": "0\n", ".gitattributes": "* merge=undefined"})
	ours := f.local(base, files{odd: "1\r\n", "doc": lookalike + "1\n", "dropped": "1\n", "ours": "1"})
	theirs := f.local(base, files{odd: "2\r\n", "doc": lookalike + "2\n", "dropped": gone})
	merged := must(f.Merge(ctx, ours, theirs))(t)
	equal(t, merged.Conflicts, []string{odd, "doc", "dropped"})
	unresolved := func(tree Tree) []string { return must(f.Unresolved(ctx, tree, ours, theirs, merged.Conflicts))(t) }
	equal(t, unresolved(merged.Tree), []string{odd, "doc"})
	equal(t, unresolved(TreeOf(ours)), nil)
	equal(t, unresolved(TreeOf(f.local(ours, files{odd: "1\r\n=======\r\n2\r\n"}))), []string{odd})

	resolved := must(f.Overlay(ctx, merged.Tree, theirs, merged.Conflicts))(t)
	equal(t, f.filesOf(resolved), files{odd: "2\r\n", "doc": lookalike + "2\n", "ours": "1", ".gitattributes": "* merge=undefined"})
	equal(t, unresolved(resolved), nil)
}

func TestOverlayTakesFolders(t *testing.T) {
	f := newFixture(t)
	tree := TreeOf(f.local("", files{"dir/a": "1", "dir/b": "1", "dirty": "1", "was-file": "1"}))
	from := f.local("", files{"dir/a": "100755>2", "dirty": "2", "was-file/x": "2"})
	equal(t, f.filesOf(must(f.Overlay(t.Context(), tree, from, []string{"dir", "was-file/x", "/absent"}))(t)),
		files{"dir/a": "100755>2", "dirty": "1", "was-file/x": "2"})
}

func TestReplayIgnoresHistory(t *testing.T) {
	f := newFixture(t)
	start := f.local("", files{"a": "0"})
	base := f.local(start, files{"rejected": "x"})
	work := f.local(base, files{"work": "x", "a": "1"})
	merged := must(f.Replay(t.Context(), base, f.local(start, files{"other": "x"}), work))(t)
	equal(t, merged.Conflicts, nil)
	equal(t, f.filesOf(merged.Tree), files{"a": "1", "other": "x", "work": "x"})
	equal(t, must(f.Replay(t.Context(), base, f.local(start, files{"a": "2"}), work))(t).Conflicts, []string{"a"})
}

func TestBundleCarriesWorkToAReplica(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	long := strings.Repeat("a line that stays\n", 200)
	start := f.commit("main", "", files{"a": long})
	check(t, f.Need(ctx, start))
	tip := f.local(f.local(start, files{"a": long + "1"}), files{"b": "2"})
	for _, since := range (commits{start, ""}) {
		var bundle bytes.Buffer
		check(t, f.Bundle(ctx, &bundle, tip, since))
		replica := f.replica()
		failsWith(t, replica.Unbundle(ctx, bytes.NewReader(bundle.Bytes()[:bundle.Len()-30])), "index-pack")
		equal(t, must(replica.missing(ctx, commits{tip}))(t), commits{tip})
		check(t, replica.Unbundle(ctx, bytes.NewReader(bundle.Bytes())))
		equal(t, git(t, replica.dir, "", "show", string(tip)+":a"), long+"1")

		file := filepath.Join(t.TempDir(), "work.bundle")
		check(t, os.WriteFile(file, bundle.Bytes(), 0o600))
		git(t, f.origin, "", "bundle", "verify", file)
	}
	failsWith(t, f.Unbundle(ctx, strings.NewReader("something else\n")), "signature")
	failsWith(t, f.Unbundle(ctx, strings.NewReader("")), "read a git bundle")
}
