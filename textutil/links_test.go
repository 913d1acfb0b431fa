package textutil_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"sluice/textutil"
)

func TestLinks(t *testing.T) {
	const a, b = "https://x.example/a", "https://x.example/b"
	image, link := textutil.Link{Address: a, Image: true}, textutil.Link{Address: b}
	for text, want := range map[string][]textutil.Link{
		"![shot](" + a + ") and " + b + ".":                          {image, link},
		"[![shot]( <" + a + "> \"title\")](" + b + ")":               {image, link},
		"<IMG width=\"3\"\r\n SRC = '" + a + "'>\r\n" + b + "\r\n":   {image, link},
		"| ![](" + a + ") |" + b + "|\n|-|-|":                        {image, link},
		"**" + b + "**\u00a0here":                                    {link},
		"<img data-src=\"" + b + "\">":                               {link},
		"`![](" + a + ")` <!-- " + a + " -->\n```\n" + a + "\n```\n": nil,
		"![shot](docs/shot.png)":                                     nil,
	} {
		if diff := cmp.Diff(want, textutil.Links(text)); diff != "" {
			t.Errorf("%q (-want +got):\n%s", text, diff)
		}
	}
}

func TestReferences(t *testing.T) {
	for text, want := range map[string]string{
		"#1, (#2) and\u00a0GH-3.\r\n#4":                                "[demo/calc#1 demo/calc#2 demo/calc#3 demo/calc#4]",
		"See Other/Lib.js#7.":                                          "[other/lib.js#7]",
		"[it](HTTPS://Git.example/Other/lib/pull/8/files#r1)":          "[other/lib#8]",
		"https://git.example/demo/calc/issues/9#issuecomment-1.":       "[demo/calc#9]",
		"https://git.example.org/a/b/issues/1 https://x.example/a/b#2": "[]",
		"`#1` &#38; a#2 #3b #0 #12345678901 <!-- #4 -->":               "[]",
	} {
		if got := fmt.Sprint(textutil.References(text, "https://git.example", "Demo/calc")); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}
