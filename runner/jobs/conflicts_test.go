package jobs_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"sluice/rig"
	"sluice/rig/expect"
)

const (
	twoColours = `
queue: none
tasks:
  - {id: 1, title: Red, run: echo red > colour}
  - {id: 2, title: Blue, run: echo blue > colour}
`
	colourReader = "  - {id: %d, dependencies: [1, 2], run: cp colour seen%[1]d}\n"
)

func neverCommitsMarkers(t *testing.T, git rig.Clone) {
	t.Helper()
	expect.Lacks(t, "Sluice's commits", git.Fetch().Git("log", "--all", "--author=sluice", "-m", "-p"), "\n+<<<<<<<", "\n+>>>>>>>")
}

func TestAConflictIsResolvedOnceAndReused(t *testing.T) {
	// No two resolutions are alike, and only the conflict's own agent makes one.
	w := rig.Start(t, rig.Options{
		Files: rig.Files{"colour": "white\n", ".puppet/default.sh": `grep -q '<<<<<<<' colour && echo "$MIX $(date +%N)" > colour && touch stray`},
		Settings: rig.Object{"agents": rig.Object{
			"mixer": rig.Object{"command": []string{rig.Puppet}, "env": rig.Object{"MIX": "purple"}},
		}},
	})
	git := w.Clone()
	issue := w.Submit("mergeConflictAgent: mixer" + twoColours + fmt.Sprintf(colourReader, 3) + fmt.Sprintf(colourReader, 4))
	delivery := w.Delivered(issue)
	colour := git.Show(rig.IntegrationBranch(issue), "colour")
	expect.Has(t, "the resolution", colour, "purple")
	expect.Equal(t, "the delivery's diff", w.Files(delivery), []string{"colour", "seen3", "seen4"})
	expect.Has(t, "the delivery's body", w.Card(delivery), "Resolved conflicts", "`colour`", "an agent")
	turns := 0
	for task := range 4 {
		turns += strings.Count(w.Log(w.AwaitCheck(w.Pull(issue, task+1), "Accepted")), "A merge conflict (mixer)")
	}
	expect.Equal(t, "the resolver's turns", turns, 1)
	for _, task := range []int{3, 4} {
		seen, pull := fmt.Sprint("seen", task), w.Pull(issue, task)
		expect.Equal(t, "what a task downstream saw", git.Show(rig.IntegrationBranch(issue), seen), colour)
		expect.Equal(t, "its diff", w.Files(pull), []string{seen})
		expect.Has(t, "its card", w.Card(pull), "Resolved conflicts", "`colour`")
	}
	neverCommitsMarkers(t, git)

	w.Merge(delivery, "merge")
	rig.Eventually(t, "the conflict's branch to be deleted with the others", func() bool { return len(git.Branches("sluice/")) == 1 })
}

// awaitConflictHold returns the commands that a hold prints, and the branch that they push to.
func awaitConflictHold(w *rig.World, thread int) (script, branch string) {
	w.T.Helper()
	hold := w.AwaitComment(thread, "merge-conflict", "`colour`", "git merge", "/continue").Body
	found := regexp.MustCompile("(?s)```sh\n(.*HEAD:([^'\n]+).*?)```").FindStringSubmatch(hold)
	if found == nil {
		w.T.Fatalf("the hold has no commands:\n%s", hold)
	}
	return found[1], found[2]
}

func TestAPersonResolvesWhatTheAgentCannot(t *testing.T) {
	w := rig.Start(t, rig.Options{Files: rig.Files{"colour": "white\n", ".puppet/default.sh": "echo 'I tried.' >> colour"}})
	git := w.Clone()

	fanIn := w.Submit(twoColours + fmt.Sprintf(colourReader, 3))
	script, _ := awaitConflictHold(w, fanIn)
	w.AwaitLabel(fanIn, "needs you")
	w.AwaitPull(w.Pull(fanIn, 1), "merged") // the decisions stand
	w.AwaitPull(w.Pull(fanIn, 2), "merged")
	git.Git("config", "user.name", "writer")
	git.Git("config", "user.email", "writer@example.com")
	// As at a terminal, it goes on after the merge that fails.
	rig.Shell(t, git.Dir, nil, "set +e\n"+regexp.MustCompile(`(?m)^#.*`).ReplaceAllString(script, "echo violet > colour"))
	w.Command(fanIn, "/continue")
	expect.Has(t, "the delivery's body", w.Card(w.Delivered(fanIn)), "a person")
	expect.Equal(t, "what the task downstream saw", git.Show(rig.IntegrationBranch(fanIn), "seen3"), "violet")
	expect.Equal(t, "the delivered colour", git.Show(rig.IntegrationBranch(fanIn), "colour"), "violet")
	neverCommitsMarkers(t, git)

	sideBySide := w.Submit(twoColours)
	delivery := w.Delivery(sideBySide)
	_, branch := awaitConflictHold(w, delivery)
	git.Push(branch, rig.Files{"colour": "<<<<<<< ours\nred\n=======\nblue\n>>>>>>> theirs\n"})
	w.Command(delivery, "/continue")
	w.AwaitComment(delivery, "still has conflict markers")
	git.Push(branch, rig.Files{"colour": "mauve\n"})
	w.Command(sideBySide, "/continue")
	w.Delivered(sideBySide)
	expect.Equal(t, "a colour that was only rewritten", git.Show(rig.IntegrationBranch(sideBySide), "colour"), "mauve")
	neverCommitsMarkers(t, git)
}

func TestResolutionsThatOverlapLoseNothingAndLeakNothing(t *testing.T) {
	w := rig.Start(t, rig.Options{Files: rig.Files{"list": "", ".puppet/default.sh": `grep -v '^[<=>|]' list | sort -u -o list`}})
	git := w.Clone()
	issue := w.Submit(`
tasks:
  - {id: 1, run: echo a > list}
  - {id: 2, run: echo b > list}
  - {id: 3, run: echo c > list}
  - {id: 4, dependencies: [1, 2], run: cp list ab}
  - {id: 5, dependencies: [2, 3], run: cp list bc}
  - {id: 6, dependencies: [4, 5], run: cp list abc}
  - {id: 7, dependencies: [1], run: cp list a}`)
	w.Delivered(issue)
	for file, want := range (rig.Files{"a": "a", "ab": "a\nb", "bc": "b\nc", "abc": "a\nb\nc", "list": "a\nb\nc"}) {
		expect.Equal(t, "the file "+file, git.Show(rig.IntegrationBranch(issue), file), want)
	}
	neverCommitsMarkers(t, git)
}

func TestAConflictWithoutMarkersIsNotResolvedByChance(t *testing.T) {
	w := rig.Start(t, rig.Options{Files: rig.Files{"colour": "white\n", "image": "\x00white", "old": "old\n", ".puppet/default.sh": "echo purple > colour"}})
	git := w.Clone()
	issue := w.Submit(`
tasks:
  - {id: 1, run: echo red > colour; printf '\0red' > image; rm old}
  - {id: 2, run: echo blue > colour; printf '\0blue' > image; echo new > old}
  - {id: 3, dependencies: [1, 2], run: ls > seen}`)
	script, branch := awaitConflictHold(w, issue)
	w.AwaitComment(issue, "merge-conflict", "`image`", "`old`")

	git.Switch(branch)
	_, _ = git.TryGit("merge", regexp.MustCompile(`[0-9a-f]{40}`).FindString(script)) // it conflicts
	git.Git("rm", "-q", "old")
	git.Write(rig.Files{"colour": "violet\n", "image": "\x00violet"})
	git.CommitTo(branch)
	w.Command(issue, "/continue 3")
	w.Delivered(issue)
	expect.Equal(t, "the image", git.Show(rig.IntegrationBranch(issue), "image"), "\x00violet")
	expect.Equal(t, "what the task downstream saw", git.Show(rig.IntegrationBranch(issue), "seen"), "colour\nimage\nseen")
}
