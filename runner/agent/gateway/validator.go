package gateway

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

// validator checks the value at one path of a request. A nil validator allows anything.
type validator func(at string, value gjson.Result) error

// validators maps the name of a field, or the type of an object, to its validator.
type validators map[string]validator

// check returns an error that names what the request asks for beyond inference.
func (s validator) check(body []byte) error {
	if !json.Valid(body) || !gjson.ParseBytes(body).IsObject() {
		return errors.New("a body that is not a JSON object")
	}
	return s("", gjson.ParseBytes(body))
}

// with adds names, separated by spaces, that may have any value.
func (s validators) with(names string) validators {
	for name := range strings.FieldsSeq(names) {
		s[name] = nil
	}
	return s
}

func (s validators) folded() validators {
	folded := validators{}
	for name, validator := range s {
		folded[fold(name)] = validator
	}
	return folded
}

// fold makes equal the spellings that some server takes for one name, as Gemini does fileData and file_data.
func fold(name string) string {
	return strings.ToLower(strings.ToUpper(strings.ReplaceAll(name, "_", "")))
}

// version ends the name of a beta feature, or the type of one of Anthropic's tools.
var version = regexp.MustCompile(`[-_]\d{4}-?\d\d-?\d\d$`)

// onlyFields allows objects that have no other fields than these.
func onlyFields(fields validators) validator { return objects(fields.folded(), false) }

// withFields allows objects with any fields, and checks these.
func withFields(fields validators) validator { return objects(fields.folded(), true) }

func objects(fields validators, othersPass bool) validator {
	return eachObject(func(at string, object gjson.Result) error {
		for name, value := range object.ForEach {
			validator, known := fields[fold(name.Str)]
			field := strings.TrimPrefix(at+"."+name.Str, ".")
			switch {
			case value.Type == gjson.Null:
			case !known && !othersPass:
				return fmt.Errorf("the field %.200q", field)
			case validator != nil:
				if err := validator(field, value); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// ofType allows objects whose field "type" is one of these. The empty type is that of an object without one.
func ofType(types validators) validator {
	types = types.folded()
	return eachObject(func(at string, object gjson.Result) error {
		var kind gjson.Result
		for name, value := range object.ForEach {
			if fold(name.Str) != "type" {
				continue
			}
			if kind.Exists() { // Servers differ on which of the two counts.
				return fmt.Errorf("two types in %.200q", at)
			}
			kind = value
		}
		validator, known := types[fold(version.ReplaceAllString(kind.String(), ""))]
		switch {
		case !known:
			return fmt.Errorf("the type %.100q in %.200q", kind.String(), at)
		case validator != nil:
			return validator(at, object)
		}
		return nil
	})
}

// eachObject applies a validator to an object, or to each object of a list. Text passes, since the
// APIs take it in place of a list of content.
func eachObject(object validator) validator {
	return func(at string, value gjson.Result) error {
		for _, item := range value.Array() {
			if item.IsArray() {
				return fmt.Errorf("a list of lists in %.200q", at)
			}
			if !item.IsObject() {
				continue
			}
			if err := object(at, item); err != nil {
				return err
			}
		}
		return nil
	}
}

// inline allows a URL that holds its data, so that the vendor has nothing to fetch.
func inline(at string, url gjson.Result) error {
	if !strings.HasPrefix(url.Str, "data:") {
		return fmt.Errorf("a URL to fetch in %.200q", at)
	}
	return nil
}
