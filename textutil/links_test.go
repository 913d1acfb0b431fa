package textutil_test

import (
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
