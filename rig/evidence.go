package rig

import (
	"fmt"
	"regexp"

	"sluice/lists"
)

// Attaching is a workflow whose one task has the puppet run a command, and then attach files in /tmp to its criterion.
func (w *World) Attaching(command string, names ...string) string {
	paths := lists.Map(names, func(name string) string { return "/tmp/" + name })
	report := w.encode(Object{"criterion": 1, "met": true, "evidence": "See.", "attachments": paths})
	return fmt.Sprintf("tasks: [{id: 1, title: Show it, criteria: [It looks right], prompt: %q}]", fmt.Sprintf("@sh %s\n@tool report_evidence %s", command, report))
}

// AttachmentLink waits for the link that a card has to an attachment.
func (w *World) AttachmentLink(pull int, name string) string {
	w.T.Helper()
	label := "[`" + name + "`]("
	w.AwaitCard(pull, label)
	return regexp.MustCompile(regexp.QuoteMeta(label) + `([^)]+)`).FindStringSubmatch(w.Card(pull))[1]
}

var attachedFile = regexp.MustCompile(`href="(/attachments/[^"]+)"`)

// AttachedFiles follows such a link, and lists the addresses of the files on the run's page.
func (w *World) AttachedFiles(link string) []string {
	w.T.Helper()
	_, page := FetchPage(w.T, link)
	files := lists.Map(attachedFile.FindAllStringSubmatch(page, -1), func(found []string) string { return "http://" + w.Address + found[1] })
	if len(files) == 0 {
		w.T.Fatalf("%s has no attachment:\n%s", link, page)
	}
	return files
}
