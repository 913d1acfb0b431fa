package view

import (
	"bytes"
	"fmt"
	"html"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	unsafehtml "github.com/yuin/goldmark/renderer/html"

	"sluice/workflow/command"
)

var (
	gfm = goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(unsafehtml.WithUnsafe()))

	ownMarker   = regexp.MustCompile(`<!-- (?:sluice:(?:pull|form) [\d/ a-z-]+|submit|option \d+\.\d+) -->`)
	ownHTML     = regexp.MustCompile(`</?(?:p|h2|h3|ul|li|em|strong|del|blockquote|pre|code|table|thead|tbody|tr|details|summary|a|br|hr|t[hd](?: style="[a-z:-]+")?|ol(?: start="\d+")?|a href="(?:https?|ftp|mailto):[^"]*"|code class="language-(?:text|sh|mermaid)"|input [^>]*)>`)
	inlineTag   = regexp.MustCompile(`</?(?:em|strong|del|a|a [^>]*)>`)
	codeElement = regexp.MustCompile(`(?s)<code[^>]*>.*?</code>`)
	anyTag      = regexp.MustCompile(`<[^>]*>`)
	mermaidCode = regexp.MustCompile("(?s)\n```mermaid\nflowchart LR\n(.*?)\n```\n")
	mermaidLine = regexp.MustCompile(`^  (?:t\d+\["\d+: (?:[^"#;<>&%\[\]{}|\\:` + "`" + `]|#\d+;)*"\]:::[a-z]+|t\d+ --> t\d+|classDef [a-z]+ fill:#\w{6},stroke:#\w{6},color:#\w{6})$`)
	victim      = regexp.MustCompile(`(?:^|[^A-Za-z0-9])@victim(?:$|[^.])`)
	closing     = regexp.MustCompile(`(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?[ \t]*(?:(?:[\w-]+/[\w-]+)?#\d|gh-\d|https://\S+/issues/\d)`)
	slashLine   = regexp.MustCompile(`(?mi)^[ \t]*/(?:accept|cancel|continue|answer|confirm|decline|submit|help|re[a-z-]+)(?:\s|$)`)
)

func rendered(body string) string {
	var out bytes.Buffer
	if err := gfm.Convert([]byte(body), &out); err != nil {
		panic(err)
	}
	return out.String()
}

// harmless reads a body as GitHub would, and as a mail client would quote it back, and says what
// in it acts that should not.
func harmless(body string) error {
	if len(body) > 65_000-500 || !utf8.ValidString(body) {
		return fmt.Errorf("%d bytes, valid UTF-8: %t", len(body), utf8.ValidString(body))
	}
	const end = "<p>END</p>\n"
	page := rendered(strings.Replace(body, "\n\nCloses #12\n", "\n", 1) + "\n\nEND")
	if !strings.HasSuffix(page, "\n"+end) && page != end {
		return fmt.Errorf("a block is left open")
	}
	if got, want := strings.Count(page, "<input"), strings.Count(page, "<!-- option")+strings.Count(page, "<!-- submit"); got != want {
		return fmt.Errorf("%d boxes, of which %d are ours", got, want)
	}
	if strings.Contains(ownMarker.ReplaceAllString(body, ""), "<!--") || strings.Count(page, "<!-- sluice:") > 1 {
		return fmt.Errorf("a foreign HTML comment")
	}
	page = ownMarker.ReplaceAllString(page, "")
	if tag := anyTag.FindString(ownHTML.ReplaceAllString(page, "")); tag != "" {
		return fmt.Errorf("foreign HTML: %s", tag)
	}
	if strings.Count(page, "<details>") != strings.Count(page, "</details>") {
		return fmt.Errorf("a fold is left open")
	}
	if err := plainGraph(body, strings.Count(page, "language-mermaid")); err != nil {
		return err
	}
	outsideCode := codeElement.ReplaceAllString(page, "<code>")
	if found := victim.FindString(html.UnescapeString(outsideCode)); found != "" {
		return fmt.Errorf("a mention: %s", found)
	}
	if found := closing.FindString(html.UnescapeString(inlineTag.ReplaceAllString(outsideCode, ""))); found != "" {
		return fmt.Errorf("a closing keyword: %s", found)
	}
	for _, mailed := range []string{strings.ReplaceAll(body, "`", ""), html.UnescapeString(anyTag.ReplaceAllString(page, ""))} {
		if found := slashLine.FindString(mailed); found != "" {
			return fmt.Errorf("a line starts with %s", found)
		}
	}
	if c, _ := command.Parse(body, command.OnIssue); c != nil {
		return fmt.Errorf("it reads as %s", c)
	}
	return nil
}

func plainGraph(body string, drawn int) error {
	graphs := mermaidCode.FindAllStringSubmatch(body, -1)
	if len(graphs) != drawn || drawn > 1 {
		return fmt.Errorf("%d graphs, of which %d are ours", drawn, len(graphs))
	}
	for _, graph := range graphs {
		if len(graph[1]) > 50_000 || strings.Count(graph[1], "-->") > 500 {
			return fmt.Errorf("the graph is past Mermaid's limits")
		}
		for line := range strings.SplitSeq(graph[1], "\n") {
			if !mermaidLine.MatchString(line) {
				return fmt.Errorf("in the graph: %s", line)
			}
		}
	}
	return nil
}
