package setup

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sluice/app/manifest"
	"sluice/app/web"
	"sluice/config"
	"sluice/textutil"
	"sluice/workflow/plan"
)

// answers are the form's fields.
type answers struct {
	Organisation string `json:"organisation"`
	PublicURL    string `json:"publicUrl"`
	Reachable    bool   `json:"reachable"` // The operator says that their own GitHub can reach a private address.
	Agent        string `json:"agent"`
	Key          string `json:"key"`
	modelAnswers
	// These are the default budget, and empty for no limit.
	USD    string `json:"usd"`
	Tokens string `json:"tokens"`
}

func firstAnswers(settings config.Server) answers {
	first := answers{Agent: settings.Agent, USD: "20", Tokens: "50000000"}
	if strings.HasPrefix(settings.PublicURL, "https://") {
		first.PublicURL = settings.PublicURL
	}
	return first
}

var (
	login    = regexp.MustCompile(`^[A-Za-z0-9][\w-]{0,99}$`)
	modelKey = regexp.MustCompile(`^[!#-&(-~]+$`) // printable, with no space or quote
	dollars  = regexp.MustCompile(`^\d{1,6}(\.\d\d?)?$`)
)

func readAnswers(form url.Values) answers {
	get := func(name string) string { return strings.TrimFunc(form.Get(name), textutil.IsSpace) }
	a := answers{
		Organisation: strings.TrimPrefix(get("organisation"), "@"),
		PublicURL:    strings.TrimSuffix(strings.TrimRight(get("publicUrl"), "/"), web.WebhookPath),
		Reachable:    get("reachable") != "",
		Agent:        strings.ToLower(get("agent")), Key: get("key"),
		USD: strings.TrimPrefix(get("usd"), "$"), Tokens: strings.NewReplacer(",", "", "_", "", " ", "").Replace(get("tokens")),
	}
	a.modelAnswers = readModelAnswers(form, a.Agent)
	if a.Credentials != "" && a.Credentials != config.FromKey { // The page hides the key then.
		a.Key = ""
	}
	return a
}

// budget is zero where the answer is empty or wrong.
func (a answers) budget() (usd float64, tokens int64) {
	if dollars.MatchString(a.USD) {
		usd, _ = strconv.ParseFloat(a.USD, 64)
	}
	if n, err := strconv.ParseUint(a.Tokens, 10, 40); err == nil {
		tokens = int64(n)
	}
	return usd, tokens
}

// check lists what the operator must change before an App is made.
func (a answers) check(ctx context.Context, settings config.Server, chosen choice, entry config.Agent) (faults []string) {
	need := func(ok bool, format string, args ...any) {
		if !ok {
			faults = append(faults, fmt.Sprintf(format, args...))
		}
	}
	need(a.Organisation == "" || login.MatchString(a.Organisation), "Give the organisation's login as it stands in its address, such as acme-corp.")
	need(a.PublicURL == "" || isPlainAddress(a.PublicURL), "Write the public address like https://sluice.example.com, or leave it empty.")
	need(!isPrivate(a.PublicURL) || a.Reachable && selfHosted(settings), "The address %s is a private one, which GitHub can't reach from the internet. "+
		"Give a public address, or leave it empty: Sluice then fetches its events.", a.PublicURL)
	usd, tokens := a.budget()
	need(a.USD == "" || usd > 0, "Write the budget's dollars like 20 or 7.50, or leave them empty for no limit.")
	need(a.Tokens == "" || tokens > 0, "Write the budget's tokens like 50000000, or leave them empty for no limit.")
	need(chosen.Name != "", "Choose one of the agents.")
	meters := config.Defaults{Agents: map[string]config.Agent{a.Agent: entry}}.MetersOf(plan.Agent{Name: a.Agent})
	need(chosen.Name == "" || usd == 0 && tokens == 0 || usd > 0 && meters.USD || tokens > 0 && meters.Tokens,
		"This budget can't be measured for the agent %s: give one in tokens or, if it reports none, leave both empty.", a.Agent)
	if program, missing := missingAgent(settings, a.Agent); missing {
		err := program.CheckTools(ctx)
		need(err == nil, "The agent %s can't be installed, because %v.", a.Agent, err)
	}
	return faults
}

// overridden lists the answers that lose to the environment or to --config. settings are those with the answers stored.
func (a answers) overridden(settings config.Server) (lost []string) {
	differs := func(differs bool, format string, args ...any) {
		if differs {
			lost = append(lost, fmt.Sprintf(format, args...))
		}
	}
	usd, tokens := a.budget()
	budget := settings.Defaults.Budget
	differs(settings.Agent != a.Agent, "SLUICE_AGENT or --config names the agent %s", settings.Agent)
	differs(a.PublicURL != "" && settings.PublicURL != a.PublicURL, "SLUICE_PUBLIC_URL or --config names the address %s", settings.PublicURL)
	differs(settings.Poll != (a.PublicURL == ""), "SLUICE_INTAKE or --config says how events arrive")
	differs(budget.USD != usd || budget.Tokens != tokens, "--config has a default budget")
	return lost
}

// appsPage is where GitHub lists the owner's Apps. It takes a manifest at /new below that.
func (a answers) appsPage(settings config.Server) string {
	if a.Organisation == "" {
		return settings.GitHubURL + "/settings/apps"
	}
	return settings.GitHubURL + "/organizations/" + a.Organisation + "/settings/apps"
}

func (a answers) manifest(settings config.Server, name, redirect string) manifest.Manifest {
	m := manifest.Read()
	m.Name, m.RedirectURL = name, redirect
	m.URL = cmp.Or(a.PublicURL, settings.GitHubURL+"/"+a.Organisation)
	m.CallbackURLs = slices.Compact([]string{cmp.Or(a.PublicURL, settings.PublicURL) + web.CallbackPath, settings.PublicURL + web.CallbackPath})
	m.Hook = manifest.Hook{URL: manifest.Nowhere, Active: true}
	if a.PublicURL != "" {
		m.Hook.URL = a.PublicURL + web.WebhookPath
	}
	return m
}
