package setup

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sluice/config"
	"sluice/gh"
	"sluice/lists"
	"sluice/textutil"
)

// draft is what set-up has so far. It is kept in the data folder until the App is stored, so that a later set-up goes on from it.
type draft struct {
	// Name is the same in every attempt, so that GitHub refuses to make the App twice.
	Name     string              `json:"name"`
	Answers  answers             `json:"answers"`
	Attempts map[string]*attempt `json:"attempts"` // by the state that comes back with the browser

	file string
}

// attempt is one visit of the browser to GitHub, which may have made an App.
type attempt struct {
	Answers answers `json:"answers"`
	Cookie  string  `json:"cookie"`
	APIURL  string  `json:"apiUrl"`
	Apps    string  `json:"apps"` // the page on which GitHub lists the owner's Apps
	// App is set once GitHub's code has been exchanged, which works only once.
	App gh.Credentials `json:"app,omitzero"`
}

func draftFile(settings config.Server) string { return filepath.Join(settings.DataDir, "setup.json") }

func loadDraft(settings config.Server) (*draft, error) {
	d := &draft{
		Name:     "Sluice " + strings.ToLower(rand.Text()[:6]), // An App's name must be unique on all of GitHub.
		Answers:  firstAnswers(settings),
		Attempts: map[string]*attempt{}, file: draftFile(settings),
	}
	data, err := os.ReadFile(d.file)
	if err == nil {
		err = json.Unmarshal(data, d)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s, which an earlier set-up left, can't be read (%w): delete it to start afresh", d.file, err)
	}
	return d, nil
}

func (d *draft) save() error {
	data, err := json.Marshal(d)
	if err != nil {
		return err
	}
	return config.WritePrivateFile(d.file, string(data))
}

// received returns the attempt whose App this GitHub has handed over, or nil.
func (d *draft) received(settings config.Server) *attempt {
	return lists.Find(slices.Collect(maps.Values(d.Attempts)), func(a *attempt) bool { return a.App.ID != 0 && a.APIURL == settings.APIURL })
}

// strays names the App that GitHub may have made in an attempt other than kept. It is empty if there was none.
func (d *draft) strays(kept *attempt) string {
	var pages []string
	for _, a := range d.Attempts {
		// One owner can't have two Apps of one name.
		if a != kept && (kept == nil || a.Apps != kept.Apps || kept.App.Name != d.Name) {
			pages = lists.Union(pages, a.Apps)
		}
	}
	if len(pages) == 0 {
		return ""
	}
	slices.Sort(pages)
	return fmt.Sprintf("an App called %q at %s", d.Name, textutil.Listed(pages, "or"))
}

// reminder says what to do about an App that the browser was sent to make.
func (d *draft) reminder() string {
	if len(d.Attempts) == 0 {
		return ""
	}
	return fmt.Sprintf("You may have created %s already. If so, reload the page that GitHub then sent you to, "+
		"within an hour and while set-up runs. Otherwise delete that App before you create it again.", d.strays(nil))
}
