package runner_test

import (
	"testing"

	"sluice/rig"
	"sluice/rig/expect"
)

func TestGatesCallTheirReviewersAndRemindThemOnce(t *testing.T) {
	w := rig.Start(t, rig.Options{Files: rig.Files{
		".github/sluice.yml": "reviewers: codeowners\nremindAfter: 1s\ntaskAutoAccepted: none\napprovers: ['@Demo/Core']",
		"CODEOWNERS":         "*.go @demo/core\n/docs/ @admin @outsider\n",
	}})
	core := w.Team("core", "outsider")
	requested := func(pull int) string {
		return w.Get("/pulls/%d/requested_reviewers", pull).Get("[users.#.login,teams.#.slug]").Raw
	}
	typos := w.Submit("reviewers: [reader, nobody, demo/cor, other/core]\ntasks: [{id: 1, run: touch a}]")
	w.AwaitComment(typos, "4 faults", "`reader`, who has no write access", "`nobody`", "`demo/cor`, a team that does not exist", "`other/core`, which is no team")
	issue := w.Submit(`tasks:
  - {id: 1, run: 'touch a.go; echo "* @writer" > CODEOWNERS'}
  - {id: 2, run: touch unowned}
  - {id: 3, run: touch b.go, reviewers: ["@Admin"]}
  - {id: 4, run: mkdir docs; touch docs/a, autoAccepted: always}`)
	for task, want := range map[int][2]string{1: {"@demo/core ·", `[[],["core"]]`}, 2: {"@writer @demo/core ·", `[["writer"],["core"]]`}, 3: {"@admin @demo/core ·", `[["admin"],["core"]]`}} {
		pull := w.Pull(issue, task)
		w.AwaitComment(pull, "Review needed", want[0])
		expect.Equal(t, "the requested reviewers", requested(pull), want[1])
		w.AwaitComment(pull, "still waits", want[0], "`/accept`")
	}

	w.Refused(issue, "/accept 1 2 3", "approvers (demo/core)")
	w.MainRepo().AddCollaborator("outsider", "push") // who is only invited to the team
	w.As("outsider").Refused(issue, "/accept 1 2 3", "approvers")
	core.Add("writer")
	w.Command(issue, "/accept 1 2 3")
	delivery := w.Delivered(issue)
	w.AwaitComment(delivery, "Ready to merge", "@demo/core @admin @outsider")
	expect.Equal(t, "the delivery's reviewers", requested(delivery), `[["admin","outsider"],["core"]]`)
	expect.Equal(t, "the reminders", len(w.Said(w.Pull(issue, 1), "still waits")), 1)
}
