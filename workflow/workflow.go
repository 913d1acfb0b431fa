package workflow

// Event is something that happened: a person's act, news from GitHub, or a job's outcome.
type Event interface{ IsEvent() }

// Effect is something for the caller to do. Each can be repeated without harm.
type Effect interface{ IsEffect() }
