package live

import (
	"fmt"
	"net/http"
)

// awaitToken also returns the last refusal.
func (t *trial) awaitToken(token string) (known wait, last string) {
	known = t.await(t.Patience.Token, func() bool {
		if r := t.send(token, "GET ~", nil); !r.ok() {
			last = r.String()
			return false
		}
		refused := t.tryGit(token, "ls-remote", t.clone.url, "HEAD")
		if refused != "" {
			last = quote(string(refused))
		}
		return refused == ""
	})
	return known, last
}

// after adds the refusal that was met on the way, if any was.
func (f finding) after(w wait, refusal string) finding {
	if w.late || !w.met {
		f.seen += " The last refusal: " + refusal + "."
	}
	return f
}

func tryNewToken(t *trial) finding {
	token, _ := t.mint()
	known, refusal := t.awaitToken(token)
	return known.finding("Taken").after(known, refusal)
}

func tryNewBranch(t *trial) finding {
	c := t.change(quiet, t.tip)
	branch := t.push("new", c)
	return t.await(t.Patience.Lag, func() bool {
		r := t.send(t.token, "GET ~/git/ref/heads/"+branch, nil)
		return r.status != http.StatusNotFound && t.must(r).Get("object.sha").Str == string(c)
	}).finding("Shown")
}

func tryEarlyPull(t *trial) finding {
	p := t.tryPull(t.push("early", t.change(quiet, t.tip)), t.defaultBranch())
	return p.opened.finding("Opened").after(p.opened, p.refusal.String())
}

func (t *trial) awaitListed(list, body string) finding {
	return t.await(t.Patience.Lag, func() bool { return listHas(t.call("GET "+list, nil), "body", body) }).finding("Listed")
}

func tryNewComment(t *trial) finding {
	const body = "A comment."
	comments := fmt.Sprintf("~/issues/%d/comments", t.newPull("comment").Get("number").Int())
	t.call("POST "+comments, fields{"body": body})
	return t.awaitListed(comments, body)
}

func tryInlineComment(t *trial) finding {
	const body = "An inline comment."
	p := t.newPull("review")
	t.call("POST "+p.address("/reviews"), fields{"event": "COMMENT", "body": "A review.", "comments": []fields{{"path": file, "line": 1, "body": body}}})
	return t.awaitListed(p.address("/comments"), body)
}
