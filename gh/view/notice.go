package view

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/state"
)

// Notice is a comment that calls a person.
type Notice struct {
	Key       string // the same for as long as the need lasts
	Thread    int
	NeedsPull string // the Key of the pull request that it belongs on, until that is opened
	Body      string
	Reviewers []string // whose review to request, at a gate
	Form      bool     // it has checkboxes to tick, or had
	// Reminder is posted once, if the need lasts so long after the notice.
	Reminder    string
	RemindAfter time.Duration

	Create bool // false: update it if it was posted, but don't post it
}

// Notices lists the comments that are due now, and the closed forms.
func (v View) Notices(run *state.Run) []Notice {
	if run.Archived {
		return nil
	}
	r := v.of(run)
	var notices []Notice
	for _, n := range r.needs() {
		if !r.quiet(n) && (!n.isReview() || !run.LacksOwners(n.task)) {
			notices = append(notices, r.notice(n))
		}
	}
	for _, t := range run.Tasks {
		for _, f := range t.Forms {
			if !r.answerable(t, f) {
				closed := r.notice(r.formNeed(t, f))
				closed.Create, closed.NeedsPull = false, ""
				notices = append(notices, closed)
			}
		}
	}
	return notices
}

// quiet reports whether a need would be no news: a person asked for it, or another notice covers it.
func (r runView) quiet(n need) bool {
	closed := r.run.Halt == state.HaltClosed
	if n.task == nil && !closed && r.run.Halt != "" && r.onlyHalted() {
		return false
	}
	return n.state == state.Paused || n.state == state.Stopped && closed == (n.task != nil)
}

// onlyHalted reports whether the workflow's own pause or stop is all that is left to lift. Whoever
// has seen to its tasks one by one is likely to have forgotten that.
func (r runView) onlyHalted() bool {
	return slices.ContainsFunc(r.run.Tasks, (*state.Task).Started) &&
		!slices.ContainsFunc(r.run.Tasks, func(t *state.Task) bool { return !t.Over() && (t.Started() || t.State() == state.Working) })
}

func (r runView) notice(n need) Notice {
	notice := Notice{
		Key:       n.key,
		Thread:    r.Issue.Thread(r.run, n.task),
		NeedsPull: r.missingPull(n.task),
		Form:      n.form != nil,
		Create:    true,
	}
	if n.state == state.Review && r.run.Plan.RemindAfter > 0 {
		notice.Reminder, notice.RemindAfter = write(r.logURL(n.task), func(p *page) { r.remind(p, n) }), r.run.Plan.RemindAfter
	}
	if n.state == state.Review || n.isReview() && len(r.run.Reviewers(n.task)) > 0 {
		notice.Reviewers = r.awaitedFor(n)
	} else if n.state == state.Stopped && n.task == nil {
		notice.Thread, notice.NeedsPull = r.Issue.Number, ""
	}
	notice.Body = write(r.logURL(n.task), func(p *page) {
		if n.form != nil {
			r.form(p, n)
		} else {
			r.callFor(p, n)
		}
	})
	return notice
}

// missingPull is the key of the pull request that t will be discussed on, if that is yet to open.
func (r runView) missingPull(t *state.Task) string {
	switch {
	case r.Issue.Thread(r.run, t) != r.Issue.Number, r.run.OnPersonsPull():
		return ""
	case t == nil || t.OnIntegration():
		if r.run.Delivery.WantsPull && !r.run.AwaitsTarget() {
			return subjectKey(r.run.Subject(nil))
		}
	case t.Started():
		return subjectKey(r.run.Subject(t))
	}
	return ""
}

// isReview reports whether the need is for somebody to read the work: at a gate, or on a finished delivery.
func (n need) isReview() bool {
	return n.state == state.Review || n.awaited == state.AwaitsMerge || n.awaited == state.AwaitsApproval
}

// awaitedFor lists the logins and teams that a need waits for. Among them is always one who may decide.
func (r runView) awaitedFor(n need) []string {
	called, approvers := r.responsibleFor(n), r.run.Plan.Policy.Approvers
	decides := n.state == state.Review || n.state == state.Asking || n.hold.NeedsApprover()
	if decides && !slices.ContainsFunc(called, func(name string) bool { return workflow.HasLogin(approvers, name) }) {
		return slices.Concat(called, approvers)
	}
	return called
}

func (r runView) responsibleFor(n need) []string {
	switch named := r.run.Reviewers(n.task); {
	case n.isReview() && len(named) > 0:
		return named
	case n.task != nil && n.task.Mention != nil:
		return []string{n.task.Mention.Origin.By}
	case len(r.Issue.Assignees) > 0:
		return slices.Clone(r.Issue.Assignees)
	}
	return []string{r.run.Submission.By}
}

func (r runView) remind(p *page, n need) {
	p.add(r.addressLine(p, n), "This still waits for a review. There will be no further reminder.", r.links(n.task))
	p.add(actionList(lists.First(n.actions, 2), r.onThread(n.task)))
}

// callFor writes a notice that can be understood, and answered, from a mail alone.
func (r runView) callFor(p *page, n need) {
	t := n.task
	p.add("## " + inline(n.headline))
	p.add(r.addressLine(p, n))
	r.explain(p, n)
	switch {
	case n.state == state.Accepted:
		p.addf("The workflow was %s (%s). %s", decided(r.run.Decision), r.acceptedShare(),
			cmp.Or(r.obstacle(p), "Merge this pull request to deliver it to "+p.name(r.run.Workspace.Base)+". Sluice never merges it."))
		if last := r.run.Tasks[len(r.run.Tasks)-1]; last.FollowsUp() {
			p.add("The last follow-up: "+who(p, last)+" · "+r.badge(last), p.quote(last.Output.Summary))
		}
	case n.state == state.Review && t == nil:
		p.add(r.tally(r.run.Tasks))
	case n.state == state.Review:
		p.add(r.reviewInBrief(p, t), around("**The agent's summary**\n\n", p.quote(t.Output.Summary), ""), openCriteria(p, t))
	}
	p.add(r.links(t))
	p.add(around("Reply with one of these:\n\n", actionList(n.actions, r.onThread(t)), ""))
}

// addressLine mentions the people to call, and says what about.
func (r runView) addressLine(p *page, n need) string {
	if r.run.OnPersonsPull() {
		return joined(" · ", call(r.awaitedFor(n)...), n.who(p))
	}
	return joined(" · ", call(r.awaitedFor(n)...), fmt.Sprintf("%s of %s", n.who(p), number(r.Issue.Number)))
}

// links leads to the changes, the preview and the log.
func (r runView) links(t *state.Task) string {
	var changes, preview string
	switch pull := r.pullNumber(t); {
	case r.run.OnPersonsPull():
		return joined(" · ", r.waitingWork(t), link("Log", r.logURL(t)))
	case pull == 0:
	case t == nil || len(t.Output.Changes) == 0:
		changes = link("Pull request", r.threadURL(pull))
	default:
		changes = link("See the changes", r.threadURL(pull)+"/files") + " (" + changeTotals(t.Output.Changes) + ")"
	}
	if t != nil {
		if deployed := t.Preview(); deployed != nil && deployed.State == workflow.PreviewReady {
			preview = link("Preview", deployed.URL)
		}
	}
	return joined(" · ", changes, preview, link("Status", r.threadURL(r.Issue.Number)), link("Log", r.logURL(t)))
}
