package api

import (
	"cmp"
	"net/http"

	"sluice/lists"
	"sluice/standin/internal/model"
	"sluice/standin/internal/wire"
)

func getViewer(c *call) (any, error) {
	if c.by.App != nil {
		return nil, model.ErrNotForApp
	}
	return c.Profile(c.by), nil
}

func getUser(c *call) (any, error) { return c.Profile(c.user), nil }

func createRepo(c *call, request model.NewRepo) (any, error) {
	render := func(repo *model.Repository) wire.Object { return c.In(repo).FullRepo(c.by) }
	return created(c, render)(c.Hub.CreateRepo(c.by, c.user, request))
}

// unlessEmpty closes an endpoint while the repository has no branch.
func unlessEmpty(handle handler) handler {
	return func(c *call) (any, error) {
		if c.Repo.Empty() {
			return nil, model.Refuse(http.StatusConflict, "Git Repository is empty.")
		}
		return handle(c)
	}
}

func getRepo(c *call) (any, error) { return c.FullRepo(c.by), nil }

func editRepo(c *call, change model.RepoChange) (any, error) {
	err := c.Repo.Edit(c.by, change)
	return c.FullRepo(c.by), err
}

func listCollaborators(c *call) (any, error) {
	return page(c, lists.Keep(c.Hub.Users, c.Repo.Collaborator), c.Collaborator), c.Repo.Need(c.by, model.Write)
}

func getPermission(c *call) (any, error) {
	role := c.Repo.Role(c.user)
	answer := wire.Object{"permission": role.Permission(), "role_name": role.String(), "user": c.Collaborator(c.user)}
	if c.user.Type != model.Person || !c.Repo.VisibleTo(c.user) {
		answer.With(wire.Object{"permission": "none", "role_name": ""})
	}
	return answer, c.Repo.Need(c.by, model.Write)
}

var roles = map[string]model.Role{
	"pull": model.Read, "triage": model.Triage, "": model.Write, "push": model.Write,
	"maintain": model.Maintain, "admin": model.Admin,
}

// setRole takes effect at once: everybody is a member of the organization, and needs no invitation.
func setRole(c *call, body struct{ Permission string }) (any, error) {
	role, known := roles[body.Permission]
	if !known {
		return nil, model.Invalid("Repository", "permission", "")
	}
	return nil, c.Repo.SetRole(c.user, role)
}

func removeCollaborator(c *call) (any, error) { return nil, c.Repo.SetRole(c.user, model.None) }

var errUnprotected = model.Refuse(http.StatusNotFound, "Branch not protected")

type protectionRequest struct {
	Linear  bool `json:"required_linear_history"`
	Reviews *struct {
		Count *int `json:"required_approving_review_count"`
	} `json:"required_pull_request_reviews"`
	Required struct {
		Contexts []string
		Checks   []struct {
			Context string
			App     int64 `json:"app_id"`
		}
	} `json:"required_status_checks"`
}

func protect(c *call, request protectionRequest) (any, error) {
	if c.Repo.Git.Branch(c.name) == nil {
		return nil, errNoBranch
	}
	rule := &model.Protection{Linear: request.Linear, Signed: cmp.Or(c.Repo.Protections[c.name], &model.Protection{}).Signed}
	if reviews := request.Reviews; reviews != nil {
		rule.Approvals = 1
		if reviews.Count != nil {
			rule.Approvals = *reviews.Count
		}
	}
	for _, context := range request.Required.Contexts {
		rule.Checks = append(rule.Checks, model.RequiredCheck{Context: context})
	}
	for _, check := range request.Required.Checks {
		rule.Checks = append(rule.Checks, model.RequiredCheck(check))
	}
	c.Repo.Protections[c.name] = rule
	return getProtection(c)
}

func getProtection(c *call) (any, error) {
	rule := c.Repo.Protections[c.name]
	if rule == nil {
		return nil, errUnprotected
	}
	self := c.Base + c.request.URL.EscapedPath()
	protection := wire.Object{"url": self, "required_pull_request_reviews": wire.Object{
		"url": self + "/required_pull_request_reviews", "required_approving_review_count": rule.Approvals,
		"dismiss_stale_reviews": false, "require_code_owner_reviews": false,
	}}
	protection["required_linear_history"] = wire.Object{"enabled": rule.Linear}
	protection["required_signatures"] = wire.Object{"url": self + "/required_signatures", "enabled": rule.Signed}
	if len(rule.Checks) > 0 {
		protection["required_status_checks"] = wire.RequiredChecks(rule.Checks).With(wire.Object{
			"url": self + "/required_status_checks", "contexts_url": self + "/required_status_checks/contexts", "strict": false,
		})
	}
	return protection, nil
}

func requireSignatures(c *call) (any, error) {
	rule := c.Repo.Protections[c.name]
	if rule == nil {
		return nil, errUnprotected
	}
	if c.request.Method == http.MethodDelete {
		rule.Signed = false
		return nil, nil
	}
	rule.Signed = rule.Signed || !c.reads()
	return wire.Object{"url": c.Base + c.request.URL.EscapedPath(), "enabled": rule.Signed}, nil
}

func unprotect(c *call) (any, error) {
	_, err := getProtection(c)
	delete(c.Repo.Protections, c.name)
	return nil, err
}
