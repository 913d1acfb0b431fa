package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"sluice/workflow/plan"
	"sluice/workflow/ruleset"
	"sluice/workflow/state"

	"sluice/workflow"
	"sluice/workflow/effect"
)

// Reply answers a person in Sluice's own words.
func Reply(r effect.Reply) string {
	return write("", func(p *page) {
		p.add(joined(" ", call(r.To), sentences(p.clip(r.Text))))
		p.add(bullets(p, r.Gaps, func(gap workflow.Remark) string {
			return link("A comment", gap.URL) + " by " + person(cmp.Or(gap.By, "ghost")) + ": " + p.name("/include "+gap.URL)
		}))
		if len(r.Try) == 1 {
			p.add("Try: " + p.name(r.Try[0]))
			return
		}
		p.add(bullets(p, indexes(r.Try), func(at int) string {
			if at == 0 {
				return "Try: " + p.name(r.Try[at])
			}
			return "Or: " + p.name(r.Try[at])
		}))
	})
}

// SnapshotNotice says where work was set aside, and how to compare with it and restore it.
func (v View) SnapshotNotice(n effect.SnapshotNotice) string {
	s := n.Snapshot
	fetch := "git fetch origin " + shellWord(s.Branch)
	if s.Branch == "" {
		file := shellWord(s.Commit.Short() + ".bundle")
		fetch = fmt.Sprintf("curl -fLo %s %s && git fetch origin && git bundle unbundle %s", file, shellWord(v.BundleURL(s.Bundle)), file)
	}
	restore := fmt.Sprintf("%s && git switch -c %s %s", fetch, shellWord("restored-"+s.Commit.Short()), shellWord(string(s.Commit)))
	return write("", func(p *page) {
		what := "The work on " + p.name(n.Branch) + " is"
		if n.Late {
			what = "Commits reached " + p.name(n.Branch) + " after the decision, so they are not part of it. They are"
		}
		p.addf("%s kept as a snapshot: %s.", what, v.kept(s))
		if s.Branch != "" && n.Baseline != "" {
			p.add(link("Compare it with its baseline", fmt.Sprintf("%s/compare/%s...%s", v.Web, n.Baseline, s.Commit)) + ", or restore it in your clone:")
		} else {
			p.add("To restore it in your clone:")
		}
		p.add(fenced("sh", restore))
	})
}

// AgentReply is an agent's answer to /ask, or the arbiter's proposal.
func (v View) AgentReply(r effect.AgentReply) string {
	return write(v.LogURL(r.Subject), func(p *page) {
		intro := fmt.Sprintf("The agent of task %d replies:", r.Subject.Task)
		if r.Role == workflow.Arbiter {
			intro = fmt.Sprintf("The arbiter proposes this for task %d:", r.Subject.Task)
		}
		p.add(joined(" ", call(r.To), intro), cmp.Or(p.quote(r.Text), "_It said nothing._"))
		p.add(around("Nothing has been resumed. To carry it out: ", p.optionalName(r.Apply), ""))
	})
}

// ThreadReply answers an inline comment.
func (v View) ThreadReply(r effect.ThreadReply) string {
	return write(v.LogURL(r.Subject), func(p *page) {
		p.add(around(fmt.Sprintf("The agent of task %d replies:\n\n", r.Subject.Task), p.quote(r.Text), ""))
		p.add(around(fmt.Sprintf("Task %d changed this file, up to ", r.Subject.Task), v.commit(r.Commit), "."))
	})
}

// Logs shows the last lines of a log's tail.
func (v View) Logs(subject workflow.Subject, tail string, lines int) string {
	whose := "the workflow"
	if subject.Task != 0 {
		whose = taskIDs([]workflow.TaskID{subject.Task})
	}
	all := strings.Split(strings.TrimRight(clean(tail), "\n"), "\n")
	last := all[len(all)-min(len(all), max(lines, 1)):]
	return write(v.LogURL(subject), func(p *page) {
		output := p.output(strings.Join(last, "\n"))
		if output == "" {
			p.addf("The %s of %s is empty so far.", link("log", v.LogURL(subject)), whose)
			return
		}
		p.addf("The last %s of the %s of %s:", counted(len(last), "line"), link("log", v.LogURL(subject)), whose)
		p.add(output)
	})
}

// Inbox lists everything that waits for a person in the issues of a repository.
func Inbox(views []View) string {
	var entries []func(*page) string
	for _, v := range slices.SortedFunc(slices.Values(views), func(a, b View) int { return a.Issue.Number - b.Issue.Number }) {
		issue := func(p *page) string { return joined(" ", number(v.Issue.Number), p.title(v.Issue.Title)) + " · " }
		if faults := len(v.Issue.Faults); v.Issue.AwaitsCorrection() {
			entries = append(entries, func(p *page) string {
				return issue(p) + "🔴 **Not started** · Its workflow has " + counted(faults, "fault")
			})
		}
		if run := v.Issue.Live(); run != nil {
			r := v.of(run)
			for _, n := range r.needs() {
				entries = append(entries, func(p *page) string { return issue(p) + r.needLine(p, n) })
			}
		}
	}
	if len(entries) == 0 {
		return "Nothing in this repository waits for a person."
	}
	return write("", func(p *page) {
		p.addf("## Waiting for a person: %d", len(entries))
		p.add(bullets(p, entries, func(entry func(*page) string) string { return entry(p) }))
		p.add("Each issue's status comment has the commands.")
	})
}

// MaxDraft is the longest plan, in bytes. A plan is never shortened, since what a writer
// submits must be what they saw.
const MaxDraft = 24_000

// PlanKey marks the comment of the plan with that number.
func PlanKey(number int) string { return fmt.Sprint("plan/", number) }

// Plan shows a plan with its graph.
func (v View) Plan(n effect.PlanNotice) string {
	run := new(state.Issue).AddRun(n.Plan, ruleset.Rules{}, plan.Background{}, state.Submission{}) // only to draw its graph
	log := v.LogURL(v.Issue.PlannerSubject())
	return write(log, func(p *page) {
		p.add("## Plan", joined(" ", call(n.To), "This workflow is valid and has "+counted(len(run.Tasks), "task")+". Nothing has run."))
		p.add(p.quote(n.Summary))
		p.add(v.of(run).graph(p)...)
		p.add(codeIn("yaml", n.Draft.YAML))
		p.add("- Run it: `/submit --plan`\n- Have it revised: `/plan GUIDANCE`\n- Change it yourself: copy it into the issue, and comment `/submit`")
		p.add(joined(" · ", around("Planning cost: ", cost(n.Cost), ""), link("Log", log)))
	})
}
