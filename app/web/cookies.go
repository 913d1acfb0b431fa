package web

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"
)

// cookie keeps a value in the browser, encrypted. So every replica can read it, and nobody else can read or make one.
type cookie[T any] struct {
	kind  string
	lasts time.Duration
}

// dated has the end of a cookie's life, which a browser can't be trusted to keep to.
type dated[T any] struct {
	Value   T
	Expires time.Time
}

func (k cookie[T]) set(s *Site, c echo.Context, value T) error {
	plain, err := json.Marshal(dated[T]{value, time.Now().Add(k.lasts)})
	if err != nil {
		return err
	}
	sealed := k.cipher(s).Seal(nil, nil, plain, nil)
	k.send(s, c, base64.RawURLEncoding.EncodeToString(sealed), int(k.lasts.Seconds()))
	return nil
}

func (k cookie[T]) get(s *Site, c echo.Context) (value T, found bool) {
	sent, err := c.Cookie(k.name(s))
	if err != nil {
		return value, false
	}
	sealed, _ := base64.RawURLEncoding.DecodeString(sent.Value) // What is malformed does not open.
	plain, err := k.cipher(s).Open(nil, nil, sealed, nil)
	var content dated[T]
	if err != nil || json.Unmarshal(plain, &content) != nil || time.Now().After(content.Expires) {
		return value, false
	}
	return content.Value, true
}

func (k cookie[T]) clear(s *Site, c echo.Context) { k.send(s, c, "", -1) }

func (k cookie[T]) send(s *Site, c echo.Context, value string, seconds int) {
	c.SetCookie(&http.Cookie{
		Name: k.name(s), Value: value, Path: s.path("/"), MaxAge: seconds,
		HttpOnly: true, Secure: s.address().Scheme == "https", SameSite: http.SameSiteLaxMode,
	})
}

// name has the site's port, because browsers share cookies among the ports of one host.
func (k cookie[T]) name(s *Site) string { return "sluice" + s.address().Port() + "-" + k.kind }

func (k cookie[T]) cipher(s *Site) cipher.AEAD {
	block, _ := aes.NewCipher(s.key(k.kind + " cookies")) // Neither can fail with a key of this size.
	sealer, _ := cipher.NewGCMWithRandomNonce(block)
	return sealer
}
