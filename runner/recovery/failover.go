package recovery

import (
	"cmp"
	"context"
	"time"

	"sluice/gh"
	"sluice/webhooks"
)

// twoMasters is how long after a fail-over a replica of Sluice may still be storing webhooks in the old master.
const twoMasters = 5 * time.Minute

// period is a time in which Redis may have lost webhooks that Sluice had acknowledged.
type period struct {
	From  time.Time `json:"from"`
	Until time.Time `json:"until"`
}

func (p period) has(at time.Time) bool { return !at.Before(p.From) && !at.After(p.Until) }

// doubtful returns the period whose acknowledged webhooks a redelivery must read, if there is one.
//
// A fail-over takes the last redelivery's record back together with all else. So what was acknowledged before
// the record that is left is still there, however far behind the new master was.
func (r *Recovery) doubtful(last, now progress) period {
	switch {
	case last.History != "" && last.History != now.History:
		r.Log.Warn("Redis has failed over or restarted, so the webhooks that it may have lost are read again", "since", last.At)
		return period{cmp.Or(last.Doubtful.From, last.At.Add(-overlap)), now.At.Add(twoMasters)}
	case last.At.IsZero() && r.Settings.RedisMayLose: // The very first record may be what was lost.
		return period{now.At.Add(-firstLook), now.At}
	case last.Doubtful.Until.Before(last.Deep.Add(-lateness)): // No redelivery reads so far back any more.
		return period{}
	}
	return last.Doubtful
}

// mayBeMissing reports whether the delivery failed, or was acknowledged in the doubtful period.
func (p progress) mayBeMissing(delivery gh.Delivery) bool {
	return delivery.Failed() || p.Doubtful.has(delivery.At)
}

// kept reports whether Redis still knows an acknowledged webhook. The mailbox's own check would not do,
// since a redelivery may send it to another one.
func (r *Recovery) kept(ctx context.Context, event webhooks.Event) (bool, error) {
	message, err := event.Message()
	if err != nil {
		return false, err
	}
	return r.Queue.Remembers(ctx, message)
}
