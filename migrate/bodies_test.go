package migrate

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"sluice/runner/store"
	"sluice/workflow"
	"sluice/workflow/job"
	"sluice/workflow/plan"
	"sluice/workflow/rules"
	"sluice/workflow/ruleset"
	"sluice/workflow/state"

	"github.com/tidwall/gjson"
)

// The lists below name values as the failures do. A star stands for any text, and each entry must be used.

// dropped lists the values of format 1 that format 2 doesn't have as they were, each with the reason.
var dropped = map[string]string{
	"*>.is":                                 "Events and jobs have new names.",
	"unhandled state unhandled .what":       "It is such a name.",
	"thread state task/N/N .job.kind":       "So is this.",
	"unhandled * *.body":                    "The message inside is converted, and is checked as a body of its own.",
	"*<read-reviews>.data.submitter":        "The rules take it from the run.",
	"*<read-reviews>.data.inherits[]":       "The rules take it from the run.",
	"thread state issue .heard[]":           "A departure's id is no longer a phrase.",
	"thread state run/N .gateAt":            "It is kept only while the run is at its gate.",
	"thread state task/N/N .settled":        "It follows from the tasks' decisions.",
	"*<thread-reply>.data.thread.text":      "A reply does not quote its thread.",
	"thread state task/N/N .threads[].text": "The task's feedback has the comment too.",
	"*.generation":                          "It only named a checkout in a replica's cache.",
}

// tolerated lists where a migrated body may differ from what today's program would write, each with the reason.
var tolerated = map[string]string{}

var showIn = flag.String("show", "", "write each dump's bodies, before and after, into this `folder`")

func TestMigratedBodiesAreWhatTodaysProgramWrites(t *testing.T) {
	t.Parallel()
	s, found, seen := newStore(t), newFindings(t, "tolerated", tolerated), map[string]bool{}
	eachMigrated(s, func(d dump, _, after []body) {
		for _, b := range after {
			if b.part == "state" && b.field == "issue" {
				checkOnBoard(t, d, b.state)
			}
			// What was not JSON is there to be set aside, and stays as it is.
			if key := b.place() + string(b.data); !seen[key] && json.Valid(b.data) {
				seen[key] = true
				compareWithToday(b, seen, func(shape, problem string) { found.add(d, b, shape, problem) })
			}
		}
	})
	found.report()
}

// compareWithToday is stricter than a decoder that refuses unknown fields, which would not see into
// the types that decode themselves.
func compareWithToday(b body, probed map[string]bool, fail func(shape, problem string)) {
	again, err := rewrite(b)
	if err != nil {
		if b.part != "set-aside" { // That may be why it was set aside.
			fail(tagOf(b), fmt.Sprint("can't be read: ", err))
		}
		return
	}
	migrated, rewritten := valuesByPath(b.data), valuesByPath(again)
	for _, l := range leaves(b.data) {
		switch value, kept := rewritten[l.path]; {
		case value == migrated[l.path]:
		case !l.isZero() && kept:
			fail(l.shape, fmt.Sprintf("is %s, and today's types make it %.80s", l, value))
		case !l.isZero():
			fail(l.shape, fmt.Sprintf("is %s, and today's types have no such field", l))
		case !probed[b.place()+l.shape]:
			// A zero may only have been left out. But no field that exists takes a value of this type.
			probed[b.place()+l.shape] = true
			probe := b
			probe.data = l.with([][][]bool{{{true}}})
			if again, err := rewrite(probe); err == nil && !bytes.Contains(again, []byte("[[[true]]]")) {
				fail(l.shape, fmt.Sprintf("is %s, and today's types have no such field", l))
			}
		}
	}
	for _, l := range leaves(again) {
		if _, ok := migrated[l.path]; !ok {
			fail(l.shape, fmt.Sprintf("is missing, and today's types would write %s", l))
		}
	}
}

func tagOf(b body) string { return gjson.GetBytes(b.data, "[event.is,effect.is].0").Str }

// A text or a large number must be found again, anywhere in its mailbox or among the jobs. A flag
// or a small number would be found by chance, so if it has moved, changing it must change the result.
func TestNoValueOfFormat1Vanishes(t *testing.T) {
	t.Parallel()
	s, found, matters := newStore(t), newFindings(t, "dropped", dropped), map[string]bool{}
	eachMigrated(s, func(d dump, before, after []body) {
		samePlace, texts := map[string][]byte{}, map[string]string{}
		for _, b := range after {
			samePlace[b.String()] = b.data
			texts[poolOf(b.unit)] += b.field + " " + string(leaves(b.data)[0].normalised())
		}
		for _, b := range before {
			moved := b
			if b.kind() != "job" {
				moved.unit = mailboxName(b.unit)
			}
			if bytes.Equal(samePlace[moved.String()], b.data) {
				continue
			}
			kept := valuesByPath(samePlace[moved.String()])
			for _, l := range leaves(b.data) {
				value, name := string(encode(l.value)), b.place()+l.shape
				switch other := otherValue(l.value); {
				case l.isZero() || kept[l.path] == value:
				case other == nil || b.put == nil:
					if !strings.Contains(texts[poolOf(moved.unit)], value) {
						found.add(d, b, l.shape, fmt.Sprintf("was %s, which is nowhere now", l))
					}
				case !matters[name] && found.count(b, l.shape) < triesOfAFlag:
					if matters[name] = s.migratedWith(d, b, l.with(other)) != s.migratedWith(d, b, l.with(l.value)); matters[name] {
						found.remove(b, l.shape)
					} else {
						found.add(d, b, l.shape, fmt.Sprintf("was %s, and %v gives the same result", l, other))
					}
				}
			}
		}
	})
	found.report()
}

// triesOfAFlag allows for a flag that matters only in some states.
const triesOfAFlag = 8

func (l leaf) normalised() []byte { return l.with(l.value) }

func poolOf(unit string) string {
	if strings.HasPrefix(unit, "job/") {
		return "job"
	}
	return unit
}

// otherValue returns another flag or small number, and nil for all else.
func otherValue(value any) any {
	if flag, ok := value.(bool); ok {
		return !flag
	}
	if number, ok := value.(json.Number); ok {
		if n, err := strconv.Atoi(string(number)); err == nil && n < 1000 {
			return n + 1
		}
	}
	return nil
}

// migratedWith returns the result of migrating a dump in which one body is replaced.
func (s testStore) migratedWith(d dump, b body, data []byte) string {
	s.Load(d.keys)
	b.put(data)
	if err := s.upgrade(); err != nil {
		return err.Error()
	}
	return s.contents()
}

// eachMigrated migrates every dump, and gives its bodies in both formats.
func eachMigrated(s testStore, look func(d dump, before, after []body)) {
	failures := 0
	for _, d := range dumps(s.t) {
		s.Load(d.keys)
		before := s.bodies()
		show(s.t, d, "before", before)
		if err := s.upgrade(); err != nil {
			if s.t.Errorf("%s: %v", d.name, err); failures == 5 {
				s.t.FailNow()
			}
			failures++
			continue
		}
		after := s.bodies()
		show(s.t, d, "after", after)
		look(d, before, after)
	}
}

func show(t *testing.T, d dump, when string, bodies []body) {
	if *showIn == "" {
		return
	}
	var text bytes.Buffer
	for _, b := range bodies {
		fmt.Fprintf(&text, "%s\t%s\n", b, b.data)
	}
	file := filepath.Join(*showIn, d.name+"."+when)
	check(t, os.MkdirAll(filepath.Dir(file), 0o755))
	check(t, os.WriteFile(file, text.Bytes(), 0o644))
}

// findings reports each faulty kind of value once, with one example, unless a list excuses it.
type findings struct {
	t        *testing.T
	listName string
	list     map[string]string
	examples map[string]string
	counts   map[string]int
}

func newFindings(t *testing.T, listName string, list map[string]string) *findings {
	return &findings{t, listName, list, map[string]string{}, map[string]int{}}
}

func nameOf(b body, shape string) string { return strings.TrimSpace(b.place() + " " + shape) }

func (f *findings) count(b body, shape string) int { return f.counts[nameOf(b, shape)] }

func (f *findings) remove(b body, shape string) { delete(f.examples, nameOf(b, shape)) }

func (f *findings) add(d dump, b body, shape, problem string) {
	name := nameOf(b, shape)
	if f.counts[name]++; f.counts[name] == 1 {
		f.examples[name] = fmt.Sprintf("%s\n\t\tin %s, %s", problem, d.name, b)
	}
}

func (f *findings) report() {
	f.t.Helper()
	names := slices.Sorted(maps.Keys(f.examples))
	left := slices.Clone(names)
	for _, entry := range slices.Sorted(maps.Keys(f.list)) {
		pattern := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(entry), `\*`, ".*") + "$")
		if left = slices.DeleteFunc(left, pattern.MatchString); !slices.ContainsFunc(names, pattern.MatchString) {
			f.t.Errorf("nothing needs the entry %q of the list %s", entry, f.listName)
		}
	}
	var text strings.Builder
	for _, name := range left {
		fmt.Fprintf(&text, "\n%q\n\t%s", name, f.examples[name])
	}
	if len(left) > 0 {
		f.t.Errorf("convert these %d, or put them on the list %s (-show FOLDER writes the bodies out):%s", len(left), f.listName, &text)
	}
}

// The release pushed half of a command's work when it shut down, and did not say that it had read the workspace.
func TestACommandThatTheReleaseInterruptedStartsWithoutItsHalf(t *testing.T) {
	issue := &state.Issue{Number: 1}
	run := issue.AddRun(&plan.Plan{MaxConcurrency: 1, Tasks: []plan.Task{{ID: 1, Stages: []plan.Stage{{Kind: plan.RunStage}}}}}, ruleset.Rules{}, plan.Background{}, state.Submission{})
	run.Position.MayStart, run.Integration.Start = true, "start"
	run.Tasks[0].Status, run.Tasks[0].Work.Baseline = state.StatusWorking, "start"
	issue.AddJob(&state.Job{Ticket: job.Ticket{Subject: run.Subject(run.Tasks[0]), Job: 3}, Kind: job.KindFor[job.Work]()})

	old := `{"event": {"is": "worked", "data": {"subject": {"run": "1", "task": 1}, "job": 3, "interrupted": true, "head": "half", "committed": true}}}`
	effects := rules.Step(issue, time.Now(), must(store.Decode[store.Message](must(threadMessage([]byte(old))))).Event.Value)
	if work, _ := effects[0].(job.Work); !slices.Equal(work.Undo, []workflow.Commit{"half"}) {
		t.Errorf("the effects are %+v", effects)
	}
}

func TestADeliveryThatAwaitsItsMergeIsShownAgain(t *testing.T) {
	t.Parallel()
	awaiting := 0
	eachMigrated(newStore(t), func(d dump, _, after []body) {
		for _, b := range after {
			if b.field != "issue" {
				continue
			}
			run, display := must(store.LoadIssue(b.state)).Live(), strings.Replace(b.unit, store.Threads, store.Displays, 1)
			redrawn := slices.ContainsFunc(after, func(timer body) bool { return timer.unit == display && timer.field == dueAtOnce })
			if redrawn != (run != nil && run.Decision != nil) {
				t.Errorf("%s: %s is redrawn: %t", d.name, b.unit, redrawn)
			} else if redrawn {
				awaiting++
			}
		}
	})
	if awaiting == 0 {
		t.Error("no dump has such a delivery")
	}
}

// dueAtOnce is the field of a timer that the upgrade itself sets.
const dueAtOnce = "due at 0"
