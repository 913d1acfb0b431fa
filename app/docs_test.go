package app

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
	"go.yaml.in/yaml/v4"

	"sluice/config"
	"sluice/workflow/command"
)

// manualPage is what a Markdown file holds that can be checked.
type manualPage struct {
	anchors, links []string
	examples       []string // blocks of YAML
	commands       []string // code that starts like a slash command
}

var (
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
	slashWord   = regexp.MustCompile(`^/[a-z-]+(\s|$)`)
)

func readPage(t *testing.T, path string) (page manualPage) {
	t.Helper()
	source, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	code := func(text string) {
		if slashWord.MatchString(text) {
			page.commands = append(page.commands, strings.TrimSpace(text))
		}
	}
	root := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(root, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Heading:
			words := notInAnchor.ReplaceAllString(strings.ToLower(string(node.Lines().Value(source))), "")
			page.anchors = append(page.anchors, strings.ReplaceAll(words, " ", "-"))
		case *ast.Link:
			page.links = append(page.links, string(node.Destination))
		case *ast.Image:
			page.links = append(page.links, string(node.Destination))
		case *ast.CodeSpan:
			var span []byte
			for part := node.FirstChild(); part != nil; part = part.NextSibling() {
				span = append(span, part.(*ast.Text).Value(source)...)
			}
			code(strings.ReplaceAll(string(span), "\n", " "))
		case *ast.FencedCodeBlock:
			if block := string(node.Lines().Value(source)); string(node.Language(source)) == "yaml" {
				page.examples = append(page.examples, block)
			} else {
				code(block)
			}
		}
		return ast.WalkContinue, nil
	})
	return page
}

func TestTheManualsLinksExamplesAndCommandsWork(t *testing.T) {
	var examples, commands int
	for _, pattern := range []string{"../*.md", "../docs/*.md", "../workflow/testdata/README.md"} {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			t.Run(strings.TrimPrefix(path, "../"), func(t *testing.T) {
				page := readPage(t, path)
				for _, link := range page.links {
					checkLink(t, path, link)
				}
				for n, example := range page.examples {
					checkExample(t, example, page.examples[max(0, n-1)])
				}
				for _, shown := range page.commands {
					checkCommand(t, shown)
				}
				examples, commands = examples+len(page.examples), commands+len(page.commands)
			})
		}
	}
	if examples == 0 || commands == 0 {
		t.Errorf("found %d examples and %d commands", examples, commands)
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
	if _, err := os.Stat(target); err != nil {
		t.Errorf("the link %s leads to no file", link)
	} else if anchor != "" && !slices.Contains(readPage(t, target).anchors, anchor) {
		t.Errorf("the link %s leads to no heading", link)
	}
}

// checkExample tells by its fields what an example is. One that uses a template gets the example above it.
func checkExample(t *testing.T, example, above string) {
	var fields map[string]any
	if err := yaml.Unmarshal([]byte(example), &fields); err != nil {
		t.Errorf("%v in\n%s", err, example)
	}
	dir := t.TempDir()
	write := func(name, content string) string {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	name := "workflow.yml"
	switch template, uses := fields["uses"].(string); {
	case fields["jobs"] != nil || fields["if"] != nil:
		return // it is for GitHub Actions
	case fields["agents"] != nil:
		if _, err := config.LoadServer(write("server.yml", example), []string{"SLUICE_DATA_DIR=" + t.TempDir()}); err != nil {
			t.Errorf("%v in\n%s", err, example)
		}
		return
	case uses:
		write(config.TemplateFolder+"/"+template+".yml", above)
	case fields["tasks"] == nil:
		name = config.SettingsFile
	}
	if result := config.ValidateFile(name, []byte(example), config.Defaults{}, config.Checkout(dir)); result.Err != nil || len(result.Faults) > 0 {
		t.Errorf("%v %+v in\n%s", result.Err, result.Faults, example)
	}
}

var (
	shownPaths    = []string{"/bin", "/etc", "/graphql", "/healthz", "/home", "/lib", "/metrics", "/proc", "/readyz", "/tmp", "/usr"}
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
