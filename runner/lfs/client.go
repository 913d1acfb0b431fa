package lfs

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"sluice/lists"

	"golang.org/x/sync/errgroup"
)

const (
	mediaType    = "application/vnd.git-lfs+json"
	maxBatch     = 100 // GitHub's limit
	maxTransfers = 8
	maxReply     = 1 << 20
)

// The operations of the batch API, which also name the actions in its reply.
const (
	download = "download"
	upload   = "upload"
	verify   = "verify"
)

// batch is both a request of the batch API and its reply.
type batch struct {
	Operation string   `json:"operation,omitzero"`
	Objects   []object `json:"objects"`
}

type object struct {
	Pointer
	Authenticated bool              `json:"authenticated,omitzero"`
	Actions       map[string]action `json:"actions,omitzero"`
	Error         *objectError      `json:"error,omitzero"`
}

// action carries its own authorization, so the App's token never goes to its address.
type action struct {
	Href   string            `json:"href"`
	Header map[string]string `json:"header,omitzero"`
}

type objectError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

// Refused is a refusal by the server, which another try would not change.
type Refused struct {
	OID    string // empty if it is about no one object
	Reason string
}

func (r *Refused) Error() string { return "Git LFS: " + r.Reason }

// Client talks to the LFS server of one repository.
type Client struct {
	// CloneURL is the repository's address for git, which ends in .git.
	CloneURL string
	// Authorization gives the header for the batch API.
	Authorization func(context.Context) (string, error)
}

var transport = func() *http.Transport {
	t := http.DefaultTransport.(*http.Transport).Clone()
	t.ResponseHeaderTimeout, t.MaxIdleConnsPerHost = 5*time.Minute, maxTransfers
	return t
}()

// Download adds the objects to the store.
func (c Client) Download(ctx context.Context, to Store, pointers []Pointer) error {
	return c.each(ctx, download, pointers, func(ctx context.Context, o object) error {
		content, err := o.Actions[download].do(ctx, http.MethodGet, nil, 0)
		if err != nil {
			return err
		}
		defer content.Close()
		got, err := to.Add(io.LimitReader(content, o.Size+1))
		if err == nil && got != o.Pointer {
			err = fmt.Errorf("the LFS object %s came with other content", o.OID)
		}
		return err
	})
}

// Upload sends those of the objects that the server lacks.
func (c Client) Upload(ctx context.Context, from Store, pointers []Pointer) error {
	return c.each(ctx, upload, pointers, func(ctx context.Context, o object) error {
		put, wanted := o.Actions[upload]
		if !wanted {
			return nil
		}
		content, err := from.Open(o.Pointer)
		if err != nil {
			return err
		}
		defer content.Close()
		reply, err := put.do(ctx, http.MethodPut, content, o.Size)
		if err != nil {
			return err
		}
		_ = reply.Close()
		if check, asked := o.Actions[verify]; asked {
			return check.post(ctx, o.Pointer, nil)
		}
		return nil
	})
}

func (c Client) each(ctx context.Context, operation string, pointers []Pointer, transfer func(context.Context, object) error) error {
	pointers = slices.Compact(slices.SortedFunc(slices.Values(pointers), func(a, b Pointer) int { return strings.Compare(a.OID, b.OID) }))
	for some := range slices.Chunk(pointers, maxBatch) {
		objects, err := c.requestBatch(ctx, operation, some)
		if err != nil {
			return err
		}
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(maxTransfers)
		for _, o := range objects {
			group.Go(func() error {
				if o.Error != nil {
					return failure(o.Error.Code, o.OID, o.Error.Message)
				}
				return transfer(ctx, o)
			})
		}
		if err := group.Wait(); err != nil {
			return err
		}
	}
	return nil
}

// requestBatch returns the server's answer for exactly these objects, in their order.
func (c Client) requestBatch(ctx context.Context, operation string, pointers []Pointer) ([]object, error) {
	authorization, err := c.Authorization(ctx)
	if err != nil {
		return nil, err
	}
	request, reply := batch{Operation: operation}, batch{}
	request.Objects = lists.Map(pointers, func(p Pointer) object { return object{Pointer: p} })
	endpoint := action{c.CloneURL + "/info/lfs/objects/batch", map[string]string{"Authorization": authorization}}
	if err := endpoint.post(ctx, request, &reply); err != nil {
		return nil, err
	}
	for n, asked := range request.Objects {
		at := slices.IndexFunc(reply.Objects, func(o object) bool { return o.OID == asked.OID })
		if at < 0 {
			return nil, fmt.Errorf("the LFS server says nothing of the object %s", asked.OID)
		}
		request.Objects[n].Actions, request.Objects[n].Error = reply.Objects[at].Actions, reply.Objects[at].Error
	}
	return request.Objects, nil
}

func (a action) post(ctx context.Context, request any, reply *batch) error {
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	answer, err := a.do(ctx, http.MethodPost, bytes.NewReader(body), int64(len(body)))
	if err != nil {
		return err
	}
	defer answer.Close()
	if reply == nil {
		return nil
	}
	return json.NewDecoder(io.LimitReader(answer, maxReply)).Decode(reply)
}

func (a action) do(ctx context.Context, method string, body io.Reader, size int64) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, a.Href, body)
	if err != nil {
		return nil, errors.New("the LFS server gave no usable address")
	}
	request.ContentLength = size
	switch method {
	case http.MethodPost:
		request.Header.Set("Accept", mediaType)
		request.Header.Set("Content-Type", mediaType)
	case http.MethodPut:
		request.Header.Set("Content-Type", "application/octet-stream")
	}
	for name, value := range a.Header {
		request.Header.Set(name, value)
	}
	reply, err := (&http.Client{Transport: transport}).Do(request)
	if err != nil {
		// The address is left out, since it is signed.
		return nil, fmt.Errorf("reach the LFS server at %s: %w", request.URL.Host, errors.Unwrap(err))
	}
	if reply.StatusCode < http.StatusMultipleChoices {
		return reply.Body, nil
	}
	defer reply.Body.Close()
	said := objectError{Message: reply.Status}
	_ = json.NewDecoder(io.LimitReader(reply.Body, maxReply)).Decode(&said) // The status is enough if this fails.
	return nil, failure(reply.StatusCode, "", said.Message)
}

// failure returns a [Refused] for a final answer, such as a used-up quota, and a plain error for one that is
// worth another try.
func failure(status int, oid, message string) error {
	final := []int{
		http.StatusForbidden, http.StatusNotFound, http.StatusGone, http.StatusRequestEntityTooLarge,
		http.StatusUnprocessableEntity, http.StatusNotImplemented, http.StatusInsufficientStorage,
	}
	if slices.Contains(final, status) && !strings.Contains(strings.ToLower(message), "rate limit") {
		return &Refused{oid, message}
	}
	return fmt.Errorf("the LFS server answered %d: %s", status, message)
}
