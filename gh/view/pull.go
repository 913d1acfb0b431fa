package view

import (
	"cmp"
	"fmt"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/state"
)

// minCard is the room, in bytes, below which a card is not worth showing.
const minCard = 4_000

// recordTitle heads the fold that holds all that nobody has to act on.
const recordTitle = "Sluice's record"

// deliveryBody has the description, then what a reviewer must know or do, and then the record.
func (r runView) deliveryBody() string {
	run, whole := r.run, r.logURL(nil)
	if run.Single() {
		whole = r.logURL(run.Tasks[0])
	}
	cards := byUrgency(lists.Keep(run.Tasks, hasCardInDelivery))
	open, closed := lists.Keep(cards, (*state.Task).Undecided), lists.Keep(cards, (*state.Task).Over)
	return writeWithin(r.room, whole, func(p *page) {
		p.add(r.PullMarker(run.Subject(nil)))
		p.ruledOff(func() { r.describeDelivery(p) })
		r.deliveryIntro(p)
		p.add(r.checksPassed(p))
		unsettled := r.foremost() == nil && !r.settled()
		if unsettled && (!run.Single() || r.state(nil) != r.state(run.Tasks[0])) {
			r.situation(p, nil)
		}
		r.agentReviews(p, nil)
		r.cards(p, open)
		r.acceptNotes(p, append(run.Delivered(), nil)...)
		r.stillToDo(p)
		if !run.Single() {
			r.resolutions(p, run.Conflicts)
		}
		p.fold(recordTitle, func() {
			if !run.Single() {
				if r.settled() {
					r.situation(p, nil)
				}
				r.decisions(p)
			}
			r.cards(p, closed)
		})
	})
}

// settled reports whether all that there is to say of the workflow itself is its decision.
func (r runView) settled() bool {
	return r.run.Decision != nil && r.state(nil) == state.State(r.run.Decision.Verdict)
}

func hasCardInDelivery(t *state.Task) bool {
	if t.Updates() && t.Over() {
		return false // the table and the resolved conflicts say all there is
	}
	return t.OnIntegration() && (t.Started() || t.FollowsUp() && !t.Over())
}

// cards shows the cards of tasks that work on the integration branch, for as long as there is room.
func (r runView) cards(p *page, tasks []*state.Task) {
	for n, t := range tasks {
		if 0 <= p.free && p.free < minCard && (n > 0 || t.Over()) && !r.run.Single() {
			p.addf("_There is no room for %s._", counted(len(tasks)-n, "more card"))
			return
		}
		if !r.run.Single() {
			p.add("## " + who(p, t))
		}
		r.card(p, t)
	}
}

func (r runView) deliveryIntro(p *page) {
	run := r.run
	if len(lists.Keep(run.Own(), isAccepted)) == len(run.Own()) {
		p.addLive("Closes " + number(r.Issue.Number))
	} else {
		p.addf("For %s, which stays open unless every task is accepted.", number(r.Issue.Number))
	}
	switch {
	case run.Ended() && run.Workspace.Pull.State != workflow.PullMerged:
		// This is the body's last edit, so it must stay true if a person reopens and merges it.
		p.add(joined(" ", "The run ended before this pull request was merged.", r.keptWork()))
	case run.Ended():
		p.add(r.outcome(p))
	case run.Ready():
		p.addf("Merging this pull request delivers the work to %s. Sluice never merges it.", p.name(run.Workspace.Base))
		p.add(r.obstacle(p))
	case run.Hold.AboutTarget():
		p.add("Do not merge this pull request while it is on hold.")
	case run.Decision != nil && run.FollowUpOpen():
		p.add("A follow-up is open. Wait for it before you merge.")
	case run.Decision != nil && run.DeliveryAwaitsCI():
		p.add("Do not merge this pull request before its CI has been started: its last commit would skip CI on your branch too.")
	case run.Decision != nil:
		p.add("The result has yet to pass its checks. Wait for that before you merge.")
	default:
		p.add("This pull request is a draft until the workflow is accepted.")
	}
}

// decisions lists what became of each task.
func (r runView) decisions(p *page) {
	run := r.run
	tasks := run.Tasks
	if len(tasks) > p.items {
		tasks = byUrgency(tasks) // what was not accepted must not be what is left out
	}
	p.section("Tasks", table(p, []string{"Task", "Decision", "Reviewer", "PR", "Cost"}, tasks, func(t *state.Task) []string {
		return []string{numbered(p, t.Plan), r.badge(t), reviewer(t), number(t.Workspace.Pull.Number), cost(t.Cost)}
	}), joined(" · ", capital(r.acceptedShare()), cost(run.Cost())))
}

func (r runView) stillToDo(p *page) {
	deferred := lists.Keep(r.run.Own(), func(t *state.Task) bool { return t.State() == state.Deferred })
	p.section("Still to do", bullets(p, deferred, func(t *state.Task) string {
		return who(p, t) + " was " + decided(t.Decision()) + around(": ", p.text(t.Decision().Note), "")
	}))
	if len(deferred) > 0 {
		p.addf("To have that done, comment on %s: `/submit --resume`", number(r.Issue.Number))
	}
}

func isAccepted(t *state.Task) bool { return t.State() == state.Accepted }

func (r runView) acceptedShare() string {
	tasks := lists.Keep(r.run.Tasks, func(t *state.Task) bool { return !t.Updates() })
	return fmt.Sprintf("%d of %s accepted", len(lists.Keep(tasks, isAccepted)), counted(len(tasks), "task"))
}

func reviewer(t *state.Task) string {
	if t.Decision() == nil {
		return ""
	}
	name := cmp.Or(person(t.Decision().By), "automatic")
	if t.Carried() {
		return name + " (in run " + t.Decision().CarriedFrom + ")"
	}
	if isAccepted(t) && !t.Started() {
		return name + " (never ran)"
	}
	return name
}

// resolutions says where conflicts were resolved, since nobody has reviewed those merges as a task.
func (r runView) resolutions(p *page, conflicts []*state.Conflict) {
	resolved := lists.Keep(conflicts, func(c *state.Conflict) bool { return c.Resolution != "" })
	p.section("Resolved conflicts", bullets(p, resolved, func(c *state.Conflict) string {
		by := "an agent"
		if c.ByPerson {
			by = "a person"
		}
		return fmt.Sprintf("In %s%s: resolved by %s in %s", few(c.Paths, p.name), around(" (", taskIDs(c.Tasks), ")"), by, r.commit(c.Resolution))
	}))
}

// Want is the state that a pull request should come to.
type Want string

// What can be wanted of a pull request.
const (
	Open   Want = "open"
	Closed Want = "closed"
	Merged Want = "merged"
)

// Pull is a pull request that should exist.
type Pull struct {
	Key         string // stable
	Subject     workflow.Subject
	Number      int // zero until it is opened
	Head        string
	Base        string
	Title       string
	Body        string // Sluice's part of it, which starts with its marker
	Draft       bool
	BackToDraft bool // also if it has been ready for review
	Want        Want
}

const maxTitle = 256

// Pulls lists a run's task pull requests, and then its delivery pull request.
func (v View) Pulls(run *state.Run) []Pull {
	if run.Archived {
		return nil
	}
	r := v.of(run)
	pulls := lists.Map(r.tasksWithPulls(), r.taskPull)
	if run.Delivery.WantsPull && (run.Workspace.Pull.Number != 0 || !run.AwaitsTarget()) {
		pulls = append(pulls, r.deliveryPull())
	}
	return pulls
}

// MaxPullBody is the longest body that GitHub takes.
const MaxPullBody = 65_536

// BodyBeside returns pull's body, shortened to leave so many bytes for people's own words.
func (v View) BodyBeside(run *state.Run, pull Pull, taken int) string {
	const separators = 100 // with the closing marker
	room := MaxPullBody - separators - taken
	if len(pull.Body) <= room {
		return pull.Body
	}
	r := v.of(run)
	r.room = room
	if t := run.Task(pull.Subject.Task); t != nil {
		pull = r.taskPull(t)
	} else {
		pull = r.deliveryPull()
	}
	if marker := v.PullMarker(pull.Subject); len(pull.Body) > room || firstLine(pull.Body) != marker {
		return marker
	}
	return pull.Body
}

func (r runView) tasksWithPulls() []*state.Task {
	return lists.Keep(r.run.Tasks, func(t *state.Task) bool { return t.Started() && t.Workspace.Base != "" })
}

// pull describes the open pull request of t's workspace, or of the run's.
func (r runView) pull(t *state.Task, title, body string) Pull {
	subject, workspace := r.run.Subject(t), r.run.WorkspaceOf(t)
	return Pull{
		Key: PullKey(subject), Subject: subject, Number: workspace.Pull.Number, Head: workspace.Branch, Base: workspace.Base,
		Title: title, Body: body, Draft: t != nil || !r.run.Ready(), Want: Open,
	}
}

func (r runView) taskPull(t *state.Task) Pull {
	pull := r.pull(t, caption(fmt.Sprintf("Task %d%s", t.ID, around(": ", t.Plan.Title, "")), maxTitle), writeWithin(r.room, r.logURL(t), func(p *page) {
		p.add(r.PullMarker(r.run.Subject(t)))
		p.ruledOff(func() { r.describeTask(p, t) })
		p.addf("Task %d of %s", t.ID, number(r.Issue.Number))
		if isAccepted(t) {
			r.acceptNotes(p, t)
			p.fold(recordTitle, func() { r.card(p, t) })
		} else {
			r.card(p, t)
		}
	}))
	switch {
	case t.State() == state.Accepted:
		pull.Want = Merged
	case t.Over() || r.run.Ended():
		pull.Want = Closed
	}
	return pull
}

func (r runView) deliveryPull() Pull {
	pull := r.pull(nil, r.deliveryTitle(), r.deliveryBody())
	pull.BackToDraft = pull.Draft && r.hidesDelivery()
	if r.run.Ended() || r.run.AwaitsTarget() {
		pull.Want = Closed
	}
	return pull
}
