package gh_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"sluice/workflow/ruleset"
)

// This GitHub shows an App neither protection nor conditions nor its right to bypass, and has two pages of rules.
func TestRulesAreReadFromAGitHubThatTellsLittle(t *testing.T) {
	for _, refusal := range []string{`"type": "FORBIDDEN"`, `"extensions": {"code": "undefinedField"}`} {
		client := connect(t, "/", func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			switch path := r.URL.Path; {
			case strings.Contains(string(body), "refUpdateRule"):
				fmt.Fprintf(w, `{"errors": [{%s, "message": "No"}]}`, refusal)
			case strings.Contains(string(body), "reviewDecision"):
				fmt.Fprint(w, `{"data": {"repository": {"pullRequest": {"reviewDecision": "APPROVED"}}}}`)
			case strings.HasSuffix(path, "/heads/main"):
				fmt.Fprint(w, `{"object": {"sha": "abc"}}`)
			case strings.HasSuffix(path, "/branches/main") && r.FormValue("page") == "1":
				w.Header().Set("Link", `<http://unused.invalid/?page=2>; rel="next"`)
				fmt.Fprint(w, `[{"type": "required_signatures", "ruleset_id": 1}]`)
			case strings.HasSuffix(path, "/branches/main"):
				fmt.Fprint(w, `[{"type": "required_linear_history", "ruleset_id": 1}]`)
			case strings.Contains(path, "/base/"):
				fmt.Fprint(w, `[{"type": "non_fast_forward", "ruleset_id": 2}, {"type": "update", "ruleset_id": 2}]`)
			case strings.Contains(path, "/branches/"):
				fmt.Fprint(w, `[]`)
			default:
				fmt.Fprint(w, `{"name": "Bases"}`)
			}
		}).Repo(calc)
		found, err := client.Rules(t.Context(), "main", []ruleset.OwnBranch{{Name: "sluice/1/integration"}, {Name: "sluice/1/base/t1"}})
		rules := found.Rules()
		if err != nil || !rules.Target.Signed || !rules.Target.Linear || !rules.Own.AppendOnly || len(found.Obstacles(ruleset.Work{})) > 0 {
			t.Errorf("after %s: %+v, %v", refusal, found, err)
		}
		if target, err := client.TargetRules(t.Context(), 1, "main"); err != nil || !target.Review || !target.Signed {
			t.Errorf("the target's after %s: %+v, %v", refusal, target, err)
		}
	}
}
