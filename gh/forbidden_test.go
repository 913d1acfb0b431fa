package gh_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"sluice/gh"
)

func TestA403IsARefusalOnlyIfTheRepositoryAnswers(t *testing.T) {
	var forbidden atomic.Int64 // This many more requests are forbidden, whatever they ask.
	client := connect(t, "/", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if forbidden.Add(-1) >= 0 || strings.Contains(string(body), "never") {
			http.Error(w, `{"message": "Forbidden"}`, http.StatusForbidden)
		} else if strings.Contains(string(body), "hello") {
			fmt.Fprint(w, `{"id": 7}`)
		}
	}).Repo(calc)
	post := func(forbid int64, text string) (int64, error) {
		forbidden.Store(forbid)
		return client.Post(t.Context(), 1, "key", text, false)
	}
	if _, err := post(0, "hello"); err != nil { // A token that has never worked would be waited for.
		t.Fatal(err)
	}
	if _, err := post(100, "hello"); !errors.Is(err, gh.ErrWait) || gh.Refused(err) {
		t.Errorf("while everything is forbidden: %v; want a wait", err)
	}
	if id, err := post(1, "hello"); id != 7 || err != nil {
		t.Errorf("as that ends: comment %d, %v; want it posted", id, err)
	}
	if _, err := post(0, "never"); errors.Is(err, gh.ErrWait) || !gh.Refused(err) {
		t.Errorf("with only this request forbidden: %v; want a refusal", err)
	}
}
