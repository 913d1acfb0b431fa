//go:build upgrade

package migrate

import (
	"bufio"
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/tidwall/gjson"
)

var (
	journalsFolder = flag.String("journals", "", "the `folder` of append-only files that testdata/record.sh has made")
	commitName     = flag.String("commit", "", "the `commit` that wrote them")
)

// moment is the store as a journal leaves it after some number of writes.
type moment struct {
	journal string
	writes  int
	traits  []string
}

// TestPickDumps replays the journals, and keeps few moments that together show every trait which
// the dumps of other commits lack.
func TestPickDumps(t *testing.T) {
	s, file := newStore(t), filepath.Join("testdata", *commitName+dumpsSuffix)
	_ = os.Remove(file)
	shown := map[string]bool{}
	if len(must(filepath.Glob("testdata/*"+dumpsSuffix))) > 0 {
		for _, d := range dumps(t) {
			s.Load(d.keys)
			for _, trait := range s.traits() {
				shown[trait] = true
			}
		}
	}
	var moments []moment
	for _, journal := range must(filepath.Glob(filepath.Join(*journalsFolder, "*", "*.1.incr.aof"))) {
		if !bytes.Contains(must(os.ReadFile(journal)), []byte(formatKey)) {
			continue // Its store began as a backup.
		}
		s.replay(journal, func(writes int) bool {
			moments = append(moments, moment{journal, writes, s.traits()})
			return true
		})
	}
	if len(moments) == 0 {
		t.Fatal("there are no journals: see testdata/README.md")
	}
	picked := map[string]json.RawMessage{}
	for {
		for i := range moments {
			moments[i].traits = slices.DeleteFunc(moments[i].traits, func(trait string) bool { return shown[trait] })
		}
		best := slices.MaxFunc(moments, func(a, b moment) int { return len(a.traits) - len(b.traits) })
		if len(best.traits) == 0 {
			break
		}
		for _, trait := range best.traits {
			shown[trait] = true
		}
		s.replay(best.journal, func(writes int) bool { return writes < best.writes })
		test, _, _ := strings.Cut(filepath.Base(filepath.Dir(best.journal)), ".")
		picked[fmt.Sprint(test, "-", best.writes)] = s.Dump()
	}
	t.Logf("%d of %d moments; all dumps show %d traits", len(picked), len(moments), len(shown))
	encoder := must(zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedBestCompression)))
	check(t, os.WriteFile(file, encoder.EncodeAll(encode(picked), nil), 0o644))
}

var changesBodies = regexp.MustCompile(`^sluice:1:(state:|mail:|timers|retries|head:)`)

// replay empties the store and repeats a journal's writes. It calls goOn after each transaction that
// changed a body, which is a state that a kill of the old program would have left.
func (s testStore) replay(journal string, goOn func(writes int) bool) {
	ctx, input := s.t.Context(), bufio.NewReader(bytes.NewReader(must(os.ReadFile(journal))))
	check(s.t, s.client.FlushAll(ctx).Err())
	pending := s.client.Pipeline()
	for writes, open, changed := 0, false, false; ; {
		command, err := readCommand(input)
		if err != nil {
			return
		}
		if name := strings.ToUpper(command[0].(string)); name == "MULTI" || name == "EXEC" {
			open = name == "MULTI"
		} else {
			pending.Do(ctx, command...)
			changed = changed || len(command) > 1 && changesBodies.MatchString(command[1].(string))
		}
		if !open && changed {
			must(pending.Exec(ctx))
			if writes, changed = writes+1, false; !goOn(writes) {
				return
			}
		}
	}
}

func readCommand(input *bufio.Reader) (command []any, err error) {
	var count, length int
	_, err = fmt.Fscanf(input, "*%d\n", &count)
	for err == nil && len(command) < count {
		if _, err = fmt.Fscanf(input, "$%d\n", &length); err == nil {
			argument := make([]byte, length+len("\r\n"))
			_, err = io.ReadFull(input, argument)
			command = append(command, string(argument[:length]))
		}
	}
	return command, err
}

var (
	wordField    = regexp.MustCompile(`\.(state|kind|reason|verdict|role|phase|type|action|mode|via|downstream|code|gate|why|ending|outcome)$`)
	traitsOfBody = map[string][]string{}
)

// traits lists what the store has: its kinds of key, and the traits of its bodies.
func (s testStore) traits() []string {
	traits := map[string]bool{}
	for _, key := range s.keys(oldPrefix + "*") {
		traits[strings.Split(key, ":")[2]] = true
	}
	for _, b := range s.bodies() {
		key := b.place() + b.part + string(b.data)
		if traitsOfBody[key] == nil {
			traitsOfBody[key] = b.traits()
		}
		for _, trait := range traitsOfBody[key] {
			traits[trait] = true
		}
	}
	return slices.Collect(maps.Keys(traits))
}

// traits lists a body's fields, the words in those that are enumerations, and which fields come with its state.
func (b body) traits() []string {
	traits := []string{b.place() + b.part + gjson.GetBytes(b.data, "event.is").Str}
	state := gjson.GetBytes(b.data, "state").Str
	for _, l := range leaves(b.data) {
		if l.isZero() {
			continue
		}
		traits = append(traits, b.place()+l.shape)
		if wordField.MatchString(l.shape) {
			traits = append(traits, b.place()+l.shape+l.String())
		}
		if state != "" {
			traits = append(traits, b.place()+state+strings.Split(l.path, ".")[1])
		}
	}
	return traits
}
