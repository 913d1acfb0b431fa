package prompt

import (
	"slices"
	"strconv"
	"strings"

	"sluice/lists"
	"sluice/textutil"
	"sluice/workflow"
	"sluice/workflow/job"
	"sluice/workflow/ruleset"
	"sluice/workflow/state"
)

const (
	endingTitle   = "When you are done"
	describeRules = "Call `describe_change`. Its `commit_message` is for this task as a whole. "
	styleRules    = "Write as the repository's own people do: follow its log, its written conventions (CONTRIBUTING, commitlint) " +
		"and its pull request template. Add no sign-off, co-author or closing keyword."
	redescribeText = "If this turn outdates what you gave `describe_change`, call it again, for the task as a whole."

	// mostUnseen is how many other tasks the describer hears of.
	mostUnseen = 20
)

// writeDescribing asks a fresh session for a description, of as much as t's agent speaks for, and says how to end.
func writeDescribing(p *page, r *state.Run, t *state.Task, ending string) {
	described := t.Output.Account.Description
	p.section(endingTitle, describeRules+scopeText(r, t), styleRules, MessageRules(r.Rules.MessagePatterns()), ending)
	p.section("The description so far, which stays unless you give a new one", described.Message, described.Title, described.Body)
}

// MessageRules says what the repository's rulesets ask of a commit's message, if anything.
func MessageRules(patterns ruleset.Patterns) string {
	if len(patterns) == 0 {
		return ""
	}
	return "The repository's rules say that a commit's message " + textutil.Listed(lists.Map(patterns, ruleset.Pattern.String), "and") + "."
}

func scopeText(r *state.Run, t *state.Task) string {
	switch describes := r.Describer() == t; {
	case !describes && t.OnIntegration():
		return "Give no `title` or `body`: another task describes the pull request."
	case !describes:
		return "Its `body` is for this task's own pull request, which needs no `title`."
	case len(r.Own()) == 1:
		return "Its `title` and `body` are for the pull request."
	}
	text := "Its `title` and `body` are for the pull request that delivers the whole workflow, so they cover any upstream tasks too."
	others := lists.Keep(r.UnseenBy(t, r.Own()), func(u *state.Task) bool { return !u.Over() || u.PassesOn() })
	if len(others) > 0 {
		titles := lists.Map(lists.First(others, mostUnseen), func(u *state.Task) string { return u.Plan.Title })
		text += " The title should also fit these other tasks, which are described below your body: " + quotedList(titles) + "."
	}
	return text
}

// WithConventions shows an agent what it is asked to follow, which saves it the calls to find that.
func WithConventions(turn job.Turn, c workflow.Conventions) job.Turn {
	text := styleRules
	if len(c.Files) > 0 {
		text += " Read " + quotedList(c.Files) + "."
	}
	if len(c.Subjects) > 0 {
		text += " Its last commits, as examples of style only: " + quotedList(c.Subjects) + "."
	}
	return inBoth(turn, func(p job.Prompt) job.Prompt {
		return lists.Map(p, func(s job.Section) job.Section {
			if at := slices.Index(s.Texts, styleRules); at >= 0 {
				s.Texts = slices.Replace(slices.Clone(s.Texts), at, at+1, text)
			}
			return s
		})
	})
}

func quotedList(texts []string) string { return strings.Join(lists.Map(texts, strconv.Quote), ", ") }
