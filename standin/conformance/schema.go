package conformance

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"sluice/lists"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tidwall/gjson"
)

// validate checks a JSON text against a schema of the description.
func (d *description) validate(schema gjson.Result, text []byte) error {
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		return fmt.Errorf("not JSON: %w", err)
	}
	compiled, err := d.compile(schema)
	if err != nil {
		return fmt.Errorf("compile GitHub's schema: %w", err)
	}
	err = compiled.Validate(value)
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		found := causes(invalid)
		slices.Sort(found)
		return errors.New(strings.Join(slices.Compact(found), "; "))
	}
	return err
}

// causes lists the innermost errors, which are the ones that name a field.
func causes(err *jsonschema.ValidationError) []string {
	if len(err.Causes) == 0 {
		return []string{err.Error()}
	}
	return slices.Concat(lists.Map(err.Causes, causes)...)
}

// toJSONSchema translates OpenAPI's dialect, and leaves out prose and examples.
func toJSONSchema(schema gjson.Result) any {
	if !schema.IsObject() {
		return schema.Value()
	}
	out, nullable := map[string]any{}, false
	for key, value := range schema.ForEach {
		switch keyword := key.Str; keyword {
		case "$ref":
			out[keyword] = componentURL + strings.TrimPrefix(value.Str, "#/")
		case "nullable":
			nullable = value.Bool()
		case "properties":
			properties := map[string]any{}
			for name, property := range value.ForEach {
				properties[name.Str] = toJSONSchema(property)
			}
			out[keyword] = properties
		case "items", "additionalProperties", "not":
			out[keyword] = toJSONSchema(value)
		case "allOf", "anyOf", "oneOf":
			out[correctCombinator(keyword)] = lists.Map(value.Array(), toJSONSchema)
		case "format":
			if slices.Contains(reliableFormats, value.Str) {
				out[keyword] = value.Str
			}
		case "type", "enum", "const", "required", "pattern", "minimum", "maximum",
			"minLength", "maxLength", "minItems", "maxItems", "uniqueItems", "minProperties", "maxProperties":
			out[keyword] = value.Value()
		}
	}
	if nullable {
		return map[string]any{"if": map[string]any{"type": "null"}, "else": out}
	}
	return out
}

// undeclared reports the fields of value that none of the schemas declares.
// GitHub ignores such a field, so a misspelt one would otherwise go unnoticed.
func (d *description) undeclared(schemas []gjson.Result, value gjson.Result, at string) error {
	schemas = d.withBranches(schemas)
	if value.IsObject() && len(collect(schemas, "properties")) == 0 || !value.IsObject() && !value.IsArray() {
		return nil // a free-form object, or no fields at all
	}
	var errs []error
	for key, child := range value.ForEach {
		field, query := at+"/"+key.String(), "items"
		if value.IsObject() {
			query = "properties." + gjson.Escape(key.Str)
		}
		declared := collect(schemas, query)
		if value.IsObject() && len(declared) == 0 {
			errs = append(errs, fmt.Errorf("at '%s': undeclared field", field))
		}
		errs = append(errs, d.undeclared(declared, child, field))
	}
	return errors.Join(errs...)
}

// withBranches returns the schemas and everything that they combine.
func (d *description) withBranches(schemas []gjson.Result) []gjson.Result {
	var all []gjson.Result
	for _, schema := range schemas {
		schema = d.resolve(schema)
		all = append(all, schema)
		for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
			all = append(all, d.withBranches(schema.Get(keyword).Array())...)
		}
	}
	return all
}

func collect(schemas []gjson.Result, query string) []gjson.Result {
	return lists.Keep(lists.Map(schemas, func(schema gjson.Result) gjson.Result { return schema.Get(query) }), gjson.Result.Exists)
}
