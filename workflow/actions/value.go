package actions

import (
	"strings"

	"go.yaml.in/yaml/v4"
)

// A value is a piece of YAML with its aliases expanded: a text, a list or a map. The zero value is null, or absent.
type value struct {
	key    string // As it is written, if the value is in a map.
	text   string
	items  []value
	fields map[string]value // By key in lower case. It is not nil for an empty map.
}

// Aliases may make a file this many times larger, and by this many bytes more.
const (
	aliasGrowth = 10
	aliasBytes  = 64 << 10
)

// parseYAML refuses what GitHub might read in another way: repeated keys, merge keys and further documents.
func parseYAML(content []byte) (v value, ok bool) {
	var documents []yaml.Node
	if err := yaml.Load(content, &documents, yaml.WithAllDocuments()); err != nil {
		return value{}, false
	}
	e := expansion{room: aliasGrowth*len(content) + aliasBytes, open: map[*yaml.Node]bool{}}
	for i := range documents {
		if next := e.expand(&documents[i]); !next.isNull() {
			e.refused = e.refused || !v.isNull()
			v = next
		}
	}
	return v, !e.refused
}

type expansion struct {
	room    int                 // The bytes that the result may still take.
	open    map[*yaml.Node]bool // The aliases that are being expanded.
	refused bool
}

func (e *expansion) expand(n *yaml.Node) (v value) {
	e.room -= 1 + len(n.Value)
	if e.refused = e.refused || e.room < 0 || e.open[n]; e.refused {
		return v
	}
	switch n.Kind {
	case yaml.DocumentNode:
		for _, root := range n.Content {
			v = e.expand(root)
		}
	case yaml.AliasNode:
		e.open[n] = true
		v = e.expand(n.Alias)
		delete(e.open, n)
	case yaml.SequenceNode:
		for _, item := range n.Content {
			v.items = append(v.items, e.expand(item))
		}
	case yaml.MappingNode:
		v.fields = map[string]value{}
		for i := 0; i+1 < len(n.Content); i += 2 {
			written, field := e.expand(n.Content[i]).word(), e.expand(n.Content[i+1])
			field.key = written
			key := strings.ToLower(written)
			_, repeated := v.fields[key]
			e.refused = e.refused || repeated || key == "<<"
			v.fields[key] = field
		}
	default:
		if n.ShortTag() != "!!null" {
			v.text = n.Value
		}
	}
	return v
}

func (v value) isNull() bool { return v.text == "" && v.items == nil && v.fields == nil }

func (v value) get(key string) value { return v.fields[key] }

func (v value) word() string { return strings.TrimSpace(v.text) }

func (v value) is(word string) bool { return strings.EqualFold(v.word(), word) }

// list allows for a single item that is written without brackets.
func (v value) list() []value {
	if v.items != nil || v.isNull() {
		return v.items
	}
	return []value{v}
}
