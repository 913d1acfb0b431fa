package rules_test

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"sluice/workflow"
	"sluice/workflow/effect"
	"sluice/workflow/job"
	"sluice/workflow/state"
)

var (
	snapshotTime = regexp.MustCompile(`-\d{8}T\d+Z`)
	stepStart    = regexp.MustCompile(`(#\d+ )?(?:agent|command|lead|worker|reviewer) (\d+) starts .*`)
)

func (w *world) print(issue int, format string, args ...any) {
	w.output = append(w.output, onIssue(issue)+snapshotTime.ReplaceAllString(fmt.Sprintf(format, args...), "-TIME"))
}

func onIssue(issue int) string { return when(issue != firstIssue, fmt.Sprintf("#%d ", issue)) }

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func listed[T any](what string, items []T) string {
	return when(len(items) > 0, fmt.Sprint(", ", what, " ", items))
}

// tell prints the effects that a person or an agent would notice.
func (w *world) tell(issue int, eff workflow.Effect) {
	switch e := eff.(type) {
	case effect.React:
		w.print(issue, "👍")
	case effect.Reply:
		w.print(issue, "reply%s%s: %s", when(e.To != "", " to "+e.To), under(e.Under), e.Text)
		for _, gap := range e.Gaps {
			w.print(issue, "  %s, by %s", gap.URL, gap.By)
		}
		if len(e.Try) > 0 {
			w.print(issue, "  try: %s", strings.Join(e.Try, " | "))
		}
	case effect.Report:
		w.print(issue, "report with %d faults%s", len(e.Faults), when(e.Resume, ", to be resumed again"))
	case effect.SnapshotNotice:
		w.print(issue, "%s %s: %v", cmp.Or(when(e.Late, "slipped in, saved as"), "snapshot"),
			cmp.Or(e.Snapshot.Branch, "in storage"), w.git.added(e.Baseline, e.Snapshot.Commit))
	case effect.ThreadReply:
		w.print(issue, "in the thread on %s:%s%s", e.Thread.Path, when(e.Text != "", " "+e.Text), when(e.Commit != "", " (changed by "+string(e.Commit)+")"))
	case effect.MentionReply:
		w.print(issue, "answer to %s: %s", e.To.By, strings.Join(only([]string{
			when(e.Commit != "", "added "+string(e.Commit)), when(e.Reverts != "", "to revert "+string(e.Reverts)), when(e.HadIt, "it had that"), e.Obstacle, e.Summary,
		}, func(part string) bool { return part != "" }), ", "))
	case effect.AgentReply:
		w.print(issue, "%s replies%s: %s%s", e.Role, under(e.Under), e.Text, when(e.Apply != "", " ("+e.Apply+")"))
	case job.Work:
		if e.Turn == nil {
			w.print(issue, "command %d starts %s%s", e.Subject.Task, e.Stage, when(e.Feedback != "", fmt.Sprintf(" with feedback %q", e.Feedback)))
		} else {
			w.print(issue, "%s %d starts %s, %s", strings.Replace(string(e.Turn.Role), "doer", "agent", 1), e.Subject.Task, e.Stage, session(*e.Turn))
		}
	case job.WorkAhead:
		w.print(issue, "%s %d works ahead on %s, with %v", cmp.Or(strings.Replace(string(turnOf(e).Role), "doer", "agent", 1), "command"), e.Subject.Task, e.Stage, w.git.changes(e.Head))
	case job.Adopt:
		w.print(issue, "task %d adopts %s", e.Subject.Task, e.Stage)
	case job.ReadIssue:
		w.print(issue, "the issue is read")
	case job.Resolve:
		w.print(issue, "resolver %d starts on %v in %s", e.Subject.Task, e.Clash.Paths, e.Branch)
	case job.Consult:
		w.print(issue, "%s %d starts, %s", e.Turn.Role, e.Subject.Task, session(e.Turn))
	case job.Signal:
		w.print(issue, "a job of %s %s", cmp.Or(when(e.Subject.Task == 0, "the workflow"), fmt.Sprint("task ", e.Subject.Task)), cmp.Or(when(e.Exhausted, "may call its model no more"), when(e.Adopted, "is its own now"), when(e.Instruction == nil, "is killed"), "gets a note"))
	case effect.ShowLogs:
		w.print(issue, "the last %d lines of task %d", e.Lines, e.Subject.Task)
	case effect.Dismiss:
		if w.guarded {
			w.print(issue, "the approval is dismissed")
		}
	case effect.ShowHelp:
		w.print(issue, "the help")
	case effect.ShowInbox:
		w.print(issue, "the inbox")
	}
}

func under(thread int64) string { return when(thread != 0, fmt.Sprint(" in thread ", thread)) }

func session(turn job.Turn) string {
	return cmp.Or(when(turn.Session.ID == "", "fresh session"), "same session")
}

// picture says where everything stands, a line for each task, form and workflow.
func (w *world) picture() []string {
	var lines []string
	for _, number := range w.numbers() {
		r := w.issues[number].Latest()
		if r == nil {
			continue
		}
		for _, t := range r.Tasks {
			lines = append(lines, fmt.Sprintf("%stask %d: %s", onIssue(number), t.ID, describeTask(t)))
			for _, f := range t.Forms {
				lines = append(lines, fmt.Sprintf("%sform %d: %s, %s%s", onIssue(number), f.ID, f.Kind, f.State, when(f.By != "", " by "+f.By)))
			}
		}
		lines = append(lines, fmt.Sprintf("%sworkflow %s: %s", onIssue(number), r.Name, describeRun(r)))
	}
	return lines
}

func describeTask(t *state.Task) string {
	text := string(t.State())
	switch {
	case t.Decision() != nil:
		text = describeDecision(t.Decision()) + when(t.Decision().Commit != "", " at "+string(t.Decision().Commit)) + when(t.Carried(), " in run "+t.Decision().CarriedFrom)
	case t.Hold() != nil:
		text += fmt.Sprintf(" (%s)", t.Hold().Reason)
	case t.Gate() == state.GateOfStage:
		text += fmt.Sprintf(" (stage %s) of %s", t.CurrentStage().Name, t.Work.Head.Commit)
	case t.Gate() != "":
		text += fmt.Sprintf(" (%s) of %s", t.Gate(), t.Work.Head.Commit)
	}
	if t.Ahead != nil {
		text += ", ahead: " + cmp.Or(string(t.Ahead.Stop), when(t.Ahead.Draft.Result() != "", "done"), string(t.Ahead.Draft.State()))
	}
	text += when(t.Dropped.Tokens > 0, fmt.Sprintf(", %d of %d tokens dropped", t.Dropped.Tokens, t.Cost.Tokens))
	for _, o := range t.Pending {
		text += ", then /" + string(o.Command.Name)
	}
	if t.Job() != nil && t.Job().Then != nil && !t.Over() {
		text += ", then " + string(t.Job().Then.State())
	}
	for _, stage := range only(t.Route.Stages, func(stage state.StageProgress) bool { return stage.Loop.Rounds > 0 && !t.Over() }) {
		text += fmt.Sprintf(", round %d of %d", stage.Loop.Rounds, stage.Loop.MaxRounds)
	}
	return text + when(!t.Over() && t.Work.CIWait.At(t.Work.Head.Commit) != nil && t.NeedsPerson(), ", CI waits") + when(t.AwaitsPreview(), ", awaits its preview") + when(t.Conflict() != "", ", awaits "+t.Conflict()) +
		when(t.Workspace.Pull.State != "" && t.Workspace.Pull.State != workflow.PullOpen, ", PR "+string(t.Workspace.Pull.State)) + describeReviews(t.Output.Reviews)
}

func describeDecision(d *workflow.Decision) string {
	return string(d.Verdict) + when(d.By != "", " by "+d.By) + when(d.Cause != "", " after "+d.Cause)
}

func describeRun(r *state.Run) string {
	text := string(r.Phase()) + when(r.Position.Ahead > 0 && r.Decision == nil, fmt.Sprintf(" behind #%d", r.Position.After)) +
		when(r.AtGate(), ", at its gate") + when(r.DeliveryAwaitsCI(), ", CI waits") + when(r.Halt != "", ", "+string(r.Halt))
	if r.Hold != nil {
		text += fmt.Sprintf(", held (%s)", r.Hold.Reason)
	}
	if r.Pending != nil {
		text += ", then /" + string(r.Pending.Command.Name)
	}
	if r.Decision != nil {
		text += ", " + describeDecision(r.Decision)
	}
	if r.Workspace.Pull.Number != 0 {
		stands := cmp.Or(when(r.Workspace.Pull.State != workflow.PullOpen, string(r.Workspace.Pull.State)),
			when(r.Awaits() != "" && r.Awaits() != state.AwaitsMerge, "awaits "+string(r.Awaits())), when(r.Ready(), "ready"),
			when(r.Decision != nil && slices.ContainsFunc(r.FollowUps(), func(t *state.Task) bool { return !t.Over() }), "followed up"),
			when(r.Decision != nil, "not ready"), "draft")
		text += fmt.Sprintf(", delivery #%d %s", r.Workspace.Pull.Number, stands)
	}
	return text + describeReviews(r.Delivery.Reviews) + when(r.Ended(), ", ended") + when(r.Ended() && !r.Archived, " but not swept")
}

// transcribe carries out a line, and returns its effects and what it changed.
func (w *world) transcribe(line string) []string {
	before := w.picture()
	w.output = nil
	if !w.do(line) {
		w.fail("this does not apply: %s", line)
	}
	for _, eff := range w.output { // a task whose step starts is working, which needs no line of its own
		before = append(before, stepStart.ReplaceAllString(eff, "${1}task $2: working"))
	}
	return append(w.output, only(w.picture(), func(state string) bool { return !slices.Contains(before, state) })...)
}

func (w *world) show(words []string) bool {
	switch words[0] {
	case "branches":
		for _, name := range slices.Sorted(maps.Keys(w.git.branches)) {
			w.print(firstIssue, "%s %v", name, w.git.changes(w.git.branches[name]))
		}
	case "workspace":
		j := w.running(words[1], func(eff workflow.Effect) bool { _, works := eff.(job.Work); return works })
		if j == nil {
			return false
		}
		e := j.effect.(job.Work)
		w.print(firstIssue, "%v, setup on %s%s", w.git.changes(j.from), e.Environment.Start, strings.Join([]string{
			when(e.Environment.Base != "", ", "+e.Environment.Target+" at "+string(e.Environment.Base)), listed("may reach", e.Environment.AllowHosts),
			when(e.Files != "", ", with the "+e.Files), when(e.KeepsFiles, ", keeps its files"),
			listed("undoes", e.Undo), listed("guards", e.Guards), when(len(e.Guards) > 0, " from "+string(e.Baseline)),
		}, ""))
	case "criteria":
		for _, c := range w.task(words[1]).Criteria() {
			w.print(firstIssue, "%s: %s", c.Text, c.Status)
		}
	default:
		j := w.running(words[1], func(eff workflow.Effect) bool { return turnOf(eff).Prompt != nil })
		if j == nil {
			return false
		}
		prompt := turnOf(j.effect).Prompt
		if full := turnOf(j.effect).FullPrompt; words[0] == "story" && full != nil {
			prompt = full
		}
		// Every prompt has this section, and package prompt's golden files show it.
		prompt = slices.DeleteFunc(slices.Clone(prompt), func(s job.Section) bool { return s.Title == "Where you work" })
		for line := range strings.Lines(strings.ReplaceAll(prompt.String(), "\n\n", "\n")) {
			const most = 100
			line = strings.TrimSpace(line)
			w.print(firstIssue, "> %s%s", line[:min(len(line), most)], when(len(line) > most, "…"))
		}
	}
	return true
}
