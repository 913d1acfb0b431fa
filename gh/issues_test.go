package gh_test

import (
	"fmt"
	"net/http"
	"testing"
)

func TestAnIssueIsGoneOnlyIfItHasLeftItsRepository(t *testing.T) {
	const issue, repo = "/repos/demo/calc/issues/7", "/repos/demo/calc"
	for name, c := range map[string]struct {
		pages       map[string]string // It says where each path is now. Any other is not found.
		gone, fails bool
	}{
		"there":                {pages: map[string]string{issue: "Demo/calc/issues/7"}},
		"renamed repository":   {pages: map[string]string{issue: "demo/abacus/issues/7", repo: "demo/abacus"}},
		"transferred":          {pages: map[string]string{issue: "demo/other/issues/7", repo: "demo/calc"}, gone: true},
		"transferred unseen":   {pages: map[string]string{repo: "demo/calc"}, gone: true},
		"repository not found": {fails: true},
	} {
		app := connect(t, "/", func(w http.ResponseWriter, r *http.Request) {
			switch page := c.pages[r.URL.Path]; {
			case r.Method == http.MethodDelete:
			case r.URL.Path == "/moved":
				fmt.Fprintf(w, `{"html_url": "https://github.test/%s"}`, r.FormValue("to"))
			case page == "":
				http.Error(w, `{"message": "Not Found"}`, http.StatusNotFound)
			default:
				http.Redirect(w, r, "/moved?to="+page, http.StatusMovedPermanently)
			}
		})
		if err := app.Repo(calc).DeleteComment(t.Context(), 1); err != nil { // A token that has never worked would be waited for.
			t.Fatal(err)
		}
		if gone, err := app.Repo(calc).IssueGone(t.Context(), 7); gone != c.gone || (err != nil) != c.fails {
			t.Errorf("%s: got gone: %t and %v", name, gone, err)
		}
	}
}
