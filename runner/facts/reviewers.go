package facts

import (
	"context"
	"fmt"
	"strings"

	"sluice/config"
	"sluice/lists"
	"sluice/workflow"
	"sluice/workflow/plan"
)

// checkReviewers adds a fault for each named reviewer who could not review, since a gate would wait for them unseen.
func (l *lookup) checkReviewers(ctx context.Context, result *config.Result) error {
	if result.Plan == nil {
		return nil
	}
	names := result.Plan.Reviewers
	for _, t := range result.Plan.Tasks {
		names = lists.Union(names, t.Reviewers...)
	}
	for _, name := range lists.Without(names, plan.CodeOwners) {
		why, err := l.cannotReview(ctx, name)
		if err != nil {
			return err
		} else if why != "" {
			result.Plan, result.Faults = nil, append(result.Faults, plan.Fault{Message: fmt.Sprintf("`reviewers` names `%s`, %s.", name, why)})
		}
	}
	return nil
}

func (l *lookup) cannotReview(ctx context.Context, name string) (why string, err error) {
	var can bool
	switch org, _, _ := strings.Cut(name, "/"); {
	case !workflow.IsTeam(name):
		why = "who has no write access to this repository"
		can, err = l.client.IsWriter(ctx, name)
	case !strings.EqualFold(org, l.issue.Repo.Owner):
		why = "which is no team of this repository's organization"
	default:
		why = "a team that does not exist, or that the App can't see without `members: read`"
		can, err = l.client.HasTeam(ctx, name)
	}
	if can {
		return "", nil
	}
	return why, err
}
