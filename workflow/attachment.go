package workflow

import (
	"path"
	"strings"
)

// Attachment is a file that an agent has given as evidence. It is stored beside its task's log.
type Attachment struct {
	Name string `json:"name"`
	Blob string `json:"blob"` // a digest of its content, a dot and its format
	Size int    `json:"size"` // in bytes
}

// Format says how an attachment is shown.
type Format string

// The formats.
const (
	PNG       Format = "png"
	JPEG      Format = "jpeg"
	GIF       Format = "gif"
	WebP      Format = "webp"
	SVG       Format = "svg"
	HTML      Format = "html"
	PlainText Format = "txt"
)

// Format is the one that Sluice found when the file was attached.
func (a Attachment) Format() Format { return Format(strings.TrimPrefix(path.Ext(a.Blob), ".")) }

// Raster reports whether the format is one of pixels, which holds neither text nor code.
func (f Format) Raster() bool { return f == PNG || f == JPEG || f == GIF || f == WebP }
