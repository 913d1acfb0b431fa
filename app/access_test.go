package app_test

import (
	"net/http"
	"regexp"
	"testing"

	"sluice/rig"
	"sluice/rig/expect"
	"sluice/rig/visitor"
)

func TestAReaderAnOutsiderAndARemovedWriterSeeNothing(t *testing.T) {
	w := rig.Start(t, rig.Options{})
	pull := w.Delivered(w.Open("Hush <xmp>", rig.YAMLBlock(w.Attaching("echo 'Hush <xmp>' | tee a /tmp/a.html", "a.html")), "sluice"))
	log, evidence := w.Check(pull).LogURL, w.AttachmentLink(pull, "a.html")
	file := w.AttachedFiles(evidence)[0]
	expect.Has(t, "the board by the printed link", visitor.New(t).Open(w.BoardLink()).Body, "Hush")

	// Behind a proxy no link is enough.
	site := "http://" + w.Address
	proxied := func() visitor.Visitor {
		v := visitor.New(t)
		v.Transport = viaProxy{}
		return v
	}
	writer := proxied()
	board := writer.SignIn(site+"/", "writer").Body
	run := site + regexp.MustCompile(`/runs/[^"]+`).FindString(board)
	for _, address := range []string{site + "/", run, log, evidence, file} {
		page := writer.Open(address).Body
		expect.Has(t, address, page, "Hush &lt;xmp&gt;")
		expect.Lacks(t, address, page, "<xmp>")
	}

	seesNothing := func(v visitor.Visitor, status int) {
		t.Helper()
		for _, address := range []string{site + "/", site + "/spend", run, log, log + "?download", evidence, file, file + "?source"} {
			page := v.Open(address)
			expect.Lacks(t, address, page.Body, "Hush", "calc")
			if address != site+"/" && address != site+"/spend" {
				expect.Equal(t, "the status of "+address, page.Status, status)
			}
		}
	}
	seesNothing(proxied(), http.StatusUnauthorized)
	for _, login := range []string{"reader", "outsider"} {
		v := proxied()
		expect.Has(t, "the board", v.SignIn(site+"/", login).Body, login, "Sign out")
		seesNothing(v, http.StatusNotFound)
	}
	w.MainRepo().RemoveCollaborator("writer")
	w.App.Stop() // The session outlasts a restart, and the seconds for which rights are remembered need not be waited for.
	w.Serve()
	seesNothing(writer, http.StatusNotFound)
}

type viaProxy struct{}

func (viaProxy) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("X-Forwarded-For", "192.0.2.1")
	return http.DefaultTransport.RoundTrip(r)
}

func TestAGateThatCallsATeamWaitsForItsMembers(t *testing.T) {
	w := rig.Start(t, rig.Options{})
	core := w.Team("core")
	w.AwaitCheck(w.Delivery(w.Submit("reviewers: [Demo/Core]\ntasks: [{id: 1, run: touch a, autoAccepted: none}]")), "Review needed")
	board := func() string { return visitor.New(t).SignIn("http://"+w.Address+"/", "writer").Body }
	expect.Has(t, "the board of somebody outside the team", board(), "<title>Board")
	core.Add("writer")
	expect.Has(t, "a member's board", board(), "<title>(1) Board")
}

func TestMonthlyBudgetsShowOnThePageOfSpend(t *testing.T) {
	w := rig.Start(t, rig.Options{Settings: rig.Object{
		"monthlyBudget": rig.Object{"usd": 500}, "repoBudgets": rig.Object{"Demo/Calc": rig.Object{"usd": 5}},
	}})
	w.Delivered(w.Submit("tasks: [{id: 1, run: touch a}]"))
	spend, operator := "http://"+w.Address+"/spend", visitor.New(t)
	operator.Open(w.BoardLink())
	expect.Has(t, "the operator's page", operator.Open(spend).Body, "Budget of demo/calc", "of $5", "Budget of the server")
	page := visitor.New(t).SignIn(spend, "writer").Body
	expect.Has(t, "a writer's page", page, "Budget of demo/calc")
	expect.Lacks(t, "a writer's page", page, "Budget of the server")
}
