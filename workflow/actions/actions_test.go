package actions

import (
	"fmt"
	"strings"
	"testing"

	"sluice/lists"
)

const (
	folder = ".github/workflows/"
	branch = "sluice/7/api"
	base   = "main"
)

// filesOf takes names and contents in turn.
func filesOf(pairs ...string) Files {
	files := Files{}
	for i := 0; i < len(pairs); i += 2 {
		files[folder+pairs[i]] = []byte(pairs[i+1])
	}
	return files
}

// verdict gives the risks as "kind detail", with the file's name before it unless that is ci.yml.
func verdict(files Files) string {
	return strings.Join(lists.Map(Read(files).Risks(branch, base), func(r Risk) string {
		file := strings.TrimPrefix(strings.TrimPrefix(r.File, folder), "ci.yml")
		return strings.TrimSpace(fmt.Sprint(file, " ", r.Kind, " ", r.Detail))
	}), "; ")
}

// expect also tries the file as Windows would save it.
func expect(t *testing.T, content, want string, others ...string) {
	t.Helper()
	for _, form := range []string{content, "\ufeff" + strings.ReplaceAll(content, "\n", "\r\n")} {
		if got := verdict(filesOf(append([]string{"ci.yml", form}, others...)...)); got != want {
			t.Errorf("%.600q\n got %q\nwant %q", form, got, want)
		}
	}
}

// withJob is a workflow that has no risk but those in the lines of its one job.
func withJob(lines string) string {
	return "on: [push, pull_request]\npermissions: {contents: read}\njobs:\n  test:\n    " + strings.ReplaceAll(lines, "\n", "\n    ") + "\n"
}

const (
	writingJob = "\njobs: {test: {runs-on: ubuntu-latest}}\n"
	writes     = "writingToken test"
)

func writesIf(runs bool) string {
	if runs {
		return writes
	}
	return ""
}

func TestOnlyWorkflowsThatWouldStartCount(t *testing.T) {
	for on, runs := range map[string]bool{
		`push`:                        true,
		`Push`:                        true,
		`[issues, pull_request]`:      true,
		"\n  push:\n  schedule:":      true,
		`[issues, workflow_dispatch]`: false,
		`pull_request_target`:         false,
		`{push: {paths: [docs/**]}}`:  true,

		`{push: {branches: [main]}}`:                                false,
		`{push: {branches: "sluice/**"}}`:                           true,
		`{push: {branches: ["*"]}}`:                                 false,
		`{push: {branches: ["**"]}}`:                                true,
		`{push: {branches: ["**/api"]}}`:                            true,
		`{push: {branches: ["sluice/*"]}}`:                          false,
		`{push: {branches: ["sluice/[0-9]+/apis?"]}}`:               true,
		`{push: {branches: ["sluice/7/ap?"]}}`:                      false,
		`{push: {branches: ["sluice/./api"]}}`:                      false,
		`{push: {branches: ['sluice/7/\*']}}`:                       false,
		`{push: {branches: ["**", "!sluice/**"]}}`:                  false,
		`{push: {branches: ["**", "!sluice/**", "sluice/7/*"]}}`:    true,
		`{push: {branches: ["[oops"]}}`:                             true,
		`{push: {branches-ignore: ["[oops"]}}`:                      true,
		`{push: {branches-ignore: ["sluice/**"]}}`:                  false,
		`{push: {branches-ignore: ["Sluice/**"]}}`:                  true,
		`{push: {branches-ignore: [main]}}`:                         true,
		`{push: {tags: ["**"]}}`:                                    false,
		`{push: {tags-ignore: [v1]}}`:                               false,
		`{push: {tags: [v1], branches-ignore: [main]}}`:             true,
		`{pull_request: {branches: [main]}}`:                        true,
		`{pull_request: {branches: ["sluice/**"]}}`:                 false,
		`{pull_request: {branches-ignore: [main]}}`:                 false,
		`{pull_request: {types: [milestoned, ready_for_review]}}`:   true,
		`{pull_request: {types: labeled}}`:                          true,
		`{pull_request: {types: [milestoned, auto_merge_enabled]}}`: false,
	} {
		expect(t, "on: "+on+writingJob, writesIf(runs))
	}
}

func TestAJobCountsUnlessItsConditionIsCertainlyFalse(t *testing.T) {
	for condition, runs := range map[string]bool{
		`github.ref == 'refs/heads/main'`:                                   false,
		`${{ GitHub.Ref == 'refs/heads/main' }}`:                            false,
		`github.ref == 'refs/heads/v2'`:                                     false,
		`github.ref_name == 'main'`:                                         false,
		`github.ref == 'refs/heads/SLUICE/7/api'`:                           true,
		`github.ref == 'refs/pull/12/merge'`:                                true,
		`github.ref != 'refs/heads/main'`:                                   true,
		`startsWith(github.ref, 'refs/tags/v')`:                             false,
		`startsWith(github.ref, 'refs/pull/')`:                              true,
		`always() && github.event_name == 'release'`:                        false,
		`always() || github.event_name == 'release'`:                        true,
		`github.event_name == 'push' && github.ref_name == 'main'`:          false,
		`github.event_name == 'push' || vars.A && false`:                    true,
		`(github.event_name == 'push' || vars.A) && false`:                  false,
		`${{ !contains(github.ref, '/') }}`:                                 false,
		`${{ !vars.A }}`:                                                    true,
		`${{ !github.ref == 'x' }}`:                                         true,
		`github.event_name != 'push' && github.base_ref == 'main'`:          true,
		`github.event_name != 'push' && github.base_ref == 'dev'`:           false,
		`${{ !startsWith(github.head_ref || github.ref_name, 'sluice/') }}`: false,
		`startsWith(github.head_ref || github.ref_name, 'sluice/')`:         true,
		`contains(github.event.pull_request.labels.*.name, 'a') && false`:   false,
		`false`:                             false,
		`github.actor == 'dependabot[bot]'`: false,
		`github.actor != 'dependabot[bot]'`: true,
		`github.actor == 'sluice[bot]'`:     true,
		`false )`:                           true,
		`${{ false }} && ${{ false }}`:      true,
		"|\n  ${{ false }}":                 true,
		"|\n  false":                        false,
	} {
		expect(t, withJob("permissions: write-all\nif: "+condition), writesIf(runs))
	}
}

func TestAJobIsSkippedWithOneThatItNeeds(t *testing.T) {
	const before = "  Build: {if: false}\n  lint: {}\n  pack: {needs: [lint, BUILD]}\n"
	for lines, runs := range map[string]bool{
		"needs: build": false,
		"needs: [lint, pack]\nif: needs.pack.result == 'success'": false,
		"needs: pack\nif: Always ()":                              true,
		"needs: pack\nif: ${{ !cancelled() }}":                    true,
		"needs: lint":                                             true,
		"needs: [test, missing]":                                  true,
	} {
		expect(t, withJob("permissions: write-all\n"+lines)+before, writesIf(runs))
	}
}

func TestAMergedPullRequestHasItsBasesRef(t *testing.T) {
	expect(t, "on: {pull_request: {types: [closed]}}\njobs: {test: {if: github.ref == 'refs/heads/main'}}", writes)
}

func TestSecretsAreFoundInEverySpelling(t *testing.T) {
	for text, want := range map[string]string{
		`${{ secrets.NPM }}`:                            "secret NPM",
		`${{SECRETS . npm}} ${{ secrets.NPM }}`:         "secret NPM",
		`${{ secrets['NPM'] }}`:                         "secret NPM",
		`${{ secrets.B || secrets.A }}`:                 "secret A; secret B",
		`${{ format('}}{0}', secrets.NPM) }}`:           "secret NPM",
		`${{ format('it''s }}', secrets.NPM) }}`:        "secret NPM",
		`it's ${{ secrets.NPM }}`:                       "secret NPM",
		`"${{ \x73ecrets.NPM }}"`:                       "secret NPM",
		"|\n    # ${{\n    secrets.NPM }}":              "secret NPM",
		`${{ toJSON(secrets) }}`:                        "secret",
		`${{ secrets.* }}`:                              "secret",
		`${{ secrets[matrix.name] }}`:                   "secret",
		`${{ secrets.GITHUB_TOKEN_2 }}`:                 "secret GITHUB_TOKEN_2",
		`${{ secrets.github_token }} ${{github.token}}`: "",
		`make # ${{ secrets.NPM }}`:                     "",
		`cat secrets.txt ${{ 'secrets.A' }} secrets.B`:  "",
		`${{ steps.secrets.outputs.no-secrets }}`:       "",
	} {
		expect(t, withJob("steps:\n- run: "+text), want)
	}
}

func TestSecretsAreFoundAtEveryLevel(t *testing.T) {
	const env = "env:\n  A: ${{ secrets.A }}\n"
	expect(t, env+withJob("runs-on: ubuntu-latest"), "secret A")
	expect(t, env+withJob("if: false"), "")
	expect(t, withJob("services:\n  db:\n    credentials:\n      password: ${{ secrets.A }}"), "secret A")
	expect(t, withJob("steps:\n- if: false\n  run: ${{ secrets.A }}"), "secret A")
	expect(t, withJob("environment: production"), "")
}

func TestAJobsPermissionsReplaceItsWorkflows(t *testing.T) {
	for _, c := range []struct {
		workflow, job string
		writes        bool
	}{
		{"", "", true},
		{"{}", "", false},
		{"read-all", "", false},
		{"write-all", "", true},
		{"write-all", "{contents: read, issues: none}", false},
		{"", "{}", false},
		{"read-all", "{contents: read, id-token: write}", true},
		{"read-all", "{contents: WRITE}", true},
		{"read-all", "'${{ vars.P }}'", true},
	} {
		expect(t, fmt.Sprintf("on: push\npermissions: %s\njobs:\n  test:\n    permissions: %s\n", c.workflow, c.job), writesIf(c.writes))
	}
}

func TestAJobIsNamedAsItIsWritten(t *testing.T) {
	expect(t, "on: push\njobs: {Build: {runs-on: ubuntu-latest}}", "writingToken Build")
}

func TestALongDetailIsCutToOneLine(t *testing.T) {
	expect(t, withJob("runs-on: |\n  a\n  "+strings.Repeat("é", 2000)), "selfHosted a "+strings.Repeat("é", longestDetail-3)+"…")
}

func TestARunnerMustPlainlyBeGitHubs(t *testing.T) {
	const os = "${{ matrix.os }}"
	for _, c := range []struct{ runsOn, matrix, own string }{
		{"ubuntu-24.04-arm", "", ""},
		{"[macOS-latest]", "", ""},
		{"{labels: windows-2025}", "", ""},
		{"self-hosted", "", "self-hosted"},
		{"ubuntu-latest-gpu", "", "ubuntu-latest-gpu"},
		{"[ubuntu-latest, gpu]", "", "ubuntu-latest, gpu"},
		{"{group: big, labels: ubuntu-latest}", "", "big"},
		{os, "{OS: [ubuntu-latest, macos-15], go: '${{ vars.GO }}'}", ""},
		{os, "{os: [ubuntu-latest], include: [{go: 1}, {os: pi}]}", "pi"},
		{os, "{os: [ubuntu-latest, [self-hosted, arm]]}", "self-hosted, arm"},
		{os, "{os: [ubuntu-latest, {group: big}]}", os},
		{os, "{os: [ubuntu-latest], include: '${{ fromJSON(vars.MORE) }}'}", os},
		{os, "{os: ['${{ vars.OS }}']}", os},
		{os, "'${{ fromJSON(vars.ALL) }}'", os},
		{os, "{go: [1]}", os},
		{os + "-latest", "{os: [ubuntu, windows, bsd]}", "bsd-latest"},
		{"${{ matrix.on.os }}", "{on: [{os: ubuntu-latest}, {os: pi}]}", "pi"},
		{"${{ matrix.os || 'ubuntu-latest' }}", "{go: [1]}", ""},
		{"${{ vars.BIG && 'pi' || 'ubuntu-latest' }}", "", "pi"},
		{"${{ vars.OS || 'ubuntu-latest' }}", "", "${{ vars.OS || 'ubuntu-latest' }}"},
	} {
		want := ""
		if c.own != "" {
			want = "selfHosted " + c.own
		}
		expect(t, withJob("runs-on: "+c.runsOn+"\nstrategy:\n  matrix: "+c.matrix), want)
	}
}

func TestCalledWorkflowsAreFollowed(t *testing.T) {
	const (
		calls  = "uses: ./" + folder + "b.yml"
		called = "on: workflow_call" + writingJob
	)
	expect(t, withJob(calls), "", "b.yml", called)
	expect(t, withJob(calls+"\npermissions: write-all"), "b.yml "+writes, "b.yml", called)
	expect(t, withJob(calls+"\npermissions: write-all"), "", "b.yml", "permissions: {}\n"+called)
	expect(t, withJob("uses: $/"+folder+"b.yml\npermissions: write-all"), "b.yml "+writes, "b.yml", called)
	expect(t, withJob(calls+"\nsecrets: inherit"), "secret", "b.yml", called)
	expect(t, withJob(calls+"\nsecrets:\n  a: ${{ secrets.A }}"), "secret A", "b.yml", called)
	expect(t, withJob(calls), "b.yml selfHosted pi", "b.yml", "on: workflow_call\njobs: {a: {runs-on: pi}, again: {"+calls+"}}")
	expect(t, withJob(calls), "b.yml unreadable", "b.yml", "on: workflow_call\njobs: [")
	expect(t, withJob(calls), "unreadable ./"+folder+"b.yml")
	expect(t, withJob("uses: a/b/c.yml@v1\npermissions: write-all"), "unreadable a/b/c.yml@v1; "+writes)
}

func TestABrokenFileCountsIfItMightStart(t *testing.T) {
	for content, want := range map[string]string{
		"on: push\njobs: [":                                  "unreadable",
		"on: [push\njobs: {}":                                "unreadable",
		"on: push\njobs: text":                               "unreadable",
		"on: push\njobs: {test: text}":                       "unreadable",
		"on: issues\non: push\njobs: {}":                     "unreadable",
		"on: issues\n---\non: push":                          "unreadable",
		"a: &a {runs-on: pi}\non: push\njobs: {b: {<<: *a}}": "unreadable",
		"on: push\njobs: &a {test: *a}":                      "unreadable",
		"on:\n  issues:\n\n# too\n  push:\njobs: [":          "unreadable",
		"on:\n  push:\n    branches: [main]\njobs: [":        "",
		"on: schedule\njobs: [git push":                      "",
		"{{{":                                                "",
		"# on: push":                                         "",
		"":                                                   "",
		"---\non: push\njobs: {}\n---\n":                     "",
	} {
		expect(t, content, want)
	}
	expect(t, "", "", "README.md", "on: push"+writingJob)
}

func TestAliasesAreExpandedWithinBounds(t *testing.T) {
	expect(t, "on: push\njobs:\n  a: {if: false, env: &env {A: '${{ secrets.A }}'}, permissions: &none {}}\n  b: {env: *env, permissions: *none}", "secret A")

	bomb := "on: push\na0: &a0 [x]\n"
	for i := range 60 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	expect(t, bomb, "unreadable")
}

func TestAnyLooksForPushesAndPullRequests(t *testing.T) {
	for on, want := range map[string]bool{
		"{push: {branches: [main]}}": true,
		"pull_request":               true,
		"{push: {tags: [v1]}}":       false,
		"[schedule, create]":         false,
	} {
		if got := Read(filesOf("ci.yml", "on: "+on+writingJob)).Any(); got != want {
			t.Errorf("on: %s gives %v", on, got)
		}
	}
}

func TestUnstoppableFilesNeedATriggerAndARisk(t *testing.T) {
	got := Read(filesOf(
		"target.yml", "on: pull_request_target"+writingJob,
		"create.yaml", "on: [push, create]"+writingJob,
		"push.yml", "on: push"+writingJob,
		"safe.yml", "on: create\npermissions: {}"+writingJob,
		"skipped.yml", "on: [push, create]\njobs: {a: {if: github.event_name == 'push'}}",
	)).Unstoppable()
	if want := folder + "create.yaml " + folder + "target.yml"; strings.Join(got, " ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestTheRepositorysTextEntersACauseOnlyAsAName(t *testing.T) {
	for r, want := range map[Risk]string{
		{"f", Secret, "d"}:         "<f> uses the secret <d>",
		{"f", Secret, ""}:          "<f> can use any secret",
		{"f", WritingToken, "d"}:   "<f> gives the job <d> a token that may write (a missing `permissions:` counts)",
		{"f", SelfHosted, "d"}:     "<f> runs on <d>, which may be self-hosted",
		{"f", Unreadable, "d"}:     "<f> calls <d>, which Sluice can't read",
		{"f", Unreadable, ""}:      "Sluice can't read <f>",
		{"f", ChangedWorkflow, ""}: "the work changes <f>",
	} {
		if got := r.Cause(func(name string) string { return "<" + name + ">" }); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
