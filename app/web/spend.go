package web

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/labstack/echo/v4"
	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"sluice/gh/view"
	"sluice/lists"
	"sluice/runner/board"
	"sluice/runner/spend"
	"sluice/workflow"
)

const monthLayout = "2006-01"

// measure is one way to size a cost. Not every agent names a price, and commands have only time.
type measure struct {
	key, name string
	of        func(workflow.Cost) float64
	say       func(float64) string
}

var measures = []measure{
	{"", "Cost", func(c workflow.Cost) float64 { return c.USD }, board.Dollars},
	{"tokens", "Tokens", func(c workflow.Cost) float64 { return float64(c.Tokens) }, func(n float64) string { return view.Amount(int64(n)) }},
	{"time", "Time", func(c workflow.Cost) float64 { return float64(c.Time) }, func(n float64) string { return view.Duration(time.Duration(n)) }},
}

// spendPage is one month's spend, as far as the viewer may see it.
type spendPage struct {
	filter     filter
	month      time.Time // its start
	measure    measure
	repoNames  map[int64]string
	records    []spend.Record
	deliveries []spend.Deliveries
}

func (s *Site) spend(c echo.Context) error {
	ctx, thisMonth := c.Request().Context(), time.Now().UTC().Format(monthLayout)
	month, err := time.Parse(monthLayout, cmp.Or(c.QueryParam("month"), thisMonth))
	if err != nil {
		return problem{status: http.StatusBadRequest, title: "There is no such month", text: "Write it like " + thisMonth + "."}
	}
	p := spendPage{month: month, repoNames: map[int64]string{}}
	p.measure = measures[max(0, slices.IndexFunc(measures, func(m measure) bool { return m.key == c.QueryParam("measure") }))]
	if p.filter, err = s.filterOf(c, "month", "measure"); err != nil {
		return err
	}
	for _, repo := range p.filter.repos {
		p.repoNames[repo.ID] = repo.FullName()
	}
	records, err := spend.Records(ctx, s.Queue, month)
	if err != nil {
		return err
	}
	deliveries, err := spend.Merged(ctx, s.Queue, month)
	if err != nil {
		return err
	}
	p.records = lists.Keep(records, func(r spend.Record) bool { return p.shows(r.Repo, r.Person) })
	p.deliveries = lists.Keep(deliveries, func(d spend.Deliveries) bool { return p.shows(d.Repo, d.Person) })
	var budgets g.Node
	if month.Format(monthLayout) == thisMonth { // earlier limits are not recorded
		spent, err := spend.InMonth(ctx, s.Queue, month)
		if err != nil {
			return err
		}
		budgets = s.Budgets.figures(spent, viewerOf(c), p.filter.repos)
	}
	people := lists.Map(p.records, func(r spend.Record) string { return r.Person })
	return s.show(c, boardFrame("Spend"),
		h.Header(h.Class("heading"), h.H1(g.Text("Spend")), p.filter.form(people, "month", "measure")),
		p.choices(thisMonth), h.Div(live("spend"), p.totals(), budgets, p.charts()))
}

func (p spendPage) shows(repo int64, person string) bool {
	return p.repoNames[repo] != "" && (p.filter.person == "" || strings.EqualFold(person, p.filter.person))
}

func (p spendPage) choices(thisMonth string) g.Node {
	step := func(months int, sign, name string) g.Node {
		return h.A(h.Class("button"), h.Href(p.filter.with("month", p.month.AddDate(0, months, 0).Format(monthLayout))), h.Aria("label", name), g.Text(sign))
	}
	return h.Div(h.Class("heading"),
		h.Nav(h.Class("months"), h.Aria("label", "Month"), step(-1, "‹", "The month before"), h.Strong(g.Text(p.month.Format("January 2006"))),
			g.If(p.month.Format(monthLayout) < thisMonth, step(1, "›", "The month after"))),
		h.Nav(h.Class("measures"), h.Aria("label", "Measure"), g.Map(measures, func(m measure) g.Node {
			return h.A(h.Class("button"), h.Href(p.filter.with("measure", m.key)), g.If(m.key == p.measure.key, h.Aria("current", "true")), g.Text(m.name))
		})))
}

func (p spendPage) totals() g.Node {
	var cost workflow.Cost
	for _, record := range p.records {
		cost = cost.Plus(record.Cost)
	}
	var merged, counted, rounds int64
	for _, d := range p.deliveries {
		if merged += d.Count; d.Rounds > 0 {
			counted, rounds = counted+d.Count, rounds+d.Count*int64(d.Rounds)
		}
	}
	costNote, each, roundsNote := "", "–", ""
	if cost.USDUnknown {
		costNote = "and work that has no price"
	}
	if merged > 0 {
		each = p.measure.say(p.measure.of(cost) / float64(merged))
	}
	if counted > 0 {
		roundsNote = fmt.Sprintf("after %.1f rounds on average", float64(rounds)/float64(counted))
	}
	return h.Dl(h.Class("totals"),
		figure("Cost", board.Dollars(cost.USD), costNote),
		figure("Tokens", view.Amount(cost.Tokens), "in "+view.Duration(cost.Time)+" of work"),
		figure("Deliveries merged", fmt.Sprint(merged), roundsNote),
		figure(p.measure.name+" per delivery", each, "unmerged work included"))
}

func (p spendPage) charts() g.Node {
	days := p.month.AddDate(0, 1, -1).Day()
	spent, merged := make([]float64, days), make([]float64, days)
	byRepo, byPerson, byAgent, byRounds := bars{}, bars{}, bars{}, bars{}
	for _, r := range p.records {
		amount := p.measure.of(r.Cost)
		spent[r.At.Day()-1] += amount
		byRepo.add(p.repoNames[r.Repo], amount, 0)
		byPerson.add(cmp.Or(r.Person, notRecorded), amount, 0)
		if r.Agent != "" || amount > 0 {
			byAgent.add(cmp.Or(r.Agent, "commands"), amount, 0)
		}
	}
	for _, d := range p.deliveries {
		merged[d.At.Day()-1] += float64(d.Count)
		byRepo.add(p.repoNames[d.Repo], 0, d.Count)
		byPerson.add(d.Person, 0, d.Count)
		byRounds.add(roundsName(d.Rounds), float64(d.Count), 0)
	}
	count := func(n float64) string { return fmt.Sprintf("%.0f", n) }
	narrowTo := func(parameter string) func(string) string {
		return func(name string) string { return p.filter.with(parameter, strings.TrimPrefix(name, notRecorded)) }
	}
	return h.Div(h.Class("charts"),
		chart(p.measure.name+" by day", "whole", dayChart(p.month, spent, p.measure.say, "working")),
		chart("By repository", "", barChart(byRepo.largestFirst(), p.measure.say, narrowTo("repo"), "working")),
		chart("By person", "", barChart(byPerson.largestFirst(), p.measure.say, narrowTo("person"), "working")),
		chart("By agent", "", barChart(byAgent.largestFirst(), p.measure.say, nil, "working")),
		chart("Deliveries merged by day", "wide", dayChart(p.month, merged, count, "merged")),
		chart("Rounds of review before the merge", "", barChart(byRounds.byName(), count, nil, "merged")))
}

// notRecorded can stand for a person, since no login has a space.
const notRecorded = "not recorded"

func roundsName(rounds int) string {
	const many = 5
	if rounds == 0 {
		return notRecorded
	} else if rounds >= many {
		return fmt.Sprint(many, " or more")
	}
	return view.Counted(rounds, "round")
}
