package config

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"sluice/lists"
	"sluice/textutil"
)

// TemplateFolder is where a repository keeps its templates, on its default branch.
const TemplateFolder = ".github/sluice"

// Files is one revision of a repository. A missing file or folder gives nil, and no error.
type Files interface {
	// Names lists the plain files in a folder.
	Names(folder string) ([]string, error)
	Read(path string) ([]byte, error)
}

// Checkout is the files under a folder of this machine.
type Checkout string

// Names leaves links out, since they could lead anywhere.
func (c Checkout) Names(folder string) (names []string, err error) {
	entries, err := os.ReadDir(filepath.Join(string(c), folder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if entry.Type().IsRegular() {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

func (c Checkout) Read(path string) ([]byte, error) {
	data, err := os.ReadFile(filepath.Join(string(c), path))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// IsTemplate reports whether a path in a repository is a template's.
func IsTemplate(file string) bool {
	return path.Dir(file) == TemplateFolder && templateName(file) != file
}

// templateName drops a YAML file's extension.
func templateName(file string) string {
	if extension := path.Ext(file); indexFold([]string{".yml", ".yaml"}, extension) >= 0 {
		return strings.TrimSuffix(file, extension)
	}
	return file
}

// findTemplate returns the path that `uses` names. Only the folder's own files can match, so no name leads
// outside it.
func (r *reader) findTemplate(uses field) string {
	wanted := uses.word()
	if wanted == "" {
		return ""
	}
	var files []string
	if r.Files != nil {
		files, r.err = r.Files.Names(TemplateFolder)
	}
	files = slices.DeleteFunc(files, func(file string) bool { return templateName(file) == file })
	names := lists.Map(files, templateName)
	for _, i := range []int{slices.Index(files, wanted), slices.Index(files, wanted+".yml"), indexFold(names, templateName(wanted))} {
		if i >= 0 {
			return path.Join(TemplateFolder, files[i])
		}
	}
	const listed = 20
	advice := " There is no template in `" + TemplateFolder + "/` on the default branch."
	if len(names) > 0 {
		advice = cmp.Or(uses.suggest(templateName(path.Base(wanted)), names), " Choose "+textutil.Either(lists.First(names, listed))+".")
	}
	uses.wrong("names an unknown template, %s.%s", textutil.Ticked(wanted), advice)
	return ""
}

// use reads the template that an issue names, as a level beneath the issue's own fields.
func (r *reader) use(issue object) (template object, ok bool) {
	if tasks := issue.get("tasks"); tasks.present() {
		tasks.wrong("can't stand beside `uses`, since the template has the tasks: remove one of them.")
	}
	file := r.findTemplate(issue.get("uses"))
	if file == "" {
		return object{}, false
	}
	var data []byte
	if data, r.err = r.Files.Read(file); r.err != nil {
		return object{}, false
	}
	r.template = &source{file: file}
	root, ok := r.template.parseBytes(data)
	if !ok {
		return object{}, false
	}
	if template, ok = root.object(templateShape); ok {
		r.template.inputs = readInputs(template.get("inputs"))
		r.template.inputs.readWith(issue)
		r.mergeLevel(template)
	}
	return template, ok
}

// checkTemplate reads a template with no issue. Each required input gets its own name as its value.
func (r *reader) checkTemplate(root field) {
	if template, ok := root.object(templateShape); ok {
		r.inputs = readInputs(template.get("inputs"))
		r.mergeLevel(template)
		r.readGraph(template)
	}
}
