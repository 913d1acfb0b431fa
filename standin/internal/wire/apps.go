package wire

import "sluice/standin/internal/model"

func events(app *model.App) []model.EventName { return append([]model.EventName{}, app.Events...) }

// App renders an App, and nil as null.
func (r Renderer) App(app *model.App) Object {
	if app == nil {
		return nil
	}
	page := r.Base + "/apps/" + app.Slug
	return dated("A", app.Node).With(Object{
		"slug": app.Slug, "name": app.Name, "description": "", "owner": r.User(app.Owner),
		"external_url": page, "html_url": page, "permissions": app.Permissions, "events": events(app),
	})
}

// Installation renders one of the App's installations.
func (r Renderer) Installation(i *model.Installation) Object {
	app, owner := r.Hub.App, i.Account
	// The description asks for an enterprise's fields as well as a user's.
	account := r.User(owner).With(dated("U", owner.Node)).With(Object{"name": owner.Login, "slug": owner.Login})
	return Object{
		"id": i.ID, "app_id": app.ID, "app_slug": app.Slug, "account": account,
		"target_id": owner.ID, "target_type": owner.Type, "repository_selection": "all",
		"permissions": app.Permissions, "events": events(app), "single_file_name": nil,
		"access_tokens_url": r.Base + RESTPath + "/app/installations/" + itoa(i.ID) + "/access_tokens",
		"repositories_url":  r.Base + RESTPath + "/installation/repositories",
		"html_url":          r.Base + "/settings/installations/" + itoa(i.ID),
		"created_at":        Time(i.Created), "updated_at": Time(i.Updated),
		"suspended_by": r.User(i.SuspendedBy), "suspended_at": Time(i.SuspendedAt),
	}
}

// installationEvent has no repository, unlike other events.
func (r Renderer) installationEvent(e model.Event) Object {
	payload := Object{"action": e.Action, "sender": r.User(e.Sender), "installation": r.Installation(e.Installation)}
	if e.Action == "created" {
		payload["repositories"] = List(r.Hub.ReposOf(e.Installation.Account), repoNames)
	}
	return payload
}

// repoAdded tells an installation that it reaches one more repository.
func (r Renderer) repoAdded(e model.Event) Object {
	return Object{
		"action": e.Action, "sender": r.User(e.Sender), "installation": r.Installation(e.Repo.Installation()), "requester": nil,
		"repository_selection": "all", "repositories_added": []Object{repoNames(e.Repo)}, "repositories_removed": []Object{},
	}
}

func repoNames(repo *model.Repository) Object {
	return identity("R", repo.ID).With(Object{"name": repo.Name, "full_name": repo.FullName(), "private": repo.Private})
}

// HookConfig renders the settings of the App's webhook.
func HookConfig(url string) Object {
	return Object{"url": url, "content_type": "json", "secret": "********", "insecure_ssl": "0"}
}

// ping is a new App's first webhook. It has no installation, repository or sender.
func (r Renderer) ping(e model.Event) Object {
	app := r.Hub.App
	return Object{"zen": "Keep it logically awesome.", "hook_id": app.ID, "hook": Object{
		"type": "App", "id": app.ID, "app_id": app.ID, "name": "web", "active": true, "events": events(app),
		"config": HookConfig(e.HookURL), "created_at": Time(app.Created), "updated_at": Time(app.Updated),
	}}
}
