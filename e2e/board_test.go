package e2e

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/tidwall/gjson"

	"sluice/queue/queuetest"
	"sluice/rig"
	"sluice/rig/expect"
)

func TestTheBoardFollowsARunAndItsFiguresOutliveIt(t *testing.T) {
	server := queuetest.Start(t)
	w := rig.Start(t, rig.Options{NoRace: true, Env: []string{"REDIS_URL=" + server.URL}})
	const title = "<i>Add</i>\x1b[2J sub"
	issue := w.Open(title, rig.YAMLBlock(`tasks: [{id: 1, title: Sub, autoAccepted: none, prompt: "@spend 1000 0.25\n@sh touch sub"}]`), "sluice")
	b := openBrowser(t, w.BoardLink())
	pull := w.Delivery(issue)
	gate := w.AwaitCheck(pull, "Review needed")
	runs := func(fields string) string {
		return gjson.Get(exits(t, 0, w.Env, "status", "--json"), "runs.#.["+fields+"]|@ugly").Raw
	}
	expect.Equal(t, "the status", runs("repo,issue,phase,usd,waits.0.reason,waits.0.for"), `[["demo/calc",1,"needs you",0.25,"Review needed",["writer"]]]`)
	expect.Has(t, "the table", exits(t, 0, w.Env, "status"), "demo/calc#1", "$0.25", "<i>Add</i> [2J sub", "Nothing is set aside")
	b.see("#waiting", "<i>Add</i>")
	b.do(chromedp.KeyEvent("j"))

	w.Command(pull, "/request-changes @spend 2000 0.75\n@sh touch more")
	w.NextGate(pull, gate)
	w.Command(pull, "/accept")
	w.Merge(w.Delivered(issue), "merge")
	b.click("#column-merged :focus", "<i>Add</i>") // The page has followed, and the focus has moved with the card.
	b.see("#timeline rect.attention", "Waiting for people")
	b.see("#figures", "2 rounds")
	b.click("nav a", "Spend")
	b.see(".totals", "after 2.0 rounds")
	b.see(".bars", "puppet$0.75")

	// A store that has no board, as an earlier release leaves it, gets the same figures once.
	w.App.Stop()
	client := server.Client()
	for _, pattern := range []string{"*:table:*", "*:index:*", "*:board/fill"} {
		client.Del(t.Context(), client.Keys(t.Context(), pattern).Val()...)
	}
	client.HDel(t.Context(), client.Keys(t.Context(), "*:state:mailbox:thread/*/1").Val()[0], "card/1", "timeline/1")
	expect.Equal(t, "the status without a board", runs("issue"), "[]")
	for range 2 {
		w.Serve()
		rig.Eventually(t, "the run to be on the board", func() bool { return runs("phase,ending,usd") == `[["done","merged",0.75]]` })
		_, metrics := rig.FetchPage(t, "http://"+w.Address+"/metrics")
		expect.Has(t, "the metrics", metrics, "sluice_cost_usd_total 0.75\n", "sluice_tokens_total 3000\n")
		w.App.Stop()
	}
}
