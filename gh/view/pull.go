package view

import (
	"cmp"
	"fmt"

	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/plan"
	"sluice/workflow/state"
)

// minCard is the room, in bytes, below which a card is not worth showing.
const minCard = 4_000

func (r runView) deliveryBody() string {
	switch {
	case r.run.Single():
		t := r.run.Tasks[0]
		return writeWithin(r.room, r.logURL(t), func(p *page) {
			r.deliveryIntro(p)
			if r.foremost() == nil && r.state(nil) != r.state(t) {
				r.situation(p, nil)
			}
			r.card(p, t)
			r.stillToDo(p)
		})
	case r.run.Plan.Shared || len(r.run.FollowUps()) > 0:
		return r.withCards(writeWithin(max(r.room-4*minCard, r.room/2), r.logURL(nil), r.delivery))
	}
	return writeWithin(r.room, r.logURL(nil), r.delivery)
}

// withCards appends the cards of the tasks that work on the integration branch: as many as fit,
// the most urgent first.
func (r runView) withCards(body string) string {
	const footerRoom = 100
	tasks := byUrgency(lists.Keep(r.run.Tasks, func(t *state.Task) bool {
		if t.Plan.FollowUp == plan.ForUpdate && t.Over() {
			return false // the table and the resolved conflicts say all there is
		}
		return t.OnIntegration() && (t.Started() || t.FollowsUp() && !t.Over())
	}))
	for n, t := range tasks {
		room := r.room - len(body) - footerRoom
		if room < minCard {
			return paragraphs(body, fmt.Sprintf("_There is no room for %s._", counted(len(tasks)-n, "more card")))
		}
		if n < len(tasks)-1 {
			room = max(minCard, room/2)
		}
		body = paragraphs(body, writeWithin(room, r.logURL(t), func(p *page) {
			p.add("## " + who(p, t))
			r.card(p, t)
		}))
	}
	return body
}

func (r runView) delivery(p *page) {
	r.deliveryIntro(p)
	if r.foremost() == nil {
		r.situation(p, nil)
	}
	r.decisions(p)
	r.resolutions(p, r.run.Conflicts)
}

func (r runView) deliveryIntro(p *page) {
	run := r.run
	p.add(r.PullMarker(r.run.Subject(nil)))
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
	r.stillToDo(p)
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
	return fmt.Sprintf("%d of %s accepted", len(lists.Keep(r.run.Tasks, isAccepted)), counted(len(r.run.Tasks), "task"))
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
	Key     string // stable
	Subject workflow.Subject
	Number  int // zero until it is opened
	Head    string
	Base    string
	Title   string
	Body    string // Sluice's part of it, which starts with its marker
	Draft   bool
	Want    Want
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
	return lists.Keep(r.run.Tasks, func(t *state.Task) bool { return t.Started() && !t.OnIntegration() })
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
		p.add(r.PullMarker(r.run.Subject(t)), fmt.Sprintf("Task %d of %s", t.ID, number(r.Issue.Number)))
		r.card(p, t)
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
	title := cmp.Or(caption(r.run.Plan.Name, maxTitle), caption(r.Issue.Title, maxTitle), "Workflow "+r.run.Name)
	pull := r.pull(nil, title, r.deliveryBody())
	if r.run.Ended() || r.run.AwaitsTarget() {
		pull.Want = Closed
	}
	return pull
}
