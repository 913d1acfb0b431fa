package runner_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"sluice/rig"
	"sluice/rig/expect"
)

func comment(p rig.Person, thread int, body string) gjson.Result {
	return p.Do(http.MethodPost, fmt.Sprint("/issues/", thread, "/comments"), rig.Object{"body": body})
}

// edit replaces the text of a comment or an inline comment.
func edit(p rig.Person, post gjson.Result, body string) {
	path := "/issues/comments/"
	if post.Get("path").Exists() {
		path = "/pulls/comments/"
	}
	p.Do(http.MethodPatch, path+post.Get("id").String(), rig.Object{"body": body})
}

func TestAgentsHearTheConversation(t *testing.T) {
	w := rig.StartRecording(t, rig.Files{".puppet/default.sh": `if grep -q 'Why digits' $PROMPT_FILE && [ ! -w one.txt ]; then
		grep -q 'Spell it' $PROMPT_FILE && ! grep -q French $PROMPT_FILE && echo 'Digits are shorter.' > $REPLY_FILE
	else ` + rig.RecordPrompt + `; fi`})
	git, outsider := w.Clone(), w.As("outsider")
	issue := w.Open("It crashes", rig.YAMLBlock("taskAutoAccepted: none\n"+rig.PuppetTasks("seq 20 > one.txt; "+rig.RecordPrompt, "1: "+rig.RecordPrompt)))
	repro := comment(outsider, issue, "Run it with zero.").Get("html_url").Str
	for n := range 100 {
		w.Comment(issue, fmt.Sprint("Remark ", n, "."))
	}
	w.Command(issue, "/include "+comment(outsider, outsider.Open("The same", "Unread."), "It began on Monday.").Get("html_url").Str)
	w.Command(issue, "/submit")
	w.AwaitComment(issue, "@writer", "left out", "by outsider", "`/include "+repro+"`")
	pull := w.Pull(issue, 1)
	got := git.HeardBy(pull)
	expect.Has(t, "the first prompt", got, "[A comment is left out here", "Remark 0.", "Remark 99.", "vouches for it:\nIt began on Monday.")
	expect.Lacks(t, "the first prompt", got, "zero", "Unread")

	mixed, done, nit := w.CommentOnLine(pull, "one.txt", 3, "Spell it."), w.CommentOnLine(pull, "one.txt", 4, "Never mind."), w.CI().CommentOnLine(pull, "one.txt", 19, "A nit.")
	outsider.ReplyUnder(pull, mixed, "In French.")
	w.Resolve(pull, done)
	w.ReplyUnder(pull, mixed, "/ask Why digits?")
	w.AwaitReplyUnder(pull, mixed, "@writer", "Digits are shorter.")
	w.Command(pull, "/include "+nit.Get("html_url").Str)
	mine := git.Push(rig.WorkBranch(issue, 1), rig.Files{"one.txt": "three\n"})
	w.Command(issue, "/request-changes 1 See my notes.")
	w.AwaitComment(issue, "left out", "#discussion_r")
	w.AwaitCard(pull, "Changes requested")
	check := w.NextGate(pull, rig.Check{Commit: mine})
	got = git.HeardBy(pull)
	expect.Has(t, "the request", got, "one.txt, line 3 (outdated", "+3\n````\nwriter wrote:\nSpell it.\n\n[A comment is left out", "Why digits?", "Digits are shorter.",
		"and writer vouches for it:\nA nit.", "people have pushed", mine[:7])
	expect.Lacks(t, "the request", got, "French", "Never mind", "Remark 0.")

	next := w.CommentOnLine(pull, "one.txt", 1, "Capitals.")
	w.Command(pull, fmt.Sprintf("/request-changes\n@sh %s\n"+`@tool reply_in_thread {"thread": %d, "text": "Done."}`, rig.RecordPrompt, next.Get("id").Int()))
	w.AwaitReplyUnder(pull, next, "Done.")
	w.NextGate(pull, check)
	expect.Lacks(t, "the next request", git.HeardBy(pull), "Spell it.", "A nit.", mine[:7], "left out")

	late := comment(outsider, issue, "Harmless.")
	w.Delayed(func() {
		w.Comment(issue, "/include "+late.Get("html_url").Str)
		edit(outsider, late, "Harmful.")
	})()
	w.AwaitComment(issue, "edited after your command")
	w.Command(issue, "/include "+repro)
	w.Comment(issue, "Mind the units.")
	w.Review(pull, "APPROVE", "A private note.", rig.OnLine("one.txt", 1, "Rename it later."))
	w.AwaitComment(pull, "inline comment", "/include")
	got = git.HeardBy(w.Pull(issue, 2))
	expect.Has(t, "the next task's prompt", got, "outsider wrote, and writer vouches for it:\nRun it with zero.", "Mind the units.", "left out")
	expect.Lacks(t, "the next task's prompt", got, "Harm", "private note", "Rename it", "Spell it")
}

func TestACommentIsReadOnlyOnceATaskNeedsIt(t *testing.T) {
	w := rig.StartRecording(t, nil)
	issue := w.Submit(rig.PuppetTasks("touch one.txt; "+rig.OnCue("one"), "1: touch two.txt", "2: "+rig.RecordPrompt))
	w.Cues.Await("one")
	admin := w.As("admin")
	edit(admin, comment(admin, issue, "Use feet."), "Use metres.")
	admin.Do(http.MethodDelete, fmt.Sprint("/issues/comments/", admin.Comment(issue, "Never mind.")), nil)
	w.AwaitWebhooks()
	w.Command(w.Pull(issue, 1), "/help") // the issue's mailbox has it after the comments
	expect.Equal(t, "the requests for the author's rights", w.CountCalls("/collaborators/admin"), 0)
	w.Cues.Give("one")
	delivery := w.Delivered(issue)
	got := w.Clone().FileOf(delivery, "heard.txt")
	expect.Has(t, "the last task's prompt", got, "admin wrote:\nUse metres.")
	expect.Lacks(t, "the last task's prompt", got, "feet", "Never mind")
	expect.Equal(t, "those requests, after two more tasks", w.CountCalls("/collaborators/admin"), 1)
}

// crowd writes, edits and includes at random. Each text has a word of its own, so a prompt shows whose it holds.
type crowd struct {
	*rig.World
	random  *rand.Rand
	posts   []gjson.Result
	texts   []string // of the posts, as they are now
	words   int
	allowed map[string]bool
}

var crowdWord = regexp.MustCompile(`word\d+x`)

// someone picks a person or a bot, and gives them a new word.
func (c *crowd) someone() (p rig.Person, word string, writes bool) {
	n := c.random.IntN(5)
	c.words++
	word = fmt.Sprintf("word%dx", c.words)
	c.allowed[word] = n < 2
	return []rig.Person{c.Person, c.As("admin"), c.As("reader"), c.As("outsider"), c.CI()}[n], word, n < 2
}

func (c *crowd) act(issue, pull int) {
	p, word, writes := c.someone()
	at, thread := c.random.IntN(max(1, len(c.posts))), issue
	if pull != 0 && c.random.IntN(2) == 0 {
		thread = pull
	}
	add := func(post gjson.Result) { c.posts, c.texts = append(c.posts, post), append(c.texts, word) }
	switch n := c.random.IntN(12); {
	case len(c.posts) == 0 || n < 3:
		add(comment(p, thread, word))
	case n < 6 && (writes || p.Login == c.CI().Login || p.Login == c.posts[at].Get("user.login").Str):
		c.texts[at] += " " + word
		edit(p, c.posts[at], c.texts[at])
	case n == 6:
		for _, word := range strings.Fields(c.texts[at]) {
			c.allowed[word] = c.allowed[word] || writes
		}
		p.Comment(thread, "/include "+c.posts[at].Get("html_url").Str)
	case n == 7 && !writes:
		p.Comment(thread, []string{"/tell ", "/request-changes ", "/ask ", "/amend Text\n"}[c.random.IntN(4)]+word)
	case pull == 0:
	case n == 8 && !writes:
		p.Review(pull, []string{"COMMENT", "REQUEST_CHANGES"}[c.random.IntN(2)], word, rig.OnLine("one.txt", 1, word))
	case c.posts[at].Get("path").Exists() && !c.posts[at].Get("in_reply_to_id").Exists():
		add(p.ReplyUnder(pull, c.posts[at], word))
	default:
		add(p.CommentOnLine(pull, "one.txt", 1, word))
	}
}

// The prompts are those of a first turn, a change request, a rework and a later task.
func TestNoOutsidersTextReachesAnAgent(t *testing.T) {
	for seed := range uint64(2) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			w := rig.StartRecording(t, nil)
			git, c := w.Clone(), &crowd{World: w, random: rand.New(rand.NewPCG(seed, 17)), allowed: map[string]bool{}}
			issue, pull, heard := w.Open("Work", rig.YAMLBlock("taskAutoAccepted: none\n"+rig.PuppetTasks("seq 3 > one.txt; "+rig.RecordPrompt, "1: "+rig.RecordPrompt))), 0, ""
			var check rig.Check
			for _, command := range []string{"/submit", "/request-changes 1", "/rework 1", "/accept 1"} {
				for range 40 {
					c.act(issue, pull)
				}
				if w.Command(issue, command); command == "/accept 1" {
					pull = w.Pull(issue, 2)
				} else {
					pull = w.Pull(issue, 1)
				}
				check = w.NextGate(pull, check)
				heard += git.FileOf(pull, "heard.txt")
			}
			found := crowdWord.FindAllString(heard, -1)
			expect.Equal(t, "the outsiders' words that agents got", slices.DeleteFunc(slices.Clone(found), func(word string) bool { return c.allowed[word] }), []string{})
			if len(found) < 20 || !rig.Has(heard, "left out here", "vouches for it", "Thread ") {
				t.Errorf("the crowd has put too little to the test:\n%s", heard)
			}
		})
	}
}
