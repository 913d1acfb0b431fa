package standin_test

import (
	"fmt"
	"strings"
	"testing"

	"sluice/standin"
)

// signed has GitHub make a local commit again, with these parents, and fetches the result.
func (f *fixture) signed(commit string, parents ...string) string {
	f.t.Helper()
	f.push(app, commit+":refs/bot/objects")
	sha := f.call(app, "POST ~/git/commits", object{
		"message": f.git("log", "-1", "--format=%B", commit), "tree": f.git("rev-parse", commit+"^{tree}"), "parents": parents,
	}, 201).text("sha")
	f.push(app, ":refs/bot/objects")
	f.git("-c", "protocol.version=0", "fetch", "origin", sha)
	return sha
}

func TestVerifiedCommits(t *testing.T) {
	f := start(t, standin.Options{Files: map[string]string{".github/workflows/ci.yml": "on: push"}})
	main := f.git("rev-parse", "main")
	f.restrict("~ALL", object{"type": "required_signatures"})
	local := f.commit("work", "main", "One\n\nWhy.", "a", "a")
	first, second := f.signed(local, main), f.signed(local, main)
	merge := f.signed(local, first, second)
	f.heard()
	f.get("~/actions/runs").has("total_count", "0")
	f.git("fsck", "--strict")
	f.get("~/commits/"+merge).has("commit.verification.verified", "true", "commit.verification.reason", "valid", "parents.#", "2",
		"author.login", "sluice[bot]", "committer.login", "web-flow", "commit.committer.name", "GitHub", "commit.message", "One\n\nWhy.")
	if first == second {
		t.Error("two signings gave one id")
	}
	f.refusesPush("Found 1 violation", app, "work") // though another ref has had it
	f.push(app, merge+":refs/heads/work")
	f.call(app, "POST ~/pulls", object{"title": "Change", "head": "work", "base": "main"}, 201)
	_, err := f.EditFiles("writer", "work", "Mine", map[string]string{"b": "b"})
	f.must(err)
	f.get("~/pulls/1/commits").has("#.commit.verification.verified", "[true,true,true,true]", "3.author.login", "writer")

	tree, somebody := f.git("rev-parse", "work^{tree}"), object{"name": "A", "email": "a@example.com"}
	copied := f.get("~/git/commits/" + first).text("verification.signature")
	for _, c := range []struct {
		actor, field string
		value        any
		reason       string
	}{{"writer", "", nil, "unsigned"}, {app, "author", somebody, "unsigned"}, {app, "committer", somebody, "unsigned"}, {app, "signature", copied, "unknown_key"}} {
		f.call(c.actor, "POST ~/git/commits", object{"message": "Other", "tree": tree, c.field: c.value}, 201).
			has("verification.verified", "false", "verification.reason", c.reason)
	}
	f.call("writer", "PUT ~/contents/c", object{"message": "Add", "content": "Yw=="}, 422).says("verified signatures")
	f.call(app, "PUT ~/contents/c", object{"message": "Add", "content": "Yw=="}, 201).has("commit.verification.verified", "true")
	f.call("reader", "POST ~/git/commits", object{"message": "x", "tree": tree}, 403)
	f.call(app, "POST ~/git/commits", object{"message": "x", "tree": main}, 422).says("Tree SHA")
	f.call(app, "POST ~/git/commits", object{"message": "x", "tree": tree, "parents": []string{tree}}, 422).says("Parent SHA")
}

func TestPatternsRefusePushes(t *testing.T) {
	f := start(t, standin.Options{})
	f.commit("work", "main", "feat: one")
	for n, c := range []struct {
		rule, operator, pattern string
		negate                  bool
		words                   string // none if the push passes
	}{
		{"commit_message_pattern", "regex", `^feat: \w+$`, false, `Commit message must match a given regex pattern: ^feat: \w+$`},
		{"commit_message_pattern", "contains", "one", true, "Commit message must not contain"},
		{"commit_author_email_pattern", "ends_with", "@example.com", false, "author email address must end with"},
		{"committer_email_pattern", "starts_with", "writer@", true, "Committer email address must not start with"},
		{"branch_name_pattern", "starts_with", "feat/", false, "Branch name must start with"},
		{"commit_message_pattern", "regex", `^feat: \w+\n?$`, false, ""},
		{"branch_name_pattern", "starts_with", "bot/", false, ""},
	} {
		at := f.restrict("~ALL", object{"type": c.rule, "parameters": object{"operator": c.operator, "pattern": c.pattern, "negate": c.negate}})
		f.get("~/rules/branches/bot/new").has("0.parameters.pattern", c.pattern)
		if refspec := fmt.Sprint("work:bot/", n); c.words == "" {
			f.push(app, refspec)
		} else {
			f.refusesPush(c.words, app, refspec)
		}
		f.call("admin", "DELETE "+at, nil, 204)
	}
	f.call("admin", "POST ~/rulesets", object{"name": "x", "enforcement": "active", "rules": []object{
		{"type": "branch_name_pattern", "parameters": object{"operator": "regex", "pattern": "("}},
	}}, 422)
}

func TestSignaturesAndLinearHistory(t *testing.T) {
	for code, require := range map[string]func(*fixture){
		"GH013": func(f *fixture) {
			f.restrict("~DEFAULT_BRANCH", object{"type": "required_linear_history"})
			f.restrict("~DEFAULT_BRANCH", object{"type": "required_signatures"})
		},
		"GH006": func(f *fixture) {
			f.call("admin", "PUT ~/branches/main/protection", object{"required_linear_history": true}, 200)
			f.call("admin", "POST ~/branches/main/protection/required_signatures", nil, 200)
			f.call(app, "GET ~/branches/main/protection", nil, 403)
			f.call(app, "GET ~/rules/branches/main", nil, 200).has("#", "0")
		},
	} {
		t.Run(code, func(t *testing.T) {
			f := start(t, standin.Options{})
			merge := func(actor string, pull int, method string, status int) answer {
				t.Helper()
				return f.call(actor, fmt.Sprintf("PUT ~/pulls/%d/merge", pull), object{"merge_method": method}, status)
			}
			main := f.propose("unsigned", "main", "a", "a").text("base.sha")
			one := f.signed(f.commit("signed", "main", "One\n\nWhy.", "b", "b"), main)
			joined := f.signed(one, main, one)
			f.push(app, joined+":refs/heads/signed")
			_, err := f.EditFiles("writer", "signed", "Two", map[string]string{"c": "c"})
			f.must(err)
			f.call(app, "POST ~/pulls", object{"title": "Both", "head": "signed", "base": "main"}, 201)
			require(f)
			f.call(app, "GET ~/branches/main", nil, 200).has("protected", "true")

			f.refusesPush(code, app, "unsigned:main")
			f.refusesPush("must not contain merge commits", app, joined+":main")
			f.get("~/pulls/1").has("mergeable_state", "blocked")
			f.get("~/pulls/2").has("mergeable_state", "clean")
			merge("writer", 1, "squash", 405).says("verified signatures")
			merge("writer", 2, "merge", 405).says("must not contain merge commits")
			merge("writer", 2, "rebase", 405).says("cannot be automatically signed")
			merge("writer", 2, "squash", 200)
			merge(app, 1, "squash", 200)
			f.get("~/commits").has("#.commit.verification.verified", "[true,true,false]", "1.commit.message", strings.Join([]string{
				"Both (#2)", "* One", "Why.", "* Two", "---------", "Co-authored-by: writer <writer@users.noreply.github.com>",
			}, "\n\n"))
		})
	}
}
