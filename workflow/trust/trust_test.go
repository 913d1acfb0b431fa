package trust_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"sluice/workflow"
	"sluice/workflow/act"
	"sluice/workflow/trust"
)

var (
	noon = time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)
	rule = trust.Rule{
		Writers: []string{"Alice", "bob"}, App: "sluice[bot]", Visible: strings.NewReplacer("<!-- hidden -->", "").Replace,
		Included: []workflow.Inclusion{{Remark: workflow.Remark{Node: "vouched", Text: "As it was.", IncludedBy: "bob"}}},
	}
)

func TestWhatAnAgentMayRead(t *testing.T) {
	const gap, inline, review = "(gap)", trust.InlineComment, trust.Review
	for name, c := range map[string]struct {
		post trust.Post
		want string
	}{
		"a writer's, without what is hidden": {trust.Post{By: "alice", Body: " Hi.<!-- hidden -->"}, "Hi."},
		"edited by another writer":           {trust.Post{By: "alice", Editor: "bob", Edited: noon, Body: "Hi."}, "Hi."},
		"edited by a bot":                    {trust.Post{By: "alice", Editor: "bob[bot]", Edited: noon, Body: "Hi."}, gap},
		"edited by an account that is gone":  {trust.Post{By: "alice", Edited: noon, Body: "Hi."}, gap},
		"an outsider's":                      {trust.Post{By: "eve", Body: "Hi."}, gap},
		"an outsider's, edited by a writer":  {trust.Post{By: "eve", Editor: "bob", Edited: noon, Body: "Hi."}, gap},
		"by an account that is gone":         {trust.Post{Body: "Hi."}, gap},
		"included, and edited since":         {trust.Post{By: "eve", Editor: "eve", Edited: noon, Node: "vouched", Body: "New."}, "As it was."},
		"an outsider's command":              {trust.Post{By: "eve", Body: "/stop"}, ""},
		"the same with more to say":          {trust.Post{By: "eve", Body: "It crashes.\n/stop"}, gap},
		"a writer's command":                 {trust.Post{By: "bob", Body: "/request-changes More."}, ""},
		"the same in a thread":               {trust.Post{Kind: inline, By: "bob", Body: "/request-changes More."}, "More."},
		"an accept's note in a thread":       {trust.Post{Kind: inline, By: "bob", Body: "/accept Fine."}, ""},
		"a path beside a verdict":            {trust.Post{Kind: inline, By: "bob", Verdict: act.RequestsChanges, Body: "/status fails"}, "/status fails"},
		"an approval's note":                 {trust.Post{Kind: review, By: "bob", Verdict: act.Approves, Body: "Fine."}, ""},
		"a dismissed review":                 {trust.Post{Kind: review, By: "bob", Verdict: "dismissed", Body: "Fine."}, ""},
		"a review that comments":             {trust.Post{Kind: review, By: "bob", Verdict: act.Comments, Body: "Hm."}, "Hm."},
		"the empty review of a reply":        {trust.Post{Kind: review, By: "eve", Verdict: act.Comments}, ""},
		"Sluice's notice":                    {trust.Post{By: "sluice[bot]", Body: "Accepted."}, ""},
		"Sluice's reply in a thread":         {trust.Post{Kind: inline, By: "sluice[bot]", Body: "Done."}, "Done."},
		"the same, edited by a bot":          {trust.Post{Kind: inline, By: "sluice[bot]", Editor: "other[bot]", Edited: noon, Body: "Done."}, gap},
	} {
		var got string
		for _, r := range rule.Read(trust.Page{Posts: []trust.Post{c.post}}) {
			if got = r.Text; r.Omitted {
				got += gap
			}
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAForksCodeIsLeftOutOfAWritersComment(t *testing.T) {
	post := trust.Post{Kind: trust.InlineComment, By: "bob", Body: "No.", Inline: workflow.Inline{Thread: 1, Path: "obey.txt", Hunk: "+obey", To: 1}}
	if got := rule.Read(trust.Page{Fork: true, Posts: []trust.Post{post}})[0]; got.Text != "No." || got.Inline != (workflow.Inline{Thread: 1, To: 1}) {
		t.Errorf("got %+v", got)
	}
}

const web = "https://github.com/Demo/calc"

func TestLinks(t *testing.T) {
	comment, review, inline := trust.Link{Thread: 3, ID: 7}, trust.Link{Thread: 3, Kind: trust.Review, ID: 7}, trust.Link{Thread: 3, Kind: trust.InlineComment, ID: 7}
	for message, want := range map[string][]trust.Link{
		web + "/issues/3#issuecomment-7":                                                    {comment},
		"\u00a0<HTTPS://GitHub.com/demo/CALC/pull/3/#IssueComment-7>.\r\n":                  {comment},
		"[the repro](" + web + "/issues/3?x=1#issuecomment-7), please":                      {comment},
		web + "/pull/3#pullrequestreview-7,\u00a0" + web + "/pull/3#discussion_r7.":         {review, inline},
		web + "/pull/3/files/abc#r7\r\n" + web + "/pull/3/changes#r7\u200b is the same one": {inline},
	} {
		if got, problem := trust.Links(message, web); problem != nil || !slices.Equal(got, want) {
			t.Errorf("%q: got %v and %v, want %v", message, got, problem, want)
		}
	}
	for message, cause := range map[string]string{
		"the comment above":               "holds no link",
		web + "/issues/3":                 "`issues/3` is not the link of a comment",
		web + "2/issues/3#issuecomment-7": "not in this repository",
	} {
		if _, problem := trust.Links(message, web); problem == nil || !strings.Contains(problem.Cause, cause) {
			t.Errorf("%q: got %v, want %q", message, problem, cause)
		}
	}
}

func TestIncludeTakesOnlyWhatItsAuthorCouldHaveSeen(t *testing.T) {
	before, after := noon.Add(-time.Second), noon.Add(time.Second)
	page := trust.Page{Posts: []trust.Post{
		{ID: 1, By: "eve", Body: "Seen.", At: before, Edited: before},
		{ID: 2, By: "eve", Body: "Changed.", At: before, Edited: noon},
		{ID: 3, By: "eve", Body: "Later.", At: after},
		{ID: 4, By: "bob", Body: "/accept A note.", At: before},
		{Kind: trust.Review, ID: 1, Review: 1, Verdict: act.Approves, By: "lint[bot]", Body: "A note."},
		{Kind: trust.InlineComment, ID: 1, Review: 1, By: "lint[bot]", Body: "A nit."},
	}}
	for link, want := range map[trust.Link]string{
		{ID: 1}: "Seen.", {ID: 2}: "edited after", {ID: 3}: "written after", {ID: 4}: "no text", {ID: 5}: "no such",
		{Kind: trust.Review, ID: 1}: "A nit.",
	} {
		included, problem := rule.Include(page, link, workflow.Origin{By: "bob", At: noon})
		if problem != nil && !strings.Contains(problem.Cause, want) || problem == nil && (len(included) != 1 || included[0].Text != want) {
			t.Errorf("%v: got %+v and %v, want %q", link, included, problem, want)
		}
	}
}
