package migrate

import (
	"encoding/json"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"

	"sluice/runner/configcheck"
	"sluice/runner/repo"
	"sluice/runner/store"
	"sluice/webhooks"
	"sluice/workflow"
	"sluice/workflow/job"
	"sluice/workflow/rules"
)

// This file says which of today's types reads each body.

// rewrite reads a body in format 2 as today's program does, and returns it as that would write it.
func rewrite(b body) ([]byte, error) {
	kind := b.kind() + "/"
	switch place := b.part + " " + strings.Split(b.field, "/")[0]; {
	case b.state == nil && kind == store.Recovery:
		return b.data, nil // It is a word, not JSON.
	case b.part == "state" && kind == store.Threads && threadFields[place] == nil:
		return rewriteIssue(b)
	case b.part == "state" && kind == store.Threads:
		return threadFields[place](b.data)
	}
	for _, name := range []string{kind + " " + b.part + " " + b.field, kind + " " + b.part, kind + " message"} {
		if read := readers[name]; read != nil && (b.state == nil || name != kind+" message") {
			return read(b.data)
		}
	}
	return nil, errors.New("today_test.go names no type for it")
}

// threadFields reads the fields of a thread's state that are not its issue's, by their names up to a slash.
var threadFields = map[string]func([]byte) ([]byte, error){
	"state " + store.OwnerField: as[store.Owner],
	"state watch":               as[store.Watch],
	"state moved":               as[webhooks.Event],
	"state progress":            asUnexported("runner/recovery", "progress"),
	"state left":                as[int64],
	"state read":                asUnexported("runner/facts", "bookmark"),
}

// readers reads all other bodies, by the start of their mailbox's name, their part and their field.
var readers = map[string]func([]byte) ([]byte, error){
	store.Threads + " message":       as[store.Message],
	store.Displays + " message":      asUnexported("runner/display", "message"),
	store.Displays + " state":        asUnexported("runner/display", "written"),
	store.Queues + " message":        as[store.QueueMessage],
	store.Queues + " state queue":    as[rules.Queue],
	store.Queues + " state gathered": as[[]workflow.Member],
	store.Recovery + " state":        asUnexported("runner/recovery", "progress"),
	store.Unhandleds + " message":    as[store.UnhandledMessage],
	store.Unhandleds + " state":      as[store.Unhandled],
	"config/ message":                as[configcheck.Proposal],
	"job/ body":                      as[store.Job],
	"job/ signal":                    as[job.Signal],
	"job/ checkpoint spent":          as[workflow.Cost],
	"job/ checkpoint push":           asUnexported("runner/jobs", "recordedPush"),
}

// fieldTypes gives the fields of unexported types their types. Any other is taken as it is.
var fieldTypes = map[string]reflect.Type{
	"store.Redraw":              reflect.TypeFor[store.Redraw](),
	"[]repo.Update":             reflect.TypeFor[[]repo.Update](),
	"store.Tagged[job.Outcome]": reflect.TypeFor[store.Tagged[job.Outcome]](),
}

func rewriteIssue(b body) ([]byte, error) {
	state := maps.Clone(b.state)
	state[b.field] = b.data
	issue, err := store.LoadIssue(state)
	if err != nil {
		return nil, err
	}
	for _, run := range issue.Runs {
		for _, task := range run.Tasks {
			if b.field == fmt.Sprint("task/", run.Name, "/", task.ID) && !run.Archived {
				return store.Encode(task), nil // Only at its next change is it stored without what it repeats.
			}
		}
	}
	if again, _ := store.Changed(issue, nil); again[b.field] != nil {
		return again[b.field], nil
	}
	return nil, errors.New("today's program would not write this field")
}

func as[T any](data []byte) ([]byte, error) {
	value, err := store.Decode[T](data)
	if err != nil {
		return nil, err
	}
	return store.Encode(value), nil
}

// asUnexported is as for a struct that a test can't name, so it takes the fields from the source.
func asUnexported(folder, name string) func([]byte) ([]byte, error) {
	var fields []reflect.StructField
	for i, field := range declaredFields(folder, name) {
		next := reflect.StructField{Name: fmt.Sprint("Field", i), Type: fieldTypes[types.ExprString(field.Type)]}
		if next.Type == nil {
			next.Type = reflect.TypeFor[json.RawMessage]()
		}
		if field.Tag != nil {
			next.Tag = reflect.StructTag(must(strconv.Unquote(field.Tag.Value)))
		}
		if len(field.Names) > 0 {
			fields = append(fields, next)
		} else if next.Type.Kind() == reflect.Struct {
			fields = append(fields, reflect.VisibleFields(next.Type)...)
		}
	}
	return func(data []byte) ([]byte, error) {
		if len(fields) == 0 {
			return nil, fmt.Errorf("%s declares no struct %s: correct today_test.go", folder, name)
		}
		value := reflect.New(reflect.StructOf(fields)).Interface()
		if err := json.Unmarshal(data, value); err != nil {
			return nil, err
		}
		return json.Marshal(value)
	}
}

func declaredFields(folder, name string) []*ast.Field {
	for _, file := range must(filepath.Glob(filepath.Join("..", folder, "*.go"))) {
		for node := range ast.Preorder(must(parser.ParseFile(token.NewFileSet(), file, nil, parser.SkipObjectResolution))) {
			if spec, ok := node.(*ast.TypeSpec); ok && spec.Name.Name == name {
				return spec.Type.(*ast.StructType).Fields.List
			}
		}
	}
	return nil
}
