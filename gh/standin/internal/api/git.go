package api

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"io"
	"log/slog"
	"net/http"

	"sluice/gh/standin/internal/git"
	"sluice/gh/standin/internal/lazy"
	"sluice/gh/standin/internal/model"
)

const (
	uploadPack  = "git-upload-pack"
	receivePack = "git-receive-pack"
	maxPush     = 2 << 30
)

var gitPath = lazy.Regexp(`^/([^/]+)/([^/]+?)(?:\.git)?/(info/refs|git-upload-pack|git-receive-pack)$`)

// serveGit speaks git's smart HTTP protocol. A former name of the repository works as it is.
func (s *Server) serveGit(w http.ResponseWriter, r *http.Request, owner, name, service string) {
	s.delay(r)
	opening := service == "info/refs"
	if opening {
		service = r.URL.Query().Get("service")
	}
	holder, err := s.admitGit(r, owner, name, service)
	fails, takesEffect := s.outage(holder.by)
	switch {
	case err != nil:
	case fails:
		if takesEffect && service == receivePack && !opening {
			_ = s.receive(io.Discard, r, holder.pusher()) // the client hears of the outage either way
		}
		err = errOutage
	case opening:
		w.Header().Set("Content-Type", "application/x-"+service+"-advertisement")
		s.advertise(w, r, service)
	default:
		w.Header().Set("Content-Type", "application/x-"+service+"-result")
		if service == receivePack {
			err = s.receive(w, r, holder.pusher())
		} else {
			err = s.upload(w, r)
		}
	}
	if err != nil {
		status, _ := explain(err)
		if status == http.StatusUnauthorized {
			w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
		}
		http.Error(w, err.Error(), status)
	}
}

func (s *Server) admitGit(r *http.Request, owner, name, service string) (credential, error) {
	holder, err := s.authenticate(r)
	s.Hub.Lock()
	defer s.Hub.Unlock()
	known, _ := s.Hub.Repo.Answers(owner, name)
	switch {
	case err != nil || holder.jwt:
		return holder, model.Refuse(http.StatusUnauthorized, "Invalid username or token.")
	case holder.suspended():
		return holder, errSuspended
	case s.Hub.Repo.Private && holder.by == nil:
		return holder, errAnonymous // which makes git ask for a password
	case !known || !holder.reaches(s.Hub):
		return holder, model.Refuse(http.StatusNotFound, "Repository not found.")
	case s.Hub.Repo.Private && holder.allowed(string(contents), "read") != nil:
		return holder, model.Refuse(http.StatusForbidden, "Write access to repository not granted.") // said of a fetch too
	case service == uploadPack:
		return holder, nil
	case service != receivePack:
		return holder, model.Refuse(http.StatusForbidden, "Only git's smart protocol is served.")
	case holder.by == nil:
		return holder, errAnonymous
	case holder.by.Role < model.Write || holder.allowed(string(contents), "write") != nil:
		return holder, model.Refuse(http.StatusForbidden, "Permission to %s.git denied to %s.", s.Hub.Repo.FullName(), holder.by.Login)
	}
	return holder, nil
}

func (s *Server) advertise(w io.Writer, r *http.Request, service string) {
	if service == uploadPack {
		s.uploadPack(w, r, nil)
		return
	}
	var listing bytes.Buffer
	s.locked(func() { s.Hub.Git.AdvertisePush(&listing) })
	_, _ = w.Write(listing.Bytes())
}

func unreadable(err error) error { return model.Refuse(http.StatusBadRequest, "%v", err) }

func gitBody(r *http.Request, limit int64) (io.Reader, error) {
	if r.Header.Get("Content-Encoding") != "gzip" {
		return io.LimitReader(r.Body, limit), nil
	}
	body, err := gzip.NewReader(r.Body)
	return io.LimitReader(body, limit), err
}

func (s *Server) upload(w io.Writer, r *http.Request) error {
	body, err := gitBody(r, maxRequest)
	if err != nil {
		return unreadable(err)
	}
	// An HTTP/1 server stops reading a request once it starts to answer.
	request, err := io.ReadAll(body)
	if err != nil {
		return unreadable(err)
	}
	s.uploadPack(w, r, bytes.NewReader(request))
	return nil
}

func (s *Server) uploadPack(w io.Writer, r *http.Request, request io.Reader) {
	if err := s.Hub.Git.UploadPack(w, request, r.Header.Get("Git-Protocol")); err != nil {
		slog.Debug("stand-in: a fetch ended early", "error", err) // git has told its client why
	}
}

// receive takes a push. Pull requests have followed it by the time that the client hears back.
func (s *Server) receive(w io.Writer, r *http.Request, by model.Pusher) error {
	body, err := gitBody(r, maxPush)
	if err != nil {
		return unreadable(err)
	}
	request := bufio.NewReader(body)
	push, err := git.ReadPush(request)
	if err != nil {
		return unreadable(err)
	}
	if len(push.Updates) == 0 {
		return nil // git's probe before a large push
	}
	var refusals map[string]git.Refusal
	var notices []string
	packErr := s.Hub.Git.StorePack(request)
	if packErr == nil {
		s.locked(func() {
			refusals = s.Hub.Push(by, push)
			notices = s.ruleNotices(push, refusals)
		})
	}
	push.Report(w, packErr, refusals, notices)
	return nil
}
