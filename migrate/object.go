package migrate

import (
	"bytes"
	"encoding/json"
	"strings"
)

// object is a JSON object whose numbers keep their digits.
type object map[string]any

// rewritten decodes an object, and encodes what convert makes of it.
func rewritten(data []byte, convert func(object) object) ([]byte, error) {
	o, err := decode(data)
	if err != nil {
		return nil, err
	}
	return json.Marshal(convert(o))
}

func decode(data []byte) (o object, err error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return o, decoder.Decode(&o)
}

func asObject(value any) object {
	if o, ok := value.(object); ok {
		return o
	}
	o, _ := value.(map[string]any)
	return o
}

// at returns the object in a field. It is nil if there is none, and can then be read but not set.
func (o object) at(name string) object { return asObject(o[name]) }

func (o object) list(name string) []any {
	list, _ := o[name].([]any)
	return list
}

func (o object) objects(name string) (all []object) {
	for _, item := range o.list(name) {
		all = append(all, asObject(item))
	}
	return all
}

func (o object) text(name string) string {
	text, _ := o[name].(string)
	return text
}

// set puts a value at a path such as "work.head", unless the value is nil.
func (o object) set(path string, value any) {
	name, rest, nested := strings.Cut(path, ".")
	switch {
	case value == nil:
	case !nested:
		o[name] = value
	case o.at(name) == nil:
		o[name] = object{}
		fallthrough
	default:
		o.at(name).set(rest, value)
	}
}

// take removes a field and returns its value.
func (o object) take(name string) any {
	defer delete(o, name)
	return o[name]
}

// paths gives old fields their new paths. A field with an empty path is dropped, and one that is not listed stays.
type paths map[string]string

// move moves the object's fields, all at once, so that one can take another's old name.
func (o object) move(to paths) object {
	values := map[string]any{}
	for name, path := range to {
		if value := o.take(name); path != "" && value != nil {
			values[path] = value
		}
	}
	for path, value := range values {
		o.set(path, value)
	}
	return o
}
