package jobs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	_ "image/gif" // These three let image.DecodeConfig read their formats.
	_ "image/jpeg"
	_ "image/png"
	"net/http"
	"strings"
	"time"

	"sluice/gh"
	"sluice/runner/agent"
	"sluice/textutil"
	"sluice/workflow"
	"sluice/workflow/prompt"
)

// Limits on the images of one prompt. A model's API refuses a larger one, and with it every later request of the session.
const (
	mostImages   = 10
	largestImage = 3_750_000 // 5 MB in base64
	allImages    = 7_000_000 // within the 10 MiB that some agents read as one message
	longestSide  = 8000      // in pixels
	imagesTime   = time.Minute
)

var (
	errNoImage   = errors.New("it is no PNG, JPEG, GIF or WebP image")
	errElsewhere = errors.New("it is not an attachment on GitHub, and Sluice fetches images from nowhere else")
	errFile      = errors.New("it is an attached file, and Sluice fetches only images")
	errTooMany   = fmt.Errorf("a message has at most %d images", mostImages)
	errTooLarge  = fmt.Errorf("it is too large: an image has at most %.2f MB, and those of a message %.0f MB together", largestImage/1e6, allImages/1e6)
)

// images are those of one prompt.
type images struct {
	client *gh.Client
	signed *gh.SignedImages
	tried  map[string]bool // by their attachments' ids
	bytes  int

	files   []agent.File
	sent    []prompt.Image
	fetches []workflow.Fetch
}

// fetchImages gets the images among the links, which were posted in the threads. A failure only costs the agent that
// image, and is reported with the others.
func fetchImages(ctx context.Context, client *gh.Client, threads []int, links []textutil.Link) *images {
	ctx, cancel := context.WithTimeout(ctx, imagesTime)
	defer cancel()
	i := &images{client: client, signed: client.SignedImages(threads), tried: map[string]bool{}}
	for _, link := range links {
		var err error
		switch attachment, attached := client.Attachment(link.Address); {
		case attached && i.tried[attachment.ID]:
			continue
		case attached && len(i.tried) == mostImages:
			err = errTooMany
		case attached:
			i.tried[attachment.ID], err = true, i.add(ctx, link.Address, attachment)
		case client.IsFile(link.Address):
			err = errFile
		case link.Image:
			err = errElsewhere
		default:
			continue
		}
		i.fetches = append(i.fetches, fetched(link.Address, err))
	}
	return i
}

// fetched records an attempt. The address is a person's text, so it has no bound of its own.
func fetched(address string, err error) workflow.Fetch {
	fetch := workflow.Fetch{Address: fmt.Sprintf("%.200s", address)}
	if err != nil {
		fetch.Cause = err.Error()
	}
	return fetch
}

// add tries without a signature first, which serves a public repository with no request to the API.
func (i *images) add(ctx context.Context, address string, attachment gh.Attachment) error {
	file, err := i.download(ctx, attachment)
	if err != nil && !errors.Is(err, errTooLarge) {
		signed, found, unread := i.signed.Find(ctx, attachment)
		if unread != nil {
			return fmt.Errorf("GitHub gave no signed address for it: %s", gh.Reason(unread))
		} else if found {
			file, err = i.download(ctx, signed)
		}
	}
	if err == nil {
		i.files, i.sent = append(i.files, file), append(i.sent, prompt.Image{Address: address, File: file.Path()})
		i.bytes += len(file.Data)
	}
	return err
}

func (i *images) download(ctx context.Context, attachment gh.Attachment) (agent.File, error) {
	data, err := i.client.Download(ctx, attachment, min(largestImage, allImages-i.bytes))
	if errors.Is(err, gh.ErrTooLarge) {
		return agent.File{}, errTooLarge
	} else if err != nil {
		return agent.File{}, err
	}
	kind := http.DetectContentType(data)
	if kind != "image/webp" { // The standard library can't read that one.
		size, _, err := image.DecodeConfig(bytes.NewReader(data))
		if err != nil {
			return agent.File{}, errNoImage
		} else if max(size.Width, size.Height) > longestSide {
			return agent.File{}, fmt.Errorf("it has %d by %d pixels, and a side may have at most %d", size.Width, size.Height, longestSide)
		}
	}
	return agent.File{Name: fileName("image", data, strings.TrimPrefix(kind, "image/")), Data: data, ImageType: kind}, nil
}
