package live

import (
	"fmt"
	"net/http"
	"strings"
)

// The App can't make a ruleset, so a person makes one of this name for the branches that start with "ruled".
const (
	rulesetName = "sluice-doctor"
	addRuleset  = "Add an active ruleset named `" + rulesetName + "` for the branches `sluice-doctor/*/ruled*`. " +
		"Have it require signed commits and linear history and block force pushes, but allow deletions."
)

func tryFreePlan(t *trial) finding {
	switch r := t.rulesOn(t.defaultBranch()); {
	case r.ok():
		return untried.saw("It answers here. Try a private repository of an account on the free plan.")
	case r.status == http.StatusForbidden:
		return holds.saw("Refused with %s.", r)
	default:
		return differs.saw("Refused with %s.", r)
	}
}

func tryRulesAhead(t *trial) finding {
	sets := t.send(t.token, "GET ~/rulesets?per_page=100", nil)
	if !sets.ok() || !listHas(sets.Get(`#(enforcement=="active")#`), "name", rulesetName) {
		return untried.saw("There is no ruleset. %s", addRuleset)
	}
	ahead := t.rulesOn(t.branch("ruled-ahead"))
	if ahead.ok() && ahead.Get("#").Int() > 0 {
		return holds.saw("It listed %d.", ahead.Get("#").Int())
	}
	// Only the same branch, once it exists, tells a late answer from a ruleset that misses it.
	if t.await(t.Patience.Lag, t.hasRules(t.push("ruled-ahead", t.sign(t.change(quiet, t.tip))))).met {
		return differs.saw("It answered %s with no rules, and listed them once the branch existed.", ahead)
	}
	return untried.saw("The ruleset misses the doctor's branches. %s", addRuleset)
}

func (t *trial) hasRules(branch string) func() bool {
	return func() bool { r := t.rulesOn(branch); return r.ok() && r.Get("#").Int() > 0 }
}

// ruledBy reports whether each of the rules binds a branch.
func (t *trial) ruledBy(name string, rules ...string) bool {
	listed := t.rulesOn(t.branch(name))
	for _, rule := range rules {
		if !listHas(listed.Result, "type", rule) {
			return false
		}
	}
	return true
}

func tryRuledPushes(t *trial) finding {
	const name = "ruled-pushes"
	if !t.ruledBy(name, "required_signatures", "required_linear_history", "non_fast_forward") {
		return untried.saw("The rules are missing. %s", addRuleset)
	}
	first, beside := t.sign(t.change(quiet, t.tip)), t.sign(t.change(quiet, t.tip))
	if refused := t.tryPush(t.onto(name, first)); refused != "" {
		return differs.saw("A signed commit was refused: %v.", refused)
	}
	var surprises []string
	for _, push := range []struct {
		what, words string
		commit      commit
	}{
		{"An unsigned commit", "verified signatures", t.change(quiet, first)},
		{"A merge", "must not contain merge commits", t.sign(t.change(quiet, first, beside))},
		{"A force-push", "force-push", beside},
	} {
		if refused := t.tryPush(t.onto(name, push.commit)); refused == "" {
			return differs.saw("%s passed. Is the App allowed to bypass the ruleset?", push.what)
		} else if !refused.says("GH013") || !refused.says(push.words) {
			surprises = append(surprises, fmt.Sprintf("%s was refused in other words: %v.", push.what, refused))
		}
	}
	if len(surprises) > 0 {
		return differs.saw("%s", strings.Join(surprises, " "))
	}
	return holds.saw("The signed commit passed, and the three were refused in the known words.")
}

func tryRuledMerge(t *trial) finding {
	const name = "ruled-merge"
	if !t.ruledBy(name, "required_signatures") {
		return untried.saw("The rule is missing. %s", addRuleset)
	} else if allowed := t.repo.Get("allow_squash_merge"); allowed.Exists() && !allowed.Bool() {
		return untried.saw("The repository allows no squashing. Allow it in its settings.")
	}
	base := t.sign(t.change(quiet, t.tip))
	p := t.pull(t.push("unsigned", t.change(quiet, base)), t.push(name, base))
	t.await(t.Patience.Lag, func() bool { return t.call("GET "+p.address(""), nil).Get("mergeable").IsBool() })
	merge := func(method string) reply {
		return t.send(t.token, "PUT "+p.address("/merge"), fields{"merge_method": method, "commit_message": quiet})
	}
	merged := merge("merge")
	if merged.ok() {
		return differs.saw("An unsigned commit was merged.")
	} else if squashed := merge("squash"); !squashed.ok() {
		return differs.saw("The author's squash was refused with %s.", squashed)
	} else if !strings.Contains(merged.Get("message").Str, "signatures") {
		return untried.saw("The author's squash passed, but the merge was refused for another cause: %s. Leave only the rule for signatures.", merged)
	}
	return holds.saw("The merge was refused with %s, and the author's squash passed.", merged)
}
