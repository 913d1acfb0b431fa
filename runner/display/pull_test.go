package display_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"sluice/rig"
	"sluice/rig/expect"
)

func TestWhatPeopleWriteInAPullRequestStays(t *testing.T) {
	w := rig.Start(t, rig.Options{})
	issue := w.SubmitGated("touch one", "touch two")
	// edit writes above, inside and below Sluice's part, with a browser's line endings.
	edit := func(pull int, after, below string) {
		w.AwaitCard(pull, after)
		body := "Above.\n" + strings.Replace(w.Card(pull), after, after+"\nInside.", 1) + "\n" + below
		w.Do(http.MethodPatch, fmt.Sprint("/pulls/", pull), rig.Object{"title": "feat: mine", "body": strings.ReplaceAll(body, "\n", "\r\n")})
	}
	stays := func(pull int, news, below string) {
		t.Helper()
		w.AwaitCard(pull, news, "Above.", "Inside.", below)
		for _, once := range []string{"Above.", "Inside.", below, "sluice:pull", "sluice:end"} {
			expect.Equal(t, fmt.Sprintf("how often #%d has %.20q", pull, once), strings.Count(w.Card(pull), once), 1)
		}
		expect.Lacks(t, "the body", w.Card(pull), "Review needed")
		expect.Equal(t, "the title", w.Get("/pulls/%d", pull).Get("title").Str, "feat: mine")
	}
	first, _ := w.AtGate(issue, 1)
	second, _ := w.AtGate(issue, 2)
	long := "Below" + strings.Repeat(".", 64_800)
	for _, pull := range []int{first, second} {
		w.AwaitCard(pull, "Review needed")
	}
	edit(first, "### Details", "Below.")
	w.Delayed(func() { edit(second, "### Details", "Below.") }) // its webhook is lost
	for _, pull := range []int{first, second} {
		w.Command(pull, "/accept")
		stays(pull, "Accepted", "Below.")
	}

	delivery := w.Delivered(issue)
	w.AwaitCard(delivery, "Merging this pull request")
	w.Delayed(func() { edit(delivery, "### Tasks", "Below.") })
	w.Clone().Push("main", rig.Files{"moved": "1"})
	w.Command(delivery, "/update")
	stays(delivery, "Merge main in", "Below.")

	w.AwaitCard(delivery, "Merging this pull request")
	w.Do(http.MethodPatch, fmt.Sprint("/pulls/", delivery), rig.Object{"body": "Above.\n\nInside.\n\n" + long})
	w.Merge(delivery, "merge")
	stays(delivery, "It was delivered", long)
}
