package workflow

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"sluice/textutil"
)

const maxSlug = 40

var (
	accents    = regexp.MustCompile(`\p{Mn}`)
	separators = regexp.MustCompile(`[^a-z0-9]+`)
)

// runName is the issue's number for its first run, then 12-2, 12-3.
func runName(issue, earlierRuns int) string {
	if earlierRuns == 0 {
		return strconv.Itoa(issue)
	}
	return fmt.Sprintf("%d-%d", issue, earlierRuns+1)
}

func (r *Run) branch(name string) string { return "sluice/" + r.Name + "/" + name }

func (r *Run) baseBranch(t *Task) string { return r.branch(fmt.Sprintf("base/t%d", t.ID)) }

// copyBranch is where a rewritten target branch's files go; see [Intake].
func (r *Run) copyBranch() string { return r.branch("base/copy") }

// conflictStem names the conflict at that index of its run.
func conflictStem(index int) string { return fmt.Sprintf("conflict-%d", index+1) }

// stem is tID-slug, the part of a branch's name that says which task it is for.
func (p *TaskPlan) stem() string {
	plain := strings.ToLower(accents.ReplaceAllString(norm.NFKD.String(p.Title), ""))
	slug := strings.Trim(separators.ReplaceAllString(plain, "-"), "-")
	slug = strings.TrimRight(slug[:min(len(slug), maxSlug)], "-")
	if slug == "" {
		slug = "task"
	}
	return fmt.Sprintf("t%d-%s", p.ID, slug)
}

// snapshotName names a snapshot taken now. The milliseconds keep two in one second apart.
func (s *step) snapshotName(stem string) string {
	stamp := strings.Replace(s.exact.UTC().Format("20060102T150405.000Z"), ".", "", 1)
	return s.run.branch("snapshots/" + stem + "-" + stamp)
}

// message is the text of one of t's commits.
func (s *step) message(t *Task, round int, text string) Message {
	return Message{Text: text, Stamp: fmt.Sprintf("%s/%d/%d", s.run.Name, t.ID, round)}
}

// named lists tasks for a sentence: "task 2", "tasks 2, 3 and 4".
func named(tasks []*Task) string {
	const most = 20
	var words []string
	for _, t := range tasks[:min(len(tasks), most)] {
		words = append(words, strconv.Itoa(int(t.ID)))
	}
	if len(tasks) > most {
		words = append(words, fmt.Sprintf("%d more", len(tasks)-most))
	}
	if len(tasks) == 1 {
		return "task " + words[0]
	}
	return "tasks " + textutil.Listed(words, "and")
}

func (t *Task) named() string { return named([]*Task{t}) }
