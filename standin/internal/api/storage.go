package api

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"time"

	"sluice/standin/internal/lfs"
	"sluice/standin/internal/model"
	"sluice/standin/internal/wire"
)

// transfer answers a request about one object, or returns why it does not.
type transfer func(w http.ResponseWriter, r *http.Request, store lfs.Store, oid string) error

// Storage serves the LFS objects. As on GitHub it is another host, which knows no tokens.
func (s *Server) Storage() http.Handler {
	mux := http.NewServeMux()
	for pattern, handle := range map[string]transfer{
		"GET /media/{repo}/{oid}":         sendObject,
		"PUT /media/{repo}/{oid}":         takeObject,
		"POST /media/{repo}/{oid}/verify": verifyObject,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			s.delay(r)
			if err := s.serveObject(w, r, handle); err != nil {
				replyLFS(w, nil, err)
			}
		})
	}
	return mux
}

func (s *Server) serveObject(w http.ResponseWriter, r *http.Request, handle transfer) (err error) {
	if err := s.checkSignature(r); err != nil {
		return err
	}
	// The signature vouches for these ids, and for the object's.
	repoID, _ := strconv.ParseInt(r.PathValue("repo"), 10, 64)
	actorID, _ := strconv.ParseInt(r.URL.Query().Get("actor_id"), 10, 64)
	var repo *model.Repository
	var by *model.User
	s.locked(func() {
		by, _, _ = model.Locate[*model.User](s.Hub, actorID) // nil if anonymous
		repo, _, err = model.Locate[*model.Repository](s.Hub, repoID)
	})
	if err != nil {
		return err
	}
	fails, takesEffect := s.outage(by)
	if !fails {
		return handle(w, r, repo.LFS, r.PathValue("oid"))
	}
	if takesEffect {
		_ = handle(new(httptest.ResponseRecorder), r, repo.LFS, r.PathValue("oid")) // the client hears of the outage either way
	}
	return errOutage
}

func sendObject(w http.ResponseWriter, r *http.Request, store lfs.Store, oid string) error {
	file, err := store.Open(oid)
	if err != nil {
		return aboutObject(err)
	}
	defer file.Close()
	w.Header().Set("Content-Type", "application/octet-stream")
	http.ServeContent(w, r, "", time.Time{}, file)
	return nil
}

func takeObject(_ http.ResponseWriter, r *http.Request, store lfs.Store, oid string) error {
	switch {
	case r.ContentLength < 0:
		return model.Refuse(http.StatusNotImplemented, "NotImplemented: Transfer-Encoding is not implemented")
	case r.ContentLength > maxObjectBytes:
		return model.Refuse(http.StatusBadRequest, "EntityTooLarge")
	}
	err := store.Upload(oid, r.Body)
	if errors.Is(err, lfs.ErrContent) {
		return model.Refuse(http.StatusBadRequest, "XAmzContentSHA256Mismatch")
	}
	return err
}

func verifyObject(w http.ResponseWriter, r *http.Request, store lfs.Store, oid string) error {
	var p lfs.Pointer
	if json.NewDecoder(io.LimitReader(r.Body, maxRequest)).Decode(&p) != nil || p.OID != oid {
		return model.Unprocessable("The body must give the object's oid and size.")
	}
	if err := store.Verify(p); err != nil {
		return aboutObject(err)
	}
	replyLFS(w, wire.Object{"oid": p.OID, "size": p.Size}, nil)
	return nil
}
