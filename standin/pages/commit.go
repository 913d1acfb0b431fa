package pages

import (
	"net/http"
	"strings"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"sluice/standin/internal/git"
)

var errNoRevision = refusal{http.StatusNotFound, "There is no such branch or commit. A branch may have been deleted."}

func (v *visit) commit() error {
	var commit *git.Commit
	var files []git.File
	v.readGit(func(repo *git.Repo) (err error) {
		if commit = repo.Resolve(v.r.PathValue("rest")); commit == nil {
			return errNoRevision
		}
		files, err = repo.Diff(commit.FirstParent(), commit)
		return err
	})
	if v.err != nil {
		return v.err
	}
	checks := v.readChecks(commit.SHA)
	return v.show(subject(commit),
		h.H1(g.Text(subject(commit))),
		v.commitPanel(commit),
		g.If(len(checks) > 0, v.checkList(checks)),
		changedFiles(files, false),
	)
}

func (v *visit) commitPanel(commit *git.Commit) g.Node {
	return h.Section(h.Class("box"),
		h.Header(h.Class("row"),
			h.B(g.Text(commit.Author.Name)),
			timestamp(commit.Author.When),
			h.Span(h.Class("grow muted"), g.Map(commit.Parents, func(parent *git.Commit) g.Node {
				return g.Group{g.Text("parent "), v.commitLink(parent), space}
			})),
			h.A(h.Href(v.link("/tree/", commit.SHA)), g.Text("Browse files")),
			h.Code(g.Text(commit.SHA)),
		),
		h.Pre(g.Text(commit.Message)),
	)
}

func (v *visit) commitList(commits []*git.Commit) g.Node {
	return listPanel("commits", "Commits", g.Map(commits, v.commitRow), g.Text("None."))
}

func (v *visit) commitRow(commit *git.Commit) g.Node {
	return h.Div(h.Class("item row"), span("grow", subject(commit)), muted(commit.Author.Name), v.commitLink(commit))
}

func (v *visit) commitLink(commit *git.Commit) g.Node {
	return h.A(h.Href(v.link("/commit/", commit.SHA)), shortSHA(commit.SHA))
}

func subject(commit *git.Commit) string {
	first, _, _ := strings.Cut(commit.Message, "\n")
	return first
}
