package web

import (
	"fmt"
	"strings"
	"testing"

	g "maragu.dev/gomponents"

	"sluice/rig/expect"
	"sluice/runner/tasklog"
	"sluice/workflow"
	"sluice/workflow/plan"
	"sluice/workflow/state"
)

func TestALogPageHoldsTextAsText(t *testing.T) {
	issue := &state.Issue{Repo: workflow.Repo{Owner: "a b", Name: "<xmp>?#"}, Number: 7}
	about := logSubject{title: "<xmp>", tasks: []*state.Task{{ID: 1, Plan: &plan.Task{Title: "<xmp>"}}}}
	sections := tasklog.Split(tasklog.RoundTitle("<xmp>") + tasklog.Heading(tasklog.Tool) + "<xmp>\nmore" +
		tasklog.Heading(tasklog.Agent) + "</pre><xmp>" + tasklog.CommandLine("<xmp>") + "\x1b[31m<xmp>")
	site := Site{URL: "javascript:alert(1)//", GitHubURL: "https://github.example"}

	page := fmt.Sprint(site.logHeader(issue, about), site.logContent(issue, about, sections))
	expect.Lacks(t, "the page", page, "<xmp>")
	expect.Has(t, "the page", page,
		`<h1>&lt;xmp&gt;</h1>`,
		`<a href="https://github.example/a%20b/%3Cxmp%3E%3F%23/issues/7">a b/&lt;xmp&gt;?# #7</a>`,
		`<a>Task 1: &lt;xmp&gt;</a>`,
		`<h2>&lt;xmp&gt;</h2>`,
		"<summary><b>Tool</b> &lt;xmp&gt;</summary><pre>&lt;xmp&gt;\nmore</pre>",
		`<b>Agent</b><pre>&lt;/pre&gt;&lt;xmp&gt;</pre>`,
		`$ &lt;xmp&gt;</pre><pre><span class="fg1">&lt;xmp&gt;</span></pre>`,
	)
}

func TestOnlyColoursAndStylesOfEscapeSequencesCount(t *testing.T) {
	for output, want := range map[string]string{
		"a\x1b[1;32mé\nb\x1b[22mc\x1b[md":                       `a<span class="fg2 bold">é` + "\n" + `b</span><span class="fg2">c</span>d`,
		"\x1b[38;5;196ma\x1b[0;48;2;0;0;255mb":                  `<span class="fg9">a</span><span class="bg bg12">b</span>`,
		"\x1b]8;;https://evil.example\x1b\\link\x1b]8;;\x1b\\.": "link.",
		"shown\r\x1b[2K\x1b[1A\x1b[8mtoo\r\n":                   "shown\ntoo\n",
		"\x1b]0;never closed\nnext":                             "\nnext",
		"cut\x1b[3":                                             "cut",
		"cut\x1b":                                               "cut",
		"\x1b[" + strings.Repeat("0;", 100) + "mlong":           "long",
	} {
		expect.Equal(t, fmt.Sprintf("%q", output), g.Group{newTerminal().text(output)}.String(), want)
	}
}
