package display

import (
	"testing"

	"sluice/gh"
	"sluice/workflow/pullbody"
)

func TestThePartThatAnEarlierReleaseWroteIsRecognizedByItsHash(t *testing.T) {
	var text authorship
	pull := gh.Pull{Title: "Mine", Body: "Above.\r\n<!-- sluice:pull 1/1/0 -->\r\n\r\nOld words.\r\nBelow."}
	text.recognize(pull, "Ours", hash([]string{"Ours", "<!-- sluice:pull 1/1/0 -->\n\nOld words."}))
	if got := text.wordsIn(pull.Body); got != (pullbody.Words{Above: "Above.", Below: "Below."}) || text.wroteTitle("Mine") {
		t.Errorf("got %q from %+v", got, text)
	}
}
