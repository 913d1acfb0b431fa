package pages

import (
	"cmp"
	"fmt"

	"github.com/google/go-github/v62/github"

	"sluice/gh/standin"
)

type check struct {
	*github.CheckRun
	Buttons []standin.Button
}

// Outcome is the conclusion, or the status until there is one.
func (c check) Outcome() string { return cmp.Or(c.GetConclusion(), c.GetStatus()) }

// Log is the run's own link. For a run with none, GitHub gives the App's home page.
func (c check) Log() string {
	if c.GetDetailsURL() == c.App.GetExternalURL() {
		return ""
	}
	return c.GetDetailsURL()
}

// readChecks lists the newest run of each check on a commit.
func (v *visit) readChecks(sha string) ([]check, error) {
	found, err := get[github.ListCheckRunsResults](v, "/commits/"+sha+"/check-runs?per_page=100")
	var checks []check
	for _, run := range found.CheckRuns {
		checks = append(checks, check{run, v.server.Buttons(run.GetID())})
	}
	return checks, err
}

func (v *visit) checkRun() error {
	run, err := get[*github.CheckRun](v, fmt.Sprintf("/check-runs/%d", v.number))
	if err != nil {
		return err
	}
	return v.render("run", run.GetName(), check{run, v.server.Buttons(v.number)})
}

func (v *visit) press() error {
	return v.done(v.server.Press(v.Who, v.number, v.r.PostForm.Get("button")))
}

func (v *visit) rerun() error { return v.done(v.server.Rerun(v.Who, v.number)) }
