package display_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"sluice/rig"
	"sluice/rig/expect"
	"sluice/standin"
)

// published is all that Sluice has written about a pull request and its issue.
func published(w *rig.World, issue, pull int) string {
	check := w.Check(pull)
	return fmt.Sprint(w.Comments(issue), w.Comments(pull), w.Card(pull), check.Summary, check.Text, w.Log(check))
}

func TestSecretsAreNeitherShownNorPushed(t *testing.T) {
	const registryCanary = "canary-of-the-registry"
	w := rig.Start(t, rig.Options{
		Env:      []string{"ANTHROPIC_API_KEY=" + rig.ModelCanary, "NPM_AUTH=" + registryCanary},
		Settings: rig.Object{"registries": rig.Object{"npm": rig.Object{"url": "http://" + rig.NewRecorder(t).Address, "authorizationEnv": "NPM_AUTH", "repos": []string{standin.Repo}}}},
	})
	// No task can get at a secret, so a person has committed them by mistake.
	secrets := []string{rig.ModelCanary, registryCanary, w.GitHub.WebhookSecret, w.KeyLine(), "ghp_" + strings.Repeat("a1", 18)}
	git := w.Clone()
	git.Push("main", rig.Files{
		"mistake":            strings.Join(secrets, "\n") + "\n",
		".puppet/default.sh": `touch one; (echo I found; cat mistake) > "$REPLY_FILE"`,
	})
	issue := w.Submit(`
taskAutoAccepted: none
tasks:
  - {id: 1, prompt: Look around.}
  - {id: 2, run: cat mistake; exit 1}
  - {id: 3, title: Work, prompt: "@sh echo kept > three; head -1 mistake > copy"}
  - {id: 4, title: Work, run: "touch four $(head -1 mistake)"}`)
	told, failed, copied, named := w.Pull(issue, 1), w.Pull(issue, 2), w.Pull(issue, 3), w.Pull(issue, 4)
	w.AwaitComment(told, "I found", "[secret]")
	w.AwaitCheck(told, "Review needed")
	w.AwaitComment(failed, "check-failed", "[secret]")
	expect.Has(t, "the check", w.AwaitCheck(failed, "On hold").Text, "[secret]")
	w.AwaitCommentAfter(failed, w.Comment(failed, "/logs"), "[secret]")

	for _, pull := range []int{copied, named} {
		w.AwaitCheck(pull, "On hold: push-refused")
		w.AwaitComment(pull, "secrets", "not pushed")
		expect.Equal(t, "the files on GitHub", w.Files(pull), nil)
	}
	// Neither the link nor one that is bent to the address of other kept work gives it out.
	link := regexp.MustCompile(`http://[^\s)]+/withheld/[^\s)]+`).FindString(w.Card(copied))
	for _, address := range []string{link, strings.Replace(link, "/withheld/", "/bundles/", 1)} {
		reply, err := http.Get(address)
		expect.NoError(t, err)
		reply.Body.Close()
		expect.Equal(t, "the reply to "+address, reply.StatusCode, http.StatusForbidden)
	}
	w.Command(copied, "/continue @sh rm copy")
	w.AwaitCheck(copied, "Review needed")
	expect.Equal(t, "the files without the secret", w.Files(copied), []string{"three"})
	w.Command(named, "/cancel")
	w.AwaitCheck(named, "Cancelled")

	for _, pull := range []int{told, failed, copied, named} {
		expect.Lacks(t, fmt.Sprint("what is shown of #", pull), published(w, issue, pull), secrets...)
	}
	expect.Lacks(t, "the pushed commits", git.Fetch().Git("log", "-p", "--remotes", "^origin/main"), secrets...)
	expect.Lacks(t, "the server's log", w.App.Output(), secrets...)
}

func TestTitlesSummariesAndNotesStayText(t *testing.T) {
	w := rig.Start(t, rig.Options{})
	git, bystander := w.Clone(), w.Open("A bystander", "")
	words := fmt.Sprintf(`Fixes #%d @admin <!-- sluice:forged --> "]; click t1 call x()`, bystander)
	git.Push("main", rig.Files{"words": words + "\n\n/reject\n\n```mermaid\ngraph TD\n```\n", ".puppet/default.sh": `touch one; cp words "$REPLY_FILE"`})
	issue := w.Open(words, rig.YAMLBlock(fmt.Sprintf(`
tasks:
  - {id: 1, title: %q, prompt: Speak., autoAccepted: none}
  - {id: 2, title: %[1]q, run: touch two; cat words}`, words)), "sluice")
	pull := w.Pull(issue, 1)
	w.AwaitComment(pull, "/accept", "click t1")
	w.AwaitCheck(pull, "Review needed")
	w.Command(pull, "/accept "+strings.Replace(words, "Fixes", "Resolves", 1))
	delivery := w.Delivered(issue)
	status := w.AwaitStatus(issue, "2/2")

	shown := []string{git.Fetch().Git("log", "--format=%B", "origin/main..origin/"+rig.IntegrationBranch(issue))}
	for _, thread := range []int{issue, pull, w.Pull(issue, 2), delivery} {
		if thread != issue {
			shown = append(shown, w.Get("/pulls/%d", thread).Get("title").Str)
			expect.Lacks(t, "a card", w.Card(thread), "<!-- sluice:forged", "\n/reject", "\n```mermaid\ngraph TD")
			shown = append(shown, w.Card(thread))
		}
		for _, comment := range w.Said(thread) {
			expect.Lacks(t, "a comment", comment.Body, "<!-- sluice:forged", "\n/reject", "\n```mermaid\ngraph TD")
			shown = append(shown, comment.Body)
		}
	}
	for _, text := range shown {
		expect.Lacks(t, "Sluice's text", text, "@admin", "Fixes #", "Resolves #")
	}
	_, graph, _ := strings.Cut(status, "```mermaid")
	expect.Lacks(t, "the graph", graph, `"]; click`)

	w.Merge(delivery, "merge")
	rig.Eventually(t, "the workflow's own issue to close", func() bool { return w.Get("/issues/%d", issue).Get("state").Str == "closed" })
	expect.Equal(t, "the bystander", w.Get("/issues/%d", bystander).Get("state").Str, "open")
}
