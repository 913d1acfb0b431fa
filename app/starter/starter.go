// Package starter holds the files that `sluice init` gives a repository.
package starter

import (
	_ "embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"sluice/config"
)

var (
	//go:embed form.yml
	form []byte
	//go:embed settings.yml
	settings []byte
	//go:embed bugfix.yml
	bugfix []byte
)

const templateHeader = `# yaml-language-server: $schema=template.schema.json
#
# A template: a workflow that issues can use by its file's name. In the issue form's Workflow, write:
#
#   uses: bugfix
#   with: {bug: Dividing by zero crashes, test: sh test.sh}

`

type file struct {
	path string
	text []byte
}

// Write adds the files that the checkout at dir lacks, and says what it did.
func Write(dir string, out io.Writer) error {
	if _, err := os.Lstat(filepath.Join(dir, ".git")); err != nil {
		return fmt.Errorf("%q is not the top of a git checkout: run this there, or name that folder", dir)
	}
	settingsSchema, settingsErr := config.Schema("settings")
	templateSchema, templateErr := config.Schema("template")
	if err := errors.Join(settingsErr, templateErr); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir) // No link in the checkout may lead outside it.
	if err != nil {
		return err
	}
	defer root.Close()
	for _, f := range []file{
		{".github/ISSUE_TEMPLATE/sluice.yml", form},
		{config.SettingsFile, settings},
		{".github/sluice.schema.json", settingsSchema},
		{config.TemplateFolder + "/bugfix.yml", append([]byte(templateHeader), bugfix...)},
		{config.TemplateFolder + "/template.schema.json", templateSchema},
	} {
		switch err := f.create(root); {
		case errors.Is(err, fs.ErrExist):
			fmt.Fprintln(out, "kept ", f.path)
		case err != nil:
			return err
		default:
			fmt.Fprintln(out, "wrote", f.path)
		}
	}
	fmt.Fprintln(out, "\nCommit them to the default branch. The form needs a label called `sluice` in the repository.")
	return nil
}

func (f file) create(root *os.Root) error {
	if err := root.MkdirAll(filepath.Dir(f.path), 0o755); err != nil {
		return fmt.Errorf("cannot make the folder of %s: %s", f.path, err.Error()) // A wrapped ErrExist would pass for an existing file.
	}
	target, err := root.OpenFile(f.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = target.Write(f.text)
	return errors.Join(err, target.Close())
}
