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
)

type file struct {
	path string
	text []byte
}

// Write adds the files that the checkout at dir lacks, and says what it did.
func Write(dir string, out io.Writer) error {
	if _, err := os.Lstat(filepath.Join(dir, ".git")); err != nil {
		return fmt.Errorf("%q is not the top of a git checkout: run this there, or name that folder", dir)
	}
	schema, err := config.Schema("settings")
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(dir) // so that no link in the checkout leads outside it
	if err != nil {
		return err
	}
	defer root.Close()
	for _, f := range []file{
		{".github/ISSUE_TEMPLATE/sluice.yml", form},
		{config.SettingsFile, settings},
		{".github/sluice.schema.json", schema},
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
		return fmt.Errorf("cannot make the folder of %s: %s", f.path, err.Error()) // it may be ErrExist, and yet nothing is kept
	}
	target, err := root.OpenFile(f.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = target.Write(f.text)
	return errors.Join(err, target.Close())
}
