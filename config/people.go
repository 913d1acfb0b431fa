package config

import (
	"regexp"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"sluice/lists"
	"sluice/workflow/plan"
)

var loginOrTeam = regexp.MustCompile(`^@?[A-Za-z0-9][\w-]{0,99}(/\w[\w.-]{0,99})?$`)

// never is a `remindAfter` that turns off that of a level above.
const never time.Duration = -1

// people reads a login or a team's name. GitHub ignores their letter case.
func (f field) people(wanted string) string {
	return strings.ToLower(strings.TrimPrefix(f.matching(loginOrTeam.MatchString, wanted), "@"))
}

func (f field) approver() string {
	name := f.people("a list of logins and teams, such as `ann` and `acme/core`")
	if name == plan.CodeOwners {
		f.wrong("can't be `%s`, which only `reviewers` takes: name people or teams.", name)
	}
	return name
}

func (f field) reviewers() []string {
	names := lists.Union(nil, each(f, func(f field) string { return f.people("a list of logins, teams such as `acme/core`, and `codeowners`") })...)
	switch {
	case f.present() && f.blank(), f.is(yaml.SequenceNode) && len(f.node.Content) == 0:
		f.wrong("is empty: name somebody, or remove it.")
	case len(names) > plan.MostReviewers:
		f.wrong("names %d, and GitHub asks at most %d. Name a team.", len(names), plan.MostReviewers)
	}
	return names
}

func (f field) remindAfter() time.Duration {
	if f.is(yaml.ScalarNode) && indexFold([]string{"never", none}, strings.TrimSpace(f.node.Value)) >= 0 {
		return never
	}
	return f.duration()
}
