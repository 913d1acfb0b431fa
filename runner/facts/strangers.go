package facts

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

// strangers keeps a flood from outsiders from using up an installation's rate limit. While one
// lasts, only the people on the repository's list of writers are looked up. Being known lets
// nobody in: it only says who is worth asking GitHub about.
type strangers struct {
	limit   *rate.Limiter
	writers sync.Map // of knownWriter

	listing sync.Mutex
	listed  map[int64]time.Time // by repository
}

type knownWriter struct {
	repo  int64
	login string
}

func (f *Fetcher) strangersOf(repo workflow.Repo) *strangers {
	found, _ := f.strangers.LoadOrStore(repo.Installation, &strangers{
		limit: rate.NewLimiter(rate.Every(strangerEvery), strangersAtOnce), listed: map[int64]time.Time{},
	})
	return found.(*strangers)
}

// learn records what GitHub has said of somebody's rights.
func (s *strangers) learn(repo workflow.Repo, login string, writer bool) {
	if who := (knownWriter{repo.ID, strings.ToLower(login)}); writer {
		s.writers.Store(who, true)
	} else {
		s.writers.Delete(who)
	}
}

func (s *strangers) knows(repo workflow.Repo, login string) bool {
	_, known := s.writers.Load(knownWriter{repo.ID, strings.ToLower(login)})
	return known
}

// list learns the repository's writers, unless it has lately. It returns when it last did, and
// when it will again.
func (s *strangers) list(ctx context.Context, client *gh.Client, repo workflow.Repo, now time.Time) (last, next time.Time, err error) {
	s.listing.Lock()
	defer s.listing.Unlock()
	due := func() time.Time { return s.listed[repo.ID].Add(listEvery * time.Duration(len(s.listed))) }
	if !now.Before(due()) {
		logins, err := client.Writers(ctx)
		if err != nil {
			return last, next, err
		}
		for _, login := range logins {
			s.learn(repo, login, true)
		}
		s.listed[repo.ID] = now
	}
	return s.listed[repo.ID], due(), nil
}

// openToAll lists what anybody can do, as often as they like, that makes Sluice ask GitHub.
var openToAll = []webhooks.Kind{
	webhooks.IssueOpened, webhooks.IssueLabeled, webhooks.IssueEdited, webhooks.Commented, webhooks.Reviewed,
	webhooks.ReviewCommented, webhooks.CheckButton, webhooks.IssueClosed, webhooks.IssueReopened,
}

// admit reports whether to spend requests on the webhook now. One that may be a new writer's is sent again later.
func (l *lookup) admit(ctx context.Context, hook Hook) (bool, error) {
	if !slices.Contains(openToAll, hook.Kind) || hook.Sender.Login == "" || hook.Sender.Bot {
		return true, nil
	}
	worth, wait, err := l.worthAsking(ctx, hook.Sender.Login, hook.At)
	if wait > 0 {
		l.send(hook, wait)
	}
	return worth, err
}

// worthAsking reports whether to spend requests on what somebody did at the given time. If not,
// and the list is older than the act, they may have become a writer in between: the act is then
// to be tried again after the wait.
func (l *lookup) worthAsking(ctx context.Context, login string, acted time.Time) (worth bool, wait time.Duration, err error) {
	repo, now := l.issue.Repo, l.GitHub.Now()
	strangers := l.strangersOf(repo)
	if strangers.knows(repo, login) || strangers.limit.Allow() {
		return true, 0, nil
	}
	last, next, err := strangers.list(ctx, l.client, repo, now)
	worth = strangers.knows(repo, login)
	if err == nil && !worth && !acted.Before(last.Truncate(time.Second)) {
		wait = next.Add(time.Second).Sub(now)
	}
	return worth, wait, err
}
