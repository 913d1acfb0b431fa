package pages

import (
	"strings"

	"sluice/gh/standin/internal/git"
)

// maxDiffLines keeps a page with a huge diff usable.
const maxDiffLines = 5000

// changes are the commits and the diff between two commits.
type changes struct {
	Commits     []*git.Commit
	Files       []diffFile
	Commentable bool
}

type diffFile struct {
	git.File
	Lines []git.Line // none if it is binary, only renamed or too long
}

// readChanges compares head with base itself, or with the commit where the two parted.
func (v *visit) readChanges(baseName, headName string, fromMergeBase bool) (found changes, err error) {
	err = v.server.ReadGit(func(repo *git.Repo) error {
		base, head := repo.Resolve(baseName), repo.Resolve(headName)
		if base == nil || head == nil {
			return errNoRevision
		}
		comparison := git.Compare(base, head)
		if fromMergeBase {
			base = comparison.MergeBase
		}
		found.Commits = comparison.Ahead
		found.Files, err = readDiff(repo, base, head)
		return err
	})
	return found, err
}

func readDiff(repo *git.Repo, from, to *git.Commit) ([]diffFile, error) {
	files, err := repo.Diff(from, to)
	var shown []diffFile
	room := maxDiffLines
	for _, file := range files {
		var lines []git.Line
		if strings.Count(file.Patch, "\n") < room {
			lines = git.NumberLines(file.Patch)
		}
		shown, room = append(shown, diffFile{file, lines}), room-len(lines)
	}
	return shown, err
}
