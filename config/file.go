package config

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sluice/textutil"
	"sluice/workflow/plan"
)

var declaresInputs = regexp.MustCompile(`(?im)^inputs\s*:`)

// IsSettings reports whether a file holds a repository's settings: it is .github/sluice.yml, or has that name and no tasks.
func IsSettings(name string, data []byte) bool {
	return strings.EqualFold(filepath.Base(name), filepath.Base(SettingsFile)) && !inFolder(name, TemplateFolder) &&
		(inFolder(name, path.Dir(SettingsFile)) || !hasWorkflowKey(plain(textutil.Clean(string(data)))))
}

func inFolder(name, folder string) bool {
	own, _ := filepath.Abs(filepath.Dir(name)) // If this fails, the content still shows what the file is.
	return strings.HasSuffix(filepath.ToSlash(own), "/"+folder)
}

// ValidateFile reads a file that holds an issue's body, bare YAML, a template or a repository's settings.
// Those give no plan.
func ValidateFile(name string, data []byte, operator Defaults, checkout Files) Result {
	extension := strings.ToLower(filepath.Ext(name))
	submission := Submission{Title: strings.TrimSuffix(filepath.Base(name), filepath.Ext(name)), Operator: operator, Files: checkout}
	r := newReader(submission)
	text, ok := r.decode(data)
	if !ok {
		return r.result()
	}
	bare, read := plain(text), r.readWorkflow
	if inFolder(name, TemplateFolder) || declaresInputs.MatchString(bare) {
		read = r.checkTemplate
	}
	switch {
	case IsSettings(name, data):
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

// checkSettings checks a repository's settings. Their budget must be measurable for the default agent.
func (r *reader) checkSettings(data []byte) {
	own := readRepository(r.source, data, r.agents)
	r.checkBudget(own.get("budget"), own.fields.Budget, []plan.Agent{r.agentLevels.then(own.fields.Agent).agent()})
}

// CheckFile lists the faults in a repository's settings or in one of its templates, which is read
// under the settings given. Each fault has that file's path.
func CheckFile(path string, data, settings []byte, operator Defaults) []plan.Fault {
	if path == SettingsFile {
		settings = nil // They must not also be read as the level above themselves.
	}
	r := newReader(Submission{Settings: settings, Operator: operator})
	r.file = path
	if path == SettingsFile {
		r.checkSettings(data)
	} else if root, ok := r.parseBytes(data); ok {
		r.checkTemplate(root)
	}
	return r.report()
}
