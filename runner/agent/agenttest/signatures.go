package agenttest

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v4"
)

const (
	awsKeyID, awsSecret, awsSession = "ASIATESTKEY", "aws-secret/41d2e8b6", "aws-session/9a7c41d2"
	googleToken                     = "ya29.test-c41d2e8b"
)

var signedHeaders = regexp.MustCompile(`SignedHeaders=([^,]+)`)

// signatureV4 is the Authorization header that a request to Bedrock must have. It follows AWS's description
// of Signature Version 4, and shares no code with the SDK that signs.
func signatureV4(r *http.Request, body []byte) string {
	const none = "no signature can be right"
	stamp, match := r.Header.Get("X-Amz-Date"), signedHeaders.FindStringSubmatch(r.Header.Get("Authorization"))
	at, err := time.Parse("20060102T150405Z", stamp)
	if err != nil || match == nil || time.Since(at).Abs() > 5*time.Minute || r.Header.Get("X-Amz-Security-Token") != awsSession {
		return none
	}
	names := strings.Split(match[1], ";")
	if !slices.Contains(names, "host") || !slices.Contains(names, "x-amz-date") {
		return none
	}
	canonical := []string{r.Method, r.URL.EscapedPath(), r.URL.Query().Encode()}
	for _, name := range names {
		value := strings.Join(r.Header.Values(name), ",")
		if name == "host" {
			value = r.Host
		}
		canonical = append(canonical, name+":"+strings.Join(strings.Fields(value), " "))
	}
	canonical = append(canonical, "", match[1], fmt.Sprintf("%x", sha256.Sum256(body)))

	scope := []string{stamp[:8], Region, "bedrock", "aws4_request"}
	signed := fmt.Sprintf("AWS4-HMAC-SHA256\n%s\n%s\n%x", stamp, strings.Join(scope, "/"), sha256.Sum256([]byte(strings.Join(canonical, "\n"))))
	key := []byte("AWS4" + awsSecret)
	for _, part := range append(slices.Clip(scope), signed) {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(part))
		key = mac.Sum(nil)
	}
	return fmt.Sprintf("AWS4-HMAC-SHA256 Credential=%s/%s, SignedHeaders=%s, Signature=%x", awsKeyID, strings.Join(scope, "/"), match[1], key)
}

// serviceAccount is Google's token endpoint for one account, which gives a token for a claim that the account has signed.
type serviceAccount struct {
	file     []byte
	key      *rsa.PrivateKey
	tokenURL string
}

const accountName = "sluice@" + Project + ".iam.example.com"

var accountKey = sync.OnceValues(func() (*rsa.PrivateKey, error) { return rsa.GenerateKey(rand.Reader, 2048) })

func newServiceAccount(t testing.TB, tokenURL string) serviceAccount {
	key, err := accountKey()
	if err != nil {
		t.Fatal(err)
	}
	text := pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})
	file := encode(object{"type": "service_account", "client_email": accountName, "private_key": string(text), "token_uri": tokenURL})
	return serviceAccount{[]byte(file), key, tokenURL}
}

func (a serviceAccount) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	claims := jwt.MapClaims{}
	_, err := jwt.ParseWithClaims(r.FormValue("assertion"), claims, func(*jwt.Token) (any, error) { return a.key.Public(), nil })
	if err != nil || r.FormValue("grant_type") != "urn:ietf:params:oauth:grant-type:jwt-bearer" ||
		claims["iss"] != accountName || claims["aud"] != a.tokenURL || claims["scope"] != "https://www.googleapis.com/auth/cloud-platform" {
		http.Error(w, `{"error": "invalid_grant"}`, http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprint(w, encode(object{"access_token": googleToken, "token_type": "Bearer", "expires_in": 3600}))
}
