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
	"sluice/runner/agent"
)

// answers are the form's fields.
type answers struct {
	Organisation, PublicURL string
	Agent, Key              string
	USD, Tokens             string // the default budget; empty for no limit
}

var (
	login    = regexp.MustCompile(`^[A-Za-z0-9][\w-]{0,99}$`)
	modelKey = regexp.MustCompile(`^[!#-&(-~]+$`) // printable, with no space or quote
	dollars  = regexp.MustCompile(`^\d{1,6}(\.\d\d?)?$`)
)

func readAnswers(form url.Values) answers {
	get := func(name string) string { return strings.TrimSpace(form.Get(name)) }
	return answers{
		Organisation: strings.TrimPrefix(get("organisation"), "@"),
		PublicURL:    strings.TrimSuffix(strings.TrimRight(get("publicUrl"), "/"), web.WebhookPath),
		Agent:        strings.ToLower(get("agent")), Key: get("key"),
		USD: strings.TrimPrefix(get("usd"), "$"), Tokens: strings.NewReplacer(",", "", "_", "", " ", "").Replace(get("tokens")),
	}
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

// choice is an agent that may be the default.
type choice struct {
	Name           string
	KeyVar, URLVar string // empty if it takes no key, or has no such variable
	HasKey         bool   // in the environment
}

func choices(settings config.Server) (all []choice) {
	for _, name := range (config.Defaults{Agents: settings.Agents}).AgentNames() {
		known, _ := agent.Lookup(name)
		c := choice{Name: name, KeyVar: cmp.Or(settings.Agents[name].KeyEnv, known.KeyVar), URLVar: known.URLVar}
		c.HasKey = settings.Getenv(c.KeyVar) != ""
		all = append(all, c)
	}
	return all
}

func (a answers) choice(settings config.Server) choice {
	for _, c := range choices(settings) {
		if c.Name == a.Agent {
			return c
		}
	}
	return choice{}
}

// check lists what the operator must change before an App is made.
func (a answers) check(ctx context.Context, settings config.Server) (faults []string) {
	need := func(ok bool, format string, args ...any) {
		if !ok {
			faults = append(faults, fmt.Sprintf(format, args...))
		}
	}
	need(a.Organisation == "" || login.MatchString(a.Organisation), "Give the organisation's login as it stands in its address, such as acme-corp.")
	need(a.PublicURL == "" || isPlainAddress(a.PublicURL), "Write the public address like https://sluice.example.com, or leave it empty.")
	usd, tokens := a.budget()
	need(a.USD == "" || usd > 0, "Write the budget's dollars like 20 or 7.50, or leave them empty for no limit.")
	need(a.Tokens == "" || tokens > 0, "Write the budget's tokens like 50000000, or leave them empty for no limit.")
	chosen := a.choice(settings)
	need(chosen.Name != "", "Choose one of the agents.")
	meters := settings.Operator().MetersOf(a.Agent)
	need(chosen.Name == "" || usd == 0 && tokens == 0 || usd > 0 && meters.USD || tokens > 0 && meters.Tokens,
		"This budget can't be measured for the agent %s: give one in tokens or, if it reports none, leave both empty.", a.Agent)
	need(chosen.KeyVar == "" || chosen.HasKey || a.Key != "", "The agent %s needs its model's API key (%s).", a.Agent, chosen.KeyVar)
	need(chosen.KeyVar != "" || a.Key == "", "This agent takes no key from Sluice: leave the key empty.")
	need(a.Key == "" || modelKey.MatchString(a.Key), "The key has a space or a quote in it: paste only the key.")
	if program, missing := missingAgent(settings, a.Agent); missing {
		err := program.CheckTools(ctx)
		need(err == nil, "The agent %s can't be installed, because %v.", a.Agent, err)
	}
	return faults
}

func isPlainAddress(address string) bool {
	u, err := url.Parse(address)
	return err == nil && (u.Scheme == "https" || u.Scheme == "http") && u.Host != "" && u.User == nil && !strings.ContainsAny(address, "?# ")
}

// registrationPage is where GitHub takes a manifest.
func (a answers) registrationPage(settings config.Server, state string) string {
	owner := ""
	if a.Organisation != "" {
		owner = "/organizations/" + a.Organisation
	}
	return settings.GitHubURL + owner + "/settings/apps/new?state=" + state
}

func (a answers) manifest(settings config.Server, suffix, redirect string) manifest.Manifest {
	m := manifest.Read()
	// An App's name must be unique on all of GitHub, whose page lets the operator change this one.
	m.Name, m.RedirectURL = "Sluice "+suffix, redirect
	m.URL = cmp.Or(a.PublicURL, settings.GitHubURL+"/"+a.Organisation)
	m.CallbackURLs = slices.Compact([]string{cmp.Or(a.PublicURL, settings.PublicURL) + web.CallbackPath, settings.PublicURL + web.CallbackPath})
	m.Hook = manifest.Hook{URL: manifest.Nowhere, Active: true}
	if a.PublicURL != "" {
		m.Hook.URL = a.PublicURL + web.WebhookPath
	}
	return m
}

// store keeps the App with all that `sluice serve` needs, also what only this shell's environment had.
func (r registered) store(settings config.Server) error {
	chosen, variables := r.answers.choice(settings), map[string]string{}
	if chosen.KeyVar != "" {
		variables[chosen.KeyVar] = cmp.Or(r.answers.Key, settings.Getenv(chosen.KeyVar))
	}
	if address := settings.Getenv(chosen.URLVar); address != "" {
		variables[chosen.URLVar] = address
	}
	usd, tokens := r.answers.budget()
	return settings.Store(config.Setup{
		AppID: r.ID, PrivateKey: r.PrivateKey, WebhookSecret: r.WebhookSecret, ClientID: r.ClientID, ClientSecret: r.ClientSecret,
		PublicURL: r.answers.PublicURL, Agent: chosen.Name, Variables: variables, USD: usd, Tokens: tokens,
	})
}
