package config

import "testing"

func TestMarkupThatIsNotShownIsRemoved(t *testing.T) {
	for text, want := range map[string]string{
		"a\n\n[//]: # (b c)\n":                         "a\n\n\n",
		"> - [b c]:\n<>\n'd'":                          "> - ",
		"[a][B]\n\n[b]: /c \"d\"":                      "[a][B]\n\n[b]: /c",
		"a[^1]\n\n[^1]: b c\n[^2]: d e\n\n    f":       "a[^1]\n\n[^1]: b c\n",
		`[a](/b "c") ![d e](f.png)`:                    "[a](/b) ![](f.png)",
		"<img alt='a > b'\nSRC=c.png d>":               "<img\nSRC=c.png>",
		`<a href="b c">d</a> <code title="e">f</code>`: "<a>d</a> <code>f</code>",
		"<a title=\"`b`\">":                            "<a>",
		"a<?b c?><!D e><![CDATA[f]]>":                  "a",
		"```go a b\nc\n```":                            "```go\nc\n```",
		"<a title=\"`\"><!-- b --> `":                  "<a> `",
		"[a](`)<!-- b --> `":                           "[a](`) `",
		"[a`]: # (b`)":                                 "",
	} {
		equal(t, want, Visible(text))
	}
	for _, text := range []string{
		"`<a title=b>`", "```\n[a]: b\n<?php c ?>\n```", "List<String>, Map<K, V> and a <b && c> d", "[Bug]: it fails on start", "- [x] a (b)",
	} {
		equal(t, text, Visible(text))
	}
}
