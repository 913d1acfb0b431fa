package runner_test

import (
	"path/filepath"
	"testing"

	"sluice/rig"
	"sluice/rig/expect"
	"sluice/rig/manual"
)

// shippedAgent does what each prompt of the shipped templates asks, and needs two tries at a failing test.
const shippedAgent = `asked() { grep -v 'Its agent is told' "$PROMPT_FILE" | grep -q "$1"; }
if asked '^You review a change'; then
  for n in 1 2; do asked "^$n\. " && echo '@tool judge_criterion {"criterion": '$n', "verdict": "met", "evidence": "I ran it."}'; done > "$NEXT_FILE"
  echo '` + finishReview + `' >> "$NEXT_FILE"
elif asked 'none of them shows the bug'; then echo 'grep -q fixed calc.txt' > bug_test.sh
elif asked 'Fix the cause of this bug: wrong sum'; then echo fixed >> calc.txt
elif asked 'fails because of this bug: wrong sum'; then echo true > bug_test.sh
elif asked 'meet here for the first time: sub'; then echo sub > guide.md
elif asked 'Write the tests for'; then echo 'test -f sub.txt' > sub_test.sh
elif asked 'Implement the contract'; then cp contract.txt sub.txt
elif asked 'Write the contract for this feature: sub'; then echo sub > contract.txt
elif asked 'Upgrade left-pad to its latest stable version'; then echo 2 > lock.txt
fi`

func TestTheShippedTemplatesRun(t *testing.T) {
	repository := rig.Files{
		".puppet/default.sh": shippedAgent, ".github/sluice.yml": "queue: none", "calc.txt": "calc\n",
		"old_test.sh": "true", "test.sh": `for test in *_test.sh; do sh -e "$test" || exit; done`,
	}
	shipped := manual.Glob(t, "examples/templates/*")
	for _, name := range shipped {
		repository[".github/sluice/"+filepath.Base(name)] = manual.Text(t, name)
	}
	expect.Equal(t, "the templates that this test knows", len(shipped), 3)
	w := rig.Start(t, rig.Options{Files: repository})
	use := func(name, with string) int {
		return w.Submit("uses: " + name + "\nwith: {test: sh test.sh, " + with + "}")
	}
	feature, bugfix, upgrade := use("feature", "feature: sub"), use("bugfix", "bug: wrong sum"), use("upgrade", "dependency: left-pad")
	accept := func(pull int) {
		w.AwaitCheck(pull, "Review needed")
		w.Command(pull, "/accept")
	}
	// The puppet claims no criterion, so each task that has some waits for a person.
	accept(w.Pull(feature, 1))
	accept(w.Pull(feature, 4))
	accept(w.Delivery(bugfix))
	accept(w.Delivery(upgrade))
	expect.Equal(t, "the feature", w.Files(w.Delivered(feature)), []string{"contract.txt", "guide.md", "sub.txt", "sub_test.sh"})
	w.AwaitCard(w.Pull(feature, 2), "The reviewing agent", "no findings")
	expect.Equal(t, "the fix", w.Files(w.Delivered(bugfix)), []string{"bug_test.sh", "calc.txt"})
	expect.Equal(t, "its test", w.Clone().Show(rig.IntegrationBranch(bugfix), "bug_test.sh"), "grep -q fixed calc.txt")
	expect.Equal(t, "the upgrade", w.Files(w.Delivered(upgrade)), []string{"lock.txt"})
}
