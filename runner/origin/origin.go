// Package origin is GitHub as a task's git sees it: a service of the sandbox that only downloads,
// and only from the repositories that the task may read. The App's token stays outside.
package origin

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"sluice/gh"
	"sluice/runner/lfs"
	"sluice/runner/repo"
	"sluice/runner/sandbox"
	"sluice/workflow"
)

// Service is the name under which a sandbox has the handler.
const Service = "github"

// maxRepositories keeps one task from using up the App's requests.
const maxRepositories = 300

// Origin serves one workspace.
type Origin struct {
	GitHub    *gh.App // nil for a person's own checkout
	Repo      workflow.Repo
	Submitter string
	// Submodules are those of the workspace's commit, and AtStart gives those of the run's starting commit.
	Submodules []repo.Submodule
	AtStart    func(context.Context) ([]repo.Submodule, error)

	nested   bool
	mu       sync.Mutex
	decided  map[string]*source // by owner/name in lower case
	refusals []string
}

// source is a repository that has been asked for.
type source struct {
	refusal string // why the task may not read it
	client  *gh.Client
	lfs     *lfs.Relay
}

// WithNested returns an Origin that opens every public repository, for the submodules that submodules name.
func (o *Origin) WithNested() *Origin {
	return &Origin{GitHub: o.GitHub, Repo: o.Repo, Submitter: o.Submitter, Submodules: o.Submodules, AtStart: o.AtStart, nested: true}
}

// URL is the address of the workspace's own repository inside the sandbox.
func (o *Origin) URL() string {
	return sandbox.InsideURL(Service) + "/" + o.Repo.FullName() + ".git"
}

// Refusals says, in sentences, which repositories were refused and why.
func (o *Origin) Refusals() []string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Clone(o.refusals)
}

var gitPath = regexp.MustCompile(`^/([\w-]+/\.*[\w-][\w.-]*?)(?:\.git)?/+(info/refs|git-upload-pack|git-receive-pack|info/lfs/.*)$`)

func (o *Origin) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	match := gitPath.FindStringSubmatch(r.URL.Path)
	if match == nil {
		http.NotFound(w, r)
		return
	}
	if match[2] == "git-receive-pack" || r.URL.Query().Get("service") == "git-receive-pack" {
		http.Error(w, "Sluice: nothing can be pushed from here. Leave your changes in the working tree.", http.StatusForbidden)
		return
	}
	if o.GitHub == nil {
		http.Error(w, "Sluice: a trial on your own checkout has no GitHub to fetch from. A task has.", http.StatusForbidden)
		return
	}
	from, err := o.decide(r.Context(), strings.ToLower(match[1]))
	switch {
	case err != nil:
	case from.refusal != "":
		http.Error(w, "Sluice: "+from.refusal, http.StatusForbidden)
	case strings.HasPrefix(match[2], "info/lfs/"):
		from.lfs.ServeHTTP(w, r)
	default:
		err = from.forward(w, r, match[2])
	}
	if err != nil {
		http.Error(w, "Sluice: "+gh.Reason(err), http.StatusBadGateway)
	}
}

func (s *source) forward(w http.ResponseWriter, r *http.Request, path string) error {
	authorization, err := s.lfs.Authorization(r.Context())
	if err != nil {
		return err
	}
	upstream, err := url.Parse(s.client.CloneURL())
	if err != nil {
		return err
	}
	r = r.Clone(r.Context())
	r.URL.Path, r.URL.RawPath = "/"+path, ""
	sandbox.Registry(upstream, authorization).ServeHTTP(w, r)
	return nil
}

func (o *Origin) decide(ctx context.Context, name string) (*source, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if known := o.decided[name]; known != nil {
		return known, nil
	} else if len(o.decided) >= maxRepositories {
		return &source{refusal: "Too many repositories were asked for."}, nil
	}
	found, why, err := o.checkAccess(ctx, name)
	if err != nil {
		return nil, err
	}
	client := o.GitHub.Repo(found)
	s := &source{client: client, lfs: &lfs.Relay{Client: lfs.Client{
		CloneURL: client.CloneURL(), Authorization: repo.Remote{Token: client.Token}.Authorization,
	}}}
	if why != "" {
		s.refusal = fmt.Sprintf("The repository `%s` %s.", name, why)
		o.refusals = append(o.refusals, s.refusal)
	}
	if o.decided == nil {
		o.decided = map[string]*source{}
	}
	o.decided[name] = s
	return s, nil
}
