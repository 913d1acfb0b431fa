package gh

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/google/go-github/v62/github"
	"golang.org/x/net/html"
)

const (
	uuid = `([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})`
	// withHTML is the media type that adds body_html to a post.
	withHTML = "application/vnd.github.full+json"
	// mostPages bounds the search through one list of a thread.
	mostPages = 20
)

// attachmentPath matches the paths that an uploaded image has had on github.com and on GitHub Enterprise Server,
// signed or not.
var attachmentPath = regexp.MustCompile(`^(?:/user-attachments/assets/|/[\w.-]+/[\w.-]+/assets/\d+/|(?:/storage)?/user/\d+/files/|/\d+/\d+-)` +
	uuid + `(?:\.\w+)?$`)

// ErrTooLarge means that an attachment has more bytes than were asked for.
var ErrTooLarge = errors.New("it is too large")

// Attachment is an image or a video that somebody has uploaded to GitHub. Only this package makes one, so that no
// text can choose where a download goes.
type Attachment struct {
	ID      string // the same in each of its addresses
	address string
}

// Attachment reads an address. It reports false for anything but an attachment on GitHub's own hosts.
func (c *Client) Attachment(address string) (Attachment, bool) {
	u, err := url.Parse(address)
	if err != nil || !c.app.hostsAttachments(u) {
		return Attachment{}, false
	}
	match := attachmentPath.FindStringSubmatch(strings.ToLower(u.EscapedPath()))
	if match == nil {
		return Attachment{}, false
	}
	return Attachment{ID: match[1], address: u.String()}, true
}

// IsFile reports whether the address is that of an uploaded file that is no image or video, such as a log.
func (c *Client) IsFile(address string) bool {
	return strings.HasPrefix(strings.ToLower(address), strings.ToLower(c.app.options.WebURL)+"/user-attachments/files/")
}

func (a *App) hostsAttachments(u *url.URL) bool {
	web, err := url.Parse(strings.ToLower(a.options.WebURL))
	if err != nil || u.Scheme != web.Scheme || u.User != nil {
		return false
	}
	switch strings.ToLower(u.Host) {
	case web.Host, "media." + web.Host: // The second is GitHub Enterprise Server's, with subdomain isolation.
		return true
	case "private-user-images.githubusercontent.com", "user-images.githubusercontent.com", "github-production-user-asset-6210df.s3.amazonaws.com":
		return web.Host == "github.com"
	}
	return false
}

// Download reads an attachment of at most so many bytes. It sends no token, since GitHub takes none of an App's for that.
func (c *Client) Download(ctx context.Context, a Attachment, most int) ([]byte, error) {
	client := newClient(c.app.network)
	client.CheckRedirect = func(next *http.Request, via []*http.Request) error {
		if len(via) > maxRedirects || !c.app.hostsAttachments(next.URL) {
			return http.ErrUseLastResponse
		}
		return nil
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, a.address, nil)
	if err != nil {
		return nil, err
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, fmt.Errorf("GitHub did not answer: %w", errors.Unwrap(err)) // The wrapper would quote the signature.
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("GitHub answered with the status %d", response.StatusCode)
	}
	data, err := io.ReadAll(io.LimitReader(response.Body, int64(most)+1))
	if len(data) > most {
		return nil, ErrTooLarge
	}
	return data, err
}

// SignedImages finds the images that threads show, at addresses that need no login but last only five minutes. Only the
// HTML of a post has those.
type SignedImages struct {
	client *Client
	unread []postPage
	found  map[string]Attachment
}

// postPage is a thread's own post, or a page of one of its lists.
type postPage struct {
	thread int
	path   string
	page   int // zero for the thread's own post
}

type renderedPost struct {
	HTML string    `json:"body_html"`
	Pull *struct{} `json:"pull_request"`
}

// SignedImages prepares a search of the threads, in their order. It calls nothing.
func (c *Client) SignedImages(threads []int) *SignedImages {
	s := &SignedImages{client: c, found: map[string]Attachment{}}
	for _, thread := range threads {
		s.unread = append(s.unread, postPage{thread: thread, path: fmt.Sprint("issues/", thread)})
	}
	return s
}

// Find returns the attachment at its signed address, and reads only as far as it must for that.
func (s *SignedImages) Find(ctx context.Context, a Attachment) (_ Attachment, found bool, err error) {
	for {
		if signed, found := s.found[a.ID]; found || len(s.unread) == 0 {
			return signed, found, nil
		}
		posts, more, err := s.read(ctx, s.unread[0])
		if unlessGone(err) != nil {
			return Attachment{}, false, err
		}
		s.unread = append(more, s.unread[1:]...)
		for _, post := range posts {
			s.collect(post.HTML)
		}
	}
}

// read returns a page's posts, and the pages that follow from it.
func (s *SignedImages) read(ctx context.Context, p postPage) (posts []renderedPost, more []postPage, err error) {
	if p.page > 0 {
		response, err := s.get(ctx, fmt.Sprintf("%s?per_page=100&page=%d", p.path, p.page), &posts)
		if err == nil && response.NextPage != 0 && p.page < mostPages {
			more = append(more, postPage{p.thread, p.path, response.NextPage})
		}
		return posts, more, err
	}
	var own renderedPost
	if _, err := s.get(ctx, p.path, &own); err != nil {
		return nil, nil, err
	}
	lists := []string{"issues/%d/comments"}
	if own.Pull != nil {
		lists = append(lists, "pulls/%d/comments", "pulls/%d/reviews")
	}
	for _, list := range lists {
		more = append(more, postPage{p.thread, fmt.Sprintf(list, p.thread), 1})
	}
	return []renderedPost{own}, more, nil
}

func (s *SignedImages) get(ctx context.Context, path string, reply any) (*github.Response, error) {
	c := s.client
	request, err := c.rest.NewRequest(http.MethodGet, fmt.Sprintf("repos/%s/%s/%s", c.repo.Owner, c.repo.Name, path), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", withHTML)
	return c.rest.Do(ctx, request, reply)
}

// collect keeps the first address of each image, so that a later post can't spoil it.
func (s *SignedImages) collect(body string) {
	for tokens := html.NewTokenizer(strings.NewReader(body)); tokens.Next() != html.ErrorToken; {
		token := tokens.Token()
		for _, attribute := range token.Attr {
			if token.Data != "img" || attribute.Key != "src" {
				continue
			}
			if image, ok := s.client.Attachment(attribute.Val); ok && s.found[image.ID].ID == "" {
				s.found[image.ID] = image
			}
		}
	}
}
