package toolbox

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"

	"sluice/lists"
	"sluice/workflow"
)

// Limits on attachments. Those of a turn are in memory until it ends.
const (
	maxAttachments = 5 // of one criterion
	maxFileName    = 100
	maxImageBytes  = 5 << 20
	maxReportBytes = 1 << 20
	maxTurnBytes   = 20 << 20
)

// attachingText ends the description of each tool that takes attachments.
var attachingText = fmt.Sprintf("Attach up to %d files for a person to look at, where they show more than words do: "+
	"screenshots (PNG, JPEG, GIF or WebP, up to %d MiB each) and reports (text, SVG or one HTML file, up to %d MiB each). "+
	"Make them outside the checkout, such as in /tmp. A report's scripts don't run, and it can load no other file. "+
	"A later call for the same criterion replaces the earlier, with its attachments.", maxAttachments, maxImageBytes>>20, maxReportBytes>>20)

// Files is where attachments come from.
type Files struct {
	Read   func(path string, limit int) ([]byte, error) // returns at most limit bytes
	Redact func([]byte) []byte
}

// File is an attachment with its content.
type File struct {
	workflow.Attachment
	Data []byte
}

// attach reads the files, and makes them the criterion's. After an error, that still has its earlier ones.
func (t *Toolbox) attach(criterion int, paths []string) ([]workflow.Attachment, error) {
	if len(paths) > maxAttachments {
		return nil, fmt.Errorf("attachments has %d files: give at most %d", len(paths), maxAttachments)
	}
	err := checkItems("attachments", paths, maxLine)
	if err != nil {
		return nil, err
	}
	var files []File
	for _, name := range lists.Union(nil, paths...) {
		file, unfit := t.Files.load(name)
		if files = append(files, file); unfit != nil {
			err = errors.Join(err, fmt.Errorf("can't attach %q: %w", name, unfit))
		}
	}
	if err != nil {
		return nil, err
	}
	attached := slices.Clone(t.attached)
	attached[criterion-1] = files
	total := 0
	for _, file := range slices.Concat(attached...) {
		total += file.Size
	}
	if total > maxTurnBytes {
		return nil, fmt.Errorf("the attachments of all criteria would have over %d MiB together: give fewer or smaller files", maxTurnBytes>>20)
	}
	t.attached = attached
	return lists.Map(files, func(file File) workflow.Attachment { return file.Attachment }), nil
}

func (f Files) load(name string) (File, error) {
	base := path.Base(name)
	if err := checkLength("its name", &base, maxFileName); err != nil {
		return File{}, err
	}
	data, err := f.Read(name, maxImageBytes+1)
	if err != nil {
		return File{}, err
	}
	format := formatOf(base, data)
	switch {
	case len(data) == 0:
		return File{}, errors.New("it is empty")
	case format == "":
		return File{}, errors.New("it is neither a PNG, JPEG, GIF or WebP image, nor text in UTF-8")
	case format.Raster() && len(data) > maxImageBytes:
		return File{}, fmt.Errorf("an image may have at most %d MiB: crop it, or save it as JPEG", maxImageBytes>>20)
	case format.Raster() && !bytes.Equal(f.Redact(data), data):
		return File{}, errors.New("its data holds a secret")
	case format.Raster():
	case len(data) > maxReportBytes:
		return File{}, fmt.Errorf("a report may have at most %d MiB: attach the part that matters", maxReportBytes>>20)
	default:
		data = bytes.ToValidUTF8(f.Redact(data), []byte("\uFFFD"))
	}
	digest := sha256.Sum256(data) // so a repeated turn stores nothing twice
	return File{workflow.Attachment{Name: base, Blob: fmt.Sprintf("%x.%s", digest[:12], format), Size: len(data)}, data}, nil
}

// formatOf knows an image by its content, and a kind of text by its name. It is empty for any other file.
func formatOf(name string, data []byte) workflow.Format {
	family, subtype, _ := strings.Cut(http.DetectContentType(data), "/")
	if format := workflow.Format(subtype); family == "image" && format.Raster() {
		return format
	}
	// UTF-16 has zeros too. No secret would be found in it.
	if bytes.IndexByte(data, 0) >= 0 || subtype == "pdf" {
		return ""
	}
	switch strings.ToLower(path.Ext(name)) {
	case ".html", ".htm":
		return workflow.HTML
	case ".svg":
		return workflow.SVG
	}
	return workflow.PlainText
}
