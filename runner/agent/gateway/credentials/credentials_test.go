//go:debug x509usefallbackroots=1

package credentials

import (
	"crypto/x509"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// clouds has every service that gives credentials. A source's first ones are about to expire, and its second last an hour.
var clouds struct {
	url, tlsURL string

	mu    sync.Mutex
	given int
	asked int
	down  bool
}

// TestMain leaves no SDK a way off this machine: the environment is emptied, each metadata service is given
// as the mock, and the mock is also the proxy for any other host, which it refuses.
func TestMain(m *testing.M) {
	plain, secure := httptest.NewServer(http.HandlerFunc(serve)), httptest.NewTLSServer(http.HandlerFunc(serve))
	clouds.url, clouds.tlsURL = plain.URL, secure.URL
	roots := x509.NewCertPool()
	roots.AddCert(secure.Certificate())
	x509.SetFallbackRoots(roots)
	temporary := os.TempDir()
	os.Clearenv()
	for name, value := range map[string]string{
		"TMPDIR": temporary, "HTTP_PROXY": plain.URL, "HTTPS_PROXY": plain.URL,
		"AWS_EC2_METADATA_SERVICE_ENDPOINT": plain.URL, "AWS_ENDPOINT_URL_STS": plain.URL + "/sts",
		"GCE_METADATA_HOST": plain.Listener.Addr().String(),
		"IDENTITY_ENDPOINT": plain.URL + "/identity", "IDENTITY_HEADER": "the-machine", "AZURE_AUTHORITY_HOST": secure.URL,
	} {
		if err := os.Setenv(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

const (
	awsJSON = `{"Code": "Success", "AccessKeyId": "id", "SecretAccessKey": "secret", "Token": "TOKEN", "Expiration": "DATE"}`
	awsXML  = `<AssumeRoleWithWebIdentityResponse><AssumeRoleWithWebIdentityResult><Credentials><AccessKeyId>id</AccessKeyId>
		<SecretAccessKey>secret</SecretAccessKey><SessionToken>TOKEN</SessionToken><Expiration>DATE</Expiration>
		</Credentials></AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>`
	oauth = `{"access_token": "TOKEN", "token_type": "Bearer", "expires_in": SECONDS}`
)

func serve(w http.ResponseWriter, r *http.Request) {
	clouds.mu.Lock()
	defer clouds.mu.Unlock()
	clouds.asked++
	give := func(form string) {
		life := time.Duration(clouds.given) * time.Hour
		clouds.given++
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, strings.NewReplacer(
			"TOKEN", fmt.Sprint("the-token-", clouds.given), "DATE", time.Now().Add(life).UTC().Format(time.RFC3339), "SECONDS", fmt.Sprint(life.Seconds()+5),
		).Replace(form))
	}
	has := func(header, value string) bool { return r.Header.Get(header) == value }
	switch route := r.Method + " " + strings.TrimSuffix(r.URL.Path, "/"); {
	case r.URL.Host != "":
		log.Fatal("an SDK tried to reach ", r.URL.Host) //nolint:gocritic // The process ends, so its lock does not matter.
	case clouds.down:
		w.WriteHeader(http.StatusForbidden)
	case route == "PUT /latest/api/token":
		w.Header().Set("X-Aws-Ec2-Metadata-Token-Ttl-Seconds", "300")
		fmt.Fprint(w, "the-machine")
	case route == "GET /latest/meta-data/iam/security-credentials" && has("X-Aws-Ec2-Metadata-Token", "the-machine"):
		fmt.Fprint(w, "sluice")
	case route == "GET /latest/meta-data/iam/security-credentials/sluice" && has("X-Aws-Ec2-Metadata-Token", "the-machine"),
		route == "GET /pod" && has("Authorization", "the-pod"):
		give(awsJSON)
	case route == "POST /sts" && r.FormValue("WebIdentityToken") == "the-pod" && r.FormValue("RoleArn") == "the-role":
		give(awsXML)
	case route == "GET /computeMetadata/v1/project/project-id":
		fmt.Fprint(w, "acme")
	case route == "GET /computeMetadata/v1/instance/service-accounts/default/token" && has("Metadata-Flavor", "Google"),
		route == "POST /token" && r.FormValue("refresh_token") == "the-login",
		route == "GET /identity" && has("X-Identity-Header", "the-machine") && r.FormValue("resource") == "https://models.example",
		route == "POST /acme/oauth2/v2.0/token" && strings.Contains(r.FormValue("scope"), scope) &&
			(r.FormValue("client_secret") == "the-secret" || r.FormValue("client_assertion") == "the-pod"):
		give(oauth)
	case route == "GET /acme/v2.0/.well-known/openid-configuration":
		fmt.Fprintf(w, `{"issuer": "%s/v2.0", "authorization_endpoint": "%[1]s/authorize", "token_endpoint": "%[1]s/oauth2/v2.0/token"}`, clouds.tlsURL+"/acme")
	default:
		http.Error(w, `{"error": "invalid_client"}`, http.StatusUnauthorized)
	}
}

const scope = "https://models.example/.default"

type variables = map[string]string

func open(t *testing.T, keyring *Keyring, cloud *Cloud, machine bool, env variables) (*Source, error) {
	setClouds(0, false)
	t.Setenv("HOME", t.TempDir())
	for name, value := range env {
		t.Setenv(name, value)
	}
	return keyring.Source(Request{Cloud: cloud, Machine: machine, Scope: scope, Region: "eu-west-1"}, os.Getenv)
}

// setClouds returns how many requests there have been since it was last called.
func setClouds(given int, down bool) (asked int) {
	clouds.mu.Lock()
	defer clouds.mu.Unlock()
	asked, clouds.asked, clouds.given, clouds.down = clouds.asked, 0, given, down
	return asked
}

// token authorises a request, which is not sent.
func token(t *testing.T, source *Source) (string, error) {
	r, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, clouds.url, nil)
	err := source.Authorize(r, nil)
	if bearer, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer "); ok {
		return bearer, err
	}
	return r.Header.Get("X-Amz-Security-Token"), err
}

func file(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func login(t *testing.T, refreshToken string) variables {
	return variables{"GOOGLE_APPLICATION_CREDENTIALS": file(t, fmt.Sprintf(
		`{"type": "authorized_user", "client_id": "a", "client_secret": "b", "refresh_token": %q, "token_uri": "%s/token"}`, refreshToken, clouds.url))}
}

func TestEachSourceIsRenewedWhenItExpiresAndNoSooner(t *testing.T) {
	pod := file(t, "the-pod")
	for name, c := range map[string]struct {
		cloud   *Cloud
		machine bool
		env     variables
	}{
		"AWS machine, beside a bucket's key": {AWS, true, variables{"AWS_ACCESS_KEY_ID": "bucket", "AWS_SECRET_ACCESS_KEY": "bucket"}},
		"AWS pod identity":                   {AWS, true, variables{"AWS_CONTAINER_CREDENTIALS_FULL_URI": clouds.url + "/pod", "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE": pod}},
		"AWS web identity":                   {AWS, true, variables{"AWS_WEB_IDENTITY_TOKEN_FILE": pod, "AWS_ROLE_ARN": "the-role"}},
		"Google file":                        {Google, false, login(t, "the-login")},
		"Google machine":                     {Google, true, nil},
		"Azure secret":                       {Azure, false, variables{"AZURE_TENANT_ID": "acme", "AZURE_CLIENT_ID": "a", "AZURE_CLIENT_SECRET": "the-secret"}},
		"Azure pod":                          {Azure, true, variables{"AZURE_TENANT_ID": "acme", "AZURE_CLIENT_ID": "a", "AZURE_FEDERATED_TOKEN_FILE": pod}},
		"Azure machine":                      {Azure, true, variables{"AZURE_CLIENT_ID": fmt.Sprint(time.Now().UnixNano())}}, // Its tokens are cached by id, for the process.
	} {
		t.Run(name, func(t *testing.T) {
			var keyring Keyring
			source, err := open(t, &keyring, c.cloud, c.machine, c.env)
			if asked := setClouds(0, false); err != nil || asked > 0 {
				t.Fatalf("opening it made %d requests: %v", asked, err)
			}
			for _, want := range []string{"the-token-1", "the-token-2", "the-token-2"} {
				if got, err := token(t, source); got != want || !slices.Contains(keyring.Secrets(), want) {
					t.Fatalf("want %s, got %q and the secrets %q: %v", want, got, keyring.Secrets(), err)
				}
			}
			if again, _ := open(t, &keyring, c.cloud, c.machine, c.env); again != source {
				t.Error("the next turn gets another source")
			}
		})
	}
}

func TestAMachinesIdentityIsUsedOnlyWhenAsked(t *testing.T) {
	for _, cloud := range []*Cloud{AWS, Google, Azure} {
		_, err := open(t, new(Keyring), cloud, false, nil)
		if asked := setClouds(0, false); err == nil || asked > 0 || !strings.Contains(err.Error(), "set "+cloud.needed[0]) {
			t.Errorf("%s was asked %d times: %v", cloud.name, asked, err)
		}
	}
}

func TestWrongCredentialsAreToldFromAnOutage(t *testing.T) {
	source, _ := open(t, new(Keyring), Google, false, login(t, "revoked"))
	if _, err := token(t, source); !errors.Is(err, ErrNeverWorked) || !strings.Contains(err.Error(), "invalid_client") {
		t.Errorf("a revoked login gave %v", err)
	}
	source, _ = open(t, new(Keyring), Google, false, login(t, "the-login"))
	_, _ = token(t, source)
	setClouds(1, true)
	if _, err := token(t, source); err == nil || errors.Is(err, ErrNeverWorked) {
		t.Errorf("an outage gave %v", err)
	}
	setClouds(1, false)
	if got, err := token(t, source); got != "the-token-2" {
		t.Errorf("after the outage there is %q: %v", got, err)
	}
}

func TestGooglesVariableIsNotQuoted(t *testing.T) {
	_, err := open(t, new(Keyring), Google, false, variables{"GOOGLE_APPLICATION_CREDENTIALS": `{"private_key": "pasted"}`})
	if err == nil || strings.Contains(err.Error(), "pasted") || !strings.Contains(err.Error(), "path of a file") {
		t.Errorf("got %v", err)
	}
}
