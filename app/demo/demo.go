// Package demo holds what `sluice demo` needs: a stand-in for GitHub with a sample repository,
// an example workflow, and a scripted agent that knows that example.
package demo

import (
	"crypto/rand"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"path/filepath"
	"strings"

	"sluice/app/manifest"
	"sluice/app/web"
	"sluice/config"
	"sluice/standin"
	"sluice/standin/pages"
)

//go:embed sample
var sample embed.FS

// Options say how the stand-in is started.
type Options struct {
	Listen, Dir string
	Repo        string // a repository to copy in place of the sample
	AppAddress  string // where the App listens
	WebhookPath string
}

// GitHub is a running stand-in.
type GitHub struct {
	*standin.Server
	// Env holds the variables that make `sluice serve` this stand-in's App.
	Env map[string]string

	key, webhookURL, boardLink string
}

// Start starts the stand-in.
func Start(o Options) (*GitHub, error) {
	s := &GitHub{key: rand.Text(), webhookURL: "http://" + o.AppAddress + o.WebhookPath}
	app := manifest.Read()
	_, port, _ := strings.Cut(o.AppAddress, ":")
	options := standin.Options{
		Listen: o.Listen, Dir: o.Dir, WebhookURL: s.webhookURL, Permissions: app.Permissions, Events: app.Events,
		CallbackURLs: []string{"http://" + o.AppAddress + web.CallbackPath, "http://localhost:" + port + web.CallbackPath},
		Pages: func(server *standin.Server) http.Handler {
			s.boardLink = (&web.Site{URL: "http://" + o.AppAddress, Listen: o.AppAddress, Secret: server.WebhookSecret}).BoardLink()
			return pages.New(server, s.key, pages.Link{Text: "Sluice's board", URL: s.boardLink})
		},
	}
	var err error
	if o.Repo == "" {
		options.Files, err = SampleFiles()
	} else {
		options.CloneFrom, err = filepath.Abs(o.Repo)
		options.Private = true // Otherwise anything that can reach the port could read a person's own code.
	}
	if err != nil {
		return nil, err
	}
	if s.Server, err = standin.Start(options); err != nil {
		return nil, err
	}
	s.Env = map[string]string{
		"SLUICE_APP_ID": fmt.Sprint(s.AppID), "SLUICE_PRIVATE_KEY": string(s.PrivateKey), "SLUICE_WEBHOOK_SECRET": s.WebhookSecret,
		"SLUICE_CLIENT_ID": s.ClientID, "SLUICE_CLIENT_SECRET": s.ClientSecret,
		"SLUICE_GITHUB_URL": s.URL, "SLUICE_GITHUB_API_URL": s.APIURL, "SLUICE_GITHUB_GRAPHQL_URL": s.GraphQLURL,
		"SLUICE_LISTEN": o.AppAddress, "SLUICE_PUBLIC_URL": "http://" + o.AppAddress,
	}
	return s, nil
}

// SampleFiles returns the sample repository's files, by their paths.
func SampleFiles() (map[string]string, error) {
	files := map[string]string{}
	return files, fs.WalkDir(sample, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := sample.ReadFile(path)
		files[strings.TrimPrefix(path, "sample/")] = string(content)
		return err
	})
}

// Link is the address of one of the repository's pages, with the key that opens them all.
func (s *GitHub) Link(path string) string { return s.URL + "/" + standin.Repo + path + "?key=" + s.key }

// BoardLink is the address of the App's board, with the key that opens it.
func (s *GitHub) BoardLink() string { return s.boardLink }

// Info is what a program needs to drive the demo.
type Info struct {
	APIURL        string            `json:"api_url"`
	WebhookURL    string            `json:"webhook_url"`
	WebhookSecret string            `json:"webhook_secret"`
	CloneURL      string            `json:"clone_url"`
	PagesURL      string            `json:"pages_url"`
	BoardURL      string            `json:"board_url"`
	Repo          string            `json:"repo"`
	Tokens        map[string]string `json:"tokens"`
	Env           map[string]string `json:"env"`
}

// WriteInfo writes the file atomically, since its readers wait for it to appear. It holds the App's key.
func (s *GitHub) WriteInfo(file string) error {
	data, err := json.MarshalIndent(Info{
		APIURL: s.APIURL, WebhookURL: s.webhookURL, WebhookSecret: s.WebhookSecret, CloneURL: s.CloneURL,
		PagesURL: s.Link("/issues"), BoardURL: s.boardLink, Repo: standin.Repo, Tokens: s.Tokens, Env: s.Env,
	}, "", "  ")
	if err != nil {
		return err
	}
	return config.WritePrivateFile(file, string(data)+"\n")
}
