// Package starter holds the files that `sluice init` gives a repository.
package starter

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"sluice/config"
)

var (
	//go:embed form.yml
	form []byte
	//go:embed settings.yml
	settings string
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

// exampleCommands are the lines of the settings that a proposal replaces.
const exampleCommands = "# setup: npm ci\n# verify: npm test\n"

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
	proposal, keptSettings := propose(root.FS()), false
	for _, f := range []file{
		{".github/ISSUE_TEMPLATE/sluice.yml", form},
		{config.SettingsFile, []byte(strings.Replace(settings, exampleCommands, cmp.Or(proposal, exampleCommands), 1))},
		{".github/sluice.schema.json", settingsSchema},
		{config.TemplateFolder + "/bugfix.yml", append([]byte(templateHeader), bugfix...)},
		{config.TemplateFolder + "/template.schema.json", templateSchema},
	} {
		switch err := f.create(root); {
		case errors.Is(err, fs.ErrExist):
			fmt.Fprintln(out, "kept ", f.path)
			keptSettings = keptSettings || f.path == config.SettingsFile
		case err != nil:
			return err
		default:
			fmt.Fprintln(out, "wrote", f.path)
		}
	}
	switch {
	case proposal != "" && keptSettings:
		fmt.Fprintf(out, "\nYour %s is unchanged. The project's files suggest:\n\n%s", config.SettingsFile, proposal)
	case proposal != "":
		fmt.Fprintf(out, "\nGoing by the project's files, %s now has:\n\n%s", config.SettingsFile, proposal)
	case !keptSettings:
		fmt.Fprintf(out, "\nThe project's files suggest no `setup` or `verify`. Write your own in %s.\n", config.SettingsFile)
	}
	fmt.Fprintln(out, "\nTry the settings in the sandbox with `sluice validate --run`.")
	fmt.Fprintln(out, "Then commit the files to the default branch. The form needs a label called `sluice` in the repository.")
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
