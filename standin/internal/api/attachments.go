package api

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path"
	"regexp"
	"strconv"
	"time"

	"github.com/golang-jwt/jwt/v4"

	"sluice/standin/internal/model"
	"sluice/standin/internal/wire"
)

const (
	attachmentsPath = "/user-attachments/assets/"
	uploadPath      = "/api/uploads/user-attachments/assets"
	maxAttachment   = 10 << 20
	imageLife       = 5 * time.Minute
)

// attachmentPath matches an attachment's lasting address, and its signed one, which github.com has on another host.
var attachmentPath = regexp.MustCompile(`^(?:` + attachmentsPath + `|/\d+/\d+-)([0-9a-f-]{36})(?:\.\w+)?$`)

// serveUpload takes an attachment, as GitHub's endpoint for its own command line does.
func (s *Server) serveUpload(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	attachment, err := s.upload(r)
	var status int
	var body wire.Object
	if err != nil {
		status, body = explain(err)
	} else {
		status, body = http.StatusCreated, wire.Object{"url": s.Base + attachmentsPath + attachment.UUID}
	}
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // fails only if the client has left
}

func (s *Server) upload(r *http.Request) (attachment *model.Attachment, err error) {
	holder, err := s.authenticate(r)
	if err != nil || holder.by == nil {
		return nil, cmp.Or[error](err, errAnonymous)
	}
	data, err := io.ReadAll(io.LimitReader(r.Body, maxAttachment+1))
	if err != nil || len(data) > maxAttachment {
		return nil, model.Unprocessable("An attachment has at most 10 MB.")
	}
	query := r.URL.Query()
	id, _ := strconv.ParseInt(query.Get("repository_id"), 10, 64) // nothing has the id 0
	s.locked(func() {
		err = model.ErrNotFound
		if repo, _, _ := model.Locate[*model.Repository](s.Hub, id); repo != nil && holder.reaches(repo) {
			attachment, err = repo.Attach(holder.by, query.Get("name"), query.Get("content_type"), data)
		}
	})
	return attachment, err
}

// serveAttachment redirects the lasting address to a signed one, and serves that. Of a private repository, only a
// person gets the redirect.
func (s *Server) serveAttachment(w http.ResponseWriter, r *http.Request, id string) {
	s.delay(r)
	holder, denied := s.authenticate(r)
	var a *model.Attachment
	var visible bool
	s.locked(func() {
		if a = s.Hub.Attachment(id); a != nil {
			visible = !a.Repo.Private || denied == nil && holder.by != nil && holder.by.Type == model.Person && holder.reaches(a.Repo)
		}
	})
	switch {
	case visible && r.URL.Path == attachmentsPath+id:
		http.Redirect(w, r, s.signedImage(a), http.StatusFound)
	case a != nil && signs(r.URL.Query().Get("jwt"), r.URL.Path):
		w.Header().Set("Content-Type", a.ContentType)
		w.Header().Set("Content-Security-Policy", "default-src 'none'; sandbox") // An upload must not act as one of the pages.
		_, _ = w.Write(a.Data)
	default:
		http.NotFound(w, r)
	}
}

func (s *Server) signedImage(a *model.Attachment) string {
	signed := fmt.Sprintf("/%d/%d-%s%s", a.Uploader.ID, a.ID, a.UUID, extension.FindString(path.Ext(a.Name)))
	expires := time.Now().Add(s.Faults.Get().LinkLife(imageLife))
	claims := jwt.RegisteredClaims{Subject: signed, ExpiresAt: jwt.NewNumericDate(expires)}
	token, _ := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte(signingKey)) // It fails only for a key of another type.
	return s.Base + signed + "?jwt=" + token
}

var extension = regexp.MustCompile(`^\.\w+$`)

func signs(token, path string) bool {
	var claims jwt.RegisteredClaims
	key := func(*jwt.Token) (any, error) { return []byte(signingKey), nil }
	_, err := jwt.ParseWithClaims(token, &claims, key, jwt.WithValidMethods([]string{"HS256"}))
	return err == nil && claims.Subject == path
}
