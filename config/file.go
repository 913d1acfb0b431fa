package config

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sluice/textutil"
	"sluice/workflow"
)

var declaresInputs = regexp.MustCompile(`(?im)^inputs\s*:`)

// ValidateFile reads a file that holds an issue's body, bare YAML or a template. A file named sluice.yml
// that has no tasks is checked as a repository's settings, and gives no plan.
func ValidateFile(name string, data []byte, operator Defaults, checkout Files) Result {
	extension := strings.ToLower(filepath.Ext(name))
	submission := Submission{Title: strings.TrimSuffix(filepath.Base(name), filepath.Ext(name)), Operator: operator, Files: checkout}
	r := newReader(submission)
	text, ok := r.decode(data)
	if !ok {
		return r.result()
	}
	bare, read := plain(text), r.readWorkflow
	folder, _ := filepath.Abs(filepath.Dir(name)) // if that fails, what it holds still tells
	inFolder := strings.HasSuffix(filepath.ToSlash(folder), "/"+TemplateFolder)
	if inFolder || declaresInputs.MatchString(bare) {
		read = r.checkTemplate
	}
	switch {
	case strings.EqualFold(filepath.Base(name), filepath.Base(SettingsFile)) && !hasWorkflowKey(bare) && !inFolder:
		r.checkSettings(data)
		return Result{Faults: r.report()}
	case slices.Contains([]string{".yml", ".yaml", ".json"}, extension),
		extension != ".md" && hasWorkflowKey(bare) && resemblesWorkflow(bare) && !hasBlock(text):
		if root, ok := r.parse(text); ok {
			read(root)
		}
		return r.result()
	case strings.TrimSpace(bare) == "":
		r.fault(0, "The file is empty.")
		return r.result()
	}
	submission.Body = text
	return ReadWorkflow(submission)
}

func hasBlock(text string) bool {
	_, found := findBlock(textutil.Scan(text))
	return found
}

// checkSettings also holds their budget against the agent that an issue gets if it names none.
func (r *reader) checkSettings(data []byte) {
	own := readRepository(r.source, data, r.agents)
	r.checkBudget(own.get("budget"), own.fields.Budget, []string{r.lineage.then(own.fields.Agent).agent().Name})
}

// CheckFile lists the faults in a repository's settings or in one of its templates, which is read
// under the settings given. Each fault has that file's path.
func CheckFile(path string, data, settings []byte, operator Defaults) []workflow.Fault {
	if path == SettingsFile {
		settings = nil // they are what is checked, and no level above it
	}
	r := newReader(Submission{Settings: settings, Operator: operator})
	r.file = path
	if path == SettingsFile {
		r.checkSettings(data)
	} else if text, ok := r.decode(data); ok {
		if root, ok := r.parse(text); ok {
			r.checkTemplate(root)
		}
	}
	return r.report()
}
