// Package conformance lets tests check requests, replies, webhooks and GraphQL
// queries against GitHub's own descriptions, which `make tools` installs.
//
// A description is read on first use, and only the schemas that are used get
// compiled. Every function is safe for concurrent use.
package conformance

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tidwall/gjson"
)

// readPublished reads a file of one of GitHub's @octokit packages.
func readPublished(name string) (string, error) {
	_, source, _, _ := runtime.Caller(0)
	data, err := os.ReadFile(filepath.Join(filepath.Dir(source), "../../.tools/github/node_modules/@octokit", name))
	if err != nil {
		return "", fmt.Errorf("GitHub's descriptions are missing, run `make tools`: %w", err)
	}
	return string(data), nil
}

// A description is an OpenAPI document. It is indexed rather than decoded,
// because decoding its megabytes takes seconds under the race detector.
type description struct {
	entries    map[string]gjson.Result // by path, or by webhook name
	components map[string]gjson.Result // by $ref

	mu       sync.Mutex
	compiler *jsonschema.Compiler
	compiled map[string]*jsonschema.Schema // by source text
}

func loadDescription(pkg string) (*description, error) {
	text, err := readPublished(pkg + "/generated/api.github.com.json")
	if err != nil {
		return nil, err
	}
	d := &description{
		components: map[string]gjson.Result{},
		compiler:   jsonschema.NewCompiler(),
		compiled:   map[string]*jsonschema.Schema{},
	}
	d.compiler.DefaultDraft(jsonschema.Draft7)
	d.compiler.UseLoader(d)

	for section, content := range gjson.Parse(text).ForEach {
		switch section.Str {
		case "paths", "webhooks":
			d.entries = content.Map()
		case "components":
			for kind, group := range content.ForEach {
				for name, component := range group.ForEach {
					d.components["#/components/"+kind.Str+"/"+name.Str] = component
				}
			}
		}
	}
	return d, nil
}

// resolve follows node's $ref, if it has one.
func (d *description) resolve(node gjson.Result) gjson.Result {
	if ref := node.Get("$ref"); ref.Exists() {
		return d.resolve(d.components[ref.Str])
	}
	return node
}

// componentURL prefixes a component's name. Each is a document of its own to the compiler.
const componentURL = "github:///"

// Load hands the compiler a component that a schema refers to.
func (d *description) Load(url string) (any, error) {
	ref := "#/" + strings.TrimPrefix(url, componentURL)
	component, ok := d.components[ref]
	if !ok {
		return nil, fmt.Errorf("no component %s", url)
	}
	return toJSONSchema(correctComponent(ref, component)), nil
}

func (d *description) compile(schema gjson.Result) (*jsonschema.Schema, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if compiled, ok := d.compiled[schema.Raw]; ok {
		return compiled, nil
	}
	url := fmt.Sprintf("%sinline/%x", componentURL, sha256.Sum256([]byte(schema.Raw)))
	if err := d.compiler.AddResource(url, toJSONSchema(schema)); err != nil {
		return nil, err
	}
	compiled, err := d.compiler.Compile(url)
	if err == nil {
		d.compiled[schema.Raw] = compiled
	}
	return compiled, err
}
