package store

import (
	"bytes"
	"encoding/json"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	fast "github.com/goccy/go-json"

	"sluice/workflow"
)

// The stored form is what the standard library writes and reads, whichever faster one is in use.
func TestEveryStoredTypeIsPlainJSON(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	kinds := []reflect.Type{
		reflect.TypeFor[workflow.Issue](), reflect.TypeFor[workflow.Run](), reflect.TypeFor[workflow.Task](), reflect.TypeFor[given](),
		reflect.TypeFor[workflow.Line](), reflect.TypeFor[Message](), reflect.TypeFor[QueueMessage](), reflect.TypeFor[Redraw](),
	}
	for _, name := range slices.Sorted(maps.Keys(stored)) {
		kinds = append(kinds, stored[name])
	}
	for _, kind := range kinds {
		for range 30 {
			value := reflect.New(kind)
			fill(value.Elem(), random)
			want, err := json.Marshal(value.Interface())
			if got := Encode(value.Interface()); err != nil || !bytes.Equal(got, want) {
				t.Fatalf("%s is written as\n%s\nand not as\n%s (%v)", kind, got, want, err)
			}
			ours, theirs := reflect.New(kind).Interface(), reflect.New(kind).Interface()
			if err := json.Unmarshal(want, theirs); err != nil {
				t.Fatal(err)
			}
			if err := fast.Unmarshal(want, ours); err != nil || !reflect.DeepEqual(ours, theirs) {
				t.Fatalf("%s is read as %+v (%v)", want, ours, err)
			}
		}
	}
}

// fill gives random values to about two thirds of the fields.
func fill(v reflect.Value, random *rand.Rand) {
	switch {
	case !v.CanSet() || random.IntN(3) == 0:
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.Unix(random.Int64N(4e9), random.Int64N(1e9)).UTC()))
	case v.CanInt():
		v.SetInt(random.Int64() >> random.IntN(64))
	case v.CanFloat():
		v.SetFloat(random.ExpFloat64())
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	case v.Kind() == reflect.String:
		v.SetString([]string{"plain", "\"<a>\\\r\n\x00", "é\u2028😀"}[random.IntN(3)])
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), random)
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), random.IntN(3), 2))
		for _, item := range v.Seq2() {
			fill(item, random)
		}
	case v.Kind() == reflect.Map:
		key, item := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		fill(key, random)
		fill(item, random)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, item)
	case v.Kind() == reflect.Struct:
		for _, field := range v.Fields() {
			fill(field, random)
		}
	}
}
