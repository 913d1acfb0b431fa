package api

import (
	"cmp"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"sluice/standin/internal/model"
	"sluice/standin/internal/wire"
)

// GitHub signs a download in its address, and an upload and its verification in a header.
const (
	downloadLife = time.Hour
	uploadLife   = 15 * time.Minute

	signatureParameter = "X-Amz-Signature"
	uploadScheme       = "AWS4-HMAC-SHA256 Signature="
	verifyScheme       = "RemoteAuth "
	hashHeader         = "x-amz-content-sha256"
)

var signingKey = rand.Text()

// signature allows one method at one address of the storage, for one user until one time.
func (s *Server) signature(method string, address *url.URL) string {
	mac, query := hmac.New(sha256.New, []byte(signingKey)), address.Query()
	fmt.Fprintf(mac, "%q", []string{s.StorageURL, method, address.Path, query.Get("actor_id"), query.Get("expires")})
	return hex.EncodeToString(mac.Sum(nil))
}

// objectAddress returns an address that is yet to be signed, and an action's fields on its life.
func (s *Server) objectAddress(by *model.User, repo *model.Repository, oid string, life time.Duration) (*url.URL, wire.Object) {
	life = s.Faults.Get().LinkLife(life)
	expires := time.Now().Add(life)
	return &url.URL{
		Path:     fmt.Sprintf("/media/%d/%s", repo.ID, oid),
		RawQuery: fmt.Sprintf("actor_id=%d&expires=%d", cmp.Or(by, &model.User{}).ID, expires.UnixMilli()),
	}, wire.Object{"expires_at": wire.Time(expires), "expires_in": int(life.Seconds())}
}

func (s *Server) downloadActions(by *model.User, repo *model.Repository, oid string) wire.Object {
	address, download := s.objectAddress(by, repo, oid, downloadLife)
	download["href"] = s.StorageURL + address.String() + "&" + signatureParameter + "=" + s.signature(http.MethodGet, address)
	return wire.Object{"download": download}
}

func (s *Server) uploadActions(by *model.User, repo *model.Repository, oid string) wire.Object {
	address, upload := s.objectAddress(by, repo, oid, uploadLife)
	upload["href"] = s.StorageURL + address.String()
	upload["header"] = wire.Object{"Authorization": uploadScheme + s.signature(http.MethodPut, address), hashHeader: oid}
	address = address.JoinPath("verify")
	return wire.Object{"upload": upload, "verify": wire.Object{
		"href":   s.StorageURL + address.String(),
		"header": wire.Object{"Authorization": verifyScheme + s.signature(http.MethodPost, address), "Accept": lfsMediaType},
	}}
}

// checkSignature refuses a request to the storage that has anything but its action's own
// authorization. The codes are S3's.
func (s *Server) checkSignature(r *http.Request) error {
	query, headers := r.URL.Query(), r.Header.Values("Authorization")
	given, wanted := r.Header.Get("Authorization"), s.signature(r.Method, r.URL)
	expires, _ := strconv.ParseInt(query.Get("expires"), 10, 64) // the signature covers it
	switch r.Method {
	case http.MethodPut:
		wanted = uploadScheme + wanted
	case http.MethodPost:
		wanted = verifyScheme + wanted
	default:
		given = query.Get(signatureParameter)
	}
	switch {
	case len(headers) > 0 && query.Has(signatureParameter):
		return model.Refuse(http.StatusBadRequest, "InvalidArgument: Only one auth mechanism allowed")
	case len(headers) > 1:
		return model.Refuse(http.StatusNotImplemented, "NotImplemented: A header you provided implies functionality that is not implemented")
	case !hmac.Equal([]byte(given), []byte(wanted)), r.Method == http.MethodPut && r.Header.Get(hashHeader) != r.PathValue("oid"):
		return model.Refuse(http.StatusForbidden, "SignatureDoesNotMatch")
	case r.Method != http.MethodPost && time.Now().UnixMilli() > expires: // GitHub gives a verification no end
		return model.Refuse(http.StatusForbidden, "AccessDenied: Request has expired")
	}
	return nil
}
