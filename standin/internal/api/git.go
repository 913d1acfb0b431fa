package api

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"regexp"

	"sluice/standin/internal/git"
	"sluice/standin/internal/model"
)

const (
	uploadPack  = "git-upload-pack"
	receivePack = "git-receive-pack"
	maxPush     = 2 << 30
)

var gitPath = regexp.MustCompile(`^/([^/]+)/([^/]+?)(?:\.git)?/(info/refs|git-upload-pack|git-receive-pack)$`)

// serveGit speaks git's smart HTTP protocol. A former name of the repository works as it is.
func (s *Server) serveGit(w http.ResponseWriter, r *http.Request, owner, name, service string) {
	s.delay(r)
	opening := service == "info/refs"
	if opening {
		service = r.URL.Query().Get("service")
	}
	holder, repo, err := s.admitGit(r, owner, name, service == receivePack)
	fails, takesEffect := s.outage(holder.by)
	switch {
	case err != nil:
	case service != uploadPack && service != receivePack:
		err = model.Refuse(http.StatusForbidden, "Only git's smart protocol is served.")
	case fails:
		if takesEffect && service == receivePack && !opening {
			_ = s.receive(io.Discard, r, repo, holder.pusher()) // the client hears of the outage either way
		}
		err = errOutage
	case opening:
		w.Header().Set("Content-Type", "application/x-"+service+"-advertisement")
		s.advertise(w, r, repo, service)
	default:
		w.Header().Set("Content-Type", "application/x-"+service+"-result")
		if service == receivePack {
			err = s.receive(w, r, repo, holder.pusher())
		} else {
			err = upload(w, r, repo)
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

// admitGit finds the repository, if the request may read it and, where it asks to, write to it.
func (s *Server) admitGit(r *http.Request, owner, name string, writes bool) (credential, *model.Repository, error) {
	holder, err := s.authenticate(r)
	s.Hub.Lock()
	defer s.Hub.Unlock()
	repo, _ := s.Hub.Repo(owner, name)
	switch {
	case err != nil || holder.jwt:
		err = model.Refuse(http.StatusUnauthorized, "Invalid username or token.")
	case holder.suspended():
		err = errSuspended
	case holder.by == nil && (repo == nil || repo.Private || writes):
		err = errAnonymous // which makes git ask for a password
	case writes && s.Hub.Lags(holder.shows):
		err = model.Refuse(http.StatusForbidden, "Write access to repository not granted.")
	case repo == nil || !holder.reaches(repo) || s.Hub.Lags(holder.shows):
		err = model.Refuse(http.StatusNotFound, "Repository not found.")
	case repo.Private && holder.allowed(repo, string(contents), "read") != nil:
		err = model.Refuse(http.StatusForbidden, "Write access to repository not granted.") // said of a fetch too
	case writes && (repo.Role(holder.by) < model.Write || holder.allowed(repo, string(contents), "write") != nil):
		err = model.Refuse(http.StatusForbidden, "Permission to %s.git denied to %s.", repo.FullName(), holder.by.Login)
	}
	return holder, repo, err
}

func (s *Server) advertise(w io.Writer, r *http.Request, repo *model.Repository, service string) {
	if service == uploadPack {
		sendPack(w, r, repo, nil)
		return
	}
	var listing bytes.Buffer
	s.locked(func() { repo.Git.AdvertisePush(&listing) })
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

func upload(w io.Writer, r *http.Request, repo *model.Repository) error {
	body, err := gitBody(r, maxRequest)
	if err != nil {
		return unreadable(err)
	}
	// An HTTP/1 server stops reading a request once it starts to answer.
	request, err := io.ReadAll(body)
	if err != nil {
		return unreadable(err)
	}
	sendPack(w, r, repo, bytes.NewReader(request))
	return nil
}

func sendPack(w io.Writer, r *http.Request, repo *model.Repository, request io.Reader) {
	if err := repo.Git.UploadPack(w, request, r.Header.Get("Git-Protocol")); err != nil {
		slog.Debug("stand-in: a fetch ended early", "error", err) // git has told its client why
	}
}

// receive takes a push. Pull requests have followed it by the time that the client hears back.
func (s *Server) receive(w io.Writer, r *http.Request, repo *model.Repository, by model.Pusher) error {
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
	packErr := repo.Git.StorePack(request)
	var most int
	s.locked(func() { most = repo.MaxRefsPerPush })
	if s.Faults.Get().OldRefLimit && most > 0 && len(push.Updates) > most {
		push.Abort(w, fmt.Sprintf("Repository policies do not allow pushes that update more than %d branches or tags.", most))
		return nil
	}
	if packErr == nil {
		s.locked(func() {
			if unknown := repo.UnknownObjects(push); len(unknown) > 0 {
				refusals, notices = declineForLFS(push, unknown)
				return
			}
			if s.Faults.Get().PushTimeouts {
				if refusals = repo.TimeOut(by, push); refusals != nil {
					return
				}
			}
			if s.Faults.Get().PushProtection {
				if refusals, notices = declineForSecrets(s.In(repo), repo, push); refusals != nil {
					return
				}
			}
			refusals = repo.Push(by, push)
			notices = ruleNotices(s.In(repo), push, refusals)
		})
	}
	push.Report(w, packErr, refusals, notices)
	return nil
}
