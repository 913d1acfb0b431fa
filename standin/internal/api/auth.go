package api

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v4"

	"sluice/standin/internal/model"
)

const maxJWTLife = 10 * time.Minute

var (
	errAnonymous      = model.Refuse(http.StatusUnauthorized, "Requires authentication")
	errBadCredentials = model.Refuse(http.StatusUnauthorized, "Bad credentials")
	errBadJWT         = model.Refuse(http.StatusUnauthorized, "A JSON web token could not be decoded")
	errSuspended      = model.Refuse(http.StatusForbidden, "This installation has been suspended")
)

// credential is who a request comes from. The zero value is anonymous.
type credential struct {
	by           *model.User
	jwt          bool                // the App itself, and not its installation
	forPerson    bool                // the App, acting for a person who has signed in
	permissions  model.Permissions   // of an installation's token
	installation *model.Installation // of the App's token
	repos        []*model.Repository // that it was narrowed to, if it was
	expires      time.Time           // zero for never
	shows        time.Time           // when all of GitHub will know the token
}

// NewToken returns a token for a person or a bot that never expires.
func (s *Server) NewToken(user *model.User) string {
	token, holder := "ghp_"+rand.Text()+rand.Text()[:10], credential{by: user}
	if user.App != nil {
		holder.permissions = user.App.Permissions
	}
	s.tokens.Store(token, holder)
	return token
}

// newInstallationToken has the shape and length of GitHub's: ghs_APPID_JWT.
func (s *Server) newInstallationToken(holder credential) (string, time.Time) {
	token := fmt.Sprintf("ghs_%d_%s.%s.%s-_", s.Hub.App.ID, rand.Text(), strings.Repeat(rand.Text(), 16), rand.Text()+rand.Text())
	holder.expires = time.Now().Add(s.Faults.Get().TokenLife() + time.Second - 1).Truncate(time.Second)
	holder.shows = s.Hub.ShowsAt()
	s.tokens.Store(token, holder)
	return token, holder.expires
}

// authenticate also names the holder of a token that has expired.
func (s *Server) authenticate(r *http.Request) (credential, error) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if scheme == "" || s.isClient(r) {
		return credential{}, nil
	}
	login, password, basic := r.BasicAuth()
	if basic {
		token = password
	} else if !strings.EqualFold(scheme, "Bearer") && !strings.EqualFold(scheme, "token") {
		return credential{}, errBadCredentials
	}
	holder := s.holderOf(token)
	known := holder.by != nil
	switch {
	case !known && strings.HasPrefix(token, "eyJ") && strings.EqualFold(scheme, "Bearer"):
		return s.verifyJWT(token)
	case !known, basic && holder.by.App != nil && login != "x-access-token":
		return holder, errBadCredentials
	case !holder.expires.IsZero() && !time.Now().Before(holder.expires):
		return holder, errBadCredentials
	}
	return holder, nil
}

// holderOf is anonymous for a token that is not known.
func (s *Server) holderOf(token string) credential {
	stored, _ := s.tokens.Load(strings.TrimSpace(token))
	holder, _ := stored.(credential)
	return holder
}

func (s *Server) verifyJWT(token string) (credential, error) {
	// The issuer may be a number or a string.
	var claims struct {
		jwt.RegisteredClaims
		Issuer json.Number `json:"iss"`
	}
	key := func(*jwt.Token) (any, error) { return s.AppKey, nil }
	var registered bool
	s.locked(func() { registered = s.Hub.App.Registered })
	_, err := jwt.ParseWithClaims(token, &claims, key, jwt.WithValidMethods([]string{"RS256"}))
	switch {
	case err != nil || claims.ExpiresAt == nil || claims.IssuedAt == nil:
		return credential{}, errBadJWT
	case !registered || claims.Issuer.String() != strconv.FormatInt(s.Hub.App.ID, 10):
		return credential{}, model.Refuse(http.StatusUnauthorized, "Integration not found")
	case time.Until(claims.ExpiresAt.Time) > maxJWTLife:
		return credential{}, model.Refuse(http.StatusUnauthorized, "'Expiration time' claim ('exp') is too far in the future")
	}
	return credential{by: s.Hub.App.Bot, jwt: true}, nil
}

func (c credential) pusher() model.Pusher { return model.Pusher{User: c.by, Token: c.permissions} }

// suspended reports whether this is the token of an installation that is suspended.
func (c credential) suspended() bool {
	return c.installation != nil && c.installation.SuspendedBy != nil
}

// covers is false for a token that was narrowed to other repositories.
func (c credential) covers(repo *model.Repository) bool {
	return c.repos == nil || slices.Contains(c.repos, repo)
}

// reaches is false for the token of another account's installation. Of a private repository, it is
// also false for an outsider and for a token that does not cover it.
func (c credential) reaches(repo *model.Repository) bool {
	return repo.VisibleTo(c.by) && (c.installation == nil || c.installation == repo.Installation()) && (!repo.Private || c.covers(repo))
}

// allowed refuses an installation's token what it has no permission for. It writes only where it covers.
func (c credential) allowed(repo *model.Repository, scope, level string) error {
	if c.permissions != nil && !c.permissions.Allow(scope, level) || level == "write" && !c.covers(repo) {
		return model.ErrNotForApp
	}
	return nil
}

// authorize judges a request by its route's scope. What depends on a role is the model's to judge.
func (c *call) authorize(needs scope) error {
	switch {
	case needs == anybody:
		return nil
	case needs == appItself && !c.jwt:
		return errBadJWT
	case needs == appItself:
		return nil
	case c.jwt:
		return errBadCredentials
	case c.by == nil && (!c.reads() || needs == signedIn || needs == adminOnly || needs == ownerOnly):
		return errAnonymous
	case needs == adminOnly:
		return c.Repo.Need(c.by, model.Admin)
	case needs == ownerOnly:
		return c.Hub.NeedOwner(c.by)
	case needs == signedIn && c.Repo != nil && !c.covers(c.Repo):
		return model.ErrNotForApp
	case needs == signedIn || needs == metadata:
		return nil
	case c.reads():
		return c.allowed(c.Repo, string(needs), "read")
	}
	return c.allowed(c.Repo, string(needs), "write")
}
