package doctor

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"

	"sluice/app/manifest"
	"sluice/app/web"
	"sluice/gh"
	"sluice/lists"
	"sluice/workflow"
)

const appSettings = "in the App's settings on GitHub"

// checkGitHub returns a repository that the App can work in, or nil.
func (d *Doctor) checkGitHub(ctx context.Context) (sample *gh.Client) {
	s := d.Settings
	if err := s.CheckApp(); err != nil {
		for line := range strings.Lines(err.Error()) {
			d.fault("settings", "%s", sentence(line))
		}
		return nil
	}
	app, err := gh.Connect(ctx, d.GitHub)
	switch {
	case gh.Unauthorized(err):
		d.fault("key", "GitHub refuses the key of App %d (%s): check SLUICE_APP_ID and this machine's clock, or generate a new key %s.",
			s.AppID, gh.Reason(err), appSettings)
	case gh.Gone(err):
		d.fault("key", "%s knows no App %d: check SLUICE_APP_ID and SLUICE_GITHUB_URL.", s.APIURL, s.AppID)
	case err != nil:
		d.fault("github", "GitHub's API does not answer at %s (%s): check SLUICE_GITHUB_URL and the network.", s.APIURL, gh.Reason(err))
	default:
		d.ok("key", "%s takes it as the key of %s.", s.GitHubURL, app.Bot)
		if registered, err := app.Registration(ctx); d.answered("permissions", err) {
			d.checkRegistration(registered)
			sample = d.checkInstallations(ctx, app, registered)
		}
		d.checkDeliveries(ctx, app)
		if s.Web {
			d.checkSignIn(ctx, app)
		}
	}
	return sample
}

func (d *Doctor) answered(subject string, err error) bool {
	if err != nil {
		d.fault(subject, "GitHub did not answer (%s): try again.", gh.Reason(err))
	}
	return err == nil
}

func list(items []string) string { return "`" + strings.Join(items, "`, `") + "`" }

func (d *Doctor) checkRegistration(app gh.Grant) {
	want := manifest.Read()
	if lacking := manifest.Beyond(want.Permissions, app.Permissions); len(lacking) > 0 {
		d.fault("permissions", "The App lacks %s: add that under \"Permissions & events\" %s.", list(lacking), appSettings)
	} else {
		d.ok("permissions", "The App has all that it needs.")
	}
	if extra := manifest.Beyond(app.Permissions, want.Permissions); len(extra) > 0 {
		d.advise("permissions", "The App also has %s, which app.yml does not ask for.", list(extra))
	}
	if lacking := lists.Without(want.Events, app.Events...); len(lacking) > 0 {
		d.fault("events", "The App does not hear of %s: subscribe to that under \"Permissions & events\" %s.", list(lacking), appSettings)
	} else {
		d.ok("events", "The App hears of all that it needs.")
	}
}

func (d *Doctor) checkInstallations(ctx context.Context, app *gh.App, registered gh.Grant) (sample *gh.Client) {
	const subject = "installations"
	accounts, err := app.Accounts(ctx)
	if !d.answered(subject, err) {
		return nil
	}
	if len(accounts) == 0 {
		d.fault(subject, "The App is not installed anywhere: install it at %s/installations/new", registered.Page)
	}
	want := manifest.Read()
	// What the App itself lacks is reported already.
	lacking := func(g gh.Grant) []string {
		return append(manifest.Beyond(want.Permissions, g.Permissions), lists.Without(want.Events, g.Events...)...)
	}
	unknown := lists.Without(slices.Sorted(maps.Keys(d.Settings.RepoBudgets)), "*")
	for _, on := range accounts {
		pending := lists.Without(lacking(on.Grant), lacking(registered)...)
		if on.Account.Type == "User" { // only an organization has members
			pending = lists.Without(pending, "members: read")
		}
		switch {
		case on.SuspendedAt != "":
			d.fault(subject, "The App is suspended on %s: unsuspend it at %s", on.Account.Login, on.Page)
		case len(pending) > 0:
			d.fault(subject, "The owner of %s has not accepted %s: review the App's request at %s", on.Account.Login, list(pending), on.Page)
		default:
			d.ok(subject, "The App is installed on %s.", on.Account.Login)
			if repos, total, err := app.SomeRepos(ctx, on.ID, mostRepos); d.answered(subject, err) && len(repos) > 0 {
				sample = cmp.Or(sample, app.Repo(repos[0]))
				d.checkRules(ctx, app, on.Account.Login, repos, total)
				unknown = slices.DeleteFunc(unknown, func(name string) bool { return mayBeAmong(name, repos, total) })
			}
		}
	}
	if len(unknown) > 0 {
		d.advise("budgets", "`repoBudgets` names %s, which the App does not reach, so that limits nothing: correct the name.", list(unknown))
	}
	return sample
}

// mayBeAmong reports whether OWNER/NAME is one of an account's repositories, of which only some may be listed.
func mayBeAmong(name string, listed []workflow.Repo, total int) bool {
	owner, repo, _ := strings.Cut(name, "/")
	return slices.ContainsFunc(listed, func(r workflow.Repo) bool {
		return strings.EqualFold(r.Owner, owner) && (strings.EqualFold(r.Name, repo) || total > len(listed))
	})
}

func (d *Doctor) checkGraphQL(ctx context.Context, sample *gh.Client) {
	if err := sample.ReachGraphQL(ctx); err != nil {
		d.fault("graphql", "GitHub's GraphQL API does not answer at %s (%.200s): check SLUICE_GITHUB_GRAPHQL_URL and the network.",
			d.Settings.GraphQLURL, gh.Reason(err))
	} else {
		d.ok("graphql", "It answers at %s", d.Settings.GraphQLURL)
	}
}

func (d *Doctor) checkDeliveries(ctx context.Context, app *gh.App) {
	const subject = "deliveries"
	hook, err := app.HookConfig(ctx)
	if gh.Gone(err) || err == nil && hook.URL == "" {
		address := d.Settings.PublicURL + web.WebhookPath
		if d.Settings.Poll {
			address = manifest.Nowhere
		}
		d.fault(subject, "The App has no webhook, so GitHub records no events: make it active %s, with the address %s", appSettings, address)
		return
	} else if !d.answered(subject, err) {
		return
	}
	if hook.URL == manifest.Nowhere && !d.Settings.Poll {
		d.fault(subject, "The App's webhook leads nowhere, and Sluice does not poll: "+
			"set SLUICE_INTAKE=poll, or enter this server's address %s.", appSettings)
		return
	}
	switch latest, err := app.LatestAttempt(ctx); {
	case !d.answered(subject, err):
	case latest == nil:
		d.advise(subject, "GitHub has recorded no event lately: comment on an issue, and run this again.")
	case d.Settings.Poll && len(latest.Request.Payload) == 0:
		d.fault(subject, "GitHub's log lacks the latest event's payload, so polling can't work: "+
			"give the server a public address, and set SLUICE_INTAKE=webhook.")
	case d.Settings.Poll:
		d.ok(subject, "The latest event can be read from GitHub's log.")
	case latest.Code >= http.StatusOK && latest.Code < http.StatusMultipleChoices:
		d.ok(subject, "The latest one reached %s", hook.URL)
	case latest.Code == http.StatusUnauthorized:
		d.fault(subject, "The latest one was refused for its signature: give SLUICE_WEBHOOK_SECRET the webhook secret that is %s.", appSettings)
	case latest.Code >= http.StatusMultipleChoices && latest.Code < http.StatusInternalServerError:
		d.fault(subject, "The latest one got %d from %s: correct that address %s, so that it leads to this server's %s.",
			latest.Code, hook.URL, appSettings, web.WebhookPath)
	default:
		d.fault(subject, "The latest one did not reach %s (%s): start `sluice serve` and open the way to it, or set SLUICE_INTAKE=poll.",
			hook.URL, latest.Status)
	}
}
