package pages

import (
	"testing"

	"github.com/chromedp/chromedp"

	"sluice/standin/browsertest"
)

type step = browsertest.Step

func click(selector string) step      { return chromedp.Click(chromedp.CSS(selector)) }
func fill(selector, text string) step { return chromedp.SendKeys(chromedp.CSS(selector), text) }
func see(selector string) step        { return chromedp.WaitVisible(chromedp.CSS(selector)) }
func gone(selector string) step       { return chromedp.WaitNotPresent(chromedp.CSS(selector)) }

func TestInABrowser(t *testing.T) {
	f := startFixture(t, true)
	seen, _ := f.openPull("Sub")
	do := browsertest.Start(t).Do
	do(chromedp.Navigate(f.server.URL+"/?key="+testKey), click("#thread-1 a"), see("#state.draft"))

	// What is being typed outlives a refresh, and keeps the focus.
	do(fill("#comment-body", "Half"))
	f.say("- [ ] One\n- [ ] Two\n\n" + mermaid("flowchart LR", "a --> b"))
	do(see(".post svg"), chromedp.KeyEvent(" and half"), click("#comment-submit"), see(".post[data-author=writer]"))
	f.expectWebhook("Half and half", "issue_comment.created", "comment.body")

	do(click("li:first-child .task"), click("li:last-child .task"), see("li:last-child .task[checked]"), see("li:first-child .task[checked]"))

	// A review stays with the diff that its author saw.
	do(click(`.add-comment[data-side=RIGHT][data-line="3"]`), fill(".unsent textarea", "Why?"), fill("#review-body", "Fine"))
	newer := f.push("work/sub", "Slip in", "note", "Note\n")
	do(see("#review.stale"), click("#review-approve"), see(".post .approved"), gone(".unsent"), see(`#review[data-head="`+newer+`"]`))
	f.expectWebhook("Fine | "+seen, "pull_request_review.submitted", "review.body", "review.commit_id")
	f.expectWebhook("Why?", "pull_request_review_comment.created", "comment.body")

	// A refusal is shown, and loses nothing.
	do(click("#ready"), see("#merge"), click("#who-reader"), see("#who-reader[aria-pressed=true]"))
	do(click("#edit summary"), fill("#label-name", "kept"), click("#label-submit"), see("#error"))
	do(click("#who-admin"), see("#who-admin[aria-pressed=true]"), click("#label-submit"), see("#labels .label"))
	f.expectWebhook("admin | kept", "pull_request.labeled", "sender.login", "label.name")

	do(click("#merge"), see("#state.merged"), click("#new-issue"), fill("#issue-title", "Next"), click("#issue-submit"), see("#state.open"))
	f.expectWebhook("Next | sluice", "issues.opened", "issue.title", "issue.labels.0.name")

	// The repository is private, so the page goes and comes back with the person.
	do(click("#who-outsider"), see("#who-outsider[aria-pressed=true]"), gone("#state"), click("#who-reader"), see("#state.open"))
}
