package conformance

import (
	"errors"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
)

var webhookDescription = sync.OnceValues(func() (*description, error) { return loadDescription("openapi-webhooks") })

// Webhook checks a payload against the schema of its event (the X-GitHub-Event
// header) and of the action that the payload names.
func Webhook(event string, payload []byte) error {
	d, err := webhookDescription()
	if err != nil {
		return err
	}
	name := event
	if action := gjson.GetBytes(payload, "action"); action.Exists() {
		name += "." + action.String()
	}
	entry, ok := d.entries[strings.NewReplacer("_", "-", ".", "-").Replace(name)]
	if !ok {
		return about(errors.New("GitHub has no such event and action"), "webhook %s", name)
	}
	return about(d.validate(entry.Get("post.requestBody."+jsonSchemaOfContent), payload), "webhook %s", name)
}
