package pages

import (
	"fmt"
	"strconv"
	"strings"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"sluice/standin/internal/git"
)

// maxDiffLines keeps a page with a huge diff usable.
const maxDiffLines = 5000

func (v *visit) compare() error {
	both := v.r.PathValue("rest")
	base, head, fromMergeBase := strings.Cut(both, "...")
	if !fromMergeBase {
		base, head, _ = strings.Cut(both, "..")
	}
	commits, files := v.readChanges(base, head, fromMergeBase)
	return v.show("Comparing changes",
		h.H1(g.Text("Comparing changes")),
		h.P(g.Text("From "), branchName(base), g.Text(" to "), branchName(head)),
		v.commitList(commits),
		changedFiles(files, false),
	)
}

// readChanges compares head with base itself, or with the commit where the two parted.
func (v *visit) readChanges(baseName, headName string, fromMergeBase bool) (commits []*git.Commit, files []git.File) {
	v.readGit(func(repo *git.Repo) (err error) {
		base, head := repo.Resolve(baseName), repo.Resolve(headName)
		if base == nil || head == nil {
			return errNoRevision
		}
		comparison := git.Compare(base, head)
		if fromMergeBase {
			base = comparison.MergeBase
		}
		commits = comparison.Ahead
		files, err = repo.Diff(base, head)
		return err
	})
	return commits, files
}

// changedFiles shows each file's diff, as far as there is room.
func changedFiles(files []git.File, commentable bool) g.Node {
	shown := g.Group{h.H2(h.ID("files"), g.Text("Files changed "), muted(strconv.Itoa(len(files))))}
	room := maxDiffLines
	for _, file := range files {
		var diff g.Node
		switch {
		case file.Patch == "":
			diff = remark(g.Text("No text changed."))
		case strings.Count(file.Patch, "\n") >= room:
			diff = remark(g.Text("This diff is too long to show. Clone the repository to read it."))
		default:
			lines := git.NumberLines(file.Patch)
			diff, room = diffTable(file.Path, lines, commentable), room-len(lines)
		}
		shown = append(shown, h.Details(h.Class("box file"), h.Open(), fileSummary(file), diff))
	}
	return shown
}

func fileSummary(file git.File) g.Node {
	return h.Summary(
		h.B(g.If(file.OldPath != "", g.Text(file.OldPath+" → ")), g.Text(file.Path)), space,
		muted(string(file.Status)), space,
		span("plus", fmt.Sprint("+", file.Additions)), space,
		span("minus", fmt.Sprint("−", file.Deletions)),
	)
}

func diffTable(path string, lines []git.Line, commentable bool) g.Node {
	return h.Table(h.Class("diff"), g.Map(lines, func(line git.Line) g.Node {
		return h.Tr(h.Class(string(line.Kind)),
			lineNumber(line.Old),
			lineNumber(line.New),
			h.Td(h.Class("code"), g.If(commentable, addCommentButton(path, line)), g.Text(line.Text)),
		)
	}))
}

func lineNumber(number int) g.Node {
	return h.Td(h.Class("number"), g.If(number != 0, g.Text(strconv.Itoa(number))))
}
