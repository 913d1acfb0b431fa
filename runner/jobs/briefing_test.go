package jobs_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"sluice/rig"
	"sluice/rig/expect"
)

func TestImagesOfAPrivateRepositoryReachTheAgentAndTheRestIsNamed(t *testing.T) {
	w := rig.StartRecording(t, rig.Files{".puppet/default.sh": rig.RecordPrompt + "; cat ~/.sluice/image-* | wc -c > bytes.txt"})
	w.MainRepo().SetPrivate(true)
	git, elsewhere := w.Clone(), rig.NewRecorder(t)
	first, second := rig.PNG(3, 3), rig.PNG(40, 40)
	shown, unread := w.Attach(first), w.As("reader").Attach(rig.PNG(5, 5))
	missing := map[string]string{
		w.Attach([]byte("<svg/>")):                                                     "no PNG",
		w.Attach(rig.PNG(8001, 1)):                                                     "8001 by 1 pixels",
		w.Attach(make([]byte, 4_000_000)):                                              "too large",
		"http://" + elsewhere.Address + "/shot.png":                                    "nowhere else",
		w.GitHub.URL + "/user-attachments/files/7/log.txt":                             "attached file",
		w.GitHub.URL + "/user-attachments/assets/0a1b2c3d-4e5f-4a6b-8c7d-9e0f1a2b3c4d": "404",
	}
	body := "It looks like ![this](" + shown + ")."
	for address := range missing {
		body += "\r\n![more](" + address + ")"
	}
	issue := w.Open("A bug", body)
	w.As("reader").Comment(issue, "![mine]("+unread+")")
	w.Command(issue, "/submit --task-auto-accepted none")
	pull := w.Delivery(issue)

	heard := git.HeardBy(pull)
	expect.Has(t, "the prompt", heard, "1. "+shown+", saved as `~/.sluice/image-")
	expect.Equal(t, "the bytes of the agent's images", git.FileOf(pull, "bytes.txt"), fmt.Sprint(len(first)))
	w.AwaitCard(pull, "Not given to the agent")
	card := w.Card(pull)
	for address, cause := range missing {
		for what, text := range map[string]string{"the prompt": heard, "the card": card} {
			line, _, _ := strings.Cut(text[max(0, strings.LastIndex(text, address)):], "\n")
			expect.Has(t, what, line, address, cause)
		}
	}
	expect.Equal(t, "the requests to another host", elsewhere.Requests(), nil)

	gate := w.AwaitCheck(pull, "Review needed")
	body = `<img src="` + w.Attach(second) + `">`
	for range 10 {
		body += " ![again](" + w.Attach(second) + ")"
	}
	w.Do(http.MethodPost, fmt.Sprint("/pulls/", pull, "/reviews"), rig.Object{"event": "REQUEST_CHANGES", "body": body})
	w.AwaitCard(pull, "a message has at most 10 images")
	w.AwaitNewCheck(pull, gate, "Review needed")
	expect.Has(t, "the second prompt", git.FileOf(pull, "heard.txt"), "\n10. http")
	expect.Equal(t, "the bytes of both turns' images", git.FileOf(pull, "bytes.txt"), fmt.Sprint(len(first)+len(second)))
}

func TestTheRestOfALongPromptIsInAFile(t *testing.T) {
	const find = `grep -h "^Comment 3\.$" ~/.sluice/message-*.md`
	w := rig.StartRecording(t, rig.Files{".puppet/default.sh": rig.RecordPrompt + "; " + find + " > found.txt"})
	issue := w.Open("A long talk", "Do what was agreed.")
	for n := range 8 {
		w.Comment(issue, fmt.Sprintf("Comment %d.\n%s", n, strings.Repeat("And so on.\n", 3000)))
	}
	w.Command(issue, "/submit --task-auto-accepted none")
	pull, git := w.Delivery(issue), w.Clone()
	heard := git.HeardBy(pull)
	expect.Equal(t, "whether the prompt keeps its bound", len(heard) <= 100_000, true)
	expect.Has(t, "the prompt", heard, "Comment 0.", "Comment 7.", "KB are left out here", "Do what was agreed.", "You can reach no host")
	expect.Equal(t, "whether it has the middle", strings.Contains(heard, "Comment 3."), false)
	expect.Equal(t, "what the agent found", git.FileOf(pull, "found.txt"), "Comment 3.")
	expect.Equal(t, "the changed files", w.Files(pull), []string{"found.txt", "heard.txt", "history.txt"})

	w.Comment(pull, "/ask @sh "+find+" && echo read-$((6*7)) && false")
	w.AwaitComment(pull, "read-42")
}

func TestAnAgentReadsWhatItsTextLinksTo(t *testing.T) {
	w := rig.Start(t, rig.Options{})
	design := w.Open("The design", "Use teal. ![swatch]("+w.Attach(rig.PNG(3, 3))+")")
	w.As("outsider").Comment(design, "Use mauve.")
	unlinked := w.Open("Another matter", "Use ochre.")
	for repo, text := range map[rig.Repo]string{w.PublicRepo("open", nil): "Use indigo.", w.PrivateRepo("closed", nil): "Use crimson."} {
		repo.Do(http.MethodPost, "/issues", rig.Object{"title": "Colours", "body": text})
	}
	issue := w.Open("Paint", fmt.Sprintf("See #%d, %s/Demo/Open/issues/1 and demo/closed#1.\n\n", design, w.GitHub.URL)+rig.YAMLBlock(
		`tasks: [{id: 1, autoAccepted: none, prompt: "@tool read_issue {\"link\": \"demo/open#1\"}\n@sh touch one"}]`), "sluice")
	pull := w.Delivery(issue)
	gate := w.AwaitCheck(pull, "Review needed")

	// A later turn may still read what only the first one was given. A link in code is none.
	read := func(link any) string { return fmt.Sprintf("\n@tool read_issue {\"link\": \"%v\"}", link) }
	w.Command(pull, "/request-changes Read on.\n```"+read(design)+"\n@sh ls ~/.sluice/image-*.png"+read("demo/closed#1")+"\n```")
	w.AwaitNewCheck(pull, gate, "On hold")
	w.AwaitCard(pull, "`demo/closed#1`: it does not exist, or is in another private", "`demo/calc#1`: 1 of its 2 posts")
	w.Comment(pull, "/ask And this?"+read(unlinked))
	w.AwaitComment(pull, "nothing that you were given links to")

	log := w.Log(gate)
	expect.Has(t, "the log", log, "Use indigo.", "The design", "Use teal.", "A comment is left out")
	expect.Lacks(t, "the log", log, "mauve", "ochre", "crimson")
}
