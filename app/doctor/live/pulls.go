package live

func tryMergeByPush(t *trial) finding {
	base := t.change(quiet, t.tip)
	head := t.change(quiet, base)
	p := t.pull(t.push("merge-head", head), t.push("merge-base", base))
	t.push("merge-base", t.change(quiet, head))
	return t.await(t.Patience.Merge, func() bool { return t.call("GET "+p.address(""), nil).Get("merged").Bool() }).finding("Marked merged")
}

func tryDraft(t *trial) finding {
	const mutation = `mutation($id: ID!) { convertPullRequestToDraft(input: {pullRequestId: $id}) { pullRequest { isDraft } } }`
	answer := t.graphQL(mutation, t.newPull("draft").Get("node_id").Str)
	if !answer.Get("data.convertPullRequestToDraft.pullRequest.isDraft").Bool() {
		return differs.saw("It is no draft: %s.", quote(answer.Raw))
	}
	return holds.saw("It is a draft.")
}

func tryReviewDecision(t *trial) finding {
	const query = `query($id: ID!) { node(id: $id) { ... on PullRequest { reviewDecision } } }`
	base := t.change(quiet, t.tip)
	branch := t.branch("decision-base")
	p := t.pull(t.push("decision-head", t.change(quiet, base)), t.push("decision-base", base))
	if t.call("GET ~/branches/"+branch, nil).Get("protected").Bool() {
		return untried.saw("A rule covers the doctor's branches. Exempt `sluice-doctor/**/*` from it.")
	}
	answer := t.graphQL(query, p.Get("node_id").Str)
	if decision := answer.Get("data.node.reviewDecision"); answer.Get("errors").Exists() || !decision.Exists() {
		return failed.saw("GitHub answered %s.", quote(answer.Raw))
	} else if decision.Str != "" {
		return differs.saw("It is %s.", quote(decision.Str))
	}
	return holds.saw("It is null before any review. Only a person could add an approval.")
}
