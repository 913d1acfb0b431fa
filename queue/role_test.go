package queue_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"sluice/queue"
)

// cloud gives keys in the three ways of AWS, and has a bucket that takes only the latest. The first key has expired.
type cloud struct {
	url, tokenFile string
	keys           atomic.Int32
}

func newCloud(t *testing.T) *cloud {
	c := &cloud{tokenFile: filepath.Join(t.TempDir(), "token")}
	must(t, os.WriteFile(c.tokenFile, []byte("the-pod"), 0o600))
	const asJSON = `{"Code": "Success", "AccessKeyId": "key%d", "SecretAccessKey": "secret", "Token": "session", "Expiration": %q}`
	const asXML = `<AssumeRoleWithWebIdentityResponse xmlns="https://sts.amazonaws.com/doc/2011-06-15/"><AssumeRoleWithWebIdentityResult><Credentials>
		<AccessKeyId>key%d</AccessKeyId><SecretAccessKey>secret</SecretAccessKey><SessionToken>session</SessionToken><Expiration>%s</Expiration>
		</Credentials></AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>`
	key := func(form string) string {
		n := c.keys.Add(1)
		return fmt.Sprintf(form, n, time.Now().Add(time.Duration(n-1)*time.Hour).UTC().Format(time.RFC3339))
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		session := r.Header.Get("X-Aws-Ec2-Metadata-Token") == "the-machine"
		switch route := r.Method + " " + r.URL.Path; {
		case route == "PUT /latest/api/token":
			fmt.Fprint(w, "the-machine")
		case route == "GET /latest/meta-data/iam/security-credentials/" && session:
			fmt.Fprint(w, "sluice")
		case route == "GET /latest/meta-data/iam/security-credentials/sluice" && session,
			route == "GET /v1/credentials" && r.Header.Get("Authorization") == "the-pod":
			fmt.Fprint(w, key(asJSON))
		case route == "POST /" && r.FormValue("WebIdentityToken") == "the-pod" && r.FormValue("RoleArn") == "arn:aws:iam::1:role/sluice":
			fmt.Fprint(w, key(asXML))
		case strings.Contains(r.Header.Get("Authorization"), "Credential=key2/") && r.Header.Get("X-Amz-Security-Token") == "session":
			_, _ = io.Copy(io.Discard, r.Body)
			w.Header().Set("Last-Modified", time.Now().UTC().Format(http.TimeFormat))
			fmt.Fprint(w, "<ListBucketResult></ListBucketResult>")
		default:
			w.WriteHeader(http.StatusForbidden)
		}
	}))
	t.Cleanup(server.Close)
	c.url = server.URL

	// Whatever goes wrong, no request for a key leaves for a real service.
	transport := http.DefaultTransport.(*http.Transport)
	dial := transport.DialContext
	t.Cleanup(func() { transport.DialContext = dial })
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		if address != server.Listener.Addr().String() {
			t.Errorf("%s was asked", address)
			return nil, net.ErrClosed
		}
		return dial(ctx, network, address)
	}
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	t.Setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", c.url+"/")
	t.Setenv("AWS_ENDPOINT_URL_STS", c.url)
	return c
}

func TestABucketTakesARoleOnlyWhenAsked(t *testing.T) {
	webIdentity := []string{"AWS_WEB_IDENTITY_TOKEN_FILE=TOKEN", "AWS_ROLE_ARN=arn:aws:iam::1:role/sluice"}
	podIdentity := []string{"AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE=TOKEN", "AWS_CONTAINER_CREDENTIALS_FULL_URI=CLOUD/v1/credentials"}
	for name, c := range map[string]struct {
		option  string
		env     []string
		refusal string
	}{
		"a machine":             {"&role=machine", nil, ""},
		"a web identity":        {"&role=pod", webIdentity, ""},
		"a pod's identity":      {"&role=Pod", podIdentity, ""},
		"a machine, unasked":    {"", nil, "add role=pod or role=machine"},
		"a pod, unasked":        {"", webIdentity, "add role=pod or role=machine"},
		"a pod with no role":    {"&role=pod", nil, "give the pod's service account a role"},
		"a pod as a machine":    {"&role=machine", podIdentity, "use role=pod"},
		"a role that is barred": {"&role=pod", []string{webIdentity[0], "AWS_ROLE_ARN=other"}, "the pod's role gives no key"},
		"an unknown role":       {"&role=yes", nil, "must be pod or machine"},
	} {
		t.Run(name, func(t *testing.T) {
			cloud := newCloud(t)
			for _, variable := range c.env {
				name, value, _ := strings.Cut(variable, "=")
				t.Setenv(name, strings.NewReplacer("TOKEN", cloud.tokenFile, "CLOUD", cloud.url).Replace(value))
			}
			address := "s3://blobs?region=eu-west-1&endpoint=" + cloud.url + c.option
			if c.refusal == "" {
				openBlobs(t, address)
				equal(t, cloud.keys.Load(), 2)
				return
			}
			_, err := queue.OpenBlobs(t.Context(), address, os.Getenv)
			refused(t, err, c.refusal)
			equal(t, cloud.keys.Load(), 0)
		})
	}
}
