package view

import (
	"html"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"sluice/workflow"
	"sluice/workflow/effect"
	"sluice/workflow/plan"
	"sluice/workflow/state"
)

var fragments = []string{
	"@victim", "@victim/team", "&#64;victim", "&commat;victim", "@", "victim", `\@victim`,
	"Fixes #1", "closes: demo/calc#2", "RESOLVED https://github.example/demo/calc/issues/3", "fix GH-4", "fix", "**es**", "#5", "&#35;6",
	"<!-- sluice:pull 1/1/1 -->", "<!-- option 0.0 -->", "<!-- submit -->", "<!--", "-->", "<img src=x>", "</details>", "<script>", "<", "<?", "</table>",
	"- [x] Submit", "[ ] ", "1. [x] ", "![a](https://evil.example/a.png)", "[a](javascript:x)", "[a]: https://evil.example", "[a]", "!", "[^1]", "](", "[!NOTE]",
	"|", `\|`, "| a | b |\n|-|-|\n| ", "-|-", "```", "````", "```mermaid\n", "~~~", "`", "``", strings.Repeat("`", 90), "$$",
	`"]`, "--> t9", "%%{init: {}}%%", "click t1", "#35;", ";",
	"/accept", "/Cancel now", "\n/accept\n", "http://a.example/", "www.a.example", "a@b.example",
	"\n", "\n", "\n\n", "\r", "\r\n", "\u2028", "\u200b", "\u202e", "\u00a0", "\x00", "\xff", "\x1b[31m", "\t", " ", " ", "    ",
	"# ", "> ", "- ", "* ", "1. ", "2) ", "---", "===", "*", "**", "_", "~", `\`, "&", "word", "日本語",
}

func hostileText(random *rand.Rand) string {
	var text strings.Builder
	for range 1 + random.IntN(12) {
		text.WriteString(fragments[random.IntN(len(fragments))])
	}
	return text.String()
}

// foreignFields hold what a person, an agent or a program wrote.
var foreignFields = strings.Fields(`Title Text Summary Cause Output Label From Evidence Note Detail Name Criteria
	Remaining Blockers ReviewRequest RefusedHosts Reason Environment URL ReturnTo Queue Message Body Address`)

// replaceForeign puts new text into every such field that value leads to.
func replaceForeign(value reflect.Value, name string, text func() string) {
	switch value.Kind() {
	case reflect.Pointer:
		replaceForeign(value.Elem(), name, text)
	case reflect.Slice:
		for n := range value.Len() {
			replaceForeign(value.Index(n), name, text)
		}
	case reflect.Struct:
		if t, ok := reflect.TypeAssert[state.Task](value); ok { // its status hides these
			replaceForeign(reflect.ValueOf(t.Hold()), "", text)
			replaceForeign(reflect.ValueOf(t.Halted()), "", text)
			replaceForeign(reflect.ValueOf(t.Decision()), "", text)
		}
		for n := range value.NumField() {
			field := value.Type().Field(n)
			if field.IsExported() && (field.Name != "Name" || value.Type() != reflect.TypeFor[state.Record]()) {
				replaceForeign(value.Field(n), field.Name, text)
			}
		}
	case reflect.String:
		if strings.HasPrefix(name, "Path") {
			value.SetString("dir" + text()) // no path in a repository starts with a slash
		} else if slices.Contains(foreignFields, name) && value.Type() == reflect.TypeFor[string]() {
			value.SetString(text())
		}
	default:
	}
}

func comments(v View, text string) []shownBody {
	subject := workflow.Subject{Run: "12", Task: 1}
	return []shownBody{
		{"reply", Reply(effect.Reply{Text: text, Try: []string{text, text}})},
		{"report", Report(effect.Report{Faults: []plan.Fault{{Message: text}, {File: "dir" + text, Line: 1, Message: text}}})},
		{"agent's reply", v.AgentReply(effect.AgentReply{Subject: subject, Text: text})},
		{"mention's reply", v.MentionReply(effect.MentionReply{Subject: subject, Summary: text, Obstacle: text})},
		{"logs", v.Logs(subject, text, 50)},
		{"log text", LogText(text)},
	}
}

func checkEverything(t *testing.T, v View) {
	t.Helper()
	for _, b := range append(everything(v), shownBody{"inbox", Inbox([]View{v})}) {
		if err := harmless(b.body); err != nil {
			t.Fatalf("%.200s: %v\n%.6000s", b.place, err, b.body)
		}
	}
	run := v.Issue.Latest()
	for _, pull := range v.Pulls(run) {
		if len([]rune(pull.Title)) > 256 || pull.Title == "" || strings.Contains(pull.Title, "\n") || closing.MatchString(pull.Title) || victim.MatchString(pull.Title) {
			t.Fatalf("title %q", pull.Title)
		}
	}
	for _, check := range v.Checks(run) {
		for _, b := range check.Buttons {
			if b.Label == "" || len([]rune(b.Label)) > 20 || len(b.Identifier) > 20 || len([]rune(b.Description)) > 40 {
				t.Fatalf("button %q", b)
			}
		}
	}
}

func TestHostileTextStaysTextEverywhere(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, name := range slices.Sorted(maps.Keys(situations)) {
		rows := strings.Count(rendered(situations[name]().Status()), "<td")
		for range 3 {
			v := situations[name]()
			replaceForeign(reflect.ValueOf(v.Issue), "", func() string { return hostileText(random) })
			checkEverything(t, v)
			if status := v.Status(); strings.Count(rendered(status), "<td") != rows {
				t.Fatalf("the table is broken:\n%s", status)
			}
		}
	}
}

func TestHostileTextStaysTextInComments(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for range 300 {
		text := hostileText(random) + hostileText(random)
		for _, b := range comments(viewOf(), text) {
			if err := harmless(b.body); err != nil {
				t.Fatalf("%s of %q: %v\n%s", b.place, text, err, b.body)
			}
		}
		if safe := Defuse(text); victim.MatchString(safe) || closing.MatchString(safe) || strings.ReplaceAll(safe, wedge, "") != strings.ReplaceAll(text, wedge, "") {
			t.Fatalf("Defuse(%q) = %q", text, safe)
		}
	}
}

func TestHostileTextStaysInItsCell(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	for range 500 {
		text := hostileText(random)
		table := "| a | b | c |\n|-|-|-|\n" + row(inline(text), code(text), "last")
		if !strings.HasSuffix(rendered(table), "</code></td>\n<td>last</td>\n</tr>\n</tbody>\n</table>\n") {
			t.Fatalf("%q breaks its row:\n%s", text, table)
		}
	}
}

func TestOrdinaryTextIsLeftAlone(t *testing.T) {
	for _, text := range []string{
		"1/3 done: merge-conflict in sluice/12/t1-add_sub", "Write to ann@mail.example", "sub(a, b) & add(a, b) <= 3, it's $5",
		"Fix the parser, as #12 asks", "/usr/bin/sh: `node` not found", "See `packages/@scope/a_b.ts`", "日本語のタイトル", "a || b",
	} {
		if inline(text) != text || markdown(text) != text || !strings.Contains(codeBlock(text), text) {
			t.Errorf("%q became %q, %q and %q", text, inline(text), markdown(text), codeBlock(text))
		}
	}
}

func TestEscapedTextReadsAsWritten(t *testing.T) {
	for _, text := range []string{"<b>x</b> &amp; y", "*a* _b_ ~c~", `C:\dir\*`, "# one", "1. two", "- [x] three", "![a](b)", "a ` b", "---"} {
		if got := html.UnescapeString(rendered(inline(text))); got != "<p>"+text+"</p>\n" {
			t.Errorf("%q reads as %q", text, got)
		}
	}
}

func TestMarkdownKeepsItsShape(t *testing.T) {
	const source = "Some **bold**, _slanted_ and `code`.\n\n1. one\n\n   - inner\n2. two\n\n> said\n\n| a | b |\n|-|-|\n| 1 | `2` |\n\n```text\nx := a[0]\n```"
	if got := markdown(strings.ReplaceAll(source, "\n", "\r\n")); got != source {
		t.Errorf("got:\n%s", got)
	}
}
