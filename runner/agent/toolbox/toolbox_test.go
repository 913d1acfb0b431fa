package toolbox

import (
	"encoding/json"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"sluice/workflow"
)

// client is an agent that reaches a toolbox over HTTP.
type client struct {
	*Toolbox
	t       *testing.T
	session *mcp.ClientSession
	forms   chan *workflow.Form
}

func connect(t *testing.T, role workflow.Role, criteria int) *client {
	c := &client{t: t, forms: make(chan *workflow.Form, 8)}
	c.Toolbox = New(role, criteria, func(form *workflow.Form) { c.forms <- form })
	server := httptest.NewServer(c.Toolbox)
	t.Cleanup(server.Close)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.StreamableClientTransport{Endpoint: server.URL}, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.Close() })
	c.session = session
	return c
}

// call checks that a tool's result has some text, and whether it is an error.
func (c *client) call(tool, args, want string, isError bool) {
	c.t.Helper()
	result, err := c.session.CallTool(c.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(args)})
	if err != nil {
		c.t.Fatal(err)
	}
	if text := result.Content[0].(*mcp.TextContent).Text; !strings.Contains(text, want) || result.IsError != isError {
		c.t.Errorf("%s %.80s: got %q (error: %v), want %q", tool, args, text, result.IsError, want)
	}
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestRolesHaveTheirTools(t *testing.T) {
	names := func(role workflow.Role, criteria int) string {
		return strings.Join(slices.Sorted(slices.Values(New(role, criteria, func(*workflow.Form) {}).Names())), " ")
	}
	same(t, names(workflow.Doer, 0), "ask_questions describe_change reply_in_thread report_progress request_confirmation request_review")
	same(t, names(workflow.LoopWorker, 1), "ask_questions describe_change reply_in_thread report_evidence report_progress request_confirmation request_review")
	same(t, names(workflow.Lead, 0), "ask_questions assign_work describe_change finish_task reply_in_thread report_progress request_confirmation request_review")
	same(t, names(workflow.Resolver, 1)+names(workflow.Talker, 1)+names(workflow.Arbiter, 1), "")
}

func TestAsking(t *testing.T) {
	c := connect(t, workflow.Doer, 0)
	c.call("ask_questions", `{"questions": [{"text": " Why? ", "required": false}, {"text": "Now?", "type": "Yes_No"},
		{"text": "Which?", "type": "several", "options": ["A", "B\n b"], "other": true}]}`, "End your turn", false)
	same(t, <-c.forms, &workflow.Form{Kind: workflow.Questions, Questions: []workflow.Question{
		{Text: "Why?", Type: workflow.FreeText},
		{Text: "Now?", Type: workflow.OneChoice, Required: true, Options: []workflow.Option{{Label: "Yes"}, {Label: "No"}}},
		{Text: "Which?", Type: workflow.SeveralChoices, Required: true, Other: true, Options: []workflow.Option{{Label: "A"}, {Label: "B b"}}},
	}})
	c.call("request_confirmation", `{"action": "Drop it", "detail": "For good"}`, "End your turn", false)
	same(t, <-c.forms, &workflow.Form{Kind: workflow.Confirmation, Detail: "For good", Questions: []workflow.Question{
		{Text: "Drop it", Type: workflow.OneChoice, Required: true, Options: []workflow.Option{{Label: "Confirm"}, {Label: "Decline", Declines: true}}},
	}})
}

func TestLaterReportsReplaceEarlier(t *testing.T) {
	c := connect(t, workflow.Lead, 2)
	c.Threads = []int64{1 << 40}
	for _, call := range [][2]string{
		{"reply_in_thread", `{"thread": 1099511627776, "text": "soon"}`},
		{"reply_in_thread", `{"thread": 1099511627776, "text": " done\r\n"}`},
		{"report_evidence", `{"criterion": 2, "met": false, "evidence": "red"}`},
		{"report_evidence", `{"criterion": 2, "met": true, "evidence": "green"}`},
		{"report_progress", `{"blockers": ["rain"]}`},
		{"report_progress", `{"remaining": ["door"]}`},
		{"request_review", `{"reason": "taste"}`},
		{"finish_task", `{"summary": "done"}`},
		{"assign_work", `{"instruction": "the door"}`},
	} {
		c.call(call[0], call[1], "", false)
	}
	same(t, c.Report(), Report{Assignment: "the door", Account: workflow.Account{
		Claims: []workflow.Claim{{Criterion: 2, Met: true, Evidence: "green"}}, Remaining: []string{"door"}, ReviewRequest: "taste",
		Replies: []workflow.ThreadReply{{Thread: 1 << 40, Text: "done"}},
	}})
}

func TestADescriptionIsTidiedAndReplacedInParts(t *testing.T) {
	c := connect(t, workflow.Doer, 0)
	c.call("describe_change", `{"commit_message": "wip", "title": " feat:\n it", "body": "<!-- Say\n\nwhy. -->\r\nIt keeps `+"`<!-- this -->`"+`."}`, "Recorded", false)
	c.call("describe_change", `{"commit_message": "feat: it \r\nWhy,\r\nwrapped.\r\n\r\nCo-Authored-By: C <c@example.com>\r\nRefs: 7"}`, "Recorded", false)
	same(t, c.Report().Account.Description, workflow.Description{
		Message: "feat: it\n\nWhy,\nwrapped.\n\nRefs: 7", Title: "feat: it", Body: "It keeps `<!-- this -->`.",
	})
}

func TestFaultyCallsAreExplainedAndRecordNothing(t *testing.T) {
	c := connect(t, workflow.Lead, 2)
	c.call("reply_in_thread", `{"thread": 7, "text": "done"}`, "no review thread waits", true)
	c.Threads = []int64{7}
	for _, call := range [][3]string{
		{"reply_in_thread", `{"thread": 1, "text": "done"}`, "give one of [7]"},
		{"reply_in_thread", `{"thread": 7, "text": " "}`, "text is empty"},
		{"ask_questions", `{"questions": []}`, "ask from 1 to 20"},
		{"ask_questions", `{"questions": [{"text": "a"}, {"text": " "}]}`, "question 2: text is empty"},
		{"ask_questions", `{"questions": [{"text": "a", "type": "slider"}]}`, `no type "slider"`},
		{"ask_questions", `{"questions": [{"text": "a", "type": "one"}]}`, "at least 2 options"},
		{"ask_questions", `{"questions": [{"text": "a", "type": "text", "options": ["x"]}]}`, "takes no options"},
		{"request_confirmation", `{"action": "a", "options": ["Go", " go"]}`, "given twice"},
		{"request_review", `{}`, "reason"},
		{"request_review", `{"reason": "` + strings.Repeat("é", 4001) + `"}`, "shorten it to 4000"},
		{"report_evidence", `{"criterion": 3, "met": true, "evidence": "e"}`, "from 1 to 2"},
		{"report_evidence", `{"criterion": 1, "met": true, "evidence": ""}`, "evidence is empty"},
		{"report_progress", `{"remaining": [` + strings.Repeat(`"x",`, 20) + `"x"]}`, "at most 20"},
		{"describe_change", `{"commit_message": " ", "title": "it"}`, "commit_message is empty"},
		{"describe_change", `{"commit_message": "` + strings.Repeat("x", 201) + `"}`, "the first line of commit_message has 201"},
		{"describe_change", `{"commit_message": "it", "body": "` + strings.Repeat("<!--", 2001) + `"}`, "shorten it to 8000"},
		{"assign_work", `{"instruction": ""}`, "instruction is empty"},
	} {
		c.call(call[0], call[1], call[2], true)
	}
	same(t, c.Report(), Report{})
	same(t, len(c.forms), 0)
}

func TestAReviewCountsOnlyOnceItIsFinished(t *testing.T) {
	c := connect(t, workflow.Reviewer, 1)
	c.OfferReviewing(func(f workflow.Finding) (workflow.Finding, error) { return f, nil })
	const finish = `{"summary": "I read it.", "look_first": "a.go"}`
	for _, wrong := range [][3]string{
		{"report_finding", `{"severity": "blocker", "text": "x"}`, "severity must be"},
		{"report_finding", `{"severity": "minor", "text": "x", "start_line": 1}`, "no file"},
		{"report_finding", `{"severity": "minor", "text": "x", "file": "a.go", "start_line": 3, "end_line": 2}`, "end_line"},
		{"judge_criterion", `{"criterion": 2, "verdict": "met", "evidence": "x"}`, "no criterion 2"},
		{"finish_review", finish, "criterion 1 has no verdict"},
	} {
		c.call(wrong[0], wrong[1], wrong[2], true)
	}
	c.call("report_finding", `{"severity": "minor", "text": "Slow."}`, "Recorded", false)
	c.call("judge_criterion", `{"criterion": 1, "verdict": " Not_Met", "evidence": "It fails."}`, "Recorded", false)
	same(t, c.Report().Review, nil)
	c.call("finish_review", finish, "finished", false)
	c.call("report_finding", `{"severity": "SERIOUS", "text": "Late.", "file": "a.go", "end_line": 2}`, "Recorded", false)
	same(t, c.Report().Review, &workflow.AgentReview{
		Findings:   []workflow.Finding{{Path: "a.go", From: 2, To: 2, Severity: workflow.Serious, Text: "Late."}, {Severity: workflow.Minor, Text: "Slow."}},
		Judgements: []workflow.Judgement{{Criterion: 1, Assessment: workflow.Unfulfilled, Evidence: "It fails."}},
		Summary:    "I read it.", LookFirst: "a.go",
	})
}
