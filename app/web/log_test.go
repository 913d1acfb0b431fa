package web

import (
	"fmt"
	"strings"
	"testing"

	"sluice/workflow"
	"sluice/workflow/plan"
	"sluice/workflow/state"
)

func TestALogPageHoldsTextAsText(t *testing.T) {
	issue := &state.Issue{Repo: workflow.Repo{Owner: "a b", Name: "<xmp>?#"}, Number: 7}
	about := logSubject{title: "<xmp>", tasks: []*state.Task{{ID: 1, Plan: &plan.Task{Title: "<xmp>"}}}}
	sections := splitLog("=== <xmp>\n\n[Tool]\n<xmp>\nmore\n\n[Agent]\n</pre><xmp>\n")
	site := Site{URL: "javascript:alert(1)//", GitHubURL: "https://github.example"}

	page := fmt.Sprint(site.logHeader(issue, about), site.logMain(issue, about, sections))
	for _, want := range []string{
		`<h1>&lt;xmp&gt;</h1>`,
		`<a href="https://github.example/a%20b/%3Cxmp%3E%3F%23/issues/7">a b/&lt;xmp&gt;?# #7</a>`,
		`<a>Task 1: &lt;xmp&gt;</a>`,
		`<h2>&lt;xmp&gt;</h2>`,
		"<summary><b>Tool</b> &lt;xmp&gt;</summary><pre>&lt;xmp&gt;\nmore</pre>",
		`<b>Agent</b><pre>&lt;/pre&gt;&lt;xmp&gt;</pre>`,
	} {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %s:\n%s", want, page)
		}
	}
}
