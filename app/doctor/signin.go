package doctor

import (
	"context"
	"errors"

	"sluice/app/web"
	"sluice/gh"
)

// checkSignIn brings GitHub a code that is none. If only the code is refused, the rest is right.
func (d *Doctor) checkSignIn(ctx context.Context, app *gh.App) {
	const subject = "sign-in"
	s := d.Settings
	callback := s.PublicURL + web.CallbackPath
	if !s.SignsIn() {
		const remedy = "Under \"General\" %s, add the callback URL %s and generate a client secret. " +
			"Then set SLUICE_CLIENT_ID and SLUICE_CLIENT_SECRET."
		if web.Local(s.Listen, s.PublicURL) {
			d.advise(subject, "Nobody can sign in, so the board and logs open only on this machine, by their signed links. "+remedy, appSettings, callback)
		} else {
			d.fault(subject, "Nobody can sign in, so nobody can open the board or a log. "+remedy, appSettings, callback)
		}
		return
	}
	switch _, err := app.SignIn(s.ClientID, s.ClientSecret, callback).Finish(ctx, "doctor", ""); {
	case errors.Is(err, gh.ErrWrongClient):
		d.fault(subject, "GitHub refuses SLUICE_CLIENT_ID or SLUICE_CLIENT_SECRET: copy the client ID from \"General\" %s, and generate a new secret there. "+
			"If both are right, check SLUICE_GITHUB_URL.", appSettings)
	case errors.Is(err, gh.ErrWrongCallback):
		d.fault(subject, "GitHub will not send people back here: add the callback URL %s under \"General\" %s.", callback, appSettings)
	case errors.Is(err, gh.ErrWrongCode) || d.answered(subject, err):
		d.ok(subject, "GitHub takes the client id and secret. The App's callback URL must be %s", callback)
	}
}
