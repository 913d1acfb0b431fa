package api

import (
	"cmp"
	"encoding/json"
	"net/http"

	"sluice/standin/internal/hooks"
	"sluice/standin/internal/model"
	"sluice/standin/internal/wire"
)

// requireWebhook hides an endpoint from an App that has no active webhook.
func requireWebhook(handle handler) handler {
	return func(c *call) (any, error) {
		if !c.Hooks.Config().Active {
			return nil, model.ErrNotFound
		}
		return handle(c)
	}
}

func getHookConfig(c *call) (any, error) { return wire.HookConfig(c.Hooks.Config().URL), nil }

func editHookConfig(c *call, change struct{ URL, Secret string }) (any, error) {
	if change.URL != "" && !model.WebAddress(change.URL) {
		return nil, model.Invalid("Hook", "url", "")
	}
	c.Hooks.Configure(func(config *hooks.Config) {
		config.URL, config.Secret = cmp.Or(change.URL, config.URL), cmp.Or(change.Secret, config.Secret)
	})
	return getHookConfig(c)
}

func renderDelivery(d *hooks.Delivery) wire.Object {
	return wire.Object{
		"id": d.ID, "guid": d.GUID, "event": d.Event, "action": wire.OrNull(d.Action), "redelivery": d.Redelivery,
		"delivered_at": wire.Time(d.At), "duration": d.Duration.Seconds(), "status": d.Status, "status_code": d.StatusCode,
		"installation_id": wire.OrNull(d.InstallationID), "repository_id": wire.OrNull(d.RepoID),
	}
}

func listDeliveries(c *call) (any, error) {
	wanted := func(d *hooks.Delivery) bool {
		// A redirect counts as a success here, and a delivery with no answer as neither.
		return c.matches("status", map[int]string{2: "success", 3: "success", 4: "failure", 5: "failure"}[d.StatusCode/100])
	}
	return cursorPage(c, c.Hooks.Log(), "cursor", wanted, renderDelivery)
}

func getDelivery(c *call) (any, error) {
	d, headers := c.delivery, wire.Object{}
	for name, values := range d.Header {
		headers[name] = values[0]
	}
	return renderDelivery(d).With(wire.Object{
		"url":      d.URL,
		"request":  wire.Object{"headers": headers, "payload": json.RawMessage(d.Webhook().Payload)},
		"response": wire.Object{"headers": wire.Object{}, "payload": d.Response},
	}), nil
}

func redeliver(c *call) (any, error) {
	c.Hooks.Redeliver(c.delivery)
	c.status = http.StatusAccepted
	return wire.Object{}, nil
}
