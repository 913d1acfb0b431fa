package gh

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/google/go-github/v62/github"

	"sluice/workflow"
)

// FailedCheck is a check run or a commit status of the repository's own CI that has failed.
type FailedCheck struct {
	Name, Output string

	id                 int64
	annotated, actions bool
}

// FailedChecks lists the checks and statuses that fail on a commit, by their latest results.
// Those of a Sluice App, this one or another, are not among them.
func (c *Client) FailedChecks(ctx context.Context, commit workflow.Commit) ([]FailedCheck, error) {
	runs, err := c.checkRuns(ctx, commit, "latest")
	if err != nil {
		return nil, err
	}
	var failed []FailedCheck
	for _, run := range runs {
		ours := run.GetApp().GetID() == c.app.options.AppID || strings.HasPrefix(run.GetName(), "sluice/")
		if output := run.GetOutput(); !ours && (run.GetConclusion() == "failure" || run.GetConclusion() == "timed_out") {
			failed = append(failed, FailedCheck{
				Name: run.GetName(), Output: strings.TrimSpace(output.GetTitle() + "\n" + output.GetSummary() + "\n" + output.GetText()),
				id: run.GetID(), annotated: output.GetAnnotationsCount() > 0, actions: run.GetApp().GetSlug() == "github-actions",
			})
		}
	}
	statuses, err := pages(func(page github.ListOptions) ([]*github.RepoStatus, *github.Response, error) {
		combined, response, err := c.rest.Repositories.GetCombinedStatus(ctx, c.repo.Owner, c.repo.Name, string(commit), &page)
		if err != nil {
			return nil, nil, err
		}
		return combined.Statuses, response, nil
	})
	for _, status := range statuses {
		if status.GetState() == "failure" || status.GetState() == "error" {
			failed = append(failed, FailedCheck{Name: status.GetContext(), Output: status.GetDescription()})
		}
	}
	return failed, unlessRefused(err)
}

func (c *Client) checkRuns(ctx context.Context, commit workflow.Commit, filter string) ([]*github.CheckRun, error) {
	return pages(func(page github.ListOptions) ([]*github.CheckRun, *github.Response, error) {
		listed, response, err := c.rest.Checks.ListCheckRunsForRef(ctx, c.repo.Owner, c.repo.Name, string(commit),
			&github.ListCheckRunsOptions{Filter: &filter, ListOptions: page})
		if err != nil {
			return nil, nil, err
		}
		return listed.CheckRuns, response, nil
	})
}

// HasCheckResult reports whether a commit's list of check runs has that one, with its conclusion.
func (c *Client) HasCheckResult(ctx context.Context, commit workflow.Commit, id int64) (bool, error) {
	runs, err := c.checkRuns(ctx, commit, "all")
	return slices.ContainsFunc(runs, func(run *github.CheckRun) bool { return run.GetID() == id && run.GetConclusion() != "" }), err
}

// HasStatus reports whether a commit's list of statuses has come as far as that one.
func (c *Client) HasStatus(ctx context.Context, commit workflow.Commit, id int64) (bool, error) {
	newest, _, err := c.rest.Repositories.ListStatuses(ctx, c.repo.Owner, c.repo.Name, string(commit), nil)
	return slices.ContainsFunc(newest, func(status *github.RepoStatus) bool { return status.GetID() >= id }), err
}

// WriteCIOutput writes a failed check's first annotations, and the log of its Actions job.
func (c *Client) WriteCIOutput(ctx context.Context, check FailedCheck, annotations, log io.Writer) error {
	if check.annotated {
		listed, _, err := c.rest.Checks.ListCheckRunAnnotations(ctx, c.repo.Owner, c.repo.Name, check.id, &github.ListOptions{PerPage: 50})
		if unlessRefused(err) != nil {
			return err
		}
		for _, a := range listed {
			fmt.Fprintf(annotations, "%s:%d: %s: %s\n", a.GetPath(), a.GetStartLine(), a.GetAnnotationLevel(), a.GetMessage())
		}
	}
	if !check.actions {
		return nil
	}
	address, response, err := c.rest.Actions.GetWorkflowJobLogs(ctx, c.repo.Owner, c.repo.Name, check.id, 0)
	if err != nil && response != nil && response.StatusCode < http.StatusInternalServerError {
		return nil // The log has expired, or the App may not read it.
	} else if err != nil {
		return err
	}
	download(ctx, address, log)
	return nil
}

// download fetches a signed address, which is on another host and must not get the App's token.
// A firewall may bar that host, and the rest of the output is of use without the log.
func download(ctx context.Context, address *url.URL, to io.Writer) {
	request := (&http.Request{Method: http.MethodGet, URL: address, Header: http.Header{}}).WithContext(ctx)
	response, err := (&http.Client{Timeout: requestTimeout}).Do(request)
	if err == nil {
		defer response.Body.Close()
		if err = github.CheckResponse(response); err == nil {
			_, err = io.Copy(to, response.Body)
		}
	}
	if err != nil {
		fmt.Fprintf(to, "\nThe job's log could not be read from %s.\n", address.Host)
	}
}
