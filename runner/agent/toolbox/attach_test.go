package toolbox

import (
	"bytes"
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"sluice/lists"
	"sluice/workflow"
)

const pngStart = "\x89PNG\r\n\x1a\n"

// withFiles gives the agent files. "hunter2" is a secret.
func (c *client) withFiles(files map[string]string) *client {
	c.Files = Files{
		Read: func(path string, limit int) ([]byte, error) {
			if content, found := files[path]; found {
				return lists.First([]byte(content), limit), nil
			}
			return nil, fs.ErrNotExist
		},
		Redact: func(text []byte) []byte { return bytes.ReplaceAll(text, []byte("hunter2"), []byte("[secret]")) },
	}
	return c
}

func (c *client) attach(criterion int, paths, want string) {
	c.t.Helper()
	args := fmt.Sprintf(`{"criterion": %d, "met": true, "evidence": "See.", "attachments": [%s]}`, criterion, paths)
	c.call("report_evidence", args, want, want != recorded)
}

func TestAttachmentsAreKnownByTheirContentAndReplacedWithTheirClaim(t *testing.T) {
	c := connect(t, workflow.Doer, 2).withFiles(map[string]string{
		"/tmp/shot.html": pngStart, "/tmp/fake.png": "<script>", "/tmp/Report.HTM": "key: hunter2", "/tmp/a.svg": "<svg/>", "/tmp/log": "caf\xe9",
	})
	c.attach(1, `"/tmp/log"`, recorded)
	c.attach(2, `"/tmp/shot.html", " /tmp/fake.png\r\n", "/tmp/Report.HTM", "/tmp/a.svg", "/tmp/a.svg"`, recorded)
	described := func() []string {
		return lists.Map(c.Report().Attached, func(f File) string { return fmt.Sprintf("%s %s %s", f.Name, f.Format(), f.Data) })
	}
	same(t, described(), []string{"log txt caf\uFFFD", "shot.html png " + pngStart, "fake.png txt <script>", "Report.HTM html key: [secret]", "a.svg svg <svg/>"})
	c.attach(2, ``, recorded)
	c.attach(1, `"/tmp/a.svg", "/tmp/gone"`, `can't attach "/tmp/gone": file does not exist`)
	same(t, described(), []string{"log txt caf\uFFFD"})
	same(t, c.Report().Account.Claims[0].Attachments, []workflow.Attachment{c.Report().Attached[0].Attachment})
}

func TestAttachmentsHaveLimits(t *testing.T) {
	largest := pngStart + strings.Repeat("x", maxImageBytes-len(pngStart))
	c := connect(t, workflow.Doer, 2).withFiles(map[string]string{
		"a": largest, "b": largest, "c": largest, "d": largest, "huge": largest + "x", "long": strings.Repeat("x", maxReportBytes+1),
		"empty": "", "wide": "\xff\xfeh\x00i\x00", "paper": "%PDF-1.7", "leak": pngStart + "hunter2", "word": "x",
	})
	for paths, want := range map[string]string{
		`"a", "a", "a", "a", "a", "a"`:       "at most 5",
		`"huge"`:                             "at most 5 MiB",
		`"long"`:                             "at most 1 MiB",
		`"empty"`:                            "it is empty",
		`" "`:                                "item 1 of attachments is empty",
		`"wide"`:                             "nor text in UTF-8",
		`"paper"`:                            "nor text in UTF-8",
		`"leak"`:                             "holds a secret",
		`"` + strings.Repeat("n", 101) + `"`: "its name has 101 characters",
	} {
		c.attach(1, paths, want)
	}
	same(t, c.Report(), Report{})
	c.attach(1, `"a", "b", "c", "d"`, recorded)
	c.attach(2, `"word"`, "over 20 MiB together")
	c.attach(1, `"word"`, recorded)
}
