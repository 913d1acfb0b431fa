package standin_test

import (
	"crypto/rand"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sluice/standin"
)

func TestRefusedPushes(t *testing.T) {
	f := start(t, standin.Options{})
	sha := f.commit("wf/1", "main", "Work")
	f.refusesPush("denied to reader", "reader", "wf/1")
	f.refusesPush("Authentication failed", "wrong", "wf/1")
	f.refusesPush("hidden ref", "admin", "wf/1:refs/pull/1/head")
	f.refusesPush("GH002", app, "wf/1:refs/heads/"+sha)
	f.refusesPush("GH005", app, "wf/1:refs/heads/"+strings.Repeat("x", 245))
	f.refusesPush("refusing to delete", "admin", ":main")
	f.heard()

	f.push(app, "wf/1")
	f.refusesPush("cannot lock ref", app, "--atomic", "wf/1:refs/heads/wf/1/t", "wf/1:refs/heads/fine")
	f.get("~/branches").has("#.name", `["main","wf/1"]`)
	f.refusesPush("cannot lock ref", app, "wf/1:refs/heads/wf/1/t", "wf/1:refs/heads/fine")
	f.get("~/branches").has("#.name", `["fine","main","wf/1"]`)
	f.refusesPush("stale info", app, "--force-with-lease=fine:main", "main:fine")
}

func TestWorkflowFilesNeedTheirPermission(t *testing.T) {
	const file = ".github/workflows/ci.yml"
	t.Run("not granted", func(t *testing.T) {
		f := start(t, standin.Options{})
		f.commit("ci", "main", "Add CI", file, "on: push\n")
		f.commit("ci", "ci", "More", "a.txt", "a\n")
		f.refusesPush("workflow `"+file+"` without `workflows` permission", app, "ci")
		f.refusesPush("atomic transaction failed", app, "--atomic", "ci", "main:refs/heads/fine")
		f.push("writer", "ci")
		f.commit("work", "main", "Work", "b.txt", "b\n")
		f.push(app, "work")
		f.git("merge", "ci")
		f.push(app, "work")

		// Once main has the file, a new branch may not be behind, and an old one may go on.
		f.push(app, "main:refs/heads/old")
		f.push("writer", "ci:main")
		f.commit("behind", "work~", "More work", "c.txt", "c\n")
		f.refusesPush("without `workflows` permission", app, "behind")
		f.push(app, "behind:old")
	})
	t.Run("granted", func(t *testing.T) {
		f := start(t, standin.Options{Permissions: map[string]string{"contents": "write", "workflows": "write"}})
		f.commit("ci", "main", "Add CI", file, "on: push\n")
		f.renewToken(object{"permissions": object{"contents": "write"}})
		f.refusesPush("without `workflows` permission", app, "ci")
		f.call(app, "PUT ~/contents/"+url.PathEscape(file), object{"message": "Add CI", "content": []byte("on: push")}, 422).says("`workflows`")
		f.renewToken(nil)
		f.push(app, "ci")
	})
}

func TestLargePushAndFetchBySHA(t *testing.T) {
	f := start(t, standin.Options{})
	noise := make([]byte, 2<<20) // above git's buffer, so it probes and then streams
	rand.Read(noise)
	older := f.commit("main", "main", "Large", "noise.bin", string(noise))
	f.commit("main", "main", "Newer")
	f.git("tag", "-m", "One", "v1")
	f.push("writer", "main", "v1")
	f.get("~/contents/noise.bin?ref=v1").has("encoding", "none")
	f.get("~/git/ref/tags/v1").has("object.type", "tag")
	for _, version := range []string{"0", "2"} {
		f.work = t.TempDir()
		f.git("init")
		f.git("-c", "protocol.version="+version, "fetch", "--depth=1", f.CloneURL, older)
	}
	f.commit("shallow", older, "From a shallow clone")
	f.push(app, "shallow")
}

func TestDiffs(t *testing.T) {
	f := start(t, standin.Options{Files: map[string]string{"old name": "a\nb\nc\n", "gone": "-- x\n", "link": "x\n"}})
	f.git("mv", "old name", "né\"w")
	f.git("rm", "gone", "link")
	f.must(os.Symlink("target", filepath.Join(f.work, "link")))
	head := f.commit("a/b", "main", "Change", "bin", "\x00", "z.txt", "diff --git a b\n++ x\n")
	f.push("writer", "a/b")
	f.call(app, "POST ~/pulls", object{"title": "x", "head": "demo:a/b", "base": "main"}, 201)
	f.get("~/pulls/1/files").has("#.status", `["added","removed","changed","renamed","added"]`, "#.additions", "[0,0,1,0,2]", "#.deletions", "[0,1,1,0,0]",
		"3.filename", "né\"w", "3.previous_filename", "old name", "0.patch", "", "4.patch", "@@ -0,0 +1,2 @@\n+diff --git a b\n+++ x")
	f.get("~/pulls/1/commits").has("#.sha", `["`+head+`"]`, "0.author.login", "writer")
	f.get("~/commits/"+head[:7]).has("stats.total", "5")
	f.get("~/git/commits/"+head).has("message", "Change")
	f.get("~/commits?sha=a/b").has("#", "2", "0.sha", head)
	f.get("~/compare/main..."+head).has("status", "ahead", "ahead_by", "1", "files.#", "5")
	f.get("~/compare/"+head+"...main").has("status", "behind", "files.#", "0")
	f.call(anonymous, "GET ~/pulls/1", nil, 200, "Accept", "application/vnd.github.diff").says(f.git("diff", "main", "a/b"))
	f.call("writer", "GET ~/commits/none", nil, 422)
}

func TestContentsAndRefs(t *testing.T) {
	f := start(t, standin.Options{Files: map[string]string{"docs/a.md": "hello"}})
	file := f.get("~/contents/docs%2Fa.md").has("content", "aGVsbG8=\n")
	f.get("~/contents/docs").has("#.path", `["docs/a.md"]`)
	for _, missing := range []string{"none", "no%20such%20file", "..%2Fa", "a%0Ab", "docs?ref=none"} {
		f.call("writer", "GET ~/contents/"+missing, nil, 404)
	}
	main := f.get("~/git/ref/heads%2Fmain").text("object.sha")
	f.call("reader", "POST ~/git/refs", object{"ref": "refs/heads/work", "sha": main}, 403)
	f.call(app, "POST ~/git/refs", object{"ref": "refs/heads/a..b", "sha": main}, 422)
	f.call(app, "POST ~/git/refs", object{"ref": "refs/heads/work", "sha": main}, 201)
	edit := object{"message": "Edit", "content": []byte("bye"), "branch": "work"}
	f.call("writer", "PUT ~/contents/docs%2Fa.md", edit, 422)
	f.call("writer", "PUT ~/contents/docs%2Fa.md%2Fb.md", edit, 422)
	f.call("writer", "PUT ~/contents/new.md", edit, 201)
	edit["sha"] = file.text("sha")
	edit["sha"] = f.call("writer", "PUT ~/contents/docs%2Fa.md", edit, 200).text("content.sha")
	f.call(app, "GET ~/contents/docs%2Fa.md?ref=work", nil, 200, "Accept", "application/vnd.github.raw+json").says("bye")
	f.call("writer", "DELETE ~/contents/docs%2Fa.md", edit, 200)
	f.get("~/contents/?ref=work").has("#.name", `["new.md"]`)

	f.call(app, "PATCH ~/git/refs/heads%2Fwork", object{"sha": main}, 422)
	f.call(app, "PATCH ~/git/refs/heads%2Fwork", object{"sha": main, "force": true}, 200)
	f.get("~/git/matching-refs/heads%2Fw").has("#.ref", `["refs/heads/work"]`)
	f.call(app, "DELETE ~/git/refs/heads%2Fwork", nil, 204)
	f.call(app, "DELETE ~/git/refs/heads%2Fwork", nil, 422)
	f.next(app, f.get("~/activity?ref=refs/heads/work&per_page=2").has("#.activity_type", `["branch_deletion","force_push"]`)).has("0.actor.login", "writer")
}

func TestCopyOfARepository(t *testing.T) {
	source := t.TempDir()
	for _, args := range [][]string{{"init", "-b", "master"}, {"commit", "--allow-empty", "-m", "Mine"}} {
		if _, err := runGit(source, args...); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := standin.Start(standin.Options{CloneFrom: t.TempDir()}); err == nil || !strings.Contains(err.Error(), "git repository") {
		t.Errorf("copying a plain folder gave %v", err)
	}
	f := start(t, standin.Options{CloneFrom: source})
	f.get("~/commits/main").has("commit.message", "Mine")
	f.get("~/branches").has("#.name", `["main","master"]`)
}
