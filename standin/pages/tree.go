package pages

import (
	"bytes"
	"path"
	"strings"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"sluice/standin/internal/git"
)

const (
	maxFileBytes  = 1 << 20
	recentCommits = 10
)

// tree shows a folder or a file, as of a branch or commit.
func (v *visit) tree() error {
	address := strings.TrimSuffix(v.r.PathValue("rest"), "/")
	var content g.Group
	v.readGit(func(repo *git.Repo) error {
		commit, revision, file := splitAddress(repo, address)
		if commit == nil {
			return errNoRevision
		}
		object := repo.At(commit, file)
		if object == nil {
			return errNotFound
		}
		content = g.Group{
			h.H1(h.A(h.Href(v.link("/tree/", revision)), g.Text(revision)), space, g.Text(file)),
			h.Section(h.ID("tree"), h.Class("box"), v.folderOrFile(address, object)),
			g.If(file == "", v.commitList(history(commit))),
		}
		return nil
	})
	return v.show(address, content)
}

// splitAddress finds where the revision ends and the file's path starts: both may hold slashes.
func splitAddress(repo *git.Repo, address string) (commit *git.Commit, revision, file string) {
	segments := strings.Split(address, "/")
	for n := 1; n <= len(segments) && commit == nil; n++ {
		revision, file = path.Join(segments[:n]...), path.Join(segments[n:]...)
		commit = repo.Resolve(revision)
	}
	return commit, revision, file
}

func history(commit *git.Commit) (commits []*git.Commit) {
	for ; commit != nil && len(commits) < recentCommits; commit = commit.FirstParent() {
		commits = append(commits, commit)
	}
	return commits
}

func (v *visit) folderOrFile(address string, object *git.Object) g.Node {
	switch {
	case object.Type == "tree":
		return g.Map(object.Entries(), func(entry git.Entry) g.Node {
			name := g.Group{g.Text(entry.Name), g.If(entry.Mode == "40000", g.Text("/"))}
			return h.Div(h.Class("item"), h.A(h.Href(v.link("/tree/", address, "/", entry.Name)), name))
		})
	case len(object.Data) > maxFileBytes || bytes.IndexByte(object.Data, 0) >= 0:
		return h.Pre(g.Text("This file is binary or too large to show. Clone the repository to read it."))
	}
	return h.Pre(verbatim(string(object.Data)))
}

func (v *visit) branches() error {
	var rows g.Group
	v.readGit(func(repo *git.Repo) error {
		rows = g.Map(repo.RefsUnder(git.Heads), func(ref string) g.Node {
			return v.branchRow(strings.TrimPrefix(ref, git.Heads), repo.Resolve(ref))
		})
		return nil
	})
	return v.show("Branches", listPanel("branches", "Branches", rows))
}

func (v *visit) branchRow(name string, tip *git.Commit) g.Node {
	return h.Div(h.Class("item row"), v.branchLink(name, h.Class("grow")), muted(subject(tip)), v.commitLink(tip))
}

func (v *visit) branchLink(name string, attributes ...g.Node) g.Node {
	return h.A(g.Group(attributes), h.Href(v.link("/tree/", name)), branchName(name))
}
