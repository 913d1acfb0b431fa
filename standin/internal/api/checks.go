package api

import (
	"cmp"
	"crypto/rand"
	"io"
	"net/http"
	"slices"
	"strconv"

	"sluice/lists"
	"sluice/standin/internal/model"
	"sluice/standin/internal/wire"
)

func addCheckRun(c *call, change model.CheckChange) (any, error) {
	return created(c, c.CheckRun)(c.Repo.AddCheckRun(c.by, change))
}

func getCheckRun(c *call) (any, error) { return c.CheckRun(c.checkRun), nil }

func updateCheckRun(c *call, change model.CheckChange) (any, error) {
	err := c.Repo.UpdateCheckRun(c.by, c.checkRun, change)
	return c.CheckRun(c.checkRun), err
}

func listAnnotations(c *call) (any, error) {
	return page(c, c.checkRun.Annotations, func(a model.Annotation) wire.Annotation { return c.Annotation(c.checkRun, a) }), nil
}

func rerunCheck(c *call) (any, error) {
	c.status = http.StatusCreated
	return wire.Object{}, c.Repo.Rerun(c.by, c.checkRun)
}

func rerunSuite(c *call) (any, error) {
	c.status = http.StatusCreated
	return wire.Object{}, c.Repo.RerunSuite(c.by, c.suite)
}

func (c *call) suitesOfCommit() []*model.CheckSuite {
	return lists.Keep(c.Repo.Suites(c.commit), func(s *model.CheckSuite) bool { return c.matches("app_id", strconv.FormatInt(s.App.ID, 10)) })
}

func listCommitRuns(c *call) (any, error) { return c.listRuns(c.suitesOfCommit()...), nil }

func listSuiteRuns(c *call) (any, error) { return c.listRuns(c.suite), nil }

func (c *call) listRuns(suites ...*model.CheckSuite) wire.Object {
	var runs []*model.CheckRun
	for _, suite := range suites {
		if shown := model.Shown(c.Hub, suite.Runs); c.query.Get("filter") == "all" {
			runs = append(runs, shown...)
		} else {
			runs = append(runs, model.LatestRuns(shown)...)
		}
	}
	runs = lists.Keep(runs, func(r *model.CheckRun) bool {
		return c.matches("check_name", r.Name) && c.matches("status", string(r.Status))
	})
	slices.SortFunc(runs, func(a, b *model.CheckRun) int { return cmp.Compare(b.ID, a.ID) })
	return wire.Object{"total_count": len(runs), "check_runs": page(c, runs, c.CheckRun)}
}

func (c *call) fullSuite(s *model.CheckSuite) wire.Object {
	return c.CheckSuite(s).With(wire.Object{"repository": c.ListedRepo()})
}

func getSuite(c *call) (any, error) { return c.fullSuite(c.suite), nil }

func listSuites(c *call) (any, error) {
	suites := c.suitesOfCommit()
	return wire.Object{"total_count": len(suites), "check_suites": page(c, suites, c.fullSuite)}, nil
}

func addStatus(c *call, report model.Report) (any, error) {
	return created(c, c.Status)(c.Repo.AddStatus(c.by, c.name, report))
}

func listStatuses(c *call) (any, error) {
	return page(c, newestFirst(model.Shown(c.Hub, c.Repo.Statuses[c.commit])), c.Status), nil
}

func getCombinedStatus(c *call) (any, error) {
	state, latest := c.Repo.Combined(c.commit)
	commit := c.API("/commits/%s", c.commit.SHA)
	return wire.Object{
		"state": state, "sha": c.commit.SHA, "total_count": len(latest), "statuses": page(c, latest, c.LatestStatus),
		"repository": c.ListedRepo(), "commit_url": commit, "url": commit + "/status",
	}, nil
}

const logsPath = "/_standin/logs/"

// getJobLog redirects to an address that needs no token. An Actions job has its check run's id.
func listWorkflowRuns(c *call) (any, error) {
	runs := lists.Keep(newestFirst(c.Repo.WorkflowRuns), func(r *model.WorkflowRun) bool {
		return c.matches("event", string(r.Event)) && c.matches("branch", r.Branch) && c.matches("head_sha", r.Head.SHA) &&
			c.matches("actor", r.Actor.Login) && c.matches("status", string(model.Queued))
	})
	return wire.Object{"total_count": len(runs), "workflow_runs": page(c, runs, c.WorkflowRun)}, nil
}

func getJobLog(c *call) (any, error) {
	if c.by == nil {
		return nil, model.Refuse(http.StatusForbidden, "Must have admin rights to Repository.")
	}
	if c.checkRun.Log == "" {
		return nil, model.ErrNotFound
	}
	key := rand.Text()
	c.logs.Store(key, c.checkRun.Log)
	c.header.Set("Location", c.Base+logsPath+key)
	c.status = http.StatusFound
	return media{contentType: "text/html; charset=utf-8"}, nil
}

func (s *Server) serveLog(w http.ResponseWriter, r *http.Request, key string) {
	stored, _ := s.logs.Load(key)
	text, known := stored.(string)
	if !known {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "text/plain")
	_, _ = io.WriteString(w, text)
}
