package migrate

// This file says how each kind of body differs between the formats. Each function gets format 1 and
// returns format 2. It may change and return a map that it is given, but must not change any bytes
// or its issue. It must give the same result every time. An error refuses the upgrade before
// anything has changed, except for a set-aside message, which then stays as it is.

// fields is the state of a mailbox, or the checkpoints of a job.
type fields = map[string][]byte

// issue is what format 1 has of the issue that a body belongs to. Its state has no field "issue" if
// the thread is a pull request, a repository, or an issue that Sluice has not seen yet. It is
// wholly empty for a webhook that an older replica stores after the upgrade.
type issue struct {
	state    fields
	jobs     []job    // in flight, by id
	messages [][]byte // not handled yet, oldest first, among them the outcomes of finished jobs
}

// job is a job in flight.
type job struct {
	id, lane    string
	body        []byte
	checkpoints fields
	signals     [][]byte
	lease       map[string]string
}

// mailboxName renames a mailbox: thread/REPO/NUMBER, display/REPO/NUMBER, line/REPO/QUEUE,
// config/REPO, recovery/sweep, recovery/reconcile or unhandled/ID.
func mailboxName(name string) string { return name }

// threadState converts the fields that any thread may have, such as a pull request's owner, bookmarks,
// and a repository's watches and progress.
func threadState(state fields) (fields, error) { return state, nil }

// issueState converts an issue's whole state, after threadState: issue, run/N, plan/N and task/N/INDEX.
func issueState(state fields, _ issue) (fields, error) { return state, nil }

// displayState converts the record of what has been written to GitHub for an issue.
func displayState(state fields, _ issue) (fields, error) { return state, nil }

// queueState converts a queue of workflows, which has the fields line and gathered.
func queueState(state fields) (fields, error) { return state, nil }

// recoveryState converts the progress of the redelivery or the reconcile.
func recoveryState(state fields) (fields, error) { return state, nil }

// threadMessage converts a message to a thread, whether it waits, is a timer, reports a job's delay or is set aside.
func threadMessage(body []byte, _ issue) ([]byte, error) { return body, nil }

// displayMessage converts a request to redraw an issue.
func displayMessage(body []byte, _ issue) ([]byte, error) { return body, nil }

// queueMessage converts an arrival, a departure or a queue's timer.
func queueMessage(body []byte) ([]byte, error) { return body, nil }

// configMessage converts a request to check a pull request's settings.
func configMessage(body []byte) ([]byte, error) { return body, nil }

// recoveryMessage converts one of the words "time" and "now", which are not JSON.
func recoveryMessage(body []byte) ([]byte, error) { return body, nil }

// unhandledRecord converts the record of a set-aside message, whose "from" and "body" are in format 2 already.
func unhandledRecord(record []byte) ([]byte, error) { return record, nil }

// jobBody converts a job. A reply's id must stay, since the marker in its comment holds it.
func jobBody(old job, _ issue) (id, lane string, body []byte, err error) {
	return old.id, old.lane, old.body, nil
}

// jobCheckpoints converts what a job has recorded for its later attempts.
func jobCheckpoints(checkpoints fields, _ job, _ issue) (fields, error) { return checkpoints, nil }

// jobSignal converts a signal that was sent to a job.
func jobSignal(body []byte, _ job, _ issue) ([]byte, error) { return body, nil }
