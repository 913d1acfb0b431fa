package model

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"sluice/lists"
	"sluice/standin/internal/git"
)

// patternSubjects names what each rule with a pattern is about.
var patternSubjects = map[RuleType]string{
	messagePattern:   "Commit message",
	authorPattern:    "Commit author email address",
	committerPattern: "Committer email address",
	branchPattern:    "Branch name",
}

var patternVerbs = map[string]string{
	"starts_with": "start with a matching pattern",
	"ends_with":   "end with a matching pattern",
	"contains":    "contain a matching pattern",
	"regex":       "match a given regex pattern",
}

// pattern holds the parameters of a rule about a text.
type pattern struct {
	operator, text string
	negate         bool
}

func (r Rule) pattern() (p pattern) {
	p.operator, _ = r.Parameters["operator"].(string)
	p.text, _ = r.Parameters["pattern"].(string)
	p.negate, _ = r.Parameters["negate"].(bool)
	return p
}

func (p pattern) valid() bool {
	_, err := regexp.Compile(p.text)
	return patternVerbs[p.operator] != "" && p.text != "" && (p.operator != "regex" || err == nil)
}

// allows shows a message's final newline only to an expression, which is where GitHub's documentation warns of it.
func (p pattern) allows(text string) bool {
	var matches bool
	switch p.operator {
	case "starts_with":
		matches = strings.HasPrefix(text, p.text)
	case "ends_with":
		matches = strings.HasSuffix(strings.TrimRight(text, "\n"), p.text)
	case "contains":
		matches = strings.Contains(text, p.text)
	default:
		matches = regexp.MustCompile(p.text).MatchString(text)
	}
	return matches != p.negate
}

// demand is GitHub's sentence for a rule that is broken.
func (r Rule) demand() string {
	subject, p := patternSubjects[r.Type], r.pattern()
	if subject == "" {
		return violations[r.Type]
	}
	must := map[bool]string{false: "must", true: "must not"}[p.negate]
	return fmt.Sprintf("%s %s %s: %s", subject, must, patternVerbs[p.operator], p.text)
}

func (r Rule) bars(c *git.Commit) bool {
	switch r.Type {
	case signedCommits:
		return !c.Verified()
	case linearHistory:
		return len(c.Parents) > 1
	case messagePattern:
		return !r.pattern().allows(c.RawMessage)
	case authorPattern:
		return !r.pattern().allows(c.Author.Email)
	case committerPattern:
		return !r.pattern().allows(c.Committer.Email)
	default:
		return false
	}
}

// objection names the commits that break the rule. It is empty if none does.
func (r Rule) objection(commits []*git.Commit) string {
	barred := lists.Map(lists.Keep(commits, r.bars), func(c *git.Commit) string { return c.SHA })
	if len(barred) == 0 {
		return ""
	}
	noun := map[bool]string{false: "violation", true: "violations"}[len(barred) > 1]
	return fmt.Sprintf("%s\nFound %d %s:\n\n%s", r.demand(), len(barred), noun, strings.Join(barred, "\n"))
}

// gained lists the commits that rules look at when a branch moves: all that it lacked, or for a new
// branch those that no other branch has.
func (r *Repository) gained(before, after *git.Commit) []*git.Commit {
	switch {
	case after == nil:
		return nil
	case before != nil:
		return git.Compare(before, after).Ahead
	}
	branches := r.Git.RefsUnder(git.Heads)
	return slices.DeleteFunc(git.Compare(r.Git.Branch(r.DefaultBranch), after).Ahead, func(c *git.Commit) bool {
		return slices.ContainsFunc(branches, func(ref string) bool { return r.Git.Resolve(ref).Contains(c) })
	})
}
