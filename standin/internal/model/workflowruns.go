package model

import (
	"cmp"
	"path"
	"regexp"
	"strings"

	"sluice/lists"
	"sluice/standin/internal/git"
)

var skipMarker = regexp.MustCompile(`(?i)\[(skip ci|ci skip|no ci|skip actions|actions skip)\]|\n\n(.+\n)*skip-checks: ?true\s*$`)

// WorkflowRun is a run that Actions would start. Nothing executes it, so it stays queued.
type WorkflowRun struct {
	Node
	Name, Path string
	WorkflowID int64
	Number     int // among the runs of its workflow
	Event      EventName
	Actor      *User
	Branch     string
	Head       *git.Commit
	HeadRepo   *Repository
	Title      string
}

// startRuns starts the workflows that an event triggers. What Actions' own token does triggers none.
func (r *Repository) startRuns(e Event) {
	switch {
	case e.Sender == r.hub.CI.Bot:
	case e.Name == PushEvent && e.Push.After != nil:
		r.startForPush(e)
	case e.Name == PullRequestEvent:
		r.startForPull(e)
	}
}

func (r *Repository) startForPush(e Event) {
	push := e.Push
	name, isTag := strings.CutPrefix(strings.TrimPrefix(push.Ref, git.Heads), git.Tags)
	title, _, _ := strings.Cut(push.After.Message, "\n")
	from := cmp.Or(push.Before, push.After)
	if push.Before == nil && len(push.Commits) > 0 {
		from = push.Commits[0].FirstParent()
	}
	r.start(e, push.After, WorkflowRun{Branch: name, Head: push.After, HeadRepo: r, Title: title}, func(t *trigger) bool {
		return t.takesRef(name, isTag) && (isTag || t.takesPaths(func() []string { return pathsOf(r.Git.Diff(from, push.After)) }))
	})
}

// startForPull takes the workflows from the merge of the pull request, so one with a conflict starts none.
func (r *Repository) startForPull(e Event) {
	p := e.Issue.Pull
	base := r.Git.Branch(p.BaseRef)
	if base == nil || r.Git.At(base, workflowsFolder) == nil && r.Git.At(p.Head, workflowsFolder) == nil {
		return
	}
	merged := p.Head
	if !merged.Contains(base) {
		var err error
		if merged, err = r.mergeCommit(e.Sender, p, MergeRequest{}); err != nil {
			return
		}
	}
	r.start(e, merged, WorkflowRun{Branch: p.HeadRef, Head: p.Head, HeadRepo: r.HeadRepo(p), Title: p.Title}, func(t *trigger) bool {
		return t.takesAction(e.Action) && t.takesRef(p.BaseRef, false) && t.takesPaths(func() []string { return pathsOf(r.Files(p, p.Head)) })
	})
}

// start adds a run like the given one for each workflow of the source commit whose filters take the event.
func (r *Repository) start(e Event, source *git.Commit, like WorkflowRun, takes func(*trigger) bool) {
	folder := r.Git.At(source, workflowsFolder)
	if folder == nil || folder.Type != "tree" || skipMarker.MatchString(like.Head.Message) {
		return
	}
	for _, entry := range folder.Entries() {
		file := r.Git.Object(entry.SHA)
		if extension := path.Ext(entry.Name); file == nil || extension != ".yml" && extension != ".yaml" {
			continue
		}
		name, filters := readTrigger(file.Data, e.Name)
		if filters == nil || !takes(filters) {
			continue
		}
		run := like
		run.Path = workflowsFolder + "/" + entry.Name
		run.Node, run.Name, run.Event, run.Actor = r.store(&run), cmp.Or(name, run.Path), e.Name, e.Sender
		earlier := lists.Keep(r.WorkflowRuns, func(other *WorkflowRun) bool { return other.Path == run.Path })
		if run.Number = len(earlier) + 1; len(earlier) > 0 {
			run.WorkflowID = earlier[0].WorkflowID
		} else {
			run.WorkflowID = r.hub.NextID()
		}
		r.WorkflowRuns = append(r.WorkflowRuns, &run)
	}
}

// pathsOf takes a diff that could not be made for an empty one.
func pathsOf(files []git.File, _ error) (paths []string) {
	for _, file := range files {
		paths = append(paths, file.Path, cmp.Or(file.OldPath, file.Path))
	}
	return paths
}
