package webhooks_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"sluice/webhooks"
)

const (
	botLogin = "sluice[bot]"

	person   = `{"login":"writer","type":"User"}`
	otherBot = `{"login":"other[bot]","type":"Bot"}`
	us       = `{"login":"Sluice[bot]","type":"Bot"}`

	plainIssue = `"issue":{"number":7}`
	ourPull    = `"pull_request":{"number":7,"user":` + us + `}`
	theirPull  = `"pull_request":{"number":7,"user":` + person + `}`
)

func payload(action, sender, fields string) []byte {
	return fmt.Appendf(nil, `{"action":%q,"sender":%s,%s,"installation":{"id":5},
		"repository":{"id":42,"name":"calc","owner":{"login":"demo"},"default_branch":"main"}}`, action, sender, fields)
}

func labelled(label string) string {
	return `"issue":{"number":7,"labels":[{"name":"bug"},{"name":"` + label + `"}]}`
}

func said(text string) string {
	body, _ := json.Marshal(text)
	return `"comment":{"body":` + string(body) + `}`
}

func TestWhichEventsMatter(t *testing.T) {
	const dropped = webhooks.Kind("")
	review := func(state, body string) string { return `,"review":{"state":"` + state + `","body":` + body + `}` }
	check := func(name, id string) string { return `"check_run":{"name":"` + name + `","external_id":"` + id + `"}` }
	edit := func(author, body string) string {
		return plainIssue + `,"changes":{"body":{"from":"x"}},"comment":{"user":` + author + `,"body":"` + body + `"}`
	}
	for _, c := range []struct {
		name, action, sender, fields string
		want                         webhooks.Kind
	}{
		{"issues", "opened", person, labelled("SLUICE"), webhooks.IssueOpened},
		{"issues", "opened", person, labelled("sluice: done"), dropped},
		{"issues", "opened", otherBot, labelled("sluice"), dropped},
		{"issues", "labeled", person, labelled("sluice") + `,"label":{"name":"Sluice"}`, webhooks.IssueLabeled},
		{"issues", "labeled", person, labelled("sluice") + `,"label":{"name":"bug"}`, dropped},
		{"issues", "labeled", otherBot, labelled("sluice") + `,"label":{"name":"sluice"}`, dropped},
		{"issues", "edited", person, plainIssue + `,"changes":{"title":{"from":""}}`, webhooks.IssueEdited},
		{"issues", "edited", person, plainIssue + `,"changes":{}`, dropped},
		{"issues", "edited", otherBot, plainIssue + `,"changes":{"body":{"from":""}}`, dropped},
		{"issues", "closed", otherBot, plainIssue, webhooks.IssueClosed},
		{"issues", "closed", us, plainIssue, dropped},
		{"issues", "closed", person, `"issue":null`, dropped},
		{"issues", "reopened", person, plainIssue, webhooks.IssueReopened},
		{"issues", "reopened", us, plainIssue, dropped},
		{"issues", "unassigned", person, labelled("Sluice: working"), webhooks.IssueAssigned},
		{"issues", "assigned", person, labelled("sluices"), dropped},

		{"issue_comment", "created", person, plainIssue + "," + said("/accept"), webhooks.Commented},
		{"issue_comment", "created", person, plainIssue + "," + said("Fine.\r\n\u00a0\t\u200b\ufeff/Accept"), webhooks.Commented},
		{"issue_comment", "created", person, plainIssue + "," + said("Fine.\r/\u200daccept"), webhooks.Commented},
		{"issue_comment", "created", person, plainIssue + "," + said("see a/b\n> /accept\n// c\n/ d\n/"), dropped},
		{"issue_comment", "created", otherBot, plainIssue + "," + said("/accept"), dropped},
		{"issue_comment", "created", person, plainIssue + "," + said("@sluice do it"), webhooks.Commented},
		{"issue_comment", "created", otherBot, plainIssue + "," + said("@sluice do it"), dropped},
		{"issue_comment", "edited", person, edit(person, "@sluice do it"), dropped},
		{"issue_comment", "deleted", person, plainIssue + "," + said("/accept"), dropped},
		{"issue_comment", "edited", person, edit(us, "- [X] Submit"), webhooks.Ticked},
		{"issue_comment", "edited", person, edit(us, "/accept"), dropped},
		{"issue_comment", "edited", person, edit(person, "- [x] Submit"), dropped},
		{"issue_comment", "edited", us, edit(us, "- [x] Submit"), dropped},

		{"pull_request_review", "submitted", person, ourPull + review("APPROVED", "null"), webhooks.Reviewed},
		{"pull_request_review", "submitted", person, ourPull + review("changes_requested", "null"), webhooks.Reviewed},
		{"pull_request_review", "submitted", person, ourPull + review("commented", `"/rework"`), webhooks.Reviewed},
		{"pull_request_review", "submitted", person, ourPull + review("commented", `"Nice"`), dropped},
		{"pull_request_review", "submitted", otherBot, ourPull + review("approved", "null"), dropped},
		{"pull_request_review", "submitted", person, theirPull + review("approved", "null"), dropped},
		{"pull_request_review", "submitted", person, theirPull + review("changes_requested", `"@sluice fix it"`), webhooks.Reviewed},
		{"pull_request_review", "edited", person, ourPull + review("approved", "null"), dropped},
		{"pull_request_review_comment", "created", person, ourPull + "," + said("/ask why"), webhooks.ReviewCommented},
		{"pull_request_review_comment", "created", person, ourPull + "," + said("why"), dropped},
		{"pull_request_review_comment", "created", person, theirPull + "," + said("/ask why"), webhooks.ReviewCommented},
		{"pull_request_review_comment", "created", person, theirPull + "," + said("Why, @Sluice?"), webhooks.ReviewCommented},
		{"pull_request_review_comment", "created", otherBot, theirPull + "," + said("@sluice fix it"), dropped},
		{"pull_request_review_comment", "created", person, theirPull + "," + said("Why, @bob?"), dropped},

		{"pull_request", "closed", us, ourPull, webhooks.PullClosed},
		{"pull_request", "closed", person, theirPull, webhooks.IssueClosed},
		{"pull_request", "reopened", person, ourPull, webhooks.PullReopened},
		{"pull_request", "synchronize", otherBot, ourPull, webhooks.PullPushed},
		{"pull_request", "synchronize", us, ourPull, webhooks.PullProposed},
		{"pull_request", "synchronize", us, `"pull_request":{"number":7,"base":{"ref":"sluice/1/base/t1"},"user":` + us + `}`, dropped},
		{"pull_request", "opened", person, theirPull, webhooks.PullProposed},
		{"pull_request", "edited", person, ourPull, dropped},

		{"check_run", "requested_action", person, check("sluice/task", "7/2"), webhooks.CheckButton},
		{"check_run", "rerequested", person, check("sluice/workflow", "7/"), webhooks.CheckRerun},
		{"check_run", "rerequested", person, check("lint", "7/2"), dropped},
		{"check_run", "rerequested", person, check("sluice/task", "7"), dropped},
		{"check_run", "rerequested", person, check("sluice/task", "-7/2"), dropped},
		{"check_run", "completed", us, check("sluice/task", "7/2"), dropped},
		{"star", "created", person, plainIssue, dropped},
	} {
		event, matters := webhooks.Reduce(c.name, payload(c.action, c.sender, c.fields), botLogin)
		if event.Kind != c.want || matters != (c.want != dropped) || matters && event.Thread.Number != 7 {
			t.Errorf("%s %s by %s with %s: got %+v, want kind %q", c.name, c.action, c.sender, c.fields, event, c.want)
		}
	}
}

// The messages are stored, so a change to what is expected here is a change of format.
func TestStoredMessages(t *testing.T) {
	const common = `"installation":5,"sender":{"login":"writer"},"repo":{"id":42,"owner":"demo","name":"calc","defaultBranch":"main"}`
	for _, c := range []struct{ name, action, fields, mailbox, want string }{
		{
			"issues", "opened", `"issue":{"number":7,"node_id":"I","title":"T","body":"a\r\n\u00e9<b>","state":"open","html_url":"U","user":{"login":"writer"},
				"labels":[{"name":"sluice"}],"assignees":[{"login":"admin"}],"created_at":"2026-01-02T03:04:05Z"}`,
			"thread/42/7", `"kind":"issue-opened","at":"2026-01-02T03:04:05Z","thread":{"number":7,"nodeId":"I","title":"T","body":"a\r\né<b>",
				"open":true,"url":"U","author":"writer","labels":["sluice"],"assignees":["admin"]}`,
		}, {
			"issue_comment", "edited", `"issue":{"number":8,"body":"marker\r\ncard","pull_request":{}},"changes":{"body":{"from":"- [ ] a"}},
				"comment":{"id":9007199254740993,"node_id":"C","html_url":"U","body":"- [x] a","updated_at":"2026-01-02T03:04:05Z","user":` + us + `}`,
			"thread/42/8", `"kind":"ticked","at":"2026-01-02T03:04:05Z","thread":{"number":8,"isPull":true,"body":"marker"},
				"comment":{"id":9007199254740993,"nodeId":"C","url":"U","body":"- [x] a","before":"- [ ] a"}`,
		}, {
			"pull_request", "closed", `"pull_request":{"number":8,"user":` + us + `,"head":{"sha":"H","ref":"h"},"base":{"ref":"b"},
				"merged":true,"merged_by":{"login":"admin"},"merge_commit_sha":"M"}`,
			"thread/42/8", `"kind":"pull-closed","thread":{"number":8,"isPull":true,"author":"Sluice[bot]"},
				"pull":{"head":"H","headRef":"h","baseRef":"b","merged":true,"mergedBy":"admin","mergeCommit":"M"}`,
		}, {
			"pull_request_review", "submitted", ourPull + `,"review":{"id":3,"node_id":"R","state":"approved","body":"ok","commit_id":"H","html_url":"U"}`,
			"thread/42/7", `"kind":"reviewed","thread":{"number":7,"isPull":true,"author":"Sluice[bot]"},
				"review":{"id":3,"nodeId":"R","state":"approved","body":"ok","commit":"H","url":"U"}`,
		}, {
			"pull_request_review_comment", "created", ourPull + `,"comment":{"id":4,"node_id":"C","body":"/ask","html_url":"U","pull_request_review_id":3}`,
			"thread/42/7", `"kind":"review-commented","thread":{"number":7,"isPull":true,"author":"Sluice[bot]"},
				"comment":{"id":4,"nodeId":"C","body":"/ask","url":"U","reviewId":3}`,
		}, {
			"check_run", "requested_action", `"check_run":{"id":3,"name":"sluice/task","external_id":"12/1","head_sha":"H"},"requested_action":{"identifier":"accept"}`,
			"thread/42/12", `"kind":"check-button","thread":{"number":12},"check":{"id":3,"externalId":"12/1","commit":"H","identifier":"accept"}`,
		}, {
			"deployment_status", "created", `"deployment":{"sha":"H","ref":"h","environment":"preview"},
				"deployment_status":{"id":9,"state":"success","environment_url":"","target_url":"U"}`,
			"thread/42/0", `"kind":"deployed","deployment":{"statusId":9,"commit":"H","ref":"h","environment":"preview","state":"success","url":"U"}`,
		},
	} {
		event, _ := webhooks.Reduce(c.name, payload(c.action, person, c.fields), botLogin)
		message, err := event.Message()
		must(t, err)
		want := []byte(`{"webhook":{` + common + "," + c.want + `}}`)
		if diff := cmp.Diff(decode(t, want), decode(t, message.Body)); diff != "" || string(message.To) != c.mailbox {
			t.Errorf("%s went to %s (-want +got):\n%s", c.name, message.To, diff)
		}
	}
}

func TestWhichEventsOfBranchesMatter(t *testing.T) {
	check := func(name, conclusion, branch, pulls string) string {
		return fmt.Sprintf(`"check_run":{"name":%q,"conclusion":%q,"head_sha":"H","check_suite":{"head_branch":%q},"pull_requests":[%s]}`,
			name, conclusion, branch, pulls)
	}
	const branches = `,"sha":"H","branches":[{"name":"at","commit":{"sha":"H"}},{"name":"past","commit":{"sha":"I"}}]`
	for _, c := range []struct {
		name, action, fields string
		want                 []string
	}{
		{"check_run", "completed", check("test", "failure", "sluice/7/integration", ""), []string{"sluice/7/integration"}},
		{"check_run", "completed", check("test", "timed_out", "own", `{"head":{"ref":"own"}}`), []string{"own"}},
		{"check_run", "completed", check("test", "cancelled", "sluice/7/integration", ""), nil},
		{"check_run", "completed", check("sluice/task", "failure", "sluice/7/integration", ""), nil},
		{"check_run", "completed", check("test", "failure", "of-a-fork", ""), nil},
		{"status", "", `"state":"error"` + branches, []string{"at"}},
		{"status", "", `"state":"pending"` + branches, nil},
		{"push", "", `"ref":"refs/heads/main","after":"H"`, []string{"main"}},
		{"push", "", `"ref":"refs/heads/main","after":"H","deleted":true`, []string{"main"}},
		{"push", "", `"ref":"refs/heads/sluice/7/integration","after":"H"`, nil},
		{"push", "", `"ref":"refs/tags/v1","after":"H"`, nil},
	} {
		event, _ := webhooks.Reduce(c.name, payload(c.action, otherBot, c.fields), botLogin)
		if diff := cmp.Diff(c.want, event.Branches.Names); diff != "" {
			t.Errorf("%s with %s (-want +got):\n%s", c.name, c.fields, diff)
		}
	}
}
