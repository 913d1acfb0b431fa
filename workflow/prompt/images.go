package prompt

import (
	"fmt"
	"slices"
	"strings"

	"sluice/lists"
	"sluice/textutil"
	"sluice/workflow"
	"sluice/workflow/job"
)

// Links returns the addresses in a prompt, each once. Those of the task and the newest instruction come first, and then
// the others from the newest back, since only so many images can be sent.
func Links(p job.Prompt) (links []textutil.Link) {
	var whole, others []string
	for _, s := range p {
		if s.Whole {
			whole = append(whole, s.Texts...)
		} else {
			others = append(others, s.Texts...)
		}
	}
	seen := map[string]bool{}
	for _, texts := range [][]string{whole, others} {
		for _, text := range slices.Backward(texts) {
			for _, link := range textutil.Links(text) {
				if !seen[link.Address] {
					seen[link.Address], links = true, append(links, link)
				}
			}
		}
	}
	return links
}

// Image is an image that goes with a prompt.
type Image struct{ Address, File string }

// WithImages tells an agent which image is which, and what it has to do without.
func WithImages(p job.Prompt, sent []Image, failed []workflow.Fetch) job.Prompt {
	var list []string
	for n, image := range sent {
		list = append(list, fmt.Sprintf("%d. %s, saved as `%s`", n+1, image.Address, image.File))
	}
	if len(list) > 0 {
		p = with(p, "Images", "The images in the text above come with this message, in this order:\n"+strings.Join(list, "\n"))
	}
	list = lists.Map(lists.First(failed, workflow.MostUnfetched), func(f workflow.Fetch) string { return "- " + f.Address + ": " + f.Cause })
	if more := len(failed) - len(list); more > 0 {
		list = append(list, fmt.Sprintf("- and %d more", more))
	}
	if len(list) > 0 {
		p = with(p, "What you could not be given", "Do not guess what these show. If the work depends on one, say so or ask.\n"+strings.Join(list, "\n"))
	}
	return p
}
