package webhooks

import (
	"encoding/json"
	"errors"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	goccy "github.com/goccy/go-json"
	"github.com/tidwall/gjson"
)

// A field of another type than GitHub's would make Sluice refuse the whole webhook.
func TestEveryFieldHasTheTypeThatGitHubDescribes(t *testing.T) {
	text, err := os.ReadFile("../.tools/github/node_modules/@octokit/openapi-webhooks/generated/api.github.com.json")
	if err != nil {
		t.Fatalf("%v: run make tools", err)
	}
	description := gjson.ParseBytes(text)
	schemas := description.Get("components.schemas").Map()
	described := map[string]bool{} // Its keys are the paths of the fields.

	var compare func(path string, ours reflect.Type, theirs gjson.Result)
	compare = func(path string, ours reflect.Type, theirs gjson.Result) {
		if ours.Kind() == reflect.Pointer {
			ours = ours.Elem()
		}
		if name, ok := strings.CutPrefix(theirs.Get("$ref").Str, "#/components/schemas/"); ok {
			theirs = schemas[name]
		}
		for _, part := range theirs.Get("[allOf,anyOf,oneOf]|@flatten").Array() {
			compare(path, ours, part)
		}
		for _, kind := range theirs.Get("type").Array() {
			if described[path] = true; kind.Str != "null" && kind.Str != jsonType(ours) {
				t.Errorf("%s is read as %s, and GitHub may send %s", path, jsonType(ours), kind.Str)
			}
		}
		switch jsonType(ours) {
		case "array":
			compare(path, ours.Elem(), theirs.Get("items"))
		case "object":
			for _, field := range reflect.VisibleFields(ours) {
				if name := field.Tag.Get("json"); name != "" && theirs.Get("properties."+name).Exists() {
					compare(path+"."+name, field.Type, theirs.Get("properties."+name))
				}
			}
		}
	}
	events := map[string]bool{}
	for _, webhook := range description.Get("webhooks").ForEach {
		event, _, _ := strings.Cut(strings.ReplaceAll(webhook.Get("post.operationId").Str, "-", "_"), "/")
		if _, ok := reducers[event]; ok {
			events[event] = true
			compare("", reflect.TypeFor[payload](), webhook.Get("post.requestBody.content.application/json.schema"))
		}
	}
	if len(events) != len(reducers) || !described[".pull_request.head.repo.id"] {
		t.Errorf("compared only %v in %v", slices.Sorted(maps.Keys(described)), events)
	}
}

func TestPayloadsAreDecodedAsTheStandardLibraryWould(t *testing.T) {
	index, err := os.ReadFile("../.tools/github/node_modules/@octokit/webhooks-examples/api.github.com/index.json")
	if err != nil {
		t.Fatalf("%v: run make tools", err)
	}
	for name := range reducers {
		examples := gjson.GetBytes(index, `#(name=="`+name+`").examples`).Array()
		if len(examples) == 0 {
			t.Errorf("there is no example of %s", name)
		}
		for n, example := range examples {
			var got, want payload
			err := errors.Join(goccy.Unmarshal([]byte(example.Raw), &got), json.Unmarshal([]byte(example.Raw), &want))
			if err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%s %d: got %+v, want %+v (%v)", name, n, got, want, err)
			}
		}
	}
}

func jsonType(t reflect.Type) string {
	if t == reflect.TypeFor[time.Time]() {
		return "string"
	}
	return map[reflect.Kind]string{
		reflect.String: "string", reflect.Bool: "boolean", reflect.Int: "integer", reflect.Int64: "integer",
		reflect.Slice: "array", reflect.Struct: "object",
	}[t.Kind()]
}
