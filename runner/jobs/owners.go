package jobs

import (
	"cmp"
	"context"
	"strings"

	"github.com/hmarr/codeowners"

	"sluice/lists"
	"sluice/textutil"
	"sluice/workflow"
	"sluice/workflow/job"
	"sluice/workflow/plan"
)

// ownersFiles is where GitHub looks for a repository's code owners, in its order.
var ownersFiles = []string{".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"}

func (a *attempt) findOwners(ctx context.Context, request job.FindOwners) (job.Outcome, error) {
	found := job.OwnersFound{Result: request.Result()}
	tip, err := a.tip(ctx, request.Target)
	if tip = cmp.Or(tip, request.Known); err != nil || tip == "" || request.From == "" {
		return found, err
	}
	if err := a.mirror.Need(ctx, tip, request.From, request.To); err != nil {
		return nil, err
	}
	files, err := a.mirror.ReadFiles(ctx, tip, ownersFiles...)
	if err != nil {
		return nil, err
	}
	for _, name := range ownersFiles {
		if text, exists := files[name]; exists {
			changes, err := a.mirror.Changes(ctx, request.From, request.To)
			found.Names = ownersOf(string(text), changes)
			return found, err
		}
	}
	return found, nil
}

// ownersOf skips a line with an error, as GitHub does. An owner who is named by a mail address can't be called.
func ownersOf(file string, changes []workflow.FileChange) (names []string) {
	var rules codeowners.Ruleset
	for line := range strings.Lines(textutil.Clean(file)) {
		rule, _ := codeowners.ParseFile(strings.NewReader(line))
		rules = append(rules, rule...)
	}
	for _, change := range changes {
		for _, path := range lists.Without([]string{change.Path, change.From}, "") {
			if rule, _ := rules.Match(path); rule != nil {
				callable := lists.Keep(rule.Owners, func(o codeowners.Owner) bool { return o.Type != codeowners.EmailOwner })
				names = lists.Union(names, lists.Map(callable, func(o codeowners.Owner) string { return strings.ToLower(o.Value) })...)
			}
		}
	}
	return lists.First(names, plan.MostReviewers)
}
