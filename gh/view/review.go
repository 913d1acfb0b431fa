package view

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"sluice/lists"
	"sluice/textutil"
	"sluice/workflow"
	"sluice/workflow/plan"
	"sluice/workflow/state"
)

// Review is a reviewing agent's review, as a pull request should get it. It only ever comments.
type Review struct {
	Key      string // stable
	Pull     int
	Commit   workflow.Commit // empty if the pull request does not have it
	Body     string
	Comments []LineComment
	// Whole takes the place of Body and Comments if GitHub will not have a comment on those lines.
	Whole string
}

// LineComment is a comment on lines of a diff, as they are after the change.
type LineComment struct {
	Path     string
	From, To int
	Body     string
}

// Reviews lists the reviews that should be on the run's pull requests by now. A stage's review waits until
// its task has come to a person, and is posted only if it leaves them something to decide.
func (v View) Reviews(run *state.Run) (reviews []Review) {
	if run.Archived {
		return nil
	}
	var r runView
	for _, t := range append(slices.Clone(run.Tasks), nil) {
		all, _ := run.ReviewsOf(t)
		pull := v.Issue.Thread(run, t)
		if pull == v.Issue.Number && !run.OnPersonsPull() {
			continue
		}
		for _, review := range *all {
			if review.By != "" || t.Plan.OnlyReviews() || !review.Clean() && (t.State() == state.Review || isAccepted(t)) {
				if r.run == nil {
					r = v.of(run)
				}
				reviews = append(reviews, r.postedReview(t, pull, review))
			}
		}
	}
	return reviews
}

func (r runView) postedReview(t *state.Task, pull int, review workflow.AgentReview) Review {
	body := func(listed []workflow.Finding) string {
		return write(r.logURL(t), func(p *page) {
			asker := review.By
			if t != nil && t.Plan.OnlyReviews() {
				asker = t.Mention.Origin.By
			}
			p.add("## A reviewing agent's review", joined(" · ", call(lists.Without([]string{asker}, "")...), r.reviewLine(p, review, review.Commit)))
			p.add(lookFirst(p, review), r.findings(p, review, listed))
			p.section("Criteria", r.judgements(p, t, review))
			p.section("What it checked", p.quote(review.Summary))
			p.add("This is one agent's opinion. It approves nothing, and decides nothing.")
		})
	}
	posted := Review{Key: fmt.Sprint(review.ID), Pull: pull, Whole: body(review.Findings)}
	if posted.Body = posted.Whole; t != nil && t.Mention != nil && !t.Plan.OnlyReviews() {
		return posted // the work is still on Sluice's branch
	}
	posted.Commit, posted.Body = review.Commit, body(lists.Keep(review.Findings, func(f workflow.Finding) bool { return !f.InDiff }))
	for _, f := range review.Findings {
		if f.InDiff {
			posted.Comments = append(posted.Comments, LineComment{f.Path, f.From, f.To, write("", func(p *page) {
				p.add(severity(f)+", says a reviewing agent:", p.quote(f.Text))
			})})
		}
	}
	return posted
}

// reviewLine says who has reviewed which commit, and what came of it.
func (r runView) reviewLine(p *page, review workflow.AgentReview, head workflow.Commit) string {
	who := p.name(review.Agent)
	if review.Stage != "" && review.Stage != plan.ReviewName {
		who += ", in the stage " + p.name(review.Stage) + ","
	}
	if review.Commit != head {
		return fmt.Sprintf("%s %s reviewed the earlier commit %s, where it had %s.", bold("Not current:"), who, r.commit(review.Commit), reviewResult(review))
	}
	return fmt.Sprintf("%s reviewed %s, and has %s.", who, r.commit(review.Commit), bold(reviewResult(review)))
}

func reviewResult(review workflow.AgentReview) string {
	var parts []string
	for _, level := range []workflow.Severity{workflow.Serious, workflow.Minor} {
		if n := len(lists.Keep(review.Findings, func(f workflow.Finding) bool { return f.Severity == level })); n > 0 {
			parts = append(parts, counted(n, string(level)+" finding"))
		}
	}
	for _, assessment := range []workflow.Assessment{workflow.Unfulfilled, workflow.Uncertain} {
		verdict := map[workflow.Assessment]string{workflow.Unfulfilled: "not met", workflow.Uncertain: "in doubt"}[assessment]
		switch n := len(lists.Keep(review.Judgements, func(j workflow.Judgement) bool { return j.Assessment == assessment })); {
		case n == 1:
			parts = append(parts, "1 criterion "+verdict)
		case n > 1:
			parts = append(parts, fmt.Sprint(n, " criteria ", verdict))
		}
	}
	if len(parts) == 0 {
		return "no findings"
	}
	return textutil.Listed(parts, "and")
}

func lookFirst(p *page, review workflow.AgentReview) string {
	return around("**Look first:** ", p.text(review.LookFirst), "")
}

func severity(f workflow.Finding) string { return bold(capital(string(f.Severity))) }

func (r runView) findings(p *page, review workflow.AgentReview, findings []workflow.Finding) string {
	return bullets(p, findings, func(f workflow.Finding) string {
		where := p.optionalName(f.Location())
		if f.To > 0 {
			path := strings.Join(lists.Map(strings.Split(f.Path, "/"), url.PathEscape), "/")
			where = link(where, fmt.Sprintf("%s/blob/%s/%s#L%d-L%d", r.Web, review.Commit, path, f.From, f.To))
		}
		return paragraphs(joined(" · ", severity(f), where), p.quote(f.Text))
	})
}

func (r runView) judgements(p *page, t *state.Task, review workflow.AgentReview) string {
	criteria := r.run.CriteriaOf(t)
	return grid(p, []string{"Criterion", "Its verdict"}, indexes(criteria), func(at int) []string {
		return []string{p.text(criteria[at]), r.verdict(p, t, review.Judgement(at+1))}
	})
}

func (r runView) verdict(p *page, t *state.Task, j workflow.Judgement) string {
	word := string(j.Assessment)
	if j.Assessment != workflow.Fulfilled {
		word = bold(word)
	}
	return joined(": ", word, r.withAttachments(p, t, j.Evidence, j.Attachments))
}

// agentReviews shows the reviews of t, or of the delivery if t is nil. Those of earlier commits are folded away.
func (r runView) agentReviews(p *page, t *state.Task) {
	all, head := r.run.ReviewsOf(t)
	var blocks []string
	for _, review := range slices.Backward(*all) {
		verdicts := ""
		if t == nil { // a task's card has them beside its author's claims
			verdicts = r.judgements(p, t, review)
		}
		said := paragraphs(r.findings(p, review, review.Findings), verdicts, folded("What it checked", p.quote(review.Summary)))
		if review.Commit == head {
			blocks = append(blocks, r.reviewLine(p, review, head), lookFirst(p, review), said)
		} else {
			blocks = append(blocks, r.reviewLine(p, review, head), folded("What it found then", r.findings(p, review, review.Findings)))
		}
	}
	p.section("The reviewing agent", blocks...)
}

// reviewInBrief is what a notice says of the newest review.
func (r runView) reviewInBrief(p *page, t *state.Task) string {
	all, head := r.run.ReviewsOf(t)
	lines := lists.Map(*all, func(review workflow.AgentReview) string {
		if review.Commit != head {
			return r.reviewLine(p, review, head)
		}
		return paragraphs(r.reviewLine(p, review, head), lookFirst(p, review))
	})
	return paragraphs(lines...)
}

// judgedCriteria sets the author's claims beside the verdicts of the reviews of t's head. Of several, the least favourable counts.
func (r runView) judgedCriteria(p *page, t *state.Task, claimed func(state.Criterion) string) string {
	criteria, order := t.Criteria(), []workflow.Assessment{workflow.Unfulfilled, workflow.Uncertain, workflow.Fulfilled}
	return grid(p, []string{"Criterion", "The author's claim", "The reviewing agent's verdict"}, indexes(criteria), func(at int) []string {
		said := "none on this commit"
		if current := t.Output.Reviews.At(t.Work.Head.Commit); len(current) > 0 {
			all := lists.Map(current, func(review workflow.AgentReview) workflow.Judgement { return review.Judgement(at + 1) })
			said = r.verdict(p, t, slices.MinFunc(all, func(a, b workflow.Judgement) int {
				return slices.Index(order, a.Assessment) - slices.Index(order, b.Assessment)
			}))
		}
		c := criteria[at]
		return []string{p.text(c.Text), joined(": ", claimed(c), r.withAttachments(p, t, c.Evidence, c.Attachments)), said}
	})
}

// reviewStageResult words the result of a review stage that has ended.
func reviewStageResult(t *state.Task, at int) string {
	if t.Route.Stages[at].Result == state.StageFailed {
		return bold("sent the work back")
	}
	for _, review := range t.Output.Reviews {
		if review.Stage == t.Plan.Stages[at].Name && review.Clean() {
			return reviewResult(review)
		} else if review.Stage == t.Plan.Stages[at].Name {
			return bold(reviewResult(review))
		}
	}
	return "done"
}
