package credentials

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"sync"

	"github.com/tidwall/gjson"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"sluice/config"
)

// Google adds an OAuth token.
var Google = &Cloud{name: "Google Cloud", needed: []string{config.GoogleFileVar}, open: openGoogle}

func openGoogle(request Request, getenv func(string) string) (authorizer, error) {
	// The library keeps this context for each refresh, and takes no other.
	ctx := context.WithValue(context.Background(), oauth2.HTTPClient, &http.Client{Timeout: fetchLimit})
	var found *google.Credentials
	if !request.Machine {
		file, err := os.ReadFile(getenv(config.GoogleFileVar))
		if err != nil { // The error would quote the variable, which may hold the credentials themselves.
			return nil, fmt.Errorf("%s must be the path of a file that Sluice can read", config.GoogleFileVar)
		}
		kind := google.CredentialsType(gjson.GetBytes(file, "type").String())
		if found, err = google.CredentialsFromJSONWithType(ctx, file, kind, request.Scope); err != nil {
			return nil, fmt.Errorf("the file in %s holds none: %w", config.GoogleFileVar, err)
		}
	}
	var mu sync.Mutex
	return bearer(func(context.Context) (_ string, err error) {
		mu.Lock()
		defer mu.Unlock()
		if found == nil { // The search may ask the metadata server, so it waits for the first request.
			if found, err = google.FindDefaultCredentials(ctx, request.Scope); err != nil {
				return "", err
			}
		}
		token, err := found.TokenSource.Token()
		if err != nil {
			return "", err
		}
		return token.AccessToken, nil
	}), nil
}
