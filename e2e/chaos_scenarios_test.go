package e2e

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"sluice/rig"
)

// An action is one thing that a person does. It reports false while they have yet to see its occasion.
type action func(*instance) bool

// scenario is a workflow and what its people do. Tasks append to files, so a round that counted
// twice shows in the tree.
type scenario struct {
	tasks   string
	actions []action
}

const (
	gatedFirst     = `  - {id: 1, title: Work, autoAccepted: none, prompt: "@sh echo first >> log"}` + "\n"
	thenCopy       = `  - {id: 2, title: Work, dependencies: [1], run: "cat log >> copy"}` + "\n"
	deliveryBranch = "integration"
)

var scenarios = []scenario{
	{gatedFirst + thenCopy + `  - {id: 3, title: Work, dependencies: [1], prompt: "@sh ls >> seen"}
  - {id: 4, title: Work, dependencies: [2, 3], run: "cat copy seen >> all"}`,
		[]action{byLabel, onGate(1, 1, says("/acept")), onGate(1, 1, says("/accept Fine.")), whenReady(merges)}},
	{gatedFirst + thenCopy,
		[]action{byComment, onGate(1, 1, says("/request-changes @sh echo second >> log")),
			onGate(1, 2, reviews("REQUEST_CHANGES", "@sh echo third >> log")), onGate(1, 3, reviews("APPROVE", "")), whenReady(leaves)}},
	{gatedFirst + thenCopy,
		[]action{byLabel, onGate(1, 1, says("/rework\n@sh echo again >> log")), onGate(1, 2, presses("Accept")), whenReady(leaves)}},
	{gatedFirst + `  - {id: 2, title: Work, dependencies: [1], autoAccepted: none, run: "ls >> seen"}`,
		[]action{byComment, onGate(1, 1, says("/cancel --downstream proceed")), onGate(2, 1, merges), whenReady(merges)}},
	{`  - {id: 1, title: Work, run: "echo a >> list"}
  - {id: 2, title: Work, run: "echo b >> list"}
  - {id: 3, title: Work, dependencies: [1, 2], autoAccepted: none, run: "cat list >> copy"}`,
		[]action{byLabel, onGate(3, 1, says("/accept")), whenReady(merges)}},
	{gatedFirst + `  - {id: 2, title: Work, dependencies: [1], autoAccepted: none, run: "ls >> seen"}
  - {id: 3, title: Work, dependencies: [2], run: "ls >> last"}`,
		[]action{byComment, onGate(1, 1, overrules(onIssue(says("/cancel 1 --downstream proceed")), says("/accept"))),
			onGate(2, 1, overrules(reviews("COMMENT", "/cancel --downstream proceed"), onIssue(says("/accept 2")))), whenReady(leaves)}},
	{`  - {id: 1, title: Work, run: "echo a >> list"}`,
		[]action{byLabel, whenReady(closes), onceSaid("Nothing was delivered", reopens), onceSaid("reopening its pull request", merges)}},
	{gatedFirst + `  - {id: 2, title: Work, dependencies: [1], autoAccepted: none, prompt: "@sh cat log >> copy", verify: cmp log copy}
  - {id: 3, title: Work, dependencies: [2], autoAccepted: none, prompt: "@sh cat copy >> last"}`,
		[]action{byLabel, onGate(1, 1, says("/request-changes @sh echo second >> log")), onGate(1, 2, says("/accept")),
			onGate(2, 1, presses("Accept")), onGate(3, 1, reviews("APPROVE", "")), whenReady(merges)}},
}

// scenarioFiles has the puppet resolve a conflict the same way whichever side came first.
var scenarioFiles = rig.Files{"list": "", ".puppet/default.sh": `grep -v '^[<=>|]' list | sort -o list`}

// instance is a scenario under way in one issue. Each has a trunk of its own to start from and deliver
// to, so that its trees do not depend on which others were merged before it.
type instance struct {
	*rig.World
	issue int
	left  []action
	said  []int64
	// withoutWebhooks drops the webhooks of an act, if there is chaos.
	withoutWebhooks func(act func())
}

func trunkOf(issue int) string { return fmt.Sprint("trunk/", issue) }

// openInstances opens the issues before any pull request takes a number, and submits none.
// With ahead, every other one works ahead.
func openInstances(w *rig.World, count int, ahead bool) []*instance {
	instances, push := make([]*instance, count), []string{"push", "-q", "origin"}
	for n := range instances {
		scenario, queue := scenarios[n%len(scenarios)], "none"
		if at := n % len(scenarios); at == 3 || at == 4 {
			queue = fmt.Sprint("queue", n/len(scenarios))
		}
		body := fmt.Sprintf("```yaml\nqueue: %s\nbaseRef: %s\nworkAhead: %t\ntasks:\n%s\n```",
			queue, trunkOf(n+1), ahead && (n%len(scenarios)+n/len(scenarios))%2 == 1, scenario.tasks)
		instances[n] = &instance{World: w, issue: w.Open("A scenario", body), left: scenario.actions, withoutWebhooks: func(act func()) { act() }}
		push = append(push, "HEAD:refs/heads/"+trunkOf(n+1))
	}
	w.Clone().Git(push...)
	return instances
}

func byLabel(p *instance) bool {
	p.Do(http.MethodPost, fmt.Sprint("/issues/", p.issue, "/labels"), rig.Object{"labels": []string{"sluice"}})
	return true
}

func byComment(p *instance) bool {
	says("/submit")(p, p.issue)
	return true
}

type gesture func(p *instance, thread int)

func says(text string) gesture {
	return func(p *instance, thread int) { p.said = append(p.said, p.Comment(thread, text)) }
}

func reviews(verdict, text string) gesture {
	return func(p *instance, pull int) { p.Review(pull, verdict, text) }
}

func presses(button string) gesture {
	return func(p *instance, pull int) { p.Press(p.Check(pull), button) }
}

func merges(p *instance, pull int) { p.Merge(pull, "merge") }

func closes(p *instance, pull int) { p.Close(pull) }

func reopens(p *instance, pull int) { p.SetState(pull, "open") }

func onIssue(act gesture) gesture { return func(p *instance, _ int) { act(p, p.issue) } }

// overrules objects and then accepts, with no wait for Sluice. The objection's webhook is lost.
func overrules(objection, accept gesture) gesture {
	return func(p *instance, pull int) {
		p.withoutWebhooks(func() { objection(p, pull) })
		accept(p, pull)
	}
}

func leaves(*instance, int) {}

// onGate acts once a task's pull request has called for a review that many times.
func onGate(task, calls int, act gesture) action {
	return called(fmt.Sprintf("t%d-work", task), "Review needed", calls, "Review needed", act)
}

func whenReady(act gesture) action { return called(deliveryBranch, "@writer", 1, "Accepted", act) }

// onceSaid acts on the delivery once Sluice has said so on it or on the issue.
func onceSaid(text string, act gesture) action {
	return func(p *instance) bool {
		pull := p.pullOf(deliveryBranch)
		if len(p.Said(pull, text))+len(p.Said(p.issue, text)) == 0 {
			return false
		}
		act(p, pull)
		return true
	}
}

func (p *instance) pullOf(branch string) int {
	return int(p.Get("/pulls?state=all&head=demo:%s", rig.RunBranch(p.issue, branch)).Get("0.number").Int())
}

func called(branch, notice string, times int, title string, act gesture) action {
	return func(p *instance) bool {
		pull := p.pullOf(branch)
		if pull == 0 || len(p.Said(pull, notice)) < times || !strings.HasPrefix(p.Check(pull).Title, title) {
			return false
		}
		act(p, pull)
		return true
	}
}

var (
	snapshotTime = regexp.MustCompile(`(/snapshots/t\d+-work)-\S*`)
	decisionLine = regexp.MustCompile(`(?m)^Accepted-by: .*\nSluice-Task: .*`)
)

// outcome lists all that the instances have left on GitHub, apart from times, commit ids and the
// numbers of pull requests.
func outcome(w *rig.World, instances []*instance) (facts []string) {
	add := func(format string, args ...any) { facts = append(facts, fmt.Sprintf(format, args...)) }
	git := w.Clone()
	for line := range strings.Lines(git.Git("for-each-ref", "--format=%(refname:lstrip=3) has the tree %(tree)", "refs/remotes")) {
		add("%s", snapshotTime.ReplaceAllString(strings.TrimSpace(line), "$1"))
	}
	for _, pull := range w.List("/pulls?state=all") {
		number, branch := int(pull.Get("number").Int()), pull.Get("head.ref").Str
		check := w.Check(number)
		add("%s has a pull request: %s, merged %t, draft %t, check %q (%s), files %q, %d comments", branch, pull.Get("state"),
			pull.Get("merged_at").Str != "", pull.Get("draft").Bool(), check.Title, check.Conclusion, w.Files(number), len(w.Said(number)))
		if !strings.HasSuffix(branch, deliveryBranch) { // there, results that come together land in one push
			add("%s has had these pushes: %s", branch, w.Get("/activity?ref=%s", branch).Get("#.activity_type"))
		}
	}
	for _, p := range instances {
		issue := w.Get("/issues/%d", p.issue)
		add("#%d is %s, with %s and %d comments", p.issue, issue.Get("state"), issue.Get("labels.#.name"), len(w.Said(p.issue)))
		for n, comment := range p.said {
			add("#%d: command %d has %d reactions", p.issue, n+1, len(w.List("/issues/comments/%d/reactions", comment)))
		}
		history := git.Git("log", "--format=%B", "origin/"+rig.RunBranch(p.issue, deliveryBranch))
		for _, decision := range decisionLine.FindAllString(history, -1) {
			add("#%d: %q", p.issue, decision)
		}
		add("#%d has %d rounds on record", p.issue, strings.Count(git.Git("log", "--no-merges", "--format=%B", "origin/"+rig.RunBranch(p.issue, deliveryBranch)), "Sluice-Task: "))
	}
	slices.Sort(facts)
	return facts
}
