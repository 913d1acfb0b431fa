package config

import (
	"bytes"
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v4"

	"sluice/textutil"
)

var update = flag.Bool("update", false, "rewrite the schemas in docs")

func schemaText(t *testing.T, name string) []byte {
	t.Helper()
	text, err := Schema(name)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestTheCommittedSchemasAreCurrent(t *testing.T) {
	for _, name := range SchemaNames() {
		file := "../docs/" + name + ".schema.json"
		if *update {
			if err := os.WriteFile(file, schemaText(t, name), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if readFile(t, file) != string(schemaText(t, name)) {
			t.Errorf("%s is out of date: run `go test ./config -run Schema -update`", file)
		}
	}
}

func againstSchema(t *testing.T, name, text string) error {
	t.Helper()
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(schemaText(t, name)))
	compiler := jsonschema.NewCompiler()
	if err == nil {
		err = compiler.AddResource(name, document)
	}
	var value any
	if err == nil {
		err = yaml.Unmarshal([]byte(text), &value)
	}
	if err != nil {
		t.Fatal(err)
	}
	return compiler.MustCompile(name).Validate(value)
}

func TestTheSchemaAgreesWithTheParser(t *testing.T) {
	valid := map[string]string{readFile(t, "../examples/sluice.yml"): "settings", "# only a comment": "settings"}
	for _, page := range []string{"examples/diamond.md", "examples/route.md", "examples/loop.md", "examples/shared-workspace.md", "docs/workflow.md"} {
		for _, block := range yamlBlocks(t, readFile(t, "../"+page)) {
			valid[block] = "workflow"
		}
	}
	for text, name := range valid {
		if err := againstSchema(t, name, text); err != nil {
			t.Errorf("%v\n%s", err, text)
		}
	}
	for _, text := range []string{"taks: []", "tasks: [{id: 0, run: a}]", "tasks: [{id: 1, stages: [{nam: a}]}]", "tasks: [{id: 1, loop: {maxRounds: x}}]"} {
		if againstSchema(t, "workflow", text) == nil {
			t.Errorf("the schema allows %s", text)
		}
	}

	// The parser lists a field's choices when it refuses a value.
	for name, hint := range hints {
		var said strings.Builder
		for _, text := range []string{name + ": zzzzzzzz", "tasks: [{id: 1, prompt: a, " + name + ": zzzzzzzz}]"} {
			for _, fault := range ValidateFile("sluice.yml", []byte(text), Defaults{}, nil).Faults {
				said.WriteString(fault.Message)
			}
		}
		if choices := hint.value.Enum; choices != nil && !strings.Contains(said.String(), "must be "+textutil.Either(choices)+", not") {
			t.Errorf("the schema has %v for %s, and the parser says: %s", choices, name, &said)
		}
	}
}
