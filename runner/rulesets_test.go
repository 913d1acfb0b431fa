package runner_test

import (
	"maps"
	"net/http"
	"testing"

	"sluice/rig"
	"sluice/rig/expect"
)

const ownBranches = "refs/heads/sluice/**/*"

// addRuleset makes a ruleset of rules without parameters.
func addRuleset(w *rig.World, name, branches string, more rig.Object, types ...string) {
	var rules []rig.Object
	for _, kind := range types {
		rules = append(rules, rig.Object{"type": kind})
	}
	set := rig.Object{"name": name, "enforcement": "active", "rules": rules, "conditions": rig.Object{"ref_name": rig.Object{"include": []string{branches}}}}
	maps.Copy(set, more)
	w.MainRepo().Do(http.MethodPost, "/rulesets", set)
}

func TestASubmissionIsRefusedForARuleThatBindsTheApp(t *testing.T) {
	w := rig.Start(t, rig.Options{})
	addRuleset(w, "Bypassed", "~ALL", rig.Object{"bypass_actors": []rig.Object{{"actor_type": "Integration", "actor_id": w.GitHub.AppID}}}, "creation", "update")
	addRuleset(w, "Bases", "refs/heads/sluice/*/base/*", nil, "update")
	addRuleset(w, "Releases", "refs/heads/release/**", nil, "creation")

	issue := w.Submit(rig.PuppetTasks("touch one", "touch two", "touch three"))
	refusal := w.AwaitComment(issue, "Bases", "Restrict updates", rig.RunBranch(issue, "base/t1"), "bypass list", "Nothing was started")
	expect.Equal(t, "the rulesets that are named", rig.Has(w.Body(refusal.ID), "Bypassed"), false)
	expect.Equal(t, "the reads for the target, and for eight branches of two kinds", w.CountCalls("/rules/branches/"), 2)
	expect.Equal(t, "the branches", w.Clone().Branches("sluice/"), nil)

	w.Rewrite(issue, rig.YAMLBlock("tasks: [{id: 1, title: One, run: touch one, branchName: release/one}]"))
	w.AwaitComment(issue, "Releases", "Restrict creations", "branchName")
	w.Comment(issue, "/validate")
	w.AwaitComment(issue, "Releases", "`/validate` to check again")

	w.Rewrite(issue, rig.YAMLBlock("tasks: [{id: 1, title: One, run: touch one, branchName: release/next/one}]"))
	expect.Equal(t, "the delivery", w.Files(w.Delivered(issue)), []string{"one"})
}
