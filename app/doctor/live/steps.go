package live

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

const (
	heads        = "refs/heads/"
	branchFolder = "sluice-doctor/"
	// file is the only one that the tries write.
	file = "sluice-doctor.txt"

	loud  = "Try an assumption"
	quiet = loud + "\n\n[skip ci]\n\nThe marker is on a line of the body."

	checkTimedOut = "Unable to determine if workflow"
	pushTries     = 3
)

// commit is a commit's id.
type commit string

func (s *session) branch(name string) string { return branchFolder + s.id + "/" + name }

// otherRef is a ref that is neither a branch nor a tag.
func (s *session) otherRef(name string) string { return "refs/sluice/doctor-" + s.id + "/" + name }

// draft is a commit to be made. With no content it changes nothing.
type draft struct {
	message, content string
	email            string
	parents          []commit
}

func (t *trial) write(d draft) commit {
	if d.email == "" {
		d.email = "doctor@sluice.invalid"
	}
	var script strings.Builder
	fmt.Fprintf(&script, "commit refs/draft\nmark :1\ncommitter Sluice <%s> %d +0000\n", d.email, time.Now().Unix())
	fmt.Fprintf(&script, "data %d\n%s\nfrom %s\n", len(d.message)+len("\n"), d.message, d.parents[0])
	for _, parent := range d.parents[1:] {
		fmt.Fprintln(&script, "merge", parent)
	}
	if d.content != "" {
		fmt.Fprintf(&script, "M 100644 inline %s\ndata %d\n%s\n", file, len(d.content)+len("\n"), d.content)
	}
	return commit(t.feedGit(script.String()+"\nget-mark :1\n", "fast-import", "--quiet", "--force"))
}

// change makes a commit that is like no other.
func (t *trial) change(message string, parents ...commit) commit {
	return t.write(draft{message: message, content: rand.Text(), parents: parents})
}

// pushTally counts the pushes, and those among them whose check for workflow files timed out.
type pushTally struct{ all, passedLater, neverPassed int }

// tryPush returns GitHub's refusal, if any. Like Sluice, it repeats a push whose check has timed out.
func (t *trial) tryPush(refspecs ...string) (refused refusal) {
	t.pushes.all++
	for try := range pushTries {
		refused = t.tryGit(t.token, append([]string{"push", "--quiet", "--force", "--atomic", t.clone.url}, refspecs...)...)
		if refused.says(checkTimedOut) {
			continue
		}
		if try > 0 && t.err == nil {
			t.pushes.passedLater++
		}
		if refused != "" && !refused.says("[remote rejected]") && !refused.says("[remote failure]") {
			t.fail(refused) // GitHub was not reached.
		}
		return refused
	}
	t.pushes.neverPassed++
	t.fail(refused)
	return refused
}

// onto is the refspec that puts one of the session's branches at a commit.
func (s *session) onto(name string, c commit) string { return string(c) + ":" + heads + s.branch(name) }

// push returns the branch's whole name.
func (t *trial) push(name string, c commit) string {
	if refused := t.tryPush(t.onto(name, c)); refused != "" {
		t.fail(refused)
	}
	return t.branch(name)
}

// pull is a pull request that the session has opened.
type pull struct {
	gjson.Result
	opened  wait
	refusal reply // the last one before it opened
}

func (p pull) address(tail string) string { return fmt.Sprint("~/pulls/", p.Get("number").Int(), tail) }

// tryPull asks again while GitHub may have yet to see the branches.
func (t *trial) tryPull(head, base string) (p pull) {
	p.opened = t.await(t.Patience.Lag, func() bool {
		r := t.send(t.token, "POST ~/pulls", fields{"head": head, "base": base, "title": "sluice doctor: " + head})
		if r.status == http.StatusUnprocessableEntity {
			p.refusal = r
			return false
		}
		if p.Result = t.must(r); r.ok() {
			t.pulls = append(t.pulls, p.Get("number").Int())
		}
		return true
	})
	return p
}

func (t *trial) pull(head, base string) pull {
	p := t.tryPull(head, base)
	if !p.opened.met {
		t.must(p.refusal)
	}
	return p
}

// newPull opens a pull request that starts no CI.
func (t *trial) newPull(name string) pull {
	return t.pull(t.push(name, t.change(quiet, t.tip)), t.defaultBranch())
}

func (t *trial) rulesOn(branch string) reply {
	return t.send(t.token, "GET ~/rules/branches/"+url.PathEscape(branch)+"?per_page=100", nil)
}

// listHas reports whether a list has an entry with that value in a field.
func listHas(list gjson.Result, field, value string) bool {
	return list.Get(fmt.Sprintf("#(%s==%q)", field, value)).Exists()
}
