package api

import (
	"fmt"

	"sluice/lists"
	"sluice/standin/internal/git"
	"sluice/standin/internal/model"
	"sluice/standin/internal/wire"
)

// declineForSecrets is push protection's answer: the refusals, and what git shows after "remote:".
// It returns nothing for a push that holds no secret.
func declineForSecrets(in wire.Renderer, repo *model.Repository, push git.Push) (map[string]git.Refusal, []string) {
	const shown = 5
	found, err := repo.FindSecrets(push)
	if err != nil {
		return push.RefuseAll(err.Error()), nil
	} else if len(found) == 0 {
		return nil, nil
	}
	notices := []string{
		fmt.Sprintf("error: GH013: Repository rule violations found for %s.", push.Updates[0].Ref), "",
		"- GITHUB PUSH PROTECTION", "  —————————————————————————————————————————",
		"    Resolve the following violations before pushing again", "", "    - Push cannot contain secrets", "",
	}
	for _, secret := range lists.First(found, shown) {
		notices = append(notices, "",
			"      —— "+secret.Kind+" ——————————————————————", "       locations:",
			"         - commit: "+secret.Commit, fmt.Sprintf("           path: %s:%d", secret.Path, secret.Line), "",
			"       (?) To push, remove secret from commit(s) or follow this URL to allow the secret.",
			"       "+in.Page("/security/secret-scanning/unblock-secret/%s", secret.Commit[:27]))
	}
	return push.RefuseAll("push declined due to repository rule violations"), notices
}
