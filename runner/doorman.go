package runner

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"sluice/gh"
	"sluice/workflow"
)

// An installation spends requests on so many acts of people without write access at once, and
// then on one a minute.
const (
	strangersAtOnce = 20
	strangerEvery   = time.Minute
)

// doorman keeps a flood from outsiders from using up an installation's rate limit. While one
// lasts, only the people on the repository's list of writers are looked up. The list lets nobody
// in: it only says who is worth asking GitHub about.
type doorman struct {
	mu       sync.Mutex
	patience map[int64]*rate.Limiter // by installation
	lists    map[int64]writerList    // by repository
}

type writerList struct {
	logins []string
	at     time.Time
}

func (d *doorman) patienceOf(repo workflow.Repo) *rate.Limiter {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.patience == nil {
		d.patience, d.lists = map[int64]*rate.Limiter{}, map[int64]writerList{}
	}
	if d.patience[repo.Installation] == nil {
		d.patience[repo.Installation] = rate.NewLimiter(rate.Every(strangerEvery), strangersAtOnce)
	}
	return d.patience[repo.Installation]
}

// turnedAway counts an act by somebody who proved to be no writer.
func (d *doorman) turnedAway(repo workflow.Repo) { d.patienceOf(repo).Allow() }

// worthAsking reports whether to look up the rights of somebody who acted at the given time.
// If not, and the list is older than the act, they may have become a writer in between: the
// act is then to be put before it again after the wait.
func (d *doorman) worthAsking(ctx context.Context, client *gh.Client, repo workflow.Repo, login string, acted, now time.Time) (worth bool, wait time.Duration, err error) {
	if d.patienceOf(repo).Tokens() >= 1 {
		return true, 0, nil
	}
	d.mu.Lock()
	list := d.lists[repo.ID]
	d.mu.Unlock()
	if now.Sub(list.at) >= strangerEvery {
		if list.logins, err = client.Writers(ctx); err != nil {
			return false, 0, err
		}
		list.at = now
		d.mu.Lock()
		d.lists[repo.ID] = list
		d.mu.Unlock()
	}
	if worth = slices.Contains(list.logins, strings.ToLower(login)); !worth && !acted.Before(list.at.Truncate(time.Second)) {
		wait = list.at.Add(strangerEvery + time.Second).Sub(now)
	}
	return worth, wait, nil
}
