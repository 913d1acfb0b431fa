package live

import (
	"crypto/rand"
	"fmt"
	"net/url"
	"strings"
)

const workflowsFolder = ".github/workflows"

// workflowsAt is the id of a commit's folder of workflows, or "" if it has none.
func (t *trial) workflowsAt(c commit) string {
	return t.git("ls-tree", "--object-only", string(c), workflowsFolder)
}

// withOldWorkflows tries something with a commit whose workflow files are an earlier state of the default
// branch's, and which another branch still has. The App can't make that, so a person must have.
func (t *trial) withOldWorkflows(try func(commit) finding) finding {
	if t.permission("workflows") == "write" {
		return untried.saw("The App has the `workflows` permission. Use one that has only those of app.yml.")
	}
	for tip := range strings.FieldsSeq(t.git("for-each-ref", "--format=%(objectname)", "--merged="+string(t.tip), heads)) {
		if old := t.workflowsAt(commit(tip)); old != "" && old != t.workflowsAt(t.tip) {
			return try(commit(tip))
		}
	}
	return untried.saw("No branch is behind on workflow files. Add a workflow, make a branch, and then edit the workflow on the default branch.")
}

func tryBranchBehind(t *trial) finding {
	return t.withOldWorkflows(func(old commit) finding {
		other := "A ref that is no branch was accepted."
		if t.tryPush(string(t.change(quiet, old))+":"+t.otherRef("behind")) != "" {
			other = "A ref that is no branch was refused."
		}
		switch refused := t.tryPush(t.onto("behind", t.change(quiet, old))); {
		case refused == "":
			return differs.saw("Accepted, so Sluice needs no stub here. %s", other)
		case refused.says("`workflows` permission"):
			return holds.saw("Refused for the permission. %s", other)
		default:
			return differs.saw("Refused in other words: %v.", refused)
		}
	})
}

func tryStub(t *trial) finding {
	return t.withOldWorkflows(func(old commit) finding {
		t.push("stub", t.write(draft{message: quiet, parents: []commit{t.tip}}))
		if refused := t.tryPush(t.onto("stub", t.change(quiet, old))); refused != "" {
			return differs.saw("The move was refused: %v.", refused)
		}
		return holds.saw("Both pushes passed.")
	})
}

func tryPushProtection(t *trial) finding {
	key := "sk_live_" + rand.Text()[:12] + strings.ToLower(rand.Text()[:12])
	leak := t.write(draft{message: quiet, content: "This key is made up.\nSTRIPE_KEY=" + key, parents: []commit{t.tip}})
	switch refused := t.tryPush(t.onto("key", leak)); {
	case refused == "":
		return untried.saw("A made-up key was let through. Turn push protection on in the repository's security settings.")
	case refused.says("Push cannot contain secrets") && refused.says("path: "+file+":2"):
		return holds.saw("Refused, with the file and line.")
	default:
		return differs.saw("Refused in other words: %v.", refused)
	}
}

func tryRefLimit(t *trial) finding {
	c := t.change(quiet, t.tip)
	t.push("limit", c) // If one ref passes, a refusal of three is about their number.
	switch refused := t.tryPush(t.onto("limit-1", c), t.onto("limit-2", c), t.onto("limit-3", c)); {
	case refused == "":
		return untried.saw("Three refs passed. In the repository's settings, limit a push to 2 branches and tags.")
	case refused.says("can not update more than"):
		return holds.saw("Refused in the newer words.")
	case refused.says("do not allow pushes"):
		return holds.saw("Refused in the older words.")
	default:
		return differs.saw("Refused in other words: %v.", refused)
	}
}

func tryBotAddress(t *trial) finding {
	login := t.installation.Get("app_slug").Str + "[bot]"
	id := t.call("GET /users/"+url.PathEscape(login), nil).Get("id").Int()
	shortForm := login + "@users.noreply.github.com"
	short := t.write(draft{message: quiet, email: shortForm, parents: []commit{t.tip}})
	long := t.write(draft{message: quiet, email: fmt.Sprint(id, "+", shortForm), parents: []commit{short}})
	t.push("address", long)
	linked := func(c commit) bool {
		var r reply
		t.await(t.Patience.Lag, func() bool { r = t.send(t.token, "GET ~/commits/"+string(c), nil); return r.ok() })
		return t.must(r).Get("author.login").Str == login
	}
	words := map[bool]string{true: "linked", false: "not linked"}
	withID := linked(long)
	return map[bool]verdict{true: holds, false: differs}[withID].saw("With the id it is %s, and without it %s.", words[withID], words[linked(short)])
}

func reviewTimeouts(t *trial) finding {
	switch tally := t.pushes; {
	case tally.neverPassed > 0:
		return differs.saw("%d of %d pushes timed out every time.", tally.neverPassed, tally.all)
	case tally.passedLater > 0:
		return holds.saw("%d of %d pushes timed out, and got an answer when repeated.", tally.passedLater, tally.all)
	default:
		return untried.saw("None of %d pushes timed out, and nothing can provoke that. It is reported of large repositories.", tally.all)
	}
}
