package web

import (
	"context"
	"fmt"
	"strings"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"sluice/runner/store"
	"sluice/workflow"
	"sluice/workflow/state"
)

// Attachment is the link to an attachment on its run's page. Like a log's, it is signed.
func (s *Site) Attachment(repoID int64, subject workflow.Subject, a workflow.Attachment) string {
	return s.link(fmt.Sprintf("/runs/%d/%s", repoID, subject.Run)) + "#" + anchorOf(subject.Task, a)
}

func anchorOf(task workflow.TaskID, a workflow.Attachment) string {
	digest, _, _ := strings.Cut(a.Blob, ".")
	return fmt.Sprintf("t%d-%.8s", task, digest)
}

// evidence shows the run's attachments, by their criteria.
func (p runPage) evidence(ctx context.Context) (g.Node, error) {
	all := p.Run.Attached()
	if len(all) == 0 {
		return h.Section(live("evidence")), nil
	}
	content := h.Ol(h.Class("rows"), g.Map(all, p.attached))
	if p.Run.Archived { // They expire together, so one tells of all.
		kept, err := p.site.Logs.HasAttachment(ctx, store.LogName(p.Card.Repo.ID, p.subjectOf(all[0])), all[0].Files[0].Blob)
		if err != nil {
			return nil, err
		} else if !kept {
			content = h.P(h.Class("empty"), g.Text("The attachments have expired with the logs."))
		}
	}
	return h.Section(live("evidence"),
		h.H2(g.Text("Evidence"), h.Span(h.Class("aside faint"), g.Text("Agents attached these. Sluice has not verified them."))), content), nil
}

func (p runPage) subjectOf(a state.Attached) workflow.Subject {
	return workflow.Subject{Run: p.Run.Name, Task: a.Task}
}

func (p runPage) attached(a state.Attached) g.Node {
	from := "from its author"
	if a.Reviewer != "" {
		from = "from the reviewing agent " + a.Reviewer
	}
	return h.Li(h.Class("row attached"),
		h.Div(h.Class("what"), h.Strong(g.Text(a.Criterion)), details(g.Text(p.nameOf(a.Task)), g.Text(from),
			g.If(a.Earlier != "", h.B(g.Text("of the earlier commit "+a.Earlier.Short()))))),
		h.Div(h.Class("files"), g.Map(a.Files, func(file workflow.Attachment) g.Node {
			address := p.site.attachmentPath(p.Card.Repo.ID, p.subjectOf(a), file)
			return h.A(h.ID(anchorOf(a.Task, file)), h.Href(address),
				g.If(file.Format().Raster(), h.Img(h.Src(address), h.Alt(""), h.Loading("lazy"))),
				h.Span(g.El("bdi", g.Text(file.Name)), h.Small(g.Textf(" %d KB", (file.Size+999)/1000))))
		})))
}
