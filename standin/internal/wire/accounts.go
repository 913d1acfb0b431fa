package wire

import (
	"net/url"
	"strings"

	"sluice/standin/internal/model"
)

// userLinks and repoLinks give the path of each NAME_url field.
var userLinks = map[string]string{
	"events": "/events{/privacy}", "followers": "/followers", "following": "/following{/other_user}",
	"gists": "/gists{/gist_id}", "organizations": "/orgs", "received_events": "/received_events",
	"repos": "/repos", "starred": "/starred{/owner}{/repo}", "subscriptions": "/subscriptions",
}

var repoLinks = map[string]string{
	"archive": "/{archive_format}{/ref}", "assignees": "/assignees{/user}", "blobs": "/git/blobs{/sha}",
	"branches": "/branches{/branch}", "collaborators": "/collaborators{/collaborator}",
	"comments": "/comments{/number}", "commits": "/commits{/sha}", "compare": "/compare/{base}...{head}",
	"contents": "/contents/{+path}", "contributors": "/contributors", "deployments": "/deployments",
	"downloads": "/downloads", "events": "/events", "forks": "/forks", "git_commits": "/git/commits{/sha}",
	"git_refs": "/git/refs{/sha}", "git_tags": "/git/tags{/sha}", "hooks": "/hooks",
	"issue_comment": "/issues/comments{/number}", "issue_events": "/issues/events{/number}",
	"issues": "/issues{/number}", "keys": "/keys{/key_id}", "labels": "/labels{/name}",
	"languages": "/languages", "merges": "/merges", "milestones": "/milestones{/number}",
	"notifications": "/notifications{?since,all,participating}", "pulls": "/pulls{/number}",
	"releases": "/releases{/id}", "stargazers": "/stargazers", "statuses": "/statuses/{sha}",
	"subscribers": "/subscribers", "subscription": "/subscription", "tags": "/tags", "teams": "/teams",
	"trees": "/git/trees{/sha}",
}

func linked(self string, paths map[string]string) Object {
	object := Object{"url": self}
	for name, path := range paths {
		object[name+"_url"] = self + path
	}
	return object
}

// User renders an account, and nil as null.
func (r Renderer) User(u *model.User) Object {
	if u == nil {
		return nil
	}
	login := url.PathEscape(u.Login)
	return linked(r.Base+RESTPath+"/users/"+login, userLinks).With(identity("U", u.ID)).With(Object{
		"login": u.Login, "type": u.Type, "site_admin": false, "gravatar_id": "",
		"avatar_url": r.Base + "/avatars/" + login, "html_url": r.Base + "/" + login,
	})
}

// Profile renders an account in full.
func (r Renderer) Profile(u *model.User) Object {
	return r.User(u).With(dated("U", u.Node)).With(Object{
		"user_view_type": "public", "name": nil, "bio": nil, "blog": "", "company": nil, "email": nil,
		"hireable": nil, "location": nil, "followers": 0, "following": 0, "public_gists": 0, "public_repos": 0,
	})
}

func (r Renderer) organization(u *model.User) Object {
	return r.User(u).With(linked(r.Base+RESTPath+"/orgs/"+u.Login, map[string]string{
		"repos": "/repos", "events": "/events", "hooks": "/hooks", "issues": "/issues",
		"members": "/members{/member}", "public_members": "/public_members{/member}",
	})).With(Object{"description": nil})
}

// Collaborator renders an account with its access.
func (r Renderer) Collaborator(u *model.User) Object {
	return r.User(u).With(Object{"role_name": r.Repo.Role(u).String(), "permissions": r.access(u)})
}

// access spells out what a user's role allows.
func (r Renderer) access(u *model.User) Object {
	return Object{
		"pull": r.Repo.VisibleTo(u), "triage": r.Repo.Role(u) >= model.Triage, "push": r.Repo.Role(u) >= model.Write,
		"maintain": r.Repo.Role(u) >= model.Maintain, "admin": r.Repo.Role(u) >= model.Admin,
	}
}

// association tells nothing of write access, as on GitHub.
func (r Renderer) association(u *model.User) string {
	if r.Repo.Collaborator(u) {
		return "COLLABORATOR"
	}
	return "NONE"
}

// ListedRepo renders the repository as other objects hold it.
func (r Renderer) ListedRepo() Object { return r.repository(r.Repo) }

func (r Renderer) repository(repo *model.Repository) Object {
	page := r.Base + "/" + repo.FullName()
	_, host, _ := strings.Cut(r.Base, "://")
	open, private, visibility := r.Repo.OpenIssues, r.Repo.Private, "public"
	if private { // then so are its forks
		visibility = "private"
	}
	return linked(r.Base+RESTPath+"/repos/"+repo.FullName(), repoLinks).With(dated("R", repo.Node)).With(Object{
		"name": repo.Name, "full_name": repo.FullName(), "owner": r.User(repo.Owner),
		"description": OrNull(repo.Description), "default_branch": repo.DefaultBranch, "pushed_at": Time(repo.Pushed),
		"private": private, "visibility": visibility, "fork": repo != r.Repo, "archived": false, "disabled": false,
		"html_url": page, "clone_url": page + ".git", "svn_url": page, "mirror_url": nil,
		"git_url": "git://" + host + "/" + repo.FullName() + ".git", "ssh_url": "git@" + host + ":" + repo.FullName() + ".git",
		"has_issues": true, "has_pull_requests": true, "has_projects": false, "has_downloads": false,
		"has_wiki": false, "has_pages": false, "has_discussions": false, "is_template": false,
		"homepage": nil, "language": nil, "license": nil, "topics": []string{}, "size": 0,
		"forks": 0, "forks_count": 0, "stargazers_count": 0, "watchers": 0, "watchers_count": 0,
		"open_issues": open, "open_issues_count": open,
	})
}

// FullRepo renders the repository as its own address gives it to viewer, who may be nil.
func (r Renderer) FullRepo(viewer *model.User) Object {
	repo := r.ListedRepo().With(Object{
		"network_count": 0, "subscribers_count": 0, "delete_branch_on_merge": r.Repo.DeleteBranchOnMerge,
		"allow_merge_commit": true, "allow_squash_merge": true, "allow_rebase_merge": true,
	})
	if viewer != nil && viewer.Type == model.Person {
		repo["permissions"] = r.access(viewer)
	}
	return repo
}
