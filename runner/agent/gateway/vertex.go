package gateway

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

var (
	projectName = regexp.MustCompile(`^[a-z0-9][a-z0-9.:-]*$`)
	// vertexModel keeps a name that a task chose from leading the operator's token to another path.
	vertexModel = regexp.MustCompile(`^\w[\w.@-]*$`)
	datedModel  = regexp.MustCompile(`-(\d{8})$`)
)

func vertexRoute(s Settings) (route, error) {
	if !regionName.MatchString(s.Region) || !projectName.MatchString(s.Project) {
		return route{}, errors.New("the provider vertex needs the id of a `project`, and a `region`, such as europe-west1 or global")
	}
	host := s.Region + "-aiplatform.googleapis.com"
	switch s.Region {
	case "global":
		host = "aiplatform.googleapis.com"
	case "us", "eu":
		host = "aiplatform." + s.Region + ".rep.googleapis.com"
	}
	publishers := "/projects/" + s.Project + "/locations/" + s.Region + "/publishers"
	adapt := func(r *request) error { return r.toVertexClaude(publishers) }
	if s.API == Gemini {
		adapt = func(r *request) error { return r.toVertexGemini(publishers) }
	}
	server := versionPath.ReplaceAllString(cmp.Or(s.URL, "https://"+host), "")
	return route{url: server, scope: "https://www.googleapis.com/auth/cloud-platform", adapt: adapt}, nil
}

// toVertexClaude moves the model from the body to the path, and the API's version from a header to the body.
func (r *request) toVertexClaude(publishers string) error {
	model := datedModel.ReplaceAllString(gjson.GetBytes(r.body, "model").String(), "@$1")
	method := model + ":rawPredict"
	switch {
	case strings.HasSuffix(r.path, "/count_tokens"):
		method = "count-tokens:rawPredict"
		r.set("model", model)
	case !vertexModel.MatchString(model):
		return fmt.Errorf("the model %.100q, which is no name of one on Vertex", model)
	default:
		if gjson.GetBytes(r.body, "stream").Bool() {
			method = model + ":streamRawPredict"
		}
		r.remove("model")
	}
	if r.version == "" || r.version == "2023-06-01" { // Vertex has its own name for only this one.
		r.version = "vertex-2023-10-16"
	}
	r.set("anthropic_version", r.version)
	r.path, r.query, r.dropHeader = "/v1"+publishers+"/anthropic/models/"+method, nil, versionHeader
	return nil
}

func (r *request) toVertexGemini(publishers string) error {
	version, method, _ := strings.Cut(r.path, "/models/")
	if version == "/v1beta" {
		version = "/v1beta1"
	}
	if wrapped := gjson.GetBytes(r.body, "generateContentRequest"); wrapped.IsObject() { // Vertex counts a request's own fields.
		r.body = []byte(wrapped.Raw)
	}
	r.remove("model")
	r.path = version + publishers + "/google/models/" + method
	return nil
}
