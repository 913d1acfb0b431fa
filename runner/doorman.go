package runner

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"sluice/gh"
	"sluice/webhooks"
	"sluice/workflow"
)

const (
	// An installation spends requests on so many acts of people who are not known as writers at
	// once, and then on one a minute.
	strangersAtOnce = 20
	strangerEvery   = time.Minute
	// listEvery is how often it then reads a list of writers, of all its repositories together.
	listEvery = 15 * time.Second
)

// doorman keeps a flood from outsiders from using up an installation's rate limit. While one
// lasts, only the people on the repository's list of writers are looked up. Being known lets
// nobody in: it only says who is worth asking GitHub about.
type doorman struct {
	doors sync.Map // by installation
}

type door struct {
	patience *rate.Limiter
	writers  sync.Map // of knownWriter

	listing sync.Mutex
	listed  map[int64]time.Time // by repository
}

type knownWriter struct {
	repo  int64
	login string
}

func (d *doorman) doorOf(repo workflow.Repo) *door {
	found, _ := d.doors.LoadOrStore(repo.Installation, &door{
		patience: rate.NewLimiter(rate.Every(strangerEvery), strangersAtOnce), listed: map[int64]time.Time{},
	})
	return found.(*door)
}

// learn notes what GitHub has said of somebody's rights.
func (d *door) learn(repo workflow.Repo, login string, writer bool) {
	if who := (knownWriter{repo.ID, strings.ToLower(login)}); writer {
		d.writers.Store(who, true)
	} else {
		d.writers.Delete(who)
	}
}

func (d *door) knows(repo workflow.Repo, login string) bool {
	_, known := d.writers.Load(knownWriter{repo.ID, strings.ToLower(login)})
	return known
}

// list learns the repository's writers, unless it has lately. It returns when it last did, and
// when it will again.
func (d *door) list(ctx context.Context, client *gh.Client, repo workflow.Repo, now time.Time) (last, next time.Time, err error) {
	d.listing.Lock()
	defer d.listing.Unlock()
	due := func() time.Time { return d.listed[repo.ID].Add(listEvery * time.Duration(len(d.listed))) }
	if !now.Before(due()) {
		logins, err := client.Writers(ctx)
		if err != nil {
			return last, next, err
		}
		for _, login := range logins {
			d.learn(repo, login, true)
		}
		d.listed[repo.ID] = now
	}
	return d.listed[repo.ID], due(), nil
}

// openToAll lists what anybody can do, as often as they like, that makes Sluice ask GitHub.
var openToAll = []webhooks.Kind{
	webhooks.IssueOpened, webhooks.IssueLabeled, webhooks.IssueEdited, webhooks.Commented, webhooks.Reviewed,
	webhooks.ReviewCommented, webhooks.CheckButton, webhooks.IssueClosed, webhooks.IssueReopened,
}

// passDoorman reports whether to read the webhook now. One that may be a new writer's is sent again later.
func (r *reading) passDoorman(ctx context.Context) (bool, error) {
	hook := r.hook
	if !slices.Contains(openToAll, hook.Kind) || hook.Sender.Login == "" || hook.Sender.Bot {
		return true, nil
	}
	worth, wait, err := r.worthAsking(ctx, hook.Sender.Login, hook.At)
	if wait > 0 {
		r.sendAfter(wait, r.letterOf(hook))
	}
	return worth, err
}

// worthAsking reports whether to spend requests on what somebody did at the given time. If not,
// and the list is older than the act, they may have become a writer in between: the act is then
// to be put before the doorman again after the wait.
func (r *reading) worthAsking(ctx context.Context, login string, acted time.Time) (worth bool, wait time.Duration, err error) {
	repo, now := r.issue.Repo, r.GitHub.Now()
	door := r.doorman.doorOf(repo)
	if door.knows(repo, login) || door.patience.Allow() {
		return true, 0, nil
	}
	last, next, err := door.list(ctx, r.client, repo, now)
	worth = door.knows(repo, login)
	if err == nil && !worth && !acted.Before(last.Truncate(time.Second)) {
		wait = next.Add(time.Second).Sub(now)
	}
	return worth, wait, err
}
