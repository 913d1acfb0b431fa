package live

import (
	"fmt"
	"net/http"
	"strings"
)

// trySign has GitHub make a local commit again, as Sluice does. It says which step was refused, if one was.
func (t *trial) trySign(local commit) (signed commit, obstacle string) {
	ref := t.otherRef(string(local)[:min(len(local), 12)])
	if refused := t.tryPush(string(local) + ":" + ref); refused != "" {
		return "", fmt.Sprintf("The ref was refused: %v", refused)
	}
	request := fields{
		"message": quiet, "tree": t.git("rev-parse", string(local)+"^{tree}"), "parents": strings.Fields(t.git("rev-parse", string(local)+"^@")),
	}
	var made reply
	t.await(t.Patience.Lag, func() bool {
		made = t.send(t.token, "POST ~/git/commits", request)
		return made.status != http.StatusUnprocessableEntity // The objects may have yet to show.
	})
	if !made.ok() {
		return "", fmt.Sprintf("The commit was refused with %s", made)
	} else if !made.Get("verification.verified").Bool() {
		return "", "The commit is not verified: " + quote(made.Get("verification.reason").Str)
	}
	signed = commit(made.Get("sha").Str)
	var refused refusal
	if !t.await(t.Patience.Lag, func() bool {
		refused = t.tryGit(t.token, "fetch", "--quiet", "--no-tags", "--", t.clone.url, string(signed))
		return refused == ""
	}).met {
		return "", fmt.Sprintf("The commit can't be fetched by its id: %v", refused)
	}
	if refused := t.tryPush(":" + ref); refused != "" {
		return "", fmt.Sprintf("The ref can't be deleted: %v", refused)
	}
	return signed, ""
}

func (t *trial) sign(local commit) commit {
	signed, obstacle := t.trySign(local)
	if obstacle != "" {
		t.fail(fmt.Errorf("signing failed. %s", obstacle))
	}
	return signed
}

func trySigning(parents int) func(*trial) finding {
	return func(t *trial) finding {
		var from []commit
		for range parents {
			from = append(from, t.change(quiet, t.tip))
		}
		local := t.change(quiet, from...)
		signed, obstacle := t.trySign(local)
		if obstacle != "" {
			return differs.saw("%s.", obstacle)
		}
		shape := func(c commit) string { return t.git("log", "-1", "--format=%T %P", string(c)) }
		if shape(signed) != shape(local) {
			return differs.saw("The verified commit has other files or parents.")
		}
		t.push(fmt.Sprint("signed-", parents), signed)
		return holds.saw("Verified, fetched and pushed, with the same files and parents.")
	}
}
