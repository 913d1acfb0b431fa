package web

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"net/http"

	"github.com/labstack/echo/v4"
	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"sluice/runner/store"
	"sluice/workflow"
)

const (
	attachmentRoute = "/attachments/:repo/:run/:task/:blob/:signature"
	sourceParameter = "source"

	// filePolicy is for an answer that is all an agent's. Only the browser's own viewer needs the style.
	filePolicy = "sandbox; default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"
	// reportPolicy is that of a report's page, and so of the frame in it.
	reportPolicy = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:; " +
		"form-action 'none'; base-uri about:; frame-ancestors 'none'"
	reportStyle = `body { display: flex; flex-direction: column; height: 100dvh; margin: 0; font: 15px/1.5 system-ui, sans-serif }
p { margin: 0; padding: .5rem 1rem; color: #1f2328; background: #fff8c5; border-bottom: 1px solid #d4a72c }
iframe { flex: 1; border: 0 }`
)

func (s *Site) attachmentPath(repoID int64, subject workflow.Subject, a workflow.Attachment) string {
	page := fmt.Sprintf("/attachments/%d/%s/%d/%s", repoID, subject.Run, subject.Task, a.Blob)
	return s.path(page + "/" + s.signature(page))
}

// attachment never gives a browser an agent's HTML or SVG as a document of its own.
func (s *Site) attachment(c echo.Context) error {
	var repoID int64
	var task int
	if err := echo.PathParamsBinder(c).Int64("repo", &repoID).Int("task", &task).BindError(); err != nil {
		return notFound
	}
	log, a := store.LogName(repoID, workflow.Subject{Run: c.Param("run"), Task: workflow.TaskID(task)}), workflow.Attachment{Blob: c.Param("blob")}
	content, err := s.Logs.Attachment(c.Request().Context(), log, a.Blob)
	if errors.Is(err, fs.ErrNotExist) {
		return notFound
	} else if err != nil {
		return err
	}
	c.Response().Header().Set(echo.HeaderContentSecurityPolicy, filePolicy)
	switch format := a.Format(); {
	case format.Raster():
		return c.Blob(http.StatusOK, "image/"+string(format), []byte(content))
	case format == workflow.PlainText || c.QueryParams().Has(sourceParameter):
		return c.String(http.StatusOK, withoutEscapes(content))
	case format == workflow.SVG: // As an image it runs and loads nothing.
		return showReport(c, `<img alt="A drawing" style="max-width: 100%" src="data:image/svg+xml;base64,`+base64.StdEncoding.EncodeToString([]byte(content))+`">`)
	}
	return showReport(c, withoutConnections(content))
}

// showReport puts HTML in a frame with no rights, under a line that keeps it from passing for one of Sluice's pages.
func showReport(c echo.Context, report string) error {
	c.Response().Header().Set("X-DNS-Prefetch-Control", "off")
	return sendDocument(c, http.StatusOK, reportPolicy, "An agent's report · Sluice", g.Group{h.StyleEl(g.Raw(reportStyle))}, g.Group{
		h.P(g.Text("An agent made what is below this line. Its scripts, forms and links to other pages are off. "),
			h.A(h.Href("?"+sourceParameter), g.Text("Source"))),
		// With that base, links within the report still work.
		h.IFrame(h.Title("The report"), g.Attr("sandbox", ""), g.Attr("srcdoc", `<base href="about:srcdoc">`+report)),
	})
}
