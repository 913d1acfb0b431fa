package setup

import (
	_ "embed"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"
	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"sluice/app/manifest"
	"sluice/app/web"
	"sluice/lists"
	"sluice/textutil"
)

//go:embed page.css
var style string

// show answers with a page, which runs the script if there is one.
func show(c echo.Context, status int, content g.Node, script string) error {
	c.Response().Header().Set(echo.HeaderReferrerPolicy, "strict-origin") // The path is a secret.
	c.Response().Header().Set(echo.HeaderCacheControl, "no-store")
	page := web.Page{Title: "Set up Sluice", Policy: "frame-ancestors 'none'", Style: style, Script: script}
	return page.Send(c, status, h.H1(g.Text(page.Title)), content)
}

func showMessage(c echo.Context, status int, text string) error {
	return show(c, status, h.P(h.ID("message"), g.Text(text)), "")
}

// forward has the browser post the manifest to GitHub's address.
func forward(c echo.Context, address, manifest string) error {
	return show(c, http.StatusOK, h.Form(h.Method("post"), h.Action(address),
		h.Input(h.Type("hidden"), h.Name("manifest"), h.Value(manifest)),
		h.Button(g.Text("Go on to GitHub")),
	), "document.forms[0].submit()")
}

// registered is what the page shows once the App is stored.
func registered(appPage string) g.Node {
	return g.Group{
		h.P(h.ID("message"), g.Text("The App is registered. One step is left, and the terminal says what comes after it.")),
		h.P(h.A(h.ID("install-app"), h.Href(installPage(appPage)), g.Text("Install it on your repositories"))),
	}
}

func (p *page) questions() g.Node {
	settings, given, faults, reminder := p.settings, p.draft.Answers, p.faults, p.draft.reminder()
	noCapitals := g.Attr("autocapitalize", "off")
	return g.Group{
		h.P(g.Text("This registers a private GitHub App of your own on "), h.B(g.Text(settings.GitHubURL)),
			g.Text(". You then choose the repositories that it may work in.")),
		g.If(len(faults) > 0, h.Div(h.ID("faults"), h.Role("alert"), g.Map(faults, func(fault string) g.Node { return h.P(g.Text(fault)) }))),
		g.If(reminder != "", h.Div(h.ID("reminder"), h.Class("note"), h.P(g.Text(reminder)))),
		h.Form(h.Method("post"),
			question("Default agent", "It is installed for you if it is missing.",
				h.Select(h.ID("agent"), h.Name("agent"), g.Map(p.choices, func(c choice) g.Node { return c.option(given.Agent) }))),
			providerQuestions(given.modelAnswers),
			question("Its model's API key", p.keyHint(), input("key", "", h.Type("password"), h.AutoComplete("off"), g.If(len(faults) == 0 && reminder == "", h.AutoFocus()))),
			question("Default budget, in US dollars", "A workflow that has used its budget waits for a person. Empty means no limit.",
				input("usd", given.USD, g.Attr("inputmode", "decimal"))),
			question("Default budget, in tokens", "This one also holds for agents that don't report money.",
				input("tokens", given.Tokens, g.Attr("inputmode", "numeric"))),
			question("Organisation", "The one that owns the repositories. Leave it empty for your own account.",
				input("organisation", given.Organisation, noCapitals)),
			question("Public address", "Where GitHub can reach this server, such as https://sluice.example.com. "+
				"Leave it empty on a laptop or behind a firewall: Sluice then fetches its events from GitHub.",
				input("publicUrl", given.PublicURL, g.Attr("inputmode", "url"), noCapitals)),
			g.If(isPrivate(given.PublicURL) && selfHosted(settings), h.Label(h.Class("tick"),
				h.Input(h.ID("reachable"), h.Name("reachable"), h.Type("checkbox"), g.If(given.Reachable, h.Checked())),
				g.Text("My own GitHub server can reach this private address"))),
			warning(),
			permissions(),
			h.Button(h.ID("register"), g.Text("Continue to GitHub")),
		),
	}
}

func (p *page) keyHint() string {
	text := "It is tried with the model's server and stored on this machine. Agents never see it. "
	if p.draft.Answers.Key != "" {
		text += "Leave this empty to keep the key that you gave for " + p.draft.Answers.Agent + "."
	} else {
		text += "If its variable is set, or a local server needs none, you may leave this empty."
	}
	var set []string
	for _, c := range p.choices {
		if strings.TrimSpace(p.settings.Getenv(c.KeyVar)) != "" {
			set = lists.Union(set, c.KeyVar)
		}
	}
	if len(set) > 0 {
		text += " A variable wins over a key that you paste, so to use another, unset " + textutil.Listed(set, "or") + " before you start the server."
	}
	return text
}

func question(title, explanation string, control g.Node) g.Node {
	return h.Label(g.Text(title+" "), h.Small(g.Text(explanation)), control)
}

func input(name, value string, more ...g.Node) g.Node {
	return h.Input(h.ID(name), h.Name(name), h.Value(value), g.Group(more))
}

func (c choice) option(chosen string) g.Node {
	text := c.Name
	if c.getenv(c.KeyVar) != "" {
		text += " (" + c.KeyVar + " is set)"
	} else if c.KeyVar != "" {
		text += " (its vendor needs " + c.KeyVar + ")"
	}
	return h.Option(h.Value(c.Name), g.If(c.Name == chosen, h.Selected()), g.Text(text))
}

func warning() g.Node {
	return h.Div(h.Class("note"), h.P(
		h.B(g.Text("A repository's own CI runs agents' code outside the sandbox.")),
		g.Text(" Sluice pushes work to branches under "), h.Code(g.Text("sluice/")),
		g.Text(" before anybody has reviewed it. Keep secrets and self-hosted runners away from the jobs that those branches start; "+
			"docs/ci.md shows how."),
	))
}

func permissions() g.Node {
	levels := manifest.Read().Permissions
	asked := lists.Map(slices.Sorted(maps.Keys(levels)), func(name string) string { return name + "\u00a0(" + levels[name] + ")" })
	return h.Small(g.Textf("The App asks for %s, and nothing else.", strings.Join(asked, ", ")))
}
