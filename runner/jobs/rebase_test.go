package jobs

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"sluice/gh"
	"sluice/rig/expect"
	"sluice/runner/repo"
	"sluice/workflow"
	"sluice/workflow/job"
)

var histories = flag.Int("histories", 6, "how many random histories are made linear")

// randomRun is a repository in which Sluice and a person do what a run allows, in any order.
type randomRun struct {
	*testing.T
	*rand.Rand
	dir     string
	commits int
	results []string
	people  []string // the subjects of the person's commits
}

const bot, person = "sluice[bot]", "person"

func (r *randomRun) git(by string, args ...string) string {
	r.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=" + by, "-c", "user.email=" + by + "@example.com"}, args...)...)
	cmd.Dir, cmd.Env = r.dir, append(os.Environ(), "GIT_CONFIG_GLOBAL=/dev/null")
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// commit adds a file, and may rewrite the one that everybody changes.
func (r *randomRun) commit(by, trailers string) string {
	r.commits++
	subject := fmt.Sprint("change", r.commits)
	for _, name := range []string{subject, "shared"}[:1+r.IntN(2)] {
		expect.NoError(r, os.WriteFile(filepath.Join(r.dir, name), []byte(subject+"\n"), 0o644))
	}
	r.git(by, "add", "-A")
	r.git(by, "commit", "-m", subject+"\n\n"+skipLine+trailers)
	return subject
}

func (r *randomRun) merge(by, commit, message string) {
	r.git(by, "merge", "--no-ff", "-X", []string{"ours", "theirs"}[r.IntN(2)], "-m", message, commit)
}

func (r *randomRun) act() {
	switch r.IntN(7) {
	case 0:
		r.people = append(r.people, r.commit(person, ""))
	case 1, 2:
		r.git(person, "checkout", "main")
		r.commit("other", "")
		if r.IntN(3) > 0 {
			r.git(person, "checkout", "integration")
			r.merge([]string{bot, person}[r.IntN(2)], "main", "Merge main")
		} else { // the other way round
			r.git(person, "checkout", "--detach")
			r.merge(person, "integration", "Merge the run")
			r.git(person, "checkout", "-B", "integration")
		}
	default:
		stamp := fmt.Sprintf("%s1/%d/1", job.StampKey, len(r.results))
		r.git(bot, "checkout", "--detach", r.results[r.IntN(len(r.results))])
		r.commit(bot, stamp)
		for range r.IntN(3) {
			if r.IntN(2) == 0 {
				r.commit(bot, stamp)
			} else {
				r.people = append(r.people, r.commit(person, ""))
			}
		}
		r.results = append(r.results, r.git(bot, "rev-parse", "HEAD"))
		r.git(bot, "checkout", "integration")
		r.merge(bot, r.results[len(r.results)-1], "A task\n\n"+skipLine+"Accepted-by: person\n"+stamp)
	}
}

func TestAnyHistoryBecomesLinearWithTheSameFiles(t *testing.T) {
	for seed := range uint64(*histories) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			r := &randomRun{T: t, Rand: rand.New(rand.NewPCG(seed, 0)), dir: t.TempDir()}
			r.git(person, "init", "-b", "main")
			r.commit("other", "")
			r.results = []string{r.git(bot, "rev-parse", "HEAD")}
			r.git(bot, "checkout", "-b", "integration")
			for len(r.results) < 4 || r.IntN(3) > 0 {
				r.act()
			}
			head, base := workflow.Commit(r.git(bot, "rev-parse", "integration")), workflow.Commit(r.git(bot, "rev-parse", "main"))

			store := expect.Must[*repo.Store](t)(repo.Open(t.TempDir(), repo.Options{}))
			defer store.Close()
			mirror := expect.Must[*repo.Mirror](t)(store.Mirror(t.Context(), 1, repo.Remote{URL: r.dir}))
			defer mirror.Release()
			a := &attempt{Worker: &Worker{GitHub: &gh.App{}}, mirror: mirror, author: repo.Identity{Name: bot, Email: "bot@example.com"}}
			linear := func(head workflow.Commit) workflow.Commit {
				expect.NoError(t, mirror.Need(t.Context(), head))
				commits := expect.Must[[]repo.Logged](t)(mirror.Log(t.Context(), head, base))
				return expect.Must[workflow.Commit](t)((&rebase{attempt: a, head: head, base: base}).run(t.Context(), commits))
			}
			tip := linear(head)
			expect.Equal(t, "a second pass", linear(tip), tip)
			expect.NoError(t, mirror.Push(t.Context(), repo.Update{Branch: "linear", New: tip}))

			expect.Equal(t, "the difference in files", r.git(bot, "diff", "integration", "linear"), "")
			expect.Equal(t, "the merges", r.git(bot, "rev-list", "--merges", "main..linear"), "")
			expect.Equal(t, "what it builds on", r.git(bot, "merge-base", "main", "linear"), string(base))
			expect.Lacks(t, "the log", r.git(bot, "log", "-p", "main..linear"), "[skip ci]", "<<<<<<<", "deleted file")
			expect.Equal(t, "the person's commits", strings.Fields(r.git(bot, "log", "--reverse", "--author=^person", "--format=%s", "main..linear")),
				append([]string{}, r.people...))
			for _, subject := range r.people {
				expect.Equal(t, "who added "+subject, r.git(bot, "log", "--format=%an %s", "main..linear", "--", subject), person+" "+subject)
			}
			if own := strings.Fields(r.git(bot, "rev-list", "--author=^sluice", "main..linear")); len(own) > len(r.results)-1+len(r.people) {
				t.Errorf("%d tasks have %d commits", len(r.results)-1, len(own))
			}
		})
	}
}
