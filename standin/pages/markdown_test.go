package pages

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

func mustRender(t *testing.T, text string) string {
	t.Helper()
	var rendered strings.Builder
	if err := renderMarkdown(&rendered, "/o/r", text); err != nil {
		t.Fatal(err)
	}
	return rendered.String()
}

func mermaid(lines ...string) string { return "```mermaid\n" + strings.Join(lines, "\n  ") + "\n```" }

func TestMarkdown(t *testing.T) {
	sha := strings.Repeat("ab", 20)
	for _, c := range []struct{ name, text, want, never string }{
		{"table", "|a|\n|-:|\n|1|", `<td align="right">1</td>`, "|"},
		{"details", "<details><summary>More</summary>\n\n*x*\n</details>", "<em>x</em>", "&lt;"},
		{"line break", "a\r\nb", "a<br/>", "\r"},
		{"reference", "See #12.", `See <a href="/o/r/issues/12">#12</a>.`, "&"},
		{"no reference", "`#12` a#1 [#3](/x) <span>'\"</span>", "<code>#12</code> a#1", "/issues/"},
		{"commit", sha, `/o/r/commit/` + sha + `"><code>abababa<`, ">" + sha},
		{"mention", "@writer, a@b", `<b class="mention">@writer</b>, a@b`, ">@b"},
		{"alert", "> [!WARNING]\n> Mind", `<blockquote class="alert warning">`, "[!"},
		{"plain quote", "> Say [!NOTE]", "<blockquote>", "alert"},
		{"hidden marker", "a<!-- secret -->", "a", "secret"},
		{"escaped text", `\<b\>&amp;lt; #1`, "&lt;b>&amp;lt;", "<b>"},
		{"script", "<script>alert(1)</script>a", "a", "alert"},
		{"handler", `<img src="/x" onerror="alert(1)">`, "<img", "alert"},
		{"script link", "[a](javascript:alert(1))", "a", "javascript"},
		{"posing as the page", `<div id="merge" class="box" data-tick="/x">a</div>`, "<div>a</div>", "="},
		{"closing the page's tags", "</div></article>a", "a", "</"},
		{"labelled box", "- [ ] a *b*\n  - c", "<em>b</em>\n</label><ul>", "<label></label>"},
		{"typed box", `<form><input type="checkbox" class="task" value="2"></form>a`, "a", "<input"},
		{"deep nesting", strings.Repeat("<div>", 600), "&lt;div&gt;", "<div>"},
		{"chart text", mermaid("flowchart LR", `t1["#60;b#62; #35;7 #quot;"]:::a`), ">&lt;b&gt; #7 &#34;</text>", "<b>"},
		{"chart colours", mermaid("flowchart TD", "a:::x --> b", `classDef x fill:#123456,stroke:"><b>`), `fill="#123456"`, "<b>"},
		{"other diagram", mermaid("sequenceDiagram", "a->>b: hi"), "<pre>", "<svg"},
		{"other arrows", mermaid("flowchart LR", "a -.-> b"), "<pre>", "<svg"},
		{"cycle", mermaid("flowchart LR", "a --> b", "b --> a"), "<pre>", "<svg"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := mustRender(t, c.text); !strings.Contains(got, c.want) || strings.Contains(got, c.never) {
				t.Errorf("got %s\nwant %s and never %s", got, c.want, c.never)
			}
		})
	}
}

func TestEachCheckboxTicksItself(t *testing.T) {
	const form = "```\r\n- [ ] code\r\n```\r\n- [%s] é\r\n\t1. [%s] nested\r\n\r\n> * [%s] quoted"
	text := fmt.Sprintf(form, " ", " ", "X")
	checkboxes := regexp.MustCompile(`class="task" value="(\d+)"( checked)?`).FindAllStringSubmatch(mustRender(t, text), -1)
	want := []string{fmt.Sprintf(form, "x", " ", "X"), fmt.Sprintf(form, " ", "x", "X"), fmt.Sprintf(form, " ", " ", " ")}
	if len(checkboxes) != len(want) {
		t.Fatalf("got the boxes %q", checkboxes)
	}
	for i, checkbox := range checkboxes {
		offset, _ := strconv.Atoi(checkbox[1])
		if got, _ := setCheckbox(text, offset, checkbox[2] == ""); got != want[i] || textVersion(got) != textVersion(text) {
			t.Errorf("box %d gave %q, want %q at the same version", i, got, want[i])
		}
	}
}

func TestChartRunsInLayers(t *testing.T) {
	chart, ok := parseFlowchart("flowchart LR\nd\nc --> d\na --> b\na --> c\nb --> d\na --> d")
	if !ok {
		t.Fatal("not parsed")
	}
	if arrows := strings.Count(chart.svg(), "<polygon"); arrows != 5 {
		t.Errorf("drew %d arrows, want 5", arrows)
	}
	for _, edge := range chart.edges {
		if edge[0].along >= edge[1].along {
			t.Errorf("the arrow from %s to %s points back", edge[0].lines, edge[1].lines)
		}
	}
	if b, c := chart.byID["b"], chart.byID["c"]; b.along != c.along || b.across == c.across {
		t.Errorf("b is at %+v and c at %+v, want them side by side", b, c)
	}
}
