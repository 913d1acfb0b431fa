package git

import (
	"strings"
)

const (
	emptyTree   = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
	cachedDiffs = 2000
)

// FileStatus is what a diff does to a file, in GitHub's words.
type FileStatus string

// The statuses of a file.
const (
	Added       FileStatus = "added"
	Removed     FileStatus = "removed"
	Modified    FileStatus = "modified"
	Renamed     FileStatus = "renamed"
	TypeChanged FileStatus = "changed"
)

var fileStatuses = map[byte]FileStatus{'A': Added, 'D': Removed, 'M': Modified, 'R': Renamed, 'T': TypeChanged}

// File is one file of a diff.
type File struct {
	Path, OldPath        string // OldPath is set for a rename
	SHA                  string
	Status               FileStatus
	Additions, Deletions int
	Patch                string // the hunks alone; empty for a binary file
	Text                 string // as git prints it, with its header
}

// Diff lists what changed between two commits. A nil from has no files.
func (r *Repo) Diff(from, to *Commit) ([]File, error) {
	key, fromTree := [2]*Commit{from, to}, emptyTree
	if from != nil {
		fromTree = from.Tree
	}
	if files, ok := r.diffs[key]; ok || fromTree == to.Tree {
		return files, nil
	}
	output, err := r.run(nil, "diff-tree", "-r", "-M", "-z", "--raw", "--patch", fromTree, to.Tree)
	if err != nil {
		return nil, err
	}
	if len(r.diffs) >= cachedDiffs {
		clear(r.diffs)
	}
	r.diffs[key] = parseDiff(output)
	return r.diffs[key], nil
}

// parseDiff reads NUL-separated raw entries, followed by a patch section for each.
func parseDiff(output string) []File {
	const header = "diff --git "
	raw, patches, _ := strings.Cut(output, "\x00\x00")
	fields := strings.Split(raw, "\x00")
	sections := strings.Split("\n"+strings.TrimSuffix(patches, "\n"), "\n"+header)[1:]
	var files []File
	for len(fields) > 1 {
		entry := strings.Fields(fields[0])
		oldSHA, newSHA, letter := entry[2], entry[3], entry[4][0]
		file := File{Path: fields[1], SHA: newSHA, Status: fileStatuses[letter]}
		fields = fields[2:]
		count := 1
		switch letter {
		case 'D':
			file.SHA = oldSHA
		case 'R':
			file.OldPath, file.Path, fields = file.Path, fields[0], fields[1:]
		case 'T':
			count = 2 // printed as a removal and an addition
		}
		for _, section := range sections[:count] {
			file.Text += header + section + "\n"
			if at := strings.Index(section, "\n@@ "); at >= 0 {
				file.Patch += section[at:]
			}
		}
		sections = sections[count:]
		file.Additions, file.Deletions = strings.Count(file.Patch, "\n+"), strings.Count(file.Patch, "\n-")
		file.Patch = strings.TrimPrefix(file.Patch, "\n")
		files = append(files, file)
	}
	return files
}

// IDAt returns the id of the file or folder that a commit has at a path, or "".
func (r *Repo) IDAt(c *Commit, path string) string {
	if object := r.At(c, path); object != nil {
		return object.SHA
	}
	return ""
}

// ChangedUnder lists the files in a folder that differ between two commits. A nil from has no files.
func (r *Repo) ChangedUnder(from, to *Commit, folder string) ([]string, error) {
	fromTree := emptyTree
	if from != nil {
		fromTree = from.Tree
	}
	output, err := r.run(nil, "diff-tree", "-r", "-z", "--name-only", fromTree, to.Tree, "--", folder)
	return strings.FieldsFunc(output, func(c rune) bool { return c == 0 }), err
}
