package rules_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"sluice/workflow"
	"sluice/workflow/state"
)

// TestMain makes the random runs repeatable and few. For a search, pass
// -rapid.seed=0 -rapid.checks=20000.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "60", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// Random lines are made from these. {a|b} is a choice, and a word in capitals is drawn anew.
var (
	workflowOptions = "{|| gated}{| ahead}{||| shared}{|| max=1| max=2}{|| approvers=alice}{||| arbiter}{|| queue=q}{|| verify=make}{||| base=dev}{|| fixCI=0| fixCI=1}{|| reviewers=codeowners}{|||| review}"
	taskOptions     = "{|| gated}{|||||| preview}{|||||| criteria=fast}{|||||| verify=own}{|||||| review}{||||| route=run:work| route=prompt:work,run:test>work|" +
		" route=prompt:work,run:test>work,gate:look>work,prompt:docs| route=loop:work rounds=2| route=gate:look,loop:work,run:test rounds=1|" +
		" route=prompt:work,review:critique>work,gate:look>work,prompt:docs}"

	// afterwards is for a run that has come to its delivery.
	afterwards = []string{
		"alice on delivery: /{update|update|review|request-changes more|request-changes more|rework|rework --code discard|cancel -k|stop|continue}",
		"alice requests changes on delivery about a.txt: more",
		"CI {fails|fails|passes} {test|lint} on delivery",
		"{WHO approves delivery|the approval of bob is dismissed}",
		"alice pushes FILE to {main|main|dev|delivery}",
		"verify {passes|fails}",
		"alice {purges {z|z|a}.txt from main|deletes dev|restores dev}",
		"alice {closes|reopens|reopens|merges} {delivery|the first delivery}",
		"alice on issue: /submit --resume",
	}
	progress = []string{
		"agent BUSY changes FILE and {meets 1 and |}{finishes|finishes|assigns more}",
		"agent BUSY {changes FILE|changes FILE|changes nothing|edits FILE} and {meets 1 and |}{finishes|assigns more}",
		"command BUSY {passes|passes|changes FILE|fails}",
		"verify {passes|passes|fails}",
		"resolver ID {succeeds|succeeds|fails}",
		"reviewer BUSY {finds nothing|finds nothing|finds minor|finds serious|denies 1|doubts 1}",
		"alice on issue: /{accept|accept ID|continue}",
	}
	trouble = []string{
		"agent BUSY {edits FILE and |}fails{|| with timeout| with no-contact| with environment-unavailable}",
		"agent BUSY {edits FILE|wants review|is released|{asks|awaits} {questions|confirmation}|awaits {permission|consent}}",
		"command BUSY {|changes FILE and }{|lacks a.example and }fails{| with timeout}",
		"the next {begin|prepare} fails with branch-taken",
		"the next {push|push|rollback|land|signal} fails with push-refused",
		"{talker|arbiter} ID {says this|fails}",
		"reviewer {ID|BUSY|0} {finds minor|finds nothing and fails|quits}",
		"preview of task ID is {ready|ready|failed|pending}",
		"an hour passes",
		"a suspension ends",
		"{agent|command} BUSY {edits FILE and |}{yields|reaches out}",
		"agent BUSY forgets and changes FILE",
		"task BUSY {waits for|gets} a place",
		"CI fails {test|lint} on {task ID|delivery|delivery}",
		"alice pushes FILE to {main|main|dev}",
		"alice {||quietly }{purges {z|z|a}.txt from main|deletes dev|merges and deletes dev|restores dev}",
		"verify fails{| with timeout| with environment-unavailable for lack of a.example}",
		"{agent|command} BUSY {loses|ignores} FILE{| and changes FILE}",
		"the next {probe|reading|land|linearize|release} fails with environment-unavailable",
		"event {0|0|NUMBER} comes again",
		"git {is slow|catches up}",
		"GitHub {refuses|takes} pull requests",
	}
	steering = []string{
		"WHO on WHERE: /accept TARGET WAIT",
		"WHO on WHERE: /{request-changes|rework} TARGET WAIT more",
		"WHO on WHERE: /{request-changes --code none|rework --code discard|revise|revise --code snapshot|revise --code discard} WAIT",
		"WHO on WHERE: /{cancel|defer|reject} TARGET WAIT {|||--code discard} {|--downstream {proceed|hold|hold|cascade}}",
		"WHO on WHERE: /{pause|stop|continue|continue} TARGET",
		"WHO on WHERE: /continue {|ID} {try again|--max-rounds 5|--retarget|--now}",
		"WHO on WHERE: /{goto|goto ID} WAIT {work|test|look|review} why",
		"WHO on WHERE: /{ask|tell|amend|review} {|ID} this",
		"WHO on WHERE: /{arbiter|apply|logs|confirm|decline} {|ID}",
		"WHO on WHERE, 2 minutes ago: /{accept|answer 1: Redis|cancel -k --code discard}",
		"WHO on WHERE: /answer 1: {Redis|Once|what}",
		"WHO {approves|requests changes on} {task ID|delivery}",
		"WHO presses {accept|rework|continue|request-changes|1} on {||an old check of }{task ID|task ID|workflow}",
		"WHO ticks {1.1|1.2|Submit|1.1 Submit} on task ID",
		"{WHO|WHO|stale[bot]} {merges|closes|reopens} {task ID|task ID|task ID|delivery|issue}",
		"alice {pushes|pushes|slips} FILE to {task ID|task ID|delivery}",
		"WHO on WHERE: /allow {a.example|*.example|b.example|that}",
		"alice pushes a resolution",
		"WHO on {issue|delivery}: /{update|request-changes more|rework}",
		"WHO on WHERE: /update",
		"WHO says on {issue|issue|task ID|task ID about FILE|delivery about FILE}: more",
		"WHO on WHERE: /run-ci {|||ID|--run}",
		"WHO on task ID: /{cancel ID WAIT|accept ID|reject ID please|defer #102|stop ID ID|logs ID}",
		"WHO resumes: {1; 2; 7 after=1|1; 7|7}",
	}
	machinery = []string{"job NUMBER runs", "outcome NUMBER arrives", "GitHub is updated"}
	fillers   = [][2]string{
		{"WHERE", "{issue|issue|task ID|task ID|delivery}"},
		{"TARGET", "{||ID|ID|ID ID|--workflow|--{below|above|from|upto} ID {|-y}}"},
		{"WAIT", "{||-k|-p}"},
		{"WHO", "{alice|alice|alice|alice|bob|eve}"},
		{"FILE", "{a|a|b|c|d|e}.txt"},
	}
)

// fill makes a line from a pattern.
func fill(t *rapid.T, pattern string, r *state.Run) string {
	for _, filler := range fillers {
		pattern = strings.ReplaceAll(pattern, filler[0], filler[1])
	}
	if r != nil {
		ids := func(tasks []*state.Task) string {
			return "{" + strings.Join(each(tasks, func(t *state.Task) string { return fmt.Sprint(t.ID) }), "|") + "}"
		}
		busy := only(r.Tasks, func(t *state.Task) bool { return t.Job() != nil || t.AheadJob() != nil })
		if len(busy) == 0 {
			busy = r.Tasks
		}
		pattern = strings.NewReplacer("ID", ids(r.Tasks), "BUSY", ids(busy)).Replace(pattern)
	}
	pattern = strings.ReplaceAll(pattern, "NUMBER", fmt.Sprint(rapid.IntRange(0, 20).Draw(t, "number")))
	for open := strings.LastIndex(pattern, "{"); open >= 0; open = strings.LastIndex(pattern, "{") {
		choices, rest, _ := strings.Cut(pattern[open+1:], "}")
		pattern = pattern[:open] + pick(t, strings.Split(choices, "|")) + rest
	}
	return pattern
}

// pick draws evenly: rapid's own draws favour the first few.
func pick[T any](t *rapid.T, from []T) T {
	return from[rapid.Uint32().Draw(t, "choice")*2654435761>>8%uint32(len(from))]
}

func randomWorkflow(t *rapid.T, options, taskOptions string) string {
	var tasks []string
	for id := range pick(t, []int{1, 2, 3, 4, 5, 6}) {
		var after []string
		for earlier := range id {
			after = append(after, fill(t, fmt.Sprintf("{||%d}", earlier+1), nil))
		}
		tasks = append(tasks, fmt.Sprintf("%d after=%s,%s", id+1, strings.Join(after, ","), fill(t, taskOptions, nil)))
	}
	if rapid.Bool().Draw(t, "reversed") {
		slices.Reverse(tasks)
	}
	return "alice submits" + fill(t, options, nil) + ": " + strings.Join(tasks, "; ")
}

// The invariants are checked at every step of every world; this test only supplies the steps.
// Wherever they lead, a person must then be able to finish the run.
func TestRandomRuns(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		w.do("alice pushes z.txt to main")
		w.do("alice pushes y.txt to dev")
		if rapid.Bool().Draw(t, "guarded") {
			w.do("a review is required")
		}
		if rapid.Bool().Draw(t, "risky") {
			w.do("CI has a secret")
		}
		w.do(randomWorkflow(t, workflowOptions, taskOptions))
		if w.run().Plan.Queue != "" {
			w.do("in #13")
			w.do("bob submits queue=q: 1")
			w.do(fill(t, "bob on issue: /{status|status|continue --now}", nil))
			w.do("in #12")
		}
		moods := pick(t, [][][]string{{progress, trouble, steering}, {progress, progress, progress, trouble, steering}})
		if rapid.Bool().Draw(t, "delivered first") {
			w.bringTo((*state.Run).Ready)
			moods = append(slices.Clone(moods), afterwards, afterwards, progress)
		}
		for range pick(t, []int{5, 10, 20, 40, 80}) {
			if w.do(fill(t, pick(t, pick(t, moods)), w.run())); w.slow {
				w.do(fill(t, pick(t, machinery), w.run()))
				w.do(fill(t, pick(t, machinery), w.run()))
			}
		}
		w.do("git catches up")
		w.checkSomebodyActs()
		if rapid.Bool().Draw(t, "gives up") {
			w.giveUp()
		}
		w.do("GitHub takes pull requests")
		// A resumed run joins its queue at the back, so the runs ahead of it have to end first.
		for _, number := range w.numbers() {
			w.do(fmt.Sprint("in #", number))
			w.bringTo(func(r *state.Run) bool { return !r.Ended() && !r.Position.MayStart })
		}
		for _, number := range w.numbers() {
			w.do(fmt.Sprint("in #", number))
			w.bringTo(func(*state.Run) bool { return false })
		}
	})
}

// checkSomebodyActs makes sure that a live run never waits for nothing.
func (w *world) checkSomebodyActs() {
	// Without its base no delivery can open. If that deletion's webhook was lost, the runner's reconcile finds it.
	if r := w.run(); r.LacksDelivery() && w.git.branches[r.Workspace.Base] == "" && w.watch.unheard[r.Workspace.Base] {
		w.tellOfBase(r.Workspace.Base, false)
		w.drain()
	}
	r := w.run()
	previewed := slices.ContainsFunc(r.Tasks, func(t *state.Task) bool { return t.AwaitsPreview() }) && len(w.timers) > 0
	if r.Phase() == state.PhaseWorking && len(w.jobs) == 0 && !previewed && !w.refuses {
		w.fail("the run is working, but nothing is going on")
	}
}

// giveUp makes sure that a person can end a run at once, whatever GitHub refuses.
func (w *world) giveUp() {
	switch r := w.run(); {
	case r.Decision == nil:
		w.do("alice on issue: /reject --workflow --downstream proceed")
	case r.Workspace.Pull.State == workflow.PullOpen:
		w.do("alice closes delivery")
	default:
		w.do("alice on issue: /cancel --workflow")
	}
	if !w.run().Ended() {
		w.fail("the run cannot be given up")
	}
}

// bringTo does what agents and a person would do to finish a run, without cancelling it. It stops
// early at the goal.
func (w *world) bringTo(goal func(*state.Run) bool) {
	for range 40 {
		if w.run().Archived || goal(w.run()) {
			return
		}
		w.do("verify passes")
		w.do("alice restores dev")
		w.do("reviewer 0 finds nothing")
		for _, t := range w.run().Tasks {
			for _, pattern := range []string{"agent %d finishes", "command %d passes", "resolver %d succeeds", "reviewer %d finds nothing", "talker %d fails", "arbiter %d fails"} {
				w.do(fmt.Sprintf(pattern, t.ID))
			}
			w.look(w.current, w.run().Name, t.Workspace.Branch)
			w.drain()
			if t = w.run().Task(t.ID); t.NeedsPerson() {
				w.do(fmt.Sprintf("alice on issue: /%s %d", map[bool]string{true: "accept", false: "continue"}[t.Started()], t.ID))
			}
		}
		switch r := w.run(); {
		case r.Ended():
		case r.Hold != nil || r.Halt != "":
			w.do("alice on issue: /continue")
		case r.AtGate(), r.DeliveryAwaitsCI():
			w.do("alice on issue: /accept")
		case r.Ready():
			w.do("alice merges delivery")
		}
		if len(w.timers) > 0 {
			w.do("an hour passes")
		}
		w.checkSomebodyActs()
	}
	w.fail("the run does not come to an end")
}
