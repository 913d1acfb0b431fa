package job

import (
	"reflect"
	"slices"
)

// Kinds is the one list of the kinds of job. Tests check that each has a function in runner/jobs,
// and that its outcome has a rule. The names are stored, so they never change.
var Kinds = []Spec{
	spec[Begin, Begun]("begin", RunBranches, Quick),
	spec[Prepare, Prepared]("prepare", TaskBranch, Quick),
	spec[Work, Worked]("work", TaskBranch, OnWorker),
	spec[PrepareAhead, PreparedAhead]("prepare-ahead", TaskDraft, Quick),
	spec[WorkAhead, WorkedAhead]("work-ahead", TaskDraft, OnSpareWorker),
	spec[Adopt, Worked]("adopt", TaskBranch, Quick),
	spec[UpdateTask, TaskUpdated]("update-task", TaskBranch, OnWorker),
	spec[RollBack, RolledBack]("roll-back", TaskBranch, Quick),
	spec[ListChanges, ChangesListed]("list-changes", NoBranch, Quick),
	spec[Land, Landed]("land", RunBranches, Quick),
	spec[Linearize, Linearized]("linearize", RunBranches, Quick),
	spec[ReleaseCI, CIReleased]("release-ci", TaskBranch, Quick),
	spec[ReadPull, PullRead]("read-pull", TaskBranch, Quick),
	spec[Append, Appended]("append", RunBranches, Quick),
	spec[Resolve, Resolved]("resolve", NoBranch, OnWorker),
	spec[Consult, Consulted]("consult", NoBranch, OnWorker),
	spec[WritePlan, PlanWritten]("write-plan", NoBranch, OnWorker),
	spec[Probe, Probed]("probe", NoBranch, Quick),
	spec[Verify, Verified]("verify", NoBranch, OnWorker),
	spec[ReadCI, CIRead]("read-ci", NoBranch, Quick),
	spec[ReadReviews, ReviewsRead]("read-reviews", NoBranch, Quick),
	spec[ReadIssue, IssueRead]("read-issue", NoBranch, Quick),
	spec[FindOwners, OwnersFound]("find-owners", NoBranch, Quick),
	spec[DeleteBlobs, Done]("delete-blobs", NoBranch, Quick),
	spec[CleanUp, CleanedUp]("clean-up", RunBranches, Quick),
}

// Kind is the name of a kind of job.
type Kind string

func (k Kind) spec() Spec {
	return Kinds[slices.IndexFunc(Kinds, func(s Spec) bool { return s.Kind == k })]
}

// Locks says which branches a job of this kind may move.
func (k Kind) Locks() Lock { return k.spec().Locks }

// NeedsWorker reports whether a job of this kind takes one of the server's workers.
func (k Kind) NeedsWorker() bool { return k.Lane() != Quick }

// Lane says what a job of this kind waits for.
func (k Kind) Lane() Lane { return k.spec().Lane }

// Outcome returns an outcome of this kind that has nothing but the result.
func (k Kind) Outcome(result Result) Outcome {
	outcome := reflect.New(k.spec().Outcome).Elem()
	outcome.FieldByName("Result").Set(reflect.ValueOf(result))
	return outcome.Interface().(Outcome)
}

// Spec describes a kind of job.
type Spec struct {
	Kind             Kind
	Request, Outcome reflect.Type
	Locks            Lock
	Lane             Lane
}

func spec[R Request, O Outcome](kind Kind, locks Lock, lane Lane) Spec {
	return Spec{kind, reflect.TypeFor[R](), reflect.TypeFor[O](), locks, lane}
}

// Lock says which branches a job may move. The rules start no other job on those meanwhile.
type Lock int

// The locks.
const (
	NoBranch Lock = iota
	TaskBranch
	RunBranches
	TaskDraft // the commits of a task's work ahead, which are on no branch
)

// Lane says what a job waits for before it starts.
type Lane int

// The lanes.
const (
	Quick         Lane = iota // it uses only git and GitHub
	OnWorker                  // it runs an agent or a command, and so takes one of the server's workers
	OnSpareWorker             // likewise, but only one that nothing else wants
)

// KindOf returns a request's kind.
func KindOf(request Request) Kind { return kindOf(reflect.TypeOf(request)) }

// KindFor returns the kind whose requests have that type.
func KindFor[R Request]() Kind { return kindOf(reflect.TypeFor[R]()) }

func kindOf(request reflect.Type) Kind {
	at := slices.IndexFunc(Kinds, func(s Spec) bool { return s.Request == request })
	if at < 0 {
		panic(request.String() + " is missing from job.Kinds")
	}
	return Kinds[at].Kind
}
