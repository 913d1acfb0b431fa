package gateway

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

const versionHeader = "Anthropic-Version"

// request is an agent's request on its way into a provider's form. Its body is a JSON object.
type request struct {
	path       string // from the base URL on
	query      url.Values
	body       []byte
	version    string // of Anthropic's API
	dropHeader string
}

// set and remove leave the rest of the body as it is. They can fail only on a path that is not valid.
func (r *request) set(path string, value any) { r.body, _ = sjson.SetBytes(r.body, path, value) }
func (r *request) remove(path string)         { r.body, _ = sjson.DeleteBytes(r.body, path) }

// translate gives a request the provider's form. If instead is set, it replaces the models that are asked for.
func (p *Provider) translate(r request, instead string) (request, error) {
	r.renameModels(func(asked string) string { return p.settings.nameOf(cmp.Or(instead, asked)) })
	if r.path == "/chat/completions" && gjson.GetBytes(r.body, "stream").Bool() {
		r.set("stream_options.include_usage", true) // Without it, the stream has no count of tokens.
	}
	if p.route.adapt == nil {
		return r, nil
	}
	err := p.route.adapt(&r)
	return r, err
}

func (r *request) renameModels(rename func(string) string) {
	if start, rest, named := strings.Cut(r.path, "/models/"); named {
		name, method, _ := strings.Cut(rest, ":")
		r.path = start + "/models/" + rename(name) + ":" + method
	}
	paths := []string{"model", "generateContentRequest.model"}
	for i := range gjson.GetBytes(r.body, "fallbacks.#").Int() {
		paths = append(paths, fmt.Sprintf("fallbacks.%d.model", i))
	}
	for _, path := range paths[:min(len(paths), maxNames)] {
		if asked := gjson.GetBytes(r.body, path).Str; asked != "" && rename(asked) != asked {
			r.set(path, rename(asked))
		}
	}
}

// maxNames bounds the work on a request, since each renaming copies it. The APIs take far fewer.
const maxNames = 16

// nameOf returns the provider's name for a model.
func (s Settings) nameOf(model string) string {
	for name, own := range s.Models {
		if plainName(name) == plainName(model) {
			return own
		}
	}
	return model
}
