// Package workflow holds the values that all of Sluice's core shares: commits, costs, forms, holds and decisions.
//
// The core decides what happens, and does none of it. Its one entry is rules.Step, which takes one [Event],
// changes a state.Issue, and returns the [Effect]s that must follow. It does no I/O and reads no clock. Events may
// come twice or late, so every rule must allow for both.
//
// Its parts are the packages below this one. Package plan is what a person submitted, and state is how far that
// has come. Package event lists what can happen, effect what can be asked for, and job the work that is asked for
// and then reported on. Package command parses slash commands, act says what a comment, a review or a button
// means, and prompt writes what agents are told. Package rules ties them together.
package workflow

// Event is something that happened: a person's act, news from GitHub, or a job's outcome.
type Event interface{ IsEvent() }

// Effect is something for the caller to do. Each can be repeated without harm.
type Effect interface{ IsEffect() }
