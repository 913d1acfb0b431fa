package api

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"sluice/lists"
	"sluice/standin/internal/git"
	"sluice/standin/internal/lfs"
	"sluice/standin/internal/model"
	"sluice/standin/internal/wire"
)

const (
	lfsMediaType   = "application/vnd.git-lfs+json"
	maxBatch       = 100
	maxObjectBytes = 2 << 30
)

var lfsPath = regexp.MustCompile(`^/([^/]+)/([^/]+?)(?:\.git)?/info/lfs/(.*)$`)

type batchRequest struct {
	Operation string        `json:"operation"`
	Transfers []string      `json:"transfers"`
	Objects   []lfs.Pointer `json:"objects"`
}

// serveLFS speaks Git LFS's API, with git's rights. The objects themselves are at Storage.
func (s *Server) serveLFS(w http.ResponseWriter, r *http.Request, owner, name, endpoint string) {
	s.delay(r)
	result, err := s.answerLFS(r, owner, name, endpoint)
	replyLFS(w, result, err)
}

func (s *Server) answerLFS(r *http.Request, owner, name, endpoint string) (wire.Object, error) {
	locks := endpoint == "locks/verify"
	var request batchRequest
	switch {
	case r.Method != http.MethodPost || !locks && endpoint != "objects/batch":
		return nil, model.ErrNotFound
	case !strings.Contains(r.Header.Get("Accept"), lfsMediaType):
		return nil, model.Refuse(http.StatusNotAcceptable, "The Accept header must be %s.", lfsMediaType)
	case json.NewDecoder(io.LimitReader(r.Body, maxRequest)).Decode(&request) != nil:
		return nil, errBadJSON
	}
	holder, repo, err := s.admitGit(r, owner, name, locks || request.Operation == "upload")
	if err != nil {
		return nil, err
	}
	switch fails, _ := s.outage(holder.by); {
	case fails:
		return nil, errOutage
	case locks:
		return wire.Object{"ours": []any{}, "theirs": []any{}, "next_cursor": ""}, nil
	case request.Operation != "upload" && request.Operation != "download":
		return nil, model.Unprocessable("The operation must be upload or download.")
	case len(request.Transfers) > 0 && !slices.Contains(request.Transfers, "basic"):
		return nil, model.Unprocessable("Only the basic transfer is served.")
	case len(request.Objects) == 0:
		return nil, model.Unprocessable("No objects specified.")
	case len(request.Objects) > maxBatch:
		return nil, model.Refuse(http.StatusRequestEntityTooLarge, "More than %d objects specified.", maxBatch)
	}
	return wire.Object{"objects": wire.List(request.Objects, func(p lfs.Pointer) wire.Object {
		object := wire.Object{"oid": p.OID, "size": p.Size}
		if actions, err := s.actions(request.Operation == "upload", holder.by, repo, p); err != nil {
			status, _ := explain(err)
			object["error"] = wire.Object{"code": status, "message": err.Error()}
		} else if actions != nil {
			object["actions"] = actions
		}
		return object
	})}, nil
}

// actions tells a client how to move one object. There are none if the upload is not needed.
func (s *Server) actions(upload bool, by *model.User, repo *model.Repository, p lfs.Pointer) (wire.Object, error) {
	if !p.Valid() {
		return nil, model.Unprocessable("The oid or the size is invalid")
	}
	if p.Size > maxObjectBytes {
		return nil, model.Unprocessable("Size must be less than or equal to %d", maxObjectBytes)
	}
	switch err := repo.LFS.Check(p); {
	case upload && errors.Is(err, fs.ErrNotExist):
		return s.uploadActions(by, repo, p.OID), nil
	case upload || err != nil:
		return nil, aboutObject(err)
	}
	return s.downloadActions(by, repo, p.OID), nil
}

// aboutObject puts the store's refusal into GitHub's words.
func aboutObject(err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return model.Refuse(http.StatusNotFound, "Object does not exist on the server")
	case errors.Is(err, lfs.ErrSize):
		return model.Unprocessable("Object has another size on the server")
	}
	return err
}

func replyLFS(w http.ResponseWriter, result wire.Object, err error) {
	status := http.StatusOK
	if err != nil {
		status, _ = explain(err)
		result = wire.Object{"message": err.Error()}
	}
	if status == http.StatusUnauthorized {
		w.Header().Set("Lfs-Authenticate", `Basic realm="GitHub"`)
	}
	w.Header().Set("Content-Type", lfsMediaType)
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(result) // fails only if the client has left
}

// declineForLFS refuses every ref of a push, and words the notices that name its unknown objects.
func declineForLFS(push git.Push, unknown []string) (map[string]git.Refusal, []string) {
	const shown = 3
	refusals := push.RefuseAll("pre-receive hook declined")
	noun := "objects"
	if len(unknown) == 1 {
		noun = "object"
	}
	notices := []string{fmt.Sprintf("error: GH008: Your push referenced at least %d unknown Git LFS %s:", len(unknown), noun)}
	for _, oid := range lists.First(unknown, shown) {
		notices = append(notices, "    "+oid)
	}
	if len(unknown) > shown {
		notices = append(notices, "    ...")
	}
	return refusals, append(notices, "Try to push them with 'git lfs push --all'.")
}
