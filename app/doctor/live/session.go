package live

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"sluice/lists"
)

// A scratch repository has no more than this.
const mostCommits, mostBranches = 20, 10

var repoName = regexp.MustCompile(`^[\w-]+/[\w.-]*[\w-][\w.-]*$`)

// session is what all the tries share.
type session struct {
	Doctor
	api          *api
	clone        *clone
	id           string // in the name of every ref that it makes
	installation gjson.Result
	repo         gjson.Result
	token        string
	expires      time.Time
	tip          commit // of the default branch

	secrets []string // every token so far
	pulls   []int64
	pushes  pushTally
	events  []event       // for which the repository's workflows run; nil until that is known
	entry   *loggedChange // nil until the log has been watched
}

// open makes sure that the repository is one to try things on. It only reads.
func open(ctx context.Context, d Doctor, dir string) (*session, error) {
	if d.Repo = strings.TrimSpace(d.Repo); !repoName.MatchString(d.Repo) {
		return nil, fmt.Errorf("--live takes a repository as OWNER/REPO, not %q", d.Repo)
	}
	api, err := newAPI(d.GitHub, d.Repo)
	if err != nil {
		return nil, err
	}
	s := &session{Doctor: d, api: api, id: strings.ToLower(rand.Text()[:8]), clone: &clone{dir: dir, url: d.GitHub.WebURL + "/" + d.Repo + ".git"}}
	t := &trial{session: s, ctx: ctx}
	for _, step := range []func() error{t.signIn, t.checkScratch, t.checkDeletion, t.fetchBranches} {
		if err := step(); t.err != nil {
			return nil, fmt.Errorf("can't use %s: %w", d.Repo, t.err)
		} else if err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (t *trial) signIn() error {
	found := t.send(asApp, "GET ~/installation", nil)
	switch t.installation = found.Result; {
	case found.status == http.StatusNotFound:
		return fmt.Errorf("the App is not installed on %s, or there is no such repository", t.Repo)
	case found.status == http.StatusMovedPermanently:
		return fmt.Errorf("%s has been renamed or moved: give its present name", t.Repo)
	case !found.ok():
		return fmt.Errorf("GitHub refuses the App with %s: run `sluice doctor`", found)
	case t.permission("contents") != "write" || t.permission("pull_requests") != "write":
		return fmt.Errorf("the App may not write the contents and pull requests of %s: run `sluice doctor`", t.Repo)
	}
	t.renewToken()
	t.repo = t.call("GET ~", nil)
	return nil
}

func (s *session) permission(name string) string {
	return s.installation.Get("permissions." + name).Str
}

func (s *session) defaultBranch() string { return s.repo.Get("default_branch").Str }

// mint makes a token that can change no other repository.
func (t *trial) mint() (token string, expires time.Time) {
	_, name, _ := strings.Cut(t.Repo, "/")
	address := fmt.Sprintf("POST /app/installations/%d/access_tokens", t.installation.Get("id").Int())
	minted := t.must(t.send(asApp, address, fields{"repositories": []string{name}}))
	if token = minted.Get("token").Str; token != "" {
		t.secrets = append(t.secrets, token, basicAuth(token))
	}
	return token, minted.Get("expires_at").Time()
}

// renewToken sees to it that the session's token outlasts the longest try.
func (t *trial) renewToken() {
	if time.Until(t.expires) > t.Patience.Log+5*time.Minute {
		return
	}
	token, expires := t.mint()
	if known, refusal := t.awaitToken(token); known.met && t.err == nil {
		t.token, t.expires = token, expires
	} else {
		t.fail(fmt.Errorf("GitHub still refuses the App's new token after %s: %s", known, refusal))
	}
}

func (t *trial) checkScratch() error {
	commits := t.send(t.token, fmt.Sprint("GET ~/commits?per_page=", mostCommits+1), nil)
	if commits.status == http.StatusConflict {
		return errors.New(t.Repo + " is empty: give it a first commit, such as a README")
	}
	isPeoples := func(branch gjson.Result) bool { return !strings.HasPrefix(branch.Get("name").Str, branchFolder) }
	var signs []string
	for _, sign := range []struct {
		count, most int64
		words       string
	}{
		{t.must(commits).Get("#").Int(), mostCommits, fmt.Sprintf("more than %d commits", mostCommits)},
		{int64(len(lists.Keep(t.call("GET ~/branches?per_page=100", nil).Array(), isPeoples))), mostBranches, fmt.Sprintf("more than %d branches", mostBranches)},
		{t.repo.Get("stargazers_count").Int(), 0, "stars"},
		{t.repo.Get("forks_count").Int(), 0, "forks"},
	} {
		if sign.count > sign.most {
			signs = append(signs, sign.words)
		}
	}
	if len(signs) > 0 {
		return fmt.Errorf("%s has %s, so it does not look like a scratch repository. The tries would start its CI, notify its watchers "+
			"and leave closed pull requests for good. Make a new repository, as docs/doctor-live.md says", t.Repo, strings.Join(signs, " and "))
	}
	return nil
}

func (t *trial) checkDeletion() error {
	if t.ruledBy("any", "deletion") || t.ruledBy("ruled", "deletion") {
		return fmt.Errorf("a ruleset of %s restricts deletions under %s, so the branches could not be cleaned up: lift that rule", t.Repo, branchFolder)
	}
	return nil
}

func (t *trial) fetchBranches() error {
	t.git("init", "--quiet", "--bare", "--template=")
	t.git("fetch", "--quiet", "--no-tags", t.clone.url, heads+"*:"+heads+"*")
	t.tip = commit(t.git("rev-parse", "--verify", heads+t.defaultBranch()))
	return nil
}
