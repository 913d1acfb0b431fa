package repo

import (
	"context"
	"path"
	"slices"
	"strconv"
	"strings"

	"sluice/lists"
	"sluice/workflow"
)

// ReadFolder returns the files that are directly in one of a commit's folders, by their paths. The folder ends in a slash.
func (m *Mirror) ReadFolder(ctx context.Context, commit workflow.Commit, folder string) (map[string][]byte, error) {
	return m.ReadFiles(ctx, commit, folder)
}

// ReadFiles returns those of the files that a commit has, by their paths.
func (m *Mirror) ReadFiles(ctx context.Context, commit workflow.Commit, paths ...string) (map[string][]byte, error) {
	if err := checkIDs(commit); err != nil {
		return nil, err
	}
	listed, err := m.git(append([]string{"ls-tree", "-z", string(commit), "--"}, paths...)...).output(ctx)
	entries := lists.Keep(lists.Map(splitNUL(listed), func(record string) treeEntry { return treeEntry(record) }), treeEntry.isBlob)
	if err != nil || len(entries) == 0 {
		return nil, err
	}
	contents, err := m.readBlobs(ctx, lists.Map(entries, treeEntry.id))
	files := map[string][]byte{}
	for n, content := range contents {
		files[entries[n].path()] = []byte(content)
	}
	return files, err
}

// ReadMatching returns a commit's files whose paths match one of the patterns of [path.Match].
func (m *Mirror) ReadMatching(ctx context.Context, commit workflow.Commit, patterns []string) (map[string][]byte, error) {
	entries, err := m.listTree(ctx, TreeOf(commit))
	paths := lists.Keep(lists.Map(entries, treeEntry.path), func(name string) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool {
			matches, _ := path.Match(pattern, name)
			return matches
		})
	})
	if err != nil || len(paths) == 0 {
		return nil, err
	}
	return m.ReadFiles(ctx, commit, paths...)
}

func (e treeEntry) isBlob() bool { return strings.Fields(string(e))[1] == "blob" }

// readBlobs returns the contents of blobs that are here, in the order of their ids.
func (m *Mirror) readBlobs(ctx context.Context, ids []string) (contents []string, err error) {
	out, err := m.git("cat-file", "--batch=%(objectsize)", "--buffer").input(lines(ids)).output(ctx)
	for err == nil && out != "" { // SIZE LF CONTENT LF
		var size int
		header, rest, _ := strings.Cut(out, "\n")
		if size, err = strconv.Atoi(header); err == nil {
			contents, out = append(contents, rest[:size]), rest[size+1:]
		}
	}
	return contents, err
}
