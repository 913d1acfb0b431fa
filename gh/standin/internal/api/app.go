package api

import (
	"encoding/json"
	"net/http"
	"slices"

	"sluice/gh/standin/internal/hooks"
	"sluice/gh/standin/internal/model"
	"sluice/gh/standin/internal/wire"
)

func getApp(c *call) (any, error) {
	return c.App(c.Hub.App).With(wire.Object{"installations_count": 1}), nil
}

func getInstallation(c *call) (any, error) { return c.Installation(), nil }

func listInstallations(c *call) (any, error) { return onePage(c, []wire.Object{c.Installation()}), nil }

func getInstallationByID(c *call) (any, error) {
	if c.id != c.Hub.InstallationID {
		return nil, model.ErrNotFound
	}
	return getInstallation(c)
}

func listInstalledRepos(c *call) (any, error) {
	if c.by.App == nil {
		return nil, model.Refuse(http.StatusForbidden, "You must authenticate with an installation access token in order to list repositories for an installation.")
	}
	return wire.Object{"total_count": 1, "repository_selection": "selected", "repositories": onePage(c, []wire.Object{c.Repo()})}, nil
}

type tokenRequest struct {
	Repositories  []string          `json:"repositories"`
	RepositoryIDs []int64           `json:"repository_ids"`
	Permissions   model.Permissions `json:"permissions"`
}

func createToken(c *call, request tokenRequest) (any, error) {
	h := c.Hub
	if c.id != h.InstallationID {
		return nil, model.ErrNotFound
	}
	if slices.ContainsFunc(request.Repositories, func(name string) bool { return name != h.Repo.Name }) ||
		slices.ContainsFunc(request.RepositoryIDs, func(id int64) bool { return id != h.Repo.ID }) {
		return nil, model.Unprocessable("There is at least one repository that does not exist or is not accessible to the parent installation.")
	}
	for scope, level := range request.Permissions {
		if !h.App.Permissions.Allow(scope, level) {
			return nil, model.Unprocessable("The permissions requested are not granted to this installation.")
		}
	}
	if len(request.Permissions) == 0 {
		request.Permissions = h.App.Permissions
	}
	token, expires := c.newInstallationToken(request.Permissions)
	c.status = http.StatusCreated
	return wire.Object{"token": token, "expires_at": wire.Time(expires), "permissions": request.Permissions, "repository_selection": "selected"}, nil
}

func getHookConfig(c *call) (any, error) {
	return wire.Object{"url": c.Hooks.URL(), "content_type": "json", "secret": "********", "insecure_ssl": "0"}, nil
}

func (c *call) delivery(d *hooks.Delivery) wire.Object {
	return wire.Object{
		"id": d.ID, "guid": d.GUID, "event": d.Event, "action": wire.OrNull(d.Action), "redelivery": d.Redelivery,
		"delivered_at": wire.Time(d.At), "duration": d.Duration.Seconds(), "status": d.Status, "status_code": d.StatusCode,
		"installation_id": c.Hub.InstallationID, "repository_id": c.Hub.Repo.ID,
	}
}

func listDeliveries(c *call) (any, error) {
	wanted := func(d *hooks.Delivery) bool {
		return c.matches("status", map[bool]string{true: "success", false: "failure"}[d.Succeeded()])
	}
	return cursorPage(c, c.Hooks.Log(), "cursor", wanted, c.delivery)
}

func (c *call) findDelivery() (*hooks.Delivery, error) {
	log := c.Hooks.Log()
	if at := c.id - hooks.FirstID; at >= 0 && at < int64(len(log)) {
		return log[at], nil
	}
	return nil, model.ErrNotFound
}

func getDelivery(c *call) (any, error) {
	d, err := c.findDelivery()
	if err != nil {
		return nil, err
	}
	headers := wire.Object{}
	for name, values := range d.Header {
		headers[name] = values[0]
	}
	return c.delivery(d).With(wire.Object{
		"url":      d.URL,
		"request":  wire.Object{"headers": headers, "payload": json.RawMessage(d.Webhook().Payload)},
		"response": wire.Object{"headers": wire.Object{}, "payload": d.Response},
	}), nil
}

func redeliver(c *call) (any, error) {
	d, err := c.findDelivery()
	if err != nil {
		return nil, err
	}
	c.Hooks.Redeliver(d)
	c.status = http.StatusAccepted
	return wire.Object{}, nil
}
