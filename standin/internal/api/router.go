package api

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"sluice/lists"
	"sluice/standin/internal/git"
	"sluice/standin/internal/hooks"
	"sluice/standin/internal/model"
	"sluice/standin/internal/wire"
)

// scope is what a token needs for a route: mostly, one of an App's permissions.
type scope string

const (
	metadata    scope = "metadata"
	contents    scope = "contents"
	issues      scope = "issues"
	pulls       scope = "pull_requests"
	checks      scope = "checks"
	deployments scope = "deployments"
	statuses    scope = "statuses"
	actions     scope = "actions"
	members     scope = "members"
	anybody     scope = "no token"
	signedIn    scope = "any token"
	adminOnly   scope = "an admin's token"
	ownerOnly   scope = "the token of the organization's owner"
	appItself   scope = "the App's JWT"
)

// route is a method and a path. In the path, ~ is the repository and {x} is bound by bind.
type route struct {
	pattern string
	needs   scope
	handle  handler
}

var (
	repoPath    = regexp.MustCompile(`^/(?:repos/([^/]+)/([^/]+)|repositories/(\d+))(/.*)?$`)
	placeholder = regexp.MustCompile(`\{\w+\}`)
)

// patterns holds each route's pattern, compiled. Names can hold slashes, which ServeMux can't match.
// They are compiled on first use, since the same executable starts for every command of every task.
var patterns = sync.OnceValue(func() []*regexp.Regexp {
	return wire.List(routes, func(r route) *regexp.Regexp {
		return regexp.MustCompile("^" + placeholder.ReplaceAllStringFunc(r.pattern, func(name string) string {
			expression := `\d+`
			switch name {
			case "{name}", "{commit}", "{label}":
				expression = `.+`
			case "{user}", "{org}", "{team}":
				expression = `[^/]+`
			}
			return "(?P<" + strings.Trim(name, "{}") + ">" + expression + ")"
		}) + "$")
	})
})

func (c *call) route() (any, error) {
	method, path := c.request.Method, c.path
	if c.reads() {
		method = http.MethodGet
	}
	if match := repoPath.FindStringSubmatch(path); match != nil {
		repo, moved := c.Hub.Repo(match[1], match[2])
		if id, err := strconv.ParseInt(match[3], 10, 64); err == nil {
			repo, _, _ = model.Locate[*model.Repository](c.Hub, id) // nil if there is none
		}
		switch {
		case repo == nil || !c.reaches(repo):
			return nil, model.ErrNotFound
		case moved:
			return c.redirect(fmt.Sprint("/repositories/", repo.ID, match[4]))
		}
		c.Repo, path = repo, "~"+match[4]
	}
	for i, pattern := range patterns() {
		match := pattern.FindStringSubmatch(method + " " + path)
		if match == nil {
			continue
		}
		if err := c.authorize(routes[i].needs); err != nil {
			return nil, err
		}
		for at, name := range pattern.SubexpNames() {
			if err := c.bind(name, match[at]); err != nil {
				return nil, err
			}
		}
		return routes[i].handle(c)
	}
	return nil, model.ErrNotFound
}

func (c *call) redirect(path string) (any, error) {
	target := c.Base + (&url.URL{Path: wire.RESTPath + path, RawQuery: c.request.URL.RawQuery}).String()
	c.header.Set("Location", target)
	c.status = http.StatusTemporaryRedirect
	if c.reads() {
		c.status = http.StatusMovedPermanently
	}
	return wire.Object{"message": http.StatusText(c.status), "url": target}, nil
}

// bind finds what one placeholder of the path names.
func (c *call) bind(name, value string) (err error) {
	repo := c.Repo
	id, _ := strconv.ParseInt(value, 10, 64)
	found := true
	switch name {
	case "name":
		c.name = value
	case "id":
		c.id = id
	case "installation":
		c.named, _, err = model.Locate[*model.Installation](c.Hub, id)
	case "delivery":
		c.delivery = lists.Find(c.Hooks.Log(), func(d *hooks.Delivery) bool { return d.ID == id })
		found = c.delivery != nil
	case "issue":
		c.issue, err = repo.Issue(id)
		c.subject = c.issue
	case "pull":
		c.pull, err = repo.Pull(id)
	case "comment":
		c.comment, err = model.Find[*model.Comment](repo, id)
		c.subject = c.comment
	case "review":
		c.review, err = model.Find[*model.Review](repo, id)
		found = err == nil && c.review.Pull == c.pull && c.review.VisibleTo(c.by)
	case "review_comment":
		c.reviewComment, err = model.Find[*model.ReviewComment](repo, id)
		c.subject, found = c.reviewComment, err == nil && c.reviewComment.Review.VisibleTo(c.by)
	case "check_run":
		c.checkRun, err = model.Find[*model.CheckRun](repo, id)
	case "suite":
		c.suite, err = model.Find[*model.CheckSuite](repo, id)
	case "deployment":
		c.deployment, err = model.Find[*model.Deployment](repo, id)
	case "ruleset":
		c.ruleset, err = model.Find[*model.Ruleset](repo, id)
	case "user":
		c.user = c.Hub.User(value)
		found = c.user != nil
	case "org":
		c.org = c.Hub.User(value)
		found = c.org != nil && (c.installation == nil || c.installation.Account == c.org)
	case "team":
		c.team = c.Hub.Team(c.org, value)
		found = c.team != nil && c.by != nil
	case "label":
		c.label = repo.Label(value)
		found = c.label != nil
	case "commit":
		if c.commit = repo.Git.Resolve(value); c.hasRef(git.Heads + value) {
			c.commit = repo.Git.Commit(repo.ShownRef(git.Heads + value))
		}
		if c.commit == nil {
			return model.Unprocessable("No commit found for SHA: %s", value)
		}
	}
	if !found {
		return model.ErrNotFound
	}
	return err
}
