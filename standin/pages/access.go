package pages

import (
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
)

// people are those whom a visitor can be. The first is the default.
var people = []string{"writer", "admin", "reader", "outsider"}

// contentPolicy lets a page run only its own script, and load nothing from elsewhere.
const contentPolicy = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; " +
	"base-uri 'none'; form-action 'self'; frame-ancestors 'none'"

// requireKey trades the key in a link for a cookie, and refuses a request with neither.
func (s *site) requireKey(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", contentPolicy)
		w.Header().Set("Referrer-Policy", "same-origin")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")

		switch {
		case r.Method == http.MethodGet && s.isKey(r.URL.Query().Get("key")):
			s.setCookie(w, "key", s.key)
			here := url.URL{Path: path.Clean("/" + r.URL.Path)}
			http.Redirect(w, r, here.String(), http.StatusSeeOther)
		case s.isKey(s.cookie(r, "key")):
			next.ServeHTTP(w, r)
		default:
			http.Error(w, "These pages need their key. Open the whole link that `sluice demo` printed.", http.StatusForbidden)
		}
	})
}

func (s *site) isKey(given string) bool {
	return given != "" && subtle.ConstantTimeCompare([]byte(given), []byte(s.key)) == 1
}

func (s *site) person(r *http.Request) string {
	if login := s.cookie(r, "who"); slices.Contains(people, login) {
		return login
	}
	return people[0]
}

func (s *site) switchPerson(w http.ResponseWriter, r *http.Request) {
	login := r.PostFormValue("who")
	if !slices.Contains(people, login) {
		http.Error(w, "You can be one of: "+strings.Join(people, ", "), http.StatusBadRequest)
		return
	}
	s.setCookie(w, "who", login)
	w.WriteHeader(http.StatusNoContent)
}

// cookieName differs for each stand-in, because cookies take no notice of ports.
func (s *site) cookieName(name string) string {
	sum := sha256.Sum256([]byte(s.server.URL))
	return fmt.Sprintf("standin-%x-%s", sum[:4], name)
}

func (s *site) setCookie(w http.ResponseWriter, name, value string) {
	http.SetCookie(w, &http.Cookie{
		Name: s.cookieName(name), Value: url.QueryEscape(value), Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode,
	})
}

func (s *site) cookie(r *http.Request, name string) string {
	cookie, err := r.Cookie(s.cookieName(name))
	if err != nil {
		return ""
	}
	value, _ := url.QueryUnescape(cookie.Value) // empty if it is malformed
	return value
}
