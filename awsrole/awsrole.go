// Package awsrole gets short-lived keys for the role that AWS has given a pod or a machine, and renews them.
// It is not the SDK's default chain, which takes the first keys that it finds, such as those of another service.
package awsrole

import (
	"cmp"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"
	"github.com/aws/aws-sdk-go-v2/credentials/endpointcreds"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
)

// The platform sets these in the process's own environment.
const (
	tokenFileVar     = "AWS_WEB_IDENTITY_TOKEN_FILE"
	containerURLVar  = "AWS_CONTAINER_CREDENTIALS_FULL_URI"
	containerPathVar = "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"
)

// InPod reports whether this process's pod, or its task on ECS, has a role of its own.
func InPod() bool {
	return cmp.Or(os.Getenv(tokenFileVar), os.Getenv(containerURLVar), os.Getenv(containerPathVar)) != ""
}

// Keys are those of the pod if it has a role, and otherwise the machine's. No server is asked before they are needed.
func Keys(region string) aws.CredentialsProvider {
	// By default keys are used until the instant at which they expire.
	return aws.NewCredentialsCache(source(region), func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = 2 * time.Minute })
}

func source(region string) aws.CredentialsProvider {
	switch {
	case os.Getenv(tokenFileVar) != "":
		return webIdentity(region)
	case InPod():
		return container()
	}
	return ec2rolecreds.New(func(o *ec2rolecreds.Options) { o.Client = imds.New(imds.Options{HTTPClient: Client()}) })
}

func webIdentity(region string) aws.CredentialsProvider {
	options := sts.Options{Region: cmp.Or(os.Getenv("AWS_REGION"), region, "aws-global"), HTTPClient: Client()}
	if endpoint := os.Getenv("AWS_ENDPOINT_URL_STS"); endpoint != "" {
		options.BaseEndpoint = &endpoint
	}
	return stscreds.NewWebIdentityRoleProvider(sts.New(options), os.Getenv("AWS_ROLE_ARN"), stscreds.IdentityTokenFile(os.Getenv(tokenFileVar)),
		func(o *stscreds.WebIdentityRoleOptions) { o.RoleSessionName = os.Getenv("AWS_ROLE_SESSION_NAME") })
}

func container() aws.CredentialsProvider {
	address := os.Getenv(containerURLVar)
	if path := os.Getenv(containerPathVar); path != "" {
		address = "http://169.254.170.2" + path
	}
	return endpointcreds.New(address, func(o *endpointcreds.Options) {
		o.HTTPClient, o.AuthorizationToken = Client(), os.Getenv("AWS_CONTAINER_AUTHORIZATION_TOKEN")
		if file := os.Getenv("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"); file != "" {
			o.AuthorizationTokenProvider = endpointcreds.TokenProviderFunc(func() (string, error) {
				token, err := os.ReadFile(file) // The platform replaces it from time to time.
				return strings.TrimSpace(string(token)), err
			})
		}
	})
}

// Client uses a proxy only for TLS. The services that speak plain HTTP are on this machine, and a proxy would ask its own.
func Client() *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.DisableKeepAlives = true
	transport.Proxy = func(r *http.Request) (*url.URL, error) {
		if r.URL.Scheme == "http" {
			return nil, nil
		}
		return http.ProxyFromEnvironment(r)
	}
	return &http.Client{Transport: transport, Timeout: 10 * time.Second}
}
