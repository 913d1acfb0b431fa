package live

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

const cleanUpRounds = 5

// cleanUp goes on past a failure, so that one stubborn ref does not keep the others. Its error names what is left.
func (s *session) cleanUp(ctx context.Context) error {
	var refs []string
	var last error
	succeeds := func(do func(*trial)) bool {
		t := &trial{session: s, ctx: ctx}
		if do(t); t.err != nil {
			last = t.err
		}
		return t.err == nil
	}
	succeeds((*trial).renewToken) // If not, the old one may still do.
	for range cleanUpRounds {
		s.pulls = slices.DeleteFunc(s.pulls, func(number int64) bool { return succeeds(func(t *trial) { t.close(number) }) })
		refs = []string{heads + s.branch("*"), s.otherRef("*")}
		if succeeds(func(t *trial) { refs = t.refsLike(refs) }) {
			refs = slices.DeleteFunc(refs, func(ref string) bool {
				return succeeds(func(t *trial) { t.call("DELETE ~/git/"+ref, nil) }) ||
					succeeds(func(t *trial) { t.git("push", "--quiet", t.clone.url, ":"+ref) })
			})
		}
		if len(refs)+len(s.pulls) == 0 {
			return nil
		}
	}
	for _, number := range s.pulls {
		refs = append(refs, fmt.Sprint("pull request #", number))
	}
	return fmt.Errorf("please remove by hand what is left in %s: %s (%s)", s.Repo, strings.Join(refs, ", "), s.scrub(last.Error()))
}

// refsLike asks git, which is never behind, and so also finds a ref whose push seemed to fail. If it can't, it returns the patterns.
func (t *trial) refsLike(patterns []string) (refs []string) {
	for line := range strings.Lines(t.git(append([]string{"ls-remote", t.clone.url}, patterns...)...)) {
		_, ref, _ := strings.Cut(strings.TrimSpace(line), "\t")
		refs = append(refs, ref)
	}
	if t.err != nil {
		return patterns
	}
	return refs
}

func (t *trial) close(number int64) {
	address := fmt.Sprint("~/pulls/", number)
	if closed := t.send(t.token, "PATCH "+address, fields{"state": "closed"}); !closed.ok() && t.call("GET "+address, nil).Get("state").Str != "closed" {
		t.must(closed)
	}
}
