package app

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"sluice/config"
	"sluice/rig/manual"
	"sluice/workflow/command"
)

// The workflows that are valid here, and the blocks that need a server, are run in e2e and runner.
func TestTheManualsLinksAndExamplesWork(t *testing.T) {
	var tests string
	for _, name := range manual.Glob(t, "e2e/*_test.go", "runner/*_test.go") {
		tests += manual.Text(t, name)
	}
	for _, page := range manual.Pages(t) {
		t.Run(page, func(t *testing.T) {
			for _, example := range manual.YAMLs(t, page) {
				if err := loadYAML(t, example); err != nil {
					t.Errorf("%s: %v", example.Place, err)
				}
			}
			for _, section := range manual.Sections(t, page) {
				for _, link := range section.Links {
					checkLink(t, page, link)
				}
				for _, span := range section.Spans {
					checkSpan(t, span)
				}
				run := strings.Contains(tests, fmt.Sprintf("manual.Take(t, %q", section.Place()))
				for _, block := range section.Blocks {
					if checked := checkBlock(t, block); !checked && !run && !section.Untried {
						t.Errorf("nothing checks this block of %s. Have a test of e2e or runner take and run it, or say that it is untried:\n%s",
							section.Place(), block.Text)
					}
				}
			}
		})
	}
}

// checkBlock reports whether it knows how to check the whole block.
func checkBlock(t *testing.T, block manual.Block) bool {
	switch {
	case block.Language == "yaml", block.Language == "mermaid": // loadYAML has the one, and the other is a picture
		return true
	case block.Language == "sh":
		return checkScript(t, block.Text)
	case block.Language == "text" && slashWord.MatchString(block.Text):
		checkCommand(t, strings.TrimSpace(block.Text))
		return true
	}
	return false
}

var (
	slashWord = regexp.MustCompile(`^/[a-z-]+(\s|$)`)
	shellLine = regexp.MustCompile(`^(\w+=\S* )*(sluice|make|go) `)
	setting   = regexp.MustCompile(`^([a-z]\w*): \S`)
	storage   = regexp.MustCompile(`^(?:(rediss?|unix)|file|s3)://.`)
	// notFields start a permission, a label or an error.
	notFields = []string{"actions", "loopback", "members", "on", "permissions", "sluice"}
)

func checkSpan(t *testing.T, span string) {
	switch field, address := setting.FindStringSubmatch(span), storage.FindStringSubmatch(span); {
	case slashWord.MatchString(span):
		checkCommand(t, span)
	case shellLine.MatchString(span):
		checkScript(t, span)
	case field != nil && !slices.Contains(notFields, field[1]):
		checkField(t, span)
	case address != nil:
		variable := map[bool]string{true: "SLUICE_BLOB_URL=", false: "REDIS_URL="}[address[1] == ""]
		if _, err := loadServer(t, "", variable+span); err != nil {
			t.Errorf("%s: %v", span, err)
		}
	}
}

func checkLink(t *testing.T, from, link string) {
	if strings.Contains(link, "://") {
		return
	}
	file, anchor, _ := strings.Cut(link, "#")
	target := from
	if file != "" {
		target = filepath.Join(filepath.Dir(from), file)
	}
	if _, err := os.Stat(manual.Path(target)); err != nil {
		t.Errorf("the link %s leads to no file", link)
	} else if anchor != "" && !hasAnchor(t, target, anchor) {
		t.Errorf("the link %s leads to no heading", link)
	}
}

// hasAnchor also finds the HTML anchor that a renamed heading keeps for its old links.
func hasAnchor(t *testing.T, page, anchor string) bool {
	return slices.ContainsFunc(manual.Sections(t, page), func(s manual.Section) bool { return s.Anchor == anchor }) ||
		strings.Contains(manual.Text(t, page), fmt.Sprintf("<a id=%q>", anchor))
}

func TestTheIndexListsEveryPage(t *testing.T) {
	const index = "docs/README.md"
	for _, page := range manual.Pages(t) {
		if link, ok := strings.CutPrefix(page, "docs/"); ok && page != index && !strings.Contains(manual.Text(t, index), "]("+link+")") {
			t.Errorf("%s has no link to %s", index, page)
		}
	}
}

func folderWith(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func loadServer(t *testing.T, file string, environ ...string) (config.Server, error) {
	return config.LoadServer(filepath.Join(folderWith(t, map[string]string{"server.yml": file}), "server.yml"), environ)
}

// loadYAML reads an example as Sluice would.
func loadYAML(t *testing.T, example manual.YAML) error {
	name := "workflow.yml"
	switch example.Kind {
	case manual.GitHubActions:
		return nil // only GitHub can say more than that it is YAML
	case manual.ChartValues:
		return nil // a slow test of e2e installs them
	case manual.ServerSettings:
		_, err := loadServer(t, example.Text)
		return err
	case manual.RepositorySettings:
		name = config.SettingsFile
	case manual.Workflow, manual.Template:
	}
	result := config.ValidateFile(name, []byte(example.Text), config.Defaults{}, config.Checkout(folderWith(t, example.Files)))
	if len(result.Faults) > 0 {
		return fmt.Errorf("%+v", result.Faults)
	}
	return result.Err
}

// fieldPlaces has each kind of mapping, with room for one more field.
var fieldPlaces = map[string]manual.Kind{
	"%s\ntasks: [{id: 1, prompt: a}]":                                           manual.Workflow,
	"tasks:\n- id: 1\n  %s":                                                     manual.Workflow,
	"tasks:\n- id: 1\n  prompt: a\n  %s":                                        manual.Workflow,
	"tasks:\n- id: 1\n  stages:\n  - {name: a, prompt: a}\n  - name: b\n    %s": manual.Workflow,
	"%s":   manual.RepositorySettings,
	"%s\n": manual.ServerSettings,
	"agents:\n  mine:\n    command: [sh]\n    %s":      manual.ServerSettings,
	"agents:\n  claude:\n    %s":                       manual.ServerSettings,
	"agents:\n  claude:\n    provider: vertex\n    %s": manual.ServerSettings,
}

func checkField(t *testing.T, field string) {
	for _, place := range slices.Sorted(maps.Keys(fieldPlaces)) {
		if loadYAML(t, manual.YAML{Kind: fieldPlaces[place], Text: fmt.Sprintf(place, field)}) == nil {
			return
		}
	}
	t.Errorf("%q is valid in no workflow and no settings. If it is not meant as a field, add it to notFields", field)
}

var (
	shownPaths    = []string{"/bin", "/dev", "/etc", "/graphql", "/healthz", "/home", "/lib", "/metrics", "/proc", "/readyz", "/run", "/task", "/tmp", "/usr"}
	shownMistakes = []string{"/acept", "/cancel not needed --downstream proceed"}
	numbers       = regexp.MustCompile(`\b(IDS?|N)\b`)
)

func checkCommand(t *testing.T, shown string) {
	onlyNamed := slices.ContainsFunc(command.Table, func(spec command.Spec) bool { return shown == "/"+string(spec.Name) })
	if onlyNamed || slices.Contains(shownPaths, shown) {
		return
	}
	written := numbers.ReplaceAllString(strings.NewReplacer("[", "", "]", "").Replace(shown), "2")
	switch c, problem := command.Parse(written, command.OnIssue); {
	case slices.Contains(shownMistakes, shown):
		if problem == nil {
			t.Errorf("%q is shown as a mistake, but is not refused", shown)
		}
	case c == nil:
		t.Errorf("%q is no command: %+v", shown, problem)
	}
}

// settingRow has a variable, a field and a default that is one value.
var settingRow = regexp.MustCompile("(?m)^\\| `(\\w+)` \\| `(\\w+)` \\| .* \\| (?:`([^`]+)`|(\\d+)) \\|$")

func TestTheServersDefaultsAreThoseOnItsPage(t *testing.T) {
	rows := settingRow.FindAllStringSubmatch(manual.Text(t, "docs/settings.md"), -1)
	if len(rows) == 0 {
		t.Fatal("the page has no table of variables")
	}
	want, _ := loadServer(t, "")
	for _, row := range rows {
		variable, field, value := row[1], row[2], row[3]+row[4]
		for file, env := range map[string]string{field + ": " + value: "", "": variable + "=" + value} {
			got, err := loadServer(t, file, env)
			if diff := cmp.Diff(want, got, cmpopts.IgnoreUnexported(got), cmpopts.IgnoreFields(got, "Files")); err != nil || diff != "" {
				t.Errorf("%s%s is not the default: %v\n%s", file, env, err, diff)
			}
		}
	}
}
