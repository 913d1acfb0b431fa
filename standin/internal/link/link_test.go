package link

import (
	"net/url"
	"testing"
)

func TestTo(t *testing.T) {
	for address, want := range map[string]string{
		`https://ci.example/a b?z=1&a="<c d>"#e f`: "https://ci.example/a%20b?z=1&a=%22%3Cc%20d%3E%22#e%20f",
		"HTTP://ci.example/a%2Fb":                  "http://ci.example/a%2Fb",
		"/a%3Fb%23c":                               "/a%3Fb%23c",
		`/\elsewhere.example`:                      "/%5Celsewhere.example",
		"JavaScript:alert(1)":                      "",
		"javascript://ci.example/%0Aalert(1)":      "",
		"data:text/html,a":                         "",
		"http:/a":                                  "",
		"//elsewhere.example":                      "",
		"///elsewhere.example":                     "",
		"relative":                                 "",
	} {
		target, err := url.Parse(address)
		if err != nil {
			t.Fatal(err)
		}
		if got := To(*target); got != want {
			t.Errorf("%s gave %q, want %q", address, got, want)
		}
	}
}
