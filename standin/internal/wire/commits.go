package wire

import (
	"encoding/base64"
	"net/url"
	"path"
	"slices"
	"strings"

	"sluice/standin/internal/git"
	"sluice/standin/internal/model"
)

func signature(s git.Signature) Object {
	return Object{"name": s.Name, "email": s.Email, "date": Time(s.When)}
}

func (r Renderer) commitLinks(c *git.Commit) Object {
	return Object{"sha": c.SHA, "url": r.API("/commits/%s", c.SHA), "html_url": r.Page("/commit/%s", c.SHA)}
}

func verification(c *git.Commit) Object {
	shown := Object{"verified": c.Verified(), "reason": "unsigned", "signature": OrNull(c.Signature), "payload": OrNull(c.Payload), "verified_at": nil}
	if c.Verified() {
		return shown.With(Object{"reason": "valid", "verified_at": Time(c.Committer.When)})
	} else if c.Signature != "" {
		shown["reason"] = "unknown_key"
	}
	return shown
}

func (r Renderer) commitData(c *git.Commit) Object {
	return Object{
		"url": r.API("/git/commits/%s", c.SHA), "message": c.Message,
		"author": signature(c.Author), "committer": signature(c.Committer),
		"tree":         Object{"sha": c.Tree, "url": r.API("/git/trees/%s", c.Tree)},
		"verification": verification(c),
	}
}

func simpleCommit(c *git.Commit) Object {
	who := func(s git.Signature) Object { return Object{"name": s.Name, "email": s.Email} }
	return Object{
		"id": c.SHA, "tree_id": c.Tree, "message": c.Message, "timestamp": Time(c.Committer.When),
		"author": who(c.Author), "committer": who(c.Committer),
	}
}

// GitCommit renders a commit as the git database endpoints do.
func (r Renderer) GitCommit(c *git.Commit) Object {
	return r.commitLinks(c).With(r.commitData(c)).With(Object{"node_id": "C_" + c.SHA, "parents": List(c.Parents, r.commitLinks)})
}

// Commit renders a commit without its files.
func (r Renderer) Commit(c *git.Commit) Object {
	return r.commitLinks(c).With(Object{
		"node_id": "C_" + c.SHA, "comments_url": r.API("/commits/%s/comments", c.SHA),
		"commit": r.commitData(c).With(Object{"comment_count": 0}), "parents": List(c.Parents, r.commitLinks),
		"author": r.User(r.Hub.UserByEmail(c.Author.Email)), "committer": r.User(r.Hub.UserByEmail(c.Committer.Email)),
	})
}

func countLines(files []git.File) (additions, deletions int) {
	for _, file := range files {
		additions += file.Additions
		deletions += file.Deletions
	}
	return additions, deletions
}

// Stats sums up a diff.
func Stats(files []git.File) Object {
	additions, deletions := countLines(files)
	return Object{"additions": additions, "deletions": deletions, "total": additions + deletions}
}

// Files renders the files of a diff that ends at head.
func (r Renderer) Files(files []git.File, head *git.Commit) []Object {
	return List(files, func(f git.File) Object {
		at := escapePath(f.Path)
		return Object{
			"sha": f.SHA, "filename": f.Path, "status": f.Status,
			"additions": f.Additions, "deletions": f.Deletions, "changes": f.Additions + f.Deletions,
			"blob_url": r.Page("/blob/%s/%s", head.SHA, at), "raw_url": r.Page("/raw/%s/%s", head.SHA, at),
			"contents_url": r.API("/contents/%s?ref=%s", at, head.SHA),
		}.WithOptional(Object{"patch": f.Patch, "previous_filename": f.OldPath})
	})
}

// Comparison renders how head stands to base, without its lists of commits and files.
func (r Renderer) Comparison(base, head *git.Commit, c git.Comparison) Object {
	status := "identical"
	switch ahead, behind := len(c.Ahead) > 0, c.Behind > 0; {
	case ahead && behind:
		status = "diverged"
	case ahead:
		status = "ahead"
	case behind:
		status = "behind"
	}
	page := r.Page("/compare/%s...%s", base.SHA, head.SHA)
	return Object{
		"url": r.API("/compare/%s...%s", base.SHA, head.SHA), "html_url": page, "permalink_url": page,
		"diff_url": page + ".diff", "patch_url": page + ".patch",
		"base_commit": r.Commit(base), "merge_base_commit": r.Commit(c.MergeBase),
		"status": status, "ahead_by": len(c.Ahead), "behind_by": c.Behind, "total_commits": len(c.Ahead),
	}
}

// Ref renders a ref that exists.
func (r Renderer) Ref(ref string) Object { return r.RefAt(ref, r.Repo.Git.Refs()[ref]) }

// RefAt renders a ref as it is, or was, at that object.
func (r Renderer) RefAt(ref, sha string) Object {
	kind := "commit"
	if !strings.HasPrefix(ref, git.Heads) {
		kind = r.Repo.Git.Object(sha).Type
	}
	return Object{
		"ref": ref, "node_id": "REF_" + base64.RawURLEncoding.EncodeToString([]byte(ref)), "url": r.API("/git/%s", escapePath(ref)),
		"object": Object{"type": kind, "sha": sha, "url": r.API("/git/%ss/%s", kind, sha)},
	}
}

// ListedBranch renders a branch, given by its full ref, as the list of branches does.
func (r Renderer) ListedBranch(ref string) Object {
	name := strings.TrimPrefix(ref, git.Heads)
	return Object{"name": name, "commit": r.commitLinks(r.Repo.Git.Branch(name)), "protected": r.Repo.Protected(name)}
}

// Branch renders a branch that exists.
func (r Renderer) Branch(name string) Object {
	self := r.API("/branches/%s", escapePath(name))
	return r.ListedBranch(git.Heads + name).With(Object{
		"commit": r.Commit(r.Repo.Git.Branch(name)), "_links": Object{"self": self, "html": r.Page("/tree/%s", escapePath(name))},
		"protection": protectionSummary(r.Repo.Protections[name]), "protection_url": self + "/protection",
	})
}

// protectionSummary is all that a token without `administration` learns of a protection, which may be nil.
func protectionSummary(rule *model.Protection) Object {
	checks := RequiredChecks(nil).With(Object{"enforcement_level": "off"})
	if rule != nil && len(rule.Checks) > 0 {
		checks = RequiredChecks(rule.Checks).With(Object{"enforcement_level": "non_admins"})
	}
	return Object{"enabled": rule != nil, "required_status_checks": checks}
}

// RequiredChecks renders the checks that a protection asks for.
func RequiredChecks(checks []model.RequiredCheck) Object {
	return Object{
		"contexts": List(checks, func(check model.RequiredCheck) string { return check.Context }),
		"checks": List(checks, func(check model.RequiredCheck) Object {
			return Object{"context": check.Context, "app_id": OrNull(check.App)}
		}),
	}
}

// Activity renders one change of a branch.
func (r Renderer) Activity(a *model.Activity) Object {
	return identity("PSH", a.ID).With(Object{
		"ref": a.Ref, "before": a.Old, "after": a.New, "timestamp": Time(a.Created),
		"activity_type": a.Type, "actor": r.User(a.Actor),
	})
}

// Entry renders a file or folder as a folder's listing does.
func (r Renderer) Entry(ref, at string, object *git.Object) Object {
	self := r.API("/contents/%s?ref=%s", escapePath(at), url.QueryEscape(ref))
	page, stored := r.Page("/%s/%s", object.Type, escapePath(ref+"/"+at)), r.API("/git/%ss/%s", object.Type, object.SHA)
	entry := Object{
		"name": path.Base(at), "path": at, "sha": object.SHA, "type": "dir", "size": 0, "download_url": nil,
		"url": self, "html_url": page, "git_url": stored, "_links": Object{"self": self, "html": page, "git": stored},
	}
	if object.Type == "blob" {
		entry.With(Object{"type": "file", "size": len(object.Data), "download_url": r.Page("/raw/%s", escapePath(ref+"/"+at))})
	}
	return entry
}

// Content renders a file. As on GitHub its base64 is wrapped, and is left out above 1 MB.
func (r Renderer) Content(ref, at string, blob *git.Object) Object {
	const maxBytes, lineWidth = 1 << 20, 60
	if len(blob.Data) > maxBytes {
		return r.Entry(ref, at, blob).With(Object{"encoding": "none", "content": ""})
	}
	var wrapped strings.Builder
	for line := range slices.Chunk(base64.StdEncoding.AppendEncode(nil, blob.Data), lineWidth) {
		wrapped.WriteString(string(line) + "\n")
	}
	return r.Entry(ref, at, blob).With(Object{"encoding": "base64", "content": wrapped.String()})
}
