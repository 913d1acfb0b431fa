package pullbody

import (
	"strings"
	"testing"
)

func TestPeoplesWordsAreFound(t *testing.T) {
	const (
		marker = Opening + "1/1/0 -->"
		part   = marker + "\n\nCloses #1\n\n```\nlog\n```\n\n- Cost\n- Log"
		code   = "Try:\n\n```\nmake\n\nmake test\n```"
	)
	body := Close(part)
	edit := func(old, with string) string { return strings.Replace(body, old, with, 1) }
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	versions := []Version{VersionOf("Closes #1\n\nWorking"), VersionOf(part)}
	for name, c := range map[string]struct {
		body string
		want Words
	}{
		"untouched":             {crlf(body + "\n"), Words{}},
		"around":                {crlf("    One\ntwo\n" + body + "Three"), Words{"    One\r\ntwo", "Three"}},
		"under the marker":      {edit(marker, marker+"One"), Words{Above: "One"}},
		"code inside":           {edit("Closes #1\n", "Closes #1\n\n"+code+"\n") + "\nEnd", Words{Below: code + "\n\nEnd"}},
		"a changed line":        {crlf(edit("- Cost", "- Cost: too high")), Words{Below: "- Cost: too high"}},
		"a deleted line":        {edit("- Cost\n", ""), Words{}},
		"no closing marker":     {part + "\nEnd", Words{Below: "End"}},
		"no opening marker":     {edit(marker, "One"), Words{Above: "One"}},
		"no markers":            {"One" + unmarked(body) + "End", Words{"One", "End"}},
		"all replaced":          {code, Words{Above: code}},
		"emptied":               {"", Words{}},
		"a copy of the markers": {body + "\n" + Close(marker+"\nOne"), Words{Below: "One"}},
	} {
		got := WordsIn(c.body, versions)
		if got != c.want || Untouched(c.body) != (name == "untouched") {
			t.Errorf("%s: got %q, want %q; untouched is %t", name, got, c.want, Untouched(c.body))
		}
		if again := WordsIn(got.Around(body), nil); again != got {
			t.Errorf("%s: the next write makes that %q", name, again)
		}
	}
}
