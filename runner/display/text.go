package display

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"sluice/gh"
	"sluice/gh/view"
	"sluice/lists"
	"sluice/runner/store"
	"sluice/workflow/pullbody"
	"sluice/workflow/state"
)

// keptDrafts is how far back Sluice knows its own words: a person can save an edit that they began
// some writes ago, and a webhook can be late.
const keptDrafts = 4

// authorship tells Sluice's words in a pull request from people's. It has the titles and the parts
// of the body that Sluice has written, or has tried to, oldest first.
type authorship struct {
	Titles []string           `json:"titles,omitzero"` // their hashes
	Parts  []pullbody.Version `json:"parts,omitzero"`
	Edited bool               `json:"edited,omitzero"` // somebody else has written in it
}

func (a *authorship) add(title, part string) {
	a.Titles = lists.AppendLast(lists.Without(a.Titles, hash(title)), hash(title), keptDrafts)
	version := pullbody.VersionOf(part)
	others := lists.Keep(a.Parts, func(old pullbody.Version) bool { return !bytes.Equal(old, version) })
	a.Parts = lists.AppendLast(others, version, keptDrafts)
}

func (a *authorship) wroteTitle(title string) bool { return slices.Contains(a.Titles, hash(title)) }

func (a *authorship) wordsIn(body string) pullbody.Words {
	if len(a.Parts) == 0 {
		return pullbody.Outside(body)
	}
	return pullbody.WordsIn(body, a.Parts)
}

// recognize finds a draft of which only the hash is known, as in a pull request of an earlier release.
func (a *authorship) recognize(pull gh.Pull, wantTitle, content string) {
	body := strings.ReplaceAll(pull.Body[max(0, strings.Index(pull.Body, pullbody.Opening)):], "\r\n", "\n")
	end := 0
	for line := range strings.Lines(body) {
		end += len(line)
		part := strings.TrimSuffix(body[:end], "\n")
		for _, title := range []string{pull.Title, wantTitle} {
			if contentOf(title, part) == content {
				a.add(title, part)
				return
			}
		}
	}
}

func contentOf(title, part string) string { return hash([]string{title, part}) }

// writeText replaces Sluice's words in a pull request, and keeps people's. The budget has no read for
// each write to a task's pull request, so that is read only once it is known to have been edited.
// What such a write does erase, its own webhook brings to [pass.onEdit].
func (p *pass) writeText(ctx context.Context, run *state.Run, field string, want view.Pull) (pull gh.Pull, err error) {
	last := p.recall(field)
	text := &last.Text
	retitled := len(text.Titles) == 0 || text.Titles[len(text.Titles)-1] != hash(want.Title)
	read := want.Subject.Task == 0 || text.Edited || retitled || last.Tried
	if read {
		if err := p.client.CanWrite(); err != nil {
			return pull, err
		}
		if pull, err = p.client.Pull(ctx, want.Number); err != nil {
			return pull, err
		}
	}
	if len(text.Parts) == 0 {
		text.recognize(pull, want.Title, last.Hash)
	}
	var edit gh.PullText
	if read && pull.Title != want.Title && text.wroteTitle(pull.Title) {
		edit.Title = want.Title
	}
	if len(text.Parts) == 0 {
		text.add(want.Title, want.Body) // the best guess at what is there
	}
	words := text.wordsIn(pull.Body)
	part := p.view.BodyBeside(run, want, len(words.Around("")))
	edit.Body, text.Edited = words.Around(pullbody.Close(part)), text.Edited || words != pullbody.Words{}
	text.add(want.Title, part)
	if err := p.remember(ctx, field, last); err != nil {
		return pull, err
	}
	if err := p.beforeWriting(ctx, field); err != nil {
		return pull, err
	}
	return p.client.EditPull(ctx, want.Number, edit)
}

// onEdit records that people write in a pull request, and puts back what a write of Sluice's has erased.
func (p *pass) onEdit(ctx context.Context, e store.PullEdit) error {
	field := fieldOf(e.Subject.Run, "pull", view.PullKey(e.Subject))
	last := p.recall(field)
	var erased pullbody.Words
	if e.ByUs {
		if erased = last.Text.wordsIn(e.Before).Without(last.Text.wordsIn(e.After)); erased == (pullbody.Words{}) {
			return nil
		}
	}
	if run := p.issue.Run(e.Subject.Run); run != nil && !run.Archived && !last.Text.Edited {
		last.Text.Edited = true
		if err := p.remember(ctx, field, last); err != nil {
			return err
		}
	}
	if !e.ByUs {
		return nil
	}
	pull, err := p.client.Pull(ctx, e.Number)
	if err != nil {
		return err
	}
	words := last.Text.wordsIn(pull.Body)
	if erased = erased.Without(words); erased == (pullbody.Words{}) {
		return nil
	}
	body := erased.Around(pull.Body)
	if len(body) > view.MaxPullBody { // Sluice's part gives way, and is then written to fit
		body = erased.Around(words.Around(pullbody.Close(p.view.PullMarker(e.Subject))))
		if err := p.invalidate(ctx, field); err != nil {
			return err
		}
	}
	_, err = p.client.EditPull(ctx, e.Number, gh.PullText{Body: body})
	return err
}
