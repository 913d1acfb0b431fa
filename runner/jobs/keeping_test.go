package jobs_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sluice/rig"
	"sluice/rig/expect"
	"sluice/runner/agent/scripted"
)

func TestARequestThatCannotReachTheAgentIsDeliveredAgain(t *testing.T) {
	// This agent does not start in a checkout that has the file "broken". The sandbox shows it the
	// puppet's folder, which tasks must be able to read.
	expect.NoError(t, os.Chmod(filepath.Dir(rig.Puppet), 0o755))
	fragile := rig.Object{"command": []string{"sh", "-c", `test ! -e broken && exec "$0"`, rig.Puppet}, "state": []string{scripted.State}}
	settings := rig.Object{"agents": rig.Object{"fragile": fragile}, "sandbox": rig.Object{"tools": []string{filepath.Dir(rig.Puppet)}}}
	w := rig.Start(t, rig.Options{Files: rig.Recording(nil), Settings: settings})
	git := w.Clone()
	issue := w.Submit("agent: fragile\ntaskAutoAccepted: none\n" + rig.PuppetTasks("touch broken"))
	pull, branch := w.Delivery(issue), rig.IntegrationBranch(issue)
	w.AwaitCheck(pull, "Review needed")
	w.Command(pull, "/request-changes Use *integers*.")
	w.AwaitCheck(pull, "On hold: continuation-dispatch-failed")

	git.Switch(branch)
	git.Git("rm", "-q", "broken")
	git.CommitTo(branch)
	w.Command(pull, "/continue")
	w.AwaitCheck(pull, "Review needed")
	expect.Equal(t, "how often the request was heard", strings.Count(git.Show(branch, "heard.txt"), "Use *integers*."), 1)
	expect.Has(t, "the session", git.Show(branch, "history.txt"), "touch broken")
}

func TestWorkThatGitHubRefusesIsKept(t *testing.T) {
	w := rig.StartRecording(t, nil)
	git := w.Clone()
	const addCI = "mkdir -p .github/workflows; echo 'on: push' > .github/workflows/ci.yml; "
	issue := w.SubmitGated(addCI+"echo one > one.txt", "echo two > two.txt", "1,2: "+addCI+"echo three > three.txt")
	pull := w.Pull(issue, 1)
	w.AwaitCheck(pull, "On hold: push-refused")
	w.AwaitComment(pull, "push-refused", "`workflows` permission")
	expect.Equal(t, "the files on GitHub", w.Files(pull), nil)
	w.Command(pull, "/continue @sh mv .github/workflows/ci.yml ci.yml")
	w.AwaitCheck(pull, "Review needed")
	expect.Equal(t, "the files after the next round", w.Files(pull), []string{"ci.yml", "one.txt"})
	w.AtGate(issue, 2)
	w.Command(issue, "/accept 1 2")

	// The bundle outlasts every branch that it was built on.
	last := w.Pull(issue, 3)
	w.AwaitCheck(last, "On hold: push-refused")
	w.Command(last, "/cancel")
	w.AwaitComment(last, "git bundle")
	delivery := w.Delivered(issue)
	w.Merge(delivery, "squash")
	git.AwaitBranches("sluice/", rig.IntegrationBranch(issue))
	git.Git("push", "-q", "origin", ":"+rig.IntegrationBranch(issue))
	expect.Has(t, "the restored bundle", w.RestoreSnapshot(last).Git("ls-files"), ".github/workflows/ci.yml", "three.txt", "two.txt")
}

func TestAnOddRepositoryPassesThroughUnharmed(t *testing.T) {
	const trunk = "größe/#1+50%&$(x)'q"
	w := rig.StartRecording(t, rig.Files{
		".gitignore": "*.log\nbuild/\n", "kept.log": "tracked\n", "build/kept": "tracked\n", "tool.sh": "true\n",
		".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n*.bat text eol=crlf\n", "run.bat": "echo\n", "dos.txt": "a\r\nb\r\n",
		"big.bin": "committed with no pointer", ".gitmodules": "[submodule \"gone\"]\n\tpath = gone\n\turl = ../gone.git\n",
		"名前 \"x\".txt": "odd\n",
	})
	git := w.Clone()
	for link, target := range map[string]string{"link": "README.md", "dangling": "../nowhere"} {
		expect.NoError(t, os.Symlink(target, filepath.Join(git.Dir, link)))
	}
	git.Git("add", "link", "dangling")
	git.Git("update-index", "--chmod=+x", "tool.sh")
	git.Git("update-index", "--add", "--cacheinfo", "160000,"+strings.Repeat("12", 20)+",lib")
	git.Git("commit", "-qm", "Add oddities")
	git.Git("push", "-q", "origin", "HEAD:refs/heads/"+trunk)
	w.As("admin").Do(http.MethodPatch, "", rig.Object{"default_branch": trunk})

	issue := w.Submit(`
tasks:
  - {id: 1, title: 修复错误, prompt: "@sh ./tool.sh && test -L link && echo more >> kept.log && touch new.log && ln -s tool.sh new-link"}
  - {id: 2, title: "🎉", run: chmod +x README.md}
  - {id: 3, title: Проверка, dependencies: [1, 2], run: test -x README.md && test -L new-link && touch done}`)
	delivery := w.Delivered(issue)
	expect.Equal(t, "the delivery's base", w.Get("/pulls/%d", delivery).Get("base.ref").Str, trunk)
	expect.Equal(t, "a branch for a title with no Latin letter", w.Get("/pulls/%d", w.Pull(issue, 1)).Get("head.ref").Str, rig.RunBranch(issue, "t1-task"))
	expect.Has(t, "its title", w.Get("/pulls/%d", w.Pull(issue, 1)).Get("title").Str, "修复错误")
	expect.Equal(t, "all that changed", git.Fetch().Git("diff", "--name-status", "origin/"+trunk, "origin/"+rig.IntegrationBranch(issue)),
		"M\tREADME.md\nA\tdone\nM\tkept.log\nA\tnew-link")
	w.Merge(delivery, "merge")
	git.AwaitBranches("sluice/", rig.IntegrationBranch(issue))
}
