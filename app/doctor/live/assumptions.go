package live

// assumption is one row of the table.
type assumption struct {
	subject, expects string
	try              func(*trial) finding
}

// assumptions are tried in this order. The one about time-outs looks back on all the pushes before it.
var assumptions = []assumption{
	{"A new token", "The API and git take it within 45 s", tryNewToken},
	{"A new branch", "The API shows it within 30 s", tryNewBranch},
	{"A pull request just after its push", "It opens within 30 s", tryEarlyPull},
	{"A new comment", "It is listed within 30 s", tryNewComment},
	{"A review's inline comment", "It is listed within 30 s", tryInlineComment},
	{"A child of a pull request's head is pushed to its base", "It is marked merged within 15 s. If not, Sluice closes it", tryMergeByPush},
	{"A ready pull request", "The App can make it a draft again", tryDraft},
	{"`reviewDecision` with no rule", "It is null", tryReviewDecision},

	{"A new branch that is behind on workflow files", "It is refused for the `workflows` permission. Less strictness is harmless", tryBranchBehind},
	{"The same branch by way of a stub", "It can start on the default branch, and then move to files that another branch has", tryStub},
	{"Push protection", "The refusal says \"Push cannot contain secrets\", with the file and line", tryPushProtection},
	{"A limit on the refs in a push", "The refusal has one of two known wordings", tryRefLimit},
	{"The bot's address", "`ID+SLUG[bot]@users.noreply.github.com` links a commit to the App", tryBotAddress},
	{"A signed commit", "From objects on a ref that is no branch, the API makes a verified commit that git can fetch and push", trySigning(1)},
	{"A signed commit with two parents", "The same", trySigning(2)},

	{"`[skip ci]` on a line of the head's body", "No run starts", tryMarker},
	{"The marker is amended away", "The runs start", tryAmending},
	{"An empty tip with the marker is dropped", "The runs start", tryDropping},
	{"A marker below the head of a push", "The runs start", tryBuriedMarker},
	{"A push to a ref that is no branch", "No run starts", tryRunOnOtherRef},
	{"CI with `pull_request.branches`", "It does not run on a pull request into another branch", tryBranchFilter},

	{"`rules/branches` on a free plan", "A private repository gets 403", tryFreePlan},
	{"`rules/branches` for a branch that does not exist", "It lists the rules", tryRulesAhead},
	{"Pushes under a ruleset", "An unsigned commit, a merge and a force-push get GH013, and a signed commit passes", tryRuledPushes},
	{"Merging under required signatures", "Unsigned commits can't be merged, but the author may squash them", tryRuledMerge},

	{"The delivery log's delay", "An event is there within 15 minutes", tryLogDelay},
	{"An active webhook under `.invalid`", "GitHub takes it, and logs its events", tryInvalidHook},
	{"The log of a host that does not resolve", "It has the payload", tryLoggedPayload},
	{"The log's `status=failure`", "It lists the statuses 400 to 599, and no others", tryFailureFilter},
	{"Re-running all checks", "`check_suite.rerequested` is sent", tryRerun},
	{"Requests with the App's JWT", "They have no hourly limit", tryAppLimit},
	{"A time-out of the check for workflow files", "The push passes within three tries", reviewTimeouts},

	{"Somebody else squashes unsigned commits", "Under required signatures, that is refused", byHand(
		"Require signatures on a branch, open a pull request into it with an unsigned commit, and have another person squash it.")},
	{"A required check", "It is required of people's pull requests and of merge groups too", byHand(
		"Stop Sluice, require `sluice/workflow` and a merge queue, and open a pull request: it should wait for the check.")},
	{"Restricted dismissals", "The App's dismissal of a review is refused", byHand(
		"Restrict who can dismiss reviews, approve a task's pull request while its agent works, and see whether Sluice dismisses that.")},
	{"A tick in a comment's task list", "It arrives as `issue_comment.edited`, from the person who ticked", byHand(
		"Tick a box in a comment of the App's, and read that delivery under \"Advanced\" in the App's settings.")},
}

func byHand(how string) func(*trial) finding {
	return func(*trial) finding { return untried.saw("It needs a person. %s", how) }
}
