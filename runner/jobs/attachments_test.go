package jobs_test

import (
	"strings"
	"testing"

	"sluice/rig"
	"sluice/rig/expect"
	"sluice/standin"
)

func TestAttachmentsHideSecretsAsLogsDoAndGoWithTheirClaim(t *testing.T) {
	key, token := "sk_live_"+strings.Repeat("4eC39H", 4), "ghp_"+strings.Repeat("a1", 18)
	w := rig.Start(t, rig.Options{Files: rig.Files{"given": rot13("KEY=" + key + "\n" + token + "\n")}})
	w.SetFaults(standin.Faults{PushProtection: true})
	// Only the refusal of the push tells that the key is a secret, and by then the file is stored.
	script := "tr A-Za-z N-ZA-Mn-za-m < given > /tmp/report; head -1 /tmp/report > keys.env"
	pull := w.Delivery(w.Submit("taskAutoAccepted: none\n" + w.Attaching(script, "report")))
	w.AwaitCheck(pull, "On hold: push-refused")
	link := w.AttachmentLink(pull, "report")
	_, text := rig.FetchPage(t, w.AttachedFiles(link)[0])
	expect.Equal(t, "the attachment", text, "[secret]\n[secret]\n")

	w.Command(pull, "/continue @sh mv keys.env /tmp; touch a")
	gate := w.AwaitCheck(pull, "Review needed")
	w.Command(pull, "/request-changes @sh touch b")
	w.AwaitNewCheck(pull, gate, "Review needed")
	_, page := rig.FetchPage(t, link)
	expect.Lacks(t, "the run's page", page, "/attachments/")
}

func TestAReviewersAttachmentsAreToldFromTheAuthorsAndOutlastTheRun(t *testing.T) {
	w := rig.Start(t, rig.Options{})
	issue := w.Submit("tasks: [{id: 1, prompt: Do it., criteria: [It looks right]}]")
	pull := w.Delivery(issue)
	w.AwaitCheck(pull, "Review needed")
	w.Command(pull, `/review @sh echo seen > seen.txt
@tool judge_criterion {"criterion": 1, "verdict": "met", "evidence": "See.", "attachments": ["seen.txt"]}
@tool finish_review {"summary": "Fine.", "look_first": "Nowhere."}`)
	link := w.AttachmentLink(pull, "seen.txt")
	w.Command(pull, "/cancel")
	w.AwaitCard(pull, "Cancelled")
	_, page := rig.FetchPage(t, link)
	expect.Has(t, "the run's page", page, "It looks right", "from the reviewing agent puppet")
	expect.Lacks(t, "the run's page", page, "earlier commit")
	_, text := rig.FetchPage(t, w.AttachedFiles(link)[0])
	expect.Equal(t, "the attachment", text, "seen\n")
}
