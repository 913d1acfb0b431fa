package live

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v4"

	"sluice/lists"
)

// event is what starts a run of Actions.
type event string

const (
	onPush event = "push"
	onPull event = "pull_request"
)

func (t *trial) runsAt(c commit) gjson.Result {
	return t.call("GET ~/actions/runs?per_page=100&head_sha="+string(c), nil).Get("workflow_runs")
}

// awaitRuns returns those of the events that have started a run on a commit, once all have or its patience ends.
func (t *trial) awaitRuns(c commit, events []event) (started []event) {
	t.await(t.Patience.Run, func() bool {
		runs := t.runsAt(c)
		started = lists.Keep(events, func(e event) bool { return listHas(runs, "event", string(e)) })
		return len(started) == len(events)
	})
	return started
}

func named(events []event) string {
	return strings.Join(lists.Map(events, func(e event) string { return "`" + string(e) + "`" }), " and ")
}

// withCI first sees for which events a plain commit starts a run, since only then does the lack of one say anything.
func (t *trial) withCI(try func() finding) finding {
	switch {
	case t.permission("actions") == "":
		return untried.saw("The App may not read Actions. Give it that permission.")
	case t.workflowsAt(t.tip) == "":
		return untried.saw("The repository has no workflow, and the App may add none. Add one that runs on `push` and `pull_request`.")
	case t.events == nil:
		plain := t.change(loud, t.tip)
		t.pull(t.push("plain", plain), t.defaultBranch())
		if started := t.awaitRuns(plain, []event{onPush, onPull}); t.err == nil {
			t.events = append([]event{}, started...)
		}
	}
	if len(t.events) == 0 {
		return untried.saw("A plain commit started no run. Turn Actions on, with a workflow that runs on `push` and `pull_request`.")
	}
	return try()
}

func (t *trial) expectRuns(c commit) finding {
	if missing := lists.Without(t.events, t.awaitRuns(c, t.events)...); len(missing) > 0 {
		return differs.saw("No run started for %s.", named(missing))
	}
	return holds.saw("Runs started for %s.", named(t.events))
}

// expectNoRun watches a commit for the runs that count.
func (t *trial) expectNoRun(c commit, counts func(run gjson.Result) bool) finding {
	var started []gjson.Result
	w := t.await(t.Patience.NoRun, func() bool { started = lists.Keep(t.runsAt(c).Array(), counts); return len(started) > 0 })
	if w.met {
		return differs.saw("A run started for %s.", quote(started[0].Get("event").Str))
	}
	return holds.saw("None in %s, while a plain commit starts runs for %s.", w, named(t.events))
}

// pushOrPull leaves out runs that no marker stops, such as those for `pull_request_target`.
func pushOrPull(run gjson.Result) bool {
	return slices.Contains([]event{onPush, onPull}, event(run.Get("event").Str))
}

func tryMarker(t *trial) finding {
	return t.withCI(func() finding {
		marked := t.change(quiet, t.tip)
		t.pull(t.push("marked", marked), t.defaultBranch())
		return t.expectNoRun(marked, pushOrPull)
	})
}

// release opens a pull request at a commit with a marker, and then replaces that.
func (t *trial) release(name string, marked, released commit) finding {
	t.pull(t.push(name, marked), t.defaultBranch())
	t.push(name, released)
	return t.expectRuns(released)
}

func tryAmending(t *trial) finding {
	return t.withCI(func() finding {
		marked := draft{message: quiet, content: t.branch("amended"), parents: []commit{t.tip}}
		amended := marked
		amended.message = loud
		return t.release("amended", t.write(marked), t.write(amended))
	})
}

func tryDropping(t *trial) finding {
	return t.withCI(func() finding {
		work := t.change(loud, t.tip)
		return t.release("dropped", t.write(draft{message: quiet, parents: []commit{work}}), work)
	})
}

func tryBuriedMarker(t *trial) finding {
	return t.withCI(func() finding {
		first := t.change(quiet, t.tip)
		return t.release("buried", first, t.change(loud, t.change(quiet, first)))
	})
}

func tryRunOnOtherRef(t *trial) finding {
	return t.withCI(func() finding {
		if !slices.Contains(t.events, onPush) {
			return untried.saw("No workflow runs on `push`. Add one.")
		}
		plain := t.change(loud, t.tip)
		if refused := t.tryPush(string(plain) + ":" + t.otherRef("plain")); refused != "" {
			t.fail(refused)
		}
		return t.expectNoRun(plain, pushOrPull)
	})
}

// filteredWorkflow is the path of a workflow that takes only pull requests into the default branch, or "".
func (t *trial) filteredWorkflow() string {
	for path := range strings.SplitSeq(t.git("ls-tree", "-z", "--name-only", string(t.tip), workflowsFolder+"/"), "\x00") {
		var workflow struct {
			On struct {
				Pull struct{ Branches []string } `yaml:"pull_request"`
			}
		}
		isYAML := strings.HasSuffix(path, ".yml") || strings.HasSuffix(path, ".yaml")
		if isYAML && yaml.Unmarshal([]byte(t.git("show", string(t.tip)+":"+path)), &workflow) == nil &&
			slices.Equal(workflow.On.Pull.Branches, []string{t.defaultBranch()}) {
			return path
		}
	}
	return ""
}

func tryBranchFilter(t *trial) finding {
	return t.withCI(func() finding {
		path := t.filteredWorkflow()
		if path == "" || !slices.Contains(t.events, onPull) {
			return untried.saw("No workflow runs with that filter. List only the default branch under a workflow's `pull_request.branches`.")
		}
		base := t.change(quiet, t.tip)
		head := t.change(loud, base)
		t.pull(t.push("filter-head", head), t.push("filter-base", base))
		return t.expectNoRun(head, func(run gjson.Result) bool {
			return event(run.Get("event").Str) == onPull && run.Get("path").Str == path
		})
	})
}
