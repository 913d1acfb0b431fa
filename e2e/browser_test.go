package e2e

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"sluice/rig"
	"sluice/rig/expect"
	"sluice/standin/browsertest"
)

// browser finds things by their text, as a person does.
type browser struct {
	browsertest.Browser
	t *testing.T
}

func openBrowser(t *testing.T, link string) browser {
	t.Helper()
	b := browser{browsertest.Start(t), t}
	b.do(chromedp.Navigate(link))
	return b
}

func (b browser) do(step browsertest.Step) { b.t.Helper(); b.Do(step) }

// with waits for the last element that matches the selector and has the text, and runs the script on it.
func (b browser) with(selector, text, script string) {
	b.t.Helper()
	rig.Eventually(b.t, fmt.Sprintf("%s with %q", selector, text), func() bool {
		found, err := chromedp.Run(b.Tab, chromedp.Evaluate[bool](fmt.Sprintf(`(it => !!it && (%s, true))(
			document.readyState == "complete" && !document.leaving && [...document.querySelectorAll(%q)].findLast(e => e.textContent.includes(%q)))`, script, selector, text)))
		return err == nil && found // it fails while a page loads
	})
}

func (b browser) see(selector, text string) { b.t.Helper(); b.with(selector, text, "it") }

// holds waits until a condition in JavaScript is true.
func (b browser) holds(condition string) {
	b.t.Helper()
	rig.Eventually(b.t, condition, func() bool {
		is, err := chromedp.Run(b.Tab, chromedp.Evaluate[bool](condition))
		return err == nil && is
	})
}

// click on a link marks the page as left, so that the next step waits for the new one.
func (b browser) click(selector, text string) {
	b.t.Helper()
	b.with(selector, text, `document.leaving = !!it.href, addEventListener("pageshow", () => document.leaving = false), it.click()`)
}

func (b browser) fill(selector, text string) {
	b.t.Helper()
	b.do(chromedp.SendKeys(chromedp.CSS(selector), text))
}

// open goes to a pull request or an issue by way of the list.
func (b browser) open(list, title string) {
	b.t.Helper()
	b.click("nav a", "Issues and pull requests")
	b.click(list+" a", title)
	b.see("h1", title)
}

func TestTheDemoInABrowser(t *testing.T) {
	t.Parallel()
	demo := rig.Run(t, nil, "demo")
	demo.Await("Ctrl-C")
	b := openBrowser(t, regexp.MustCompile(`http://\S+`).FindString(demo.Output()))
	b.see("#labels", "sluice: needs you")
	b.see(".post:has(svg)", "0/4")

	b.open("#pulls", "Specify sub")
	b.see(".check-title", "Review needed")
	b.see("#review", "prints A minus B")
	b.see(".post", "the result may be negative")
	b.fill("#review-body", "Say what happens with zero.")
	b.click("#review-request-changes", "")
	b.see("#review", "Feedback: Say what happens with zero.")
	b.see(".check-title", "Review needed")
	b.fill("#comment-body", "/accept")
	b.click("#comment-submit", "")
	b.see("#state", "merged")

	b.open("#pulls", "Implement sub")
	b.see(".post li", "Fail with an error")
	b.click(".post label", "Fail with an error")
	b.with(".post li:has(.task)", "Submit", `it.querySelector(".task").click()`)
	b.see("#state", "merged")
	b.see(".post a[href*='/runs/']", "session.txt")
	b.click("a.log", "")
	b.see("h2", "Stage verify")
	b.with("body", "", "history.back()")

	b.open("#pulls", "Let the calculator subtract")
	b.see(".check-title", "Accepted")
	b.see("#review", "the result would be negative")
	b.see(".post", "4 of 4 tasks accepted")
	b.click("#merge", "")
	b.see("#state", "merged")
	b.open("#issues", "Add subtraction")
	b.see("#state", "closed")

	b.open("#pulls", "Add multiplication")
	b.fill("#comment-body", "@sluice what does this change?")
	b.click("#comment-submit", "")
	b.see(".post", "This pull request changes ops/mul.sh")
	b.fill("#comment-body", "@sluice add a test")
	b.click("#comment-submit", "")
	b.see("#review", "calc.sh mul 4 3")
	b.click("nav a", "Sluice's board")
	b.see("main", "Add subtraction")
	expect.Lacks(t, "the demo's output", demo.Output(), "level=")
}

func TestTheLogPageFollowsAWorkingAgent(t *testing.T) {
	w := rig.Start(t, rig.Options{Cues: true})
	pull := w.Delivery(w.Open("Slow", "@sh echo $((6*7))\n@sh "+rig.OnCue("on")+"\n@sh echo $((7*8)) | tee a", "sluice"))
	b := openBrowser(t, w.AwaitCheck(pull, "Working").LogURL)
	b.do(chromedp.EmulateViewport(360, 640))
	b.see("details:not([open])", "42")
	b.with("details", "42", "it.open = true")
	w.Cues.Give("on")
	b.see("details:not([open])", "56")
	b.see("details[open]", "42")
	b.see("header", "accepted")
	b.with("html", "", "document.body.id = it.scrollWidth <= innerWidth ? 'narrow' : ''")
	b.see("#narrow", "Slow")
	dark := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: "dark"}}}
	_, err := chromedp.Call(b.Tab, emulation.SetEmulatedMedia, dark)
	expect.NoError(t, err)
	b.with("body", "", `it.id = getComputedStyle(it).color.match(/\d+/g).every(part => part > 180) ? 'light-text' : ''`)
	b.see("#light-text", "Slow")
}

func TestTheLogPageKeepsASelectionIsSearchedAndOpensAtTheFailure(t *testing.T) {
	w := rig.Start(t, rig.Options{Cues: true})
	script := `printf '\033[32mgreen\033[0m words\n'; ` + rig.OnCue("on") + "; seq 200; echo --- FA''IL: TestA; seq 200; exit 1"
	pull := w.Delivery(w.Submit(fmt.Sprintf("tasks: [{id: 1, run: %q}]", script)))
	link := w.AwaitCheck(pull, "Working").LogURL
	b := openBrowser(t, link)
	b.see(".fg2", "green")
	b.with(".script + pre", "words", "getSelection().setBaseAndExtent(it.firstChild, 0, it.lastChild, 4)")
	w.Cues.Give("on")
	b.see(".Failure", "failed")
	b.holds(`getSelection().toString() == "green wor"`)
	b.with("#search", "", `it.value = "GREEN w", it.dispatchEvent(new Event("input"))`)
	b.see("#matches", "1 of 1")

	b.do(chromedp.Navigate(link + "?anew"))
	b.holds(`scrollY > 0 && failure.nextSibling.data.startsWith("--- FAIL") && Math.abs(failure.getBoundingClientRect().top - innerHeight / 2) < 99`)
	_, text := rig.FetchPage(t, link+"?download")
	expect.Has(t, "the download", text, "\ngreen words\n1\n")
	w.App.Stop()
	b.see("#connection", "Lost the server")
}

func TestAFormIsAnsweredByTicksAloneInABrowser(t *testing.T) {
	w := rig.Start(t, rig.Options{Files: rig.Recording(nil)})
	_, pulls := w.SubmitPrompts(rig.AskAll)
	w.CardForm(pulls[0])
	b := openBrowser(t, w.GitHub.URL+"/?key="+rig.PagesKey)
	b.open("#pulls", "A workflow")
	tick := func(labels ...string) {
		for _, label := range labels {
			b.with(".post li:has(.task)", label, `it.querySelector(".task").click()`)
			b.see(".post li:has(.task[checked])", label)
		}
	}
	tick("Blue", "North", "East")
	b.with(".post li:has(.task)", "Submit", `it.querySelector(".task").click()`)
	b.see(".post", "Question 3 (Prime first?) needs an answer")
	b.see(".post li:has(.task:not([checked]))", "Submit")
	tick("Yes")
	b.with(".post li:has(.task)", "Submit", `it.querySelector(".task").click()`)
	b.see(".post:not(:has(.task)) h2", "Answered by")
	expect.Has(t, "the answers", w.Clone().HeardBy(pulls[0]), "Answer: Blue", "Answer: North; East", "Answer: Yes")
}
