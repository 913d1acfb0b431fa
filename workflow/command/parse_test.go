package command

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

type example struct {
	text string
	want Command
}

var onIssue = []example{
	{"/accept", Command{Name: Accept}},
	{"  /ACCEPT.\u00a0\r\n", Command{Name: Accept}},
	{"\ufeff\u200b/Request_Changes\u00a0fix it", Command{Name: RequestChanges, Message: "fix it"}},
	{"/request‑changes: fix it", Command{Name: RequestChanges, Message: "fix it"}},
	{"/kill too slow", Command{Name: Stop, Message: "too slow"}},
	{"/recover --workflow", Command{Name: Continue, Workflow: true}},
	{"/submit --prompt --task-auto-accepted None", Command{Name: Submit, AsPrompt: true, AllGated: true}},
	{"/submit --task_auto_accepted=always", Command{Name: Submit, AllAuto: true}},

	{"/accept 2 3 well done", Command{Name: Accept, IDs: []int{2, 3}, Message: "well done"}},
	{`/accept 2 -m "feat: it" -k`, Command{Name: Accept, IDs: []int{2}, Kill: true, Message: "feat: it", ForCommit: true}},
	{`/accept —message fix: say "no" there`, Command{Name: Accept, Message: `fix: say "no" there`, ForCommit: true}},
	{`/accept -m ""`, Command{Name: Accept}},
	{"/accept -- 2 tests", Command{Name: Accept, Message: "2 tests"}},
	{"/accept #2, 3,#4 and 5 2", Command{Name: Accept, IDs: []int{2, 3, 4, 5}}},
	{"/accept 2 and thanks", Command{Name: Accept, IDs: []int{2}, Message: "and thanks"}},
	{"/accept 2.", Command{Name: Accept, IDs: []int{2}}},
	{"/request-changes 2: 3 tests fail", Command{Name: RequestChanges, IDs: []int{2}, Message: "3 tests fail"}},
	{"/request-changes\n3 tests fail", Command{Name: RequestChanges, Message: "3 tests fail"}},
	{"/request-changes 1. this\n2. that", Command{Name: RequestChanges, Message: "1. this\n2. that"}},
	{"/rework 2nd try", Command{Name: Rework, Message: "2nd try"}},
	{"/cancel -k 2 --downstream hold 3 reasons", Command{Name: Cancel, IDs: []int{2}, Kill: true, Downstream: Hold, Message: "3 reasons"}},
	{"/cancel 2 —downstream Proceed —k", Command{Name: Cancel, IDs: []int{2}, Kill: true, Downstream: Proceed}},
	{"/defer 2 –code “discard” -p", Command{Name: Defer, IDs: []int{2}, AfterStep: true, Code: CodeDiscard}},
	{"/accept --only 2, 3 -ky", Command{Name: Accept, Selector: Only, IDs: []int{2, 3}, Kill: true, Yes: true}},
	{"/continue --below=1", Command{Name: Continue, Selector: Below, IDs: []int{1}}},
	{"/reject --upto #4 no", Command{Name: Reject, Selector: Upto, IDs: []int{4}, Message: "no"}},
	{"/continue --max-rounds 30 try harder", Command{Name: Continue, MaxRounds: 30, Message: "try harder"}},
	{"/continue --budget USD=5, tokens=2,000,000 go on", Command{Name: Continue, Budget: Budget{USD: 5, Tokens: 2e6}, Message: "go on"}},
	{"/continue --budget tokens=2_000 usd\u00a0= $0.50\ntokens=3", Command{Name: Continue, Budget: Budget{USD: 0.5, Tokens: 2000}, Message: "tokens=3"}},
	{"/logs 2 -n50", Command{Name: Logs, IDs: []int{2}, Lines: 50}},
	{"/goto 2 -k build it broke", Command{Name: Goto, IDs: []int{2}, Kill: true, Message: "build it broke"}},
	{"/ask 2 3 files? why", Command{Name: Ask, IDs: []int{2}, Message: "3 files? why"}},
	{"/confirm 2 1", Command{Name: Confirm, IDs: []int{2}, Message: "1"}},
	{"/answer 2\n1. yes", Command{Name: Answer, IDs: []int{2}, Message: "1. yes"}},
	{"/answer 2 --form 3\n1. yes", Command{Name: Answer, IDs: []int{2}, Form: 3, Message: "1. yes"}},
	{"/answer 1. yes\n2. no", Command{Name: Answer, Message: "1. yes\n2. no"}},
	{"/answer 1: yes", Command{Name: Answer, Message: "1: yes"}},
	{"/answer 3 retries", Command{Name: Answer, Message: "3 retries"}},

	{`/rework don't say "x"  twice`, Command{Name: Rework, Message: `don't say "x"  twice`}},
	{"/rework -1 is wrong", Command{Name: Rework, Message: "-1 is wrong"}},
	{"/rework - one\n- two\n---\n--three", Command{Name: Rework, Message: "- one\n- two\n---\n--three"}},
	{"/rework\n\n    indented\n```\n/accept\n-- \n```\n", Command{Name: Rework, Message: "    indented\n```\n/accept\n-- \n```"}},
	{"/rework say this:\n> quoted\n\nand more", Command{Name: Rework, Message: "say this:\n> quoted\n\nand more"}},
	{"/rework the -k flag and the --only option", Command{Name: Rework, Message: "the -k flag and the --only option"}},
	{"/rework\nadd the flag -k", Command{Name: Rework, Message: "add the flag -k"}},
	{"/rework use git commit -m x", Command{Name: Rework, Message: "use git commit -m x"}},
	{"/rework -- --force is broken -k", Command{Name: Rework, Message: "--force is broken -k"}},
	{"/accept — looks good", Command{Name: Accept, Message: "looks good"}},
	{`/rework -m "3 tests fail" -k 2`, Command{Name: Rework, IDs: []int{2}, Kill: true, Message: "3 tests fail"}},
	{"/rework -m “it’s wrong”", Command{Name: Rework, Message: "it’s wrong"}},
	{"/rework -m 'it's wrong'", Command{Name: Rework, Message: "it's wrong"}},
	{`/rework --message="say "x" 3 times, or \"y\""`, Command{Name: Rework, Message: `say "x" 3 times, or "y"`}},
	{"/rework -m \"one\ntwo\"\nthree", Command{Name: Rework, Message: "one\ntwo\nthree"}},
	{`/rework -m "x" 3 times`, Command{Name: Rework, Message: `"x" 3 times`}},
	{"/rework grep says\n--\na\nb\nc\nd\ne\nf\ng", Command{Name: Rework, Message: "grep says\n--\na\nb\nc\nd\ne\nf\ng"}},
	{"/rework -m 3 tests fail", Command{Name: Rework, Message: "3 tests fail"}},
	{`/rework -m "never closed`, Command{Name: Rework, Message: `"never closed`}},
	{"/rework\nOn Monday Bob wrote:\nuse tabs", Command{Name: Rework, Message: "On Monday Bob wrote:\nuse tabs"}},

	{"Negatives fail.\n\n- and zero\n/request-changes 2", Command{Name: RequestChanges, IDs: []int{2}, Message: "Negatives fail.\n\n- and zero"}},
	{"> the card\n\n/rework", Command{Name: Rework}},
	{"Thanks!\n/accept", Command{Name: Accept}},
	{"/accept\n/lgtm", Command{Name: Accept, Message: "/lgtm"}},
	{"> /cancel\n\n`/reject` is not it, and a ` is alone\n\n/accept", Command{Name: Accept}},
	{"a <!-- is no comment, <code> no tag\n\n/accept", Command{Name: Accept}},
}

func TestCommands(t *testing.T) {
	for _, e := range onIssue {
		expect(t, e.text, OnIssue, e.want)
		expect(t, strings.ReplaceAll(e.text, "\n", "\r\n"), OnIssue, e.want)
	}
}

func TestNumbersOnATaskPullAreText(t *testing.T) {
	expect(t, "/request-changes 3 tests fail", OnTaskPull, Command{Name: RequestChanges, Message: "3 tests fail", Numbered: true})
	for _, marked := range []string{"\n3 tests fail", " -m 3 tests fail", ` -m "3 tests fail"`, " -- 3 tests fail"} {
		expect(t, "/reject"+marked, OnTaskPull, Command{Name: Reject, Message: "3 tests fail"})
	}
	expect(t, "/reject\n2", OnTaskPull, Command{Name: Reject, Message: "2", Numbered: true})
	expect(t, "/reject 2nd try", OnTaskPull, Command{Name: Reject, Message: "2nd try"})
	expect(t, "/confirm 2", OnTaskPull, Command{Name: Confirm, Message: "2"})
	expect(t, "/answer 2", OnTaskPull, Command{Name: Answer, Message: "2"})
	expect(t, "/stop --only 2, 3 4 failures", OnTaskPull, Command{Name: Stop, Selector: Only, IDs: []int{2, 3}, Message: "4 failures"})
}

func expect(t *testing.T, text string, place Place, want Command) {
	t.Helper()
	got, problem := Parse(text, place)
	if diff := cmp.Diff(&want, got); diff != "" {
		t.Errorf("%q: %+v\n%s", text, problem, diff)
	}
}

const oldMail = "Task 1 needs review.\n\n/accept\n/rework\n\n—\nReply to this email directly, view it on GitHub, or unsubscribe.\n"

var quotedMail = "> " + strings.ReplaceAll(oldMail, "\n", "\n> ")

var mailEndings = map[string]string{
	"gmail":            "\n\nOn Mon, Jan 4, 2027 at 9:00 AM sluice[bot] ***@***.***>\nwrote:\n\n" + quotedMail + "\n\n\n-- \nA. Writer\n",
	"no gap":           "\nOn Mon, Jan 4, 2027 at 9:00\u202fAM sluice[bot] <notifications@github.com> wrote:\n" + quotedMail,
	"unquoted":         "\n\nOn 4 Jan 2027, at 09:00, sluice[bot] wrote:\n\n" + oldMail,
	"iphone":           "\n\nSent from my iPhone\n\n> On Jan 4, 2027, at 09:00, sluice[bot] wrote:\n> \n> " + "Task 1 needs review.\n> /accept",
	"outlook":          "\n\nGet Outlook for iOS<https://aka.ms/o0ukef>\n________________________________\nFrom: sluice[bot] ***@***.***>\nSent: Monday\nTo: x\n\n" + oldMail,
	"outlook, classic": "\n\n-----Original Message-----\nFrom: sluice[bot]\n" + oldMail,
	"outlook, german":  "\n\nVon: sluice[bot]\nGesendet: Montag\nAn: x\n\n" + oldMail,
	"thunderbird":      "\n\n-- \nA. Writer\nExample Ltd\n\nAm 04.01.27 um 09:00 schrieb sluice[bot]:\n" + quotedMail,
	"french":           "\n\nEnvoyé de mon iPhone\n\nLe 4 janv. 2027 à 09:00, sluice[bot] a écrit\u00a0:\n\n" + oldMail,
	"chinese":          "\n\nsluice[bot] ***@***.***> 于2027年1月4日周一 09:00写道：\n\n" + quotedMail,
	"no attribution":   "\n\n" + quotedMail,
	"signature":        "\n--\nA. Writer",
}

func TestMailedReplies(t *testing.T) {
	want := Command{Name: RequestChanges, Message: "Use ints.\n\nNot floats."}
	for client, ending := range mailEndings {
		t.Run(client, func(t *testing.T) {
			expect(t, "/request-changes Use ints.\n\nNot floats."+ending, OnIssue, want)
			expect(t, strings.ReplaceAll("Use ints.\n\nNot floats.\n/request-changes"+ending, "\n", "\r\n"), OnIssue, want)
			expectSilence(t, "Thanks"+ending)
		})
	}
	expect(t, "On 4 Jan 2027, sluice[bot] wrote:\n"+quotedMail+"\n\nUse ints.\n\nNot floats.\n/request-changes\n\n-- \nA. Writer", OnIssue, want)
}

var silent = []string{
	"", "/", "/ accept", "please /accept", "`/accept`", "\\/accept", "> /accept", "- /accept", "    /accept", "//accept",
	"```\n/accept\n```", "~~~\n/accept", "- a\n\n  ```\n  /accept\n  ```", "`a\n/accept\nb`", "``a`\n/accept\n``",
	"<!--\n/accept\n-->", "<!--\n\n/accept", "a <!--\n/accept\n-->", "<div><!--\n\n/accept\n\n--></div>",
	"<pre>\n/accept\n</pre>", "<blockquote>\n\n/accept\n\n</blockquote>",
	"/usr/bin", "/status/health", "/help.html", "/tmp", "/app", "/api", "/login", "/index", "/config", "/task", "/shell",
	"/hold", "/lgtm", "/approve", "/assign", "/retest", "/close", "/test", "/preview", "/reviewer", "/reviewers", "/rebase", "/reopen", "/retry", "/kind bug",
	"/label", "/cc", "/ok-to-test", "/skip", "/release", "/revert", "/resolve", "/rerun", "/restart", "/helm", "/cancel-build", "/deploy",
}

func TestSilence(t *testing.T) {
	for _, text := range silent {
		expectSilence(t, text)
	}
}

func expectSilence(t *testing.T, text string) {
	t.Helper()
	if c, problem := Parse(text, OnIssue); c != nil || problem != nil {
		t.Errorf("%q gave %+v, %+v", text, c, problem)
	}
}

var problems = []struct{ text, cause, try string }{
	{"/acept 2 -k fine", "did you mean `/accept`", "/accept 2 -k fine"},
	{"/rewrok one\ntwo", "repeat it below", "/rework"},
	{"/accepted", "no command `/accepted`", "/accept"},
	{"/accept?", "no command", "/accept"},
	{"/sotp", "`/stop`", "/stop"},
	{"/accept2", "`/accept`", "/accept 2"},
	{"/cancel—workflow", "`/cancel`", "/cancel --workflow"},
	{"/request changes use ints", "`/request-changes`", "/request-changes use ints"},
	{"/cancle 2 --downstrem prceed", "`/cancel`", "/cancel 2 --downstream proceed"},
	{"> the card\n/accept", "part of a quote", "/accept"},
	{"/accept 1\n/rework 2 again", "two commands", "/accept 1 | /rework 2 again"},
	{"/cancel 2 --downstrem hold", "did you mean `--downstream`", "/cancel 2 --downstream hold"},
	{"/cancel 2 --cascade", "a value of `--downstream`", "/cancel 2 --downstream cascade"},
	{"/cancel 2 --downstream", "takes `proceed`, `hold` or `cascade`", "/cancel 2 --downstream proceed | /cancel 2 --downstream hold | /cancel 2 --downstream cascade"},
	{"/rework --code none", "not `none`", "/rework --code snapshot | /rework --code discard"},
	{"/rework --code snapshot --code discard", "twice", "/rework --code snapshot | /rework --code discard"},
	{"/rework --verbose is broken", "no option `--verbose`", `/rework is broken | /rework -m "--verbose is broken"`},
	{"/stop --downstream hold why", "no option `--downstream`", "/stop why"},
	{"/stop -k", "no option `-k`", "/stop"},
	{"/status --only 2", "no option `--only`", "/status"},
	{"/logs -n 0", "above zero", "/logs -n 50"},
	{"/accept -k -p", "choose one", "/accept -p | /accept -k"},
	{"/accept 2 --workflow", "no ids", "/accept 2 | /accept --workflow"},
	{"/accept 2 --below 1", "one way", "/accept --below 1 | /accept 2"},
	{"/accept 3 --below", "needs the ids", "/accept --below 3"},
	{"/accept 0", "not a task's id", `/accept -- 0`},
	{"/accept 2-4", "ids alone", `/accept 2 3 4 | /accept -- 2-4`},
	{"/accept task 2", "ids alone", `/accept 2 | /accept -- task 2`},
	{"/accept 2. Fine", "may be", `/accept 2 Fine | /accept -- 2. Fine`},
	{"/tell 2,3 hurry", "one task", "/tell 2 hurry | /tell 3 hurry"},
	{"/ask 2", "needs `TEXT`", "/ask 2 TEXT"},
	{"/answer 2", "needs `ANSWERS`", `/answer 2 -m "ANSWERS" | /answer 1. 2`},
	{"/cancel not needed --downstream proceed", "straight after", `/cancel --downstream proceed not needed | /cancel -m "not needed --downstream proceed"`},
	{"/accept 2 looks good -k —y", "`-k —y`", `/accept 2 -y -k looks good | /accept 2 -- looks good -k —y`},
	{"/cancel 2\n--downstream hold", "straight after", `/cancel 2 --downstream hold | /cancel 2 -m "--downstream hold"`},
	{"/submit --plan --prompt", "choose one", "/submit --plan | /submit --prompt"},
	{"/continue 2 --budget 10", "a total such as", "/continue 2 --budget usd=10"},
	{"/continue --budget usd=1,500", "a total such as", "/continue --budget usd=10"},
	{"/continue --budget tokens=1.5", "a total such as", "/continue --budget usd=10"},
	{"/continue go on --budget usd=10", "straight after", `/continue --budget usd=10 go on | /continue -m "go on --budget usd=10"`},
}

func TestProblems(t *testing.T) {
	for _, p := range problems {
		c, problem := Parse(p.text, OnIssue)
		if c != nil || problem == nil {
			t.Errorf("%q gave %+v and no problem", p.text, c)
			continue
		}
		if try := strings.Join(problem.Try, " | "); !strings.Contains(problem.Cause, p.cause) || try != p.try {
			t.Errorf("%q: %s Try: %s", p.text, problem.Cause, try)
		}
		for _, try := range problem.Try {
			if c, again := Parse(try, OnIssue); c == nil {
				t.Errorf("%q offers %q, which fails: %+v", p.text, try, again)
			}
		}
	}
}

func TestLongMessagesAreLeftOutOfString(t *testing.T) {
	for _, text := range []string{"one\ntwo", strings.Repeat("long ", 100)} {
		if got := (Command{Name: Rework, IDs: []int{2}, Message: text}).String(); got != "/rework 2" {
			t.Errorf("got %q", got)
		}
	}
}

// Quadratic time on any of these would take minutes.
func TestLargestComments(t *testing.T) {
	const size = 1 << 18
	for head, parts := range map[string][]string{
		"/rework\n":    {"> ", "a` ``", "a<!--\n", "<pre>", "[", "/acept\n", "On 1:\n"},
		"/rework ":     {"1 ", "-k ", "--x "},
		`/rework -m "`: {`" `},
	} {
		for _, part := range parts {
			t.Run(fmt.Sprintf("%q", part), func(t *testing.T) { checkInvariants(t, head+strings.Repeat(part, size/len(part))) })
		}
	}
	expect(t, strings.Repeat("- ", size/4)+"a"+strings.Repeat("\n", size/2)+"/status", OnIssue, Command{Name: Status})
}

func FuzzParse(f *testing.F) {
	for _, e := range onIssue {
		f.Add(e.text)
	}
	for _, p := range problems {
		f.Add(p.text)
	}
	for _, text := range silent {
		f.Add(text)
	}
	for _, ending := range mailEndings {
		f.Add("/accept" + ending)
	}
	f.Fuzz(checkInvariants)
}

func checkInvariants(t *testing.T, text string) {
	c, problem := Parse(text, OnIssue)
	if problem != nil && (c != nil || len(problem.Try) == 0 || strings.ContainsAny(problem.Cause+strings.Join(problem.Try, ""), "\r\n")) {
		t.Fatalf("%+v, %+v", c, problem)
	}
	if c == nil {
		return
	}
	if !fitsOnLine(c.Message) {
		c.Message = "short"
	}
	back, problem := Parse(c.String(), OnIssue)
	if diff := cmp.Diff(c, back); diff != "" {
		t.Fatalf("%q does not parse back: %+v\n%s", c, problem, diff)
	}
}
