package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sluice/rig"
	"sluice/runner/agent/scripted"
	"sluice/workflow"
)

func TestARequestThatCannotReachTheAgentIsDeliveredAgain(t *testing.T) {
	// This agent does not start in a checkout that has the file "broken". The sandbox shows it the
	// puppet's folder, which tasks must be able to read.
	if err := os.Chmod(filepath.Dir(rig.Puppet), 0o755); err != nil {
		t.Fatal(err)
	}
	fragile := rig.Object{"command": []string{"sh", "-c", `test ! -e broken && exec "$0"`, rig.Puppet}, "state": []string{scripted.State}}
	settings := rig.Object{"agents": rig.Object{"fragile": fragile}, "sandbox": rig.Object{"tools": []string{filepath.Dir(rig.Puppet)}}}
	w := start(t, rig.Options{Files: recording(nil), Settings: settings})
	git := w.Clone()
	issue := w.Submit("agent: fragile\ntaskAutoAccepted: none\n" + puppetTasks("touch broken"))
	pull, branch := w.Delivery(issue), runBranch(issue, "integration")
	w.AwaitCheck(pull, "Review needed")
	w.Command(pull, "/request-changes Use *integers*.")
	w.AwaitCheck(pull, "On hold: continuation-dispatch-failed")

	git.Switch(branch)
	git.Git("rm", "-q", "broken")
	git.CommitTo(branch)
	w.Command(pull, "/continue")
	w.AwaitCheck(pull, "Review needed")
	equal(t, "how often the request was heard", strings.Count(git.Show(branch, "heard.txt"), "Use *integers*."), 1)
	has(t, "the session", git.Show(branch, "history.txt"), "touch broken")
}

func TestWorkThatGitHubRefusesIsKept(t *testing.T) {
	d := openDesk(t, nil)
	const addCI = "mkdir -p .github/workflows; echo 'on: push' > .github/workflows/ci.yml; "
	issue := d.gated(addCI+"echo one > one.txt", "echo two > two.txt", "1,2: "+addCI+"echo three > three.txt")
	pull := d.Pull(issue, 1)
	d.AwaitCheck(pull, "On hold: push-refused")
	d.AwaitComment(pull, "push-refused", "`workflows` permission")
	equal(t, "the files on GitHub", d.Files(pull), nil)
	d.Command(pull, "/continue @sh mv .github/workflows/ci.yml ci.yml")
	d.AwaitCheck(pull, "Review needed")
	equal(t, "the files after the next round", d.Files(pull), []string{"ci.yml", "one.txt"})
	d.atGate(issue, 2)
	d.Command(issue, "/accept 1 2")

	// The bundle outlasts every branch that it was built on.
	last := d.Pull(issue, 3)
	d.AwaitCheck(last, "On hold: push-refused")
	d.Command(last, "/cancel")
	d.AwaitComment(last, "git bundle")
	delivery := d.Delivered(issue)
	d.Merge(delivery, "squash")
	d.awaitBranches("sluice/", runBranch(issue, "integration"))
	d.git.Git("push", "-q", "origin", ":"+runBranch(issue, "integration"))
	has(t, "the restored bundle", d.restore(last).Git("ls-files"), ".github/workflows/ci.yml", "three.txt", "two.txt")
}

func TestAnOddRepositoryPassesThroughUnharmed(t *testing.T) {
	const trunk = "größe/#1+50%&$(x)'q"
	d := openDesk(t, files{
		".gitignore": "*.log\nbuild/\n", "kept.log": "tracked\n", "build/kept": "tracked\n", "tool.sh": "true\n",
		".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n*.bat text eol=crlf\n", "run.bat": "echo\n", "dos.txt": "a\r\nb\r\n",
		"big.bin": "committed with no pointer", ".gitmodules": "[submodule \"gone\"]\n\tpath = gone\n\turl = ../gone.git\n",
		"名前 \"x\".txt": "odd\n",
	})
	git := d.git
	for link, target := range map[string]string{"link": "README.md", "dangling": "../nowhere"} {
		if err := os.Symlink(target, filepath.Join(git.Dir, link)); err != nil {
			t.Fatal(err)
		}
	}
	git.Git("add", "link", "dangling")
	git.Git("update-index", "--chmod=+x", "tool.sh")
	git.Git("update-index", "--add", "--cacheinfo", "160000,"+strings.Repeat("12", 20)+",lib")
	git.Git("commit", "-qm", "Add oddities")
	git.Git("push", "-q", "origin", "HEAD:refs/heads/"+trunk)
	d.As("admin").Do(http.MethodPatch, "", rig.Object{"default_branch": trunk})

	issue := d.Submit(`
tasks:
  - {id: 1, title: 修复错误, prompt: "@sh ./tool.sh && test -L link && echo more >> kept.log && touch new.log && ln -s tool.sh new-link"}
  - {id: 2, title: "🎉", run: chmod +x README.md}
  - {id: 3, title: Проверка, dependencies: [1, 2], run: test -x README.md && test -L new-link && touch done}`)
	delivery := d.Delivered(issue)
	equal(t, "the delivery's base", d.Get("/pulls/%d", delivery).Get("base.ref").Str, trunk)
	equal(t, "a branch for a title with no Latin letter", d.Get("/pulls/%d", d.Pull(issue, 1)).Get("head.ref").Str, runBranch(issue, "t1-task"))
	has(t, "its title", d.Get("/pulls/%d", d.Pull(issue, 1)).Get("title").Str, "修复错误")
	equal(t, "all that changed", git.Fetch().Git("diff", "--name-status", "origin/"+trunk, "origin/"+runBranch(issue, "integration")),
		"M\tREADME.md\nA\tdone\nM\tkept.log\nA\tnew-link")
	d.Merge(delivery, "merge")
	d.awaitBranches("sluice/", runBranch(issue, "integration"))
}

func TestTheLargestWorkflowHasAStatusComment(t *testing.T) {
	w := start(t, rig.Options{})
	text := "tasks:\n- {id: 1, title: First, run: touch one, autoAccepted: none}\n"
	for id := 2; id <= 500; id++ {
		text += fmt.Sprintf("- {id: %d, title: Move the part numbered %d to the new interface, run: ls, dependencies: [%d]}\n", id, id, id/2)
	}
	issue := w.Submit(text)
	pull := w.Pull(issue, 1)
	status := w.AwaitStatus(issue, "0/500", "Review needed", fmt.Sprint("#", pull), "/accept")
	equal(t, "unclosed folds", strings.Count(status, "<details")-strings.Count(status, "</details>"), 0)
	equal(t, "unclosed fences", strings.Count(status, "```")%2, 0)
	w.Command(issue, "/reject 1")
	w.AwaitLabel(issue, workflow.PhaseRejected)
	w.AwaitStatus(issue, "500")
}
