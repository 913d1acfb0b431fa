package repo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"
)

// Setup's products are either a lower layer of a checkout or copied into it. The functions here work the same
// in both cases. The paths that they take start with workFolder or homeFolder.

func everything(node, bool) bool { return true }

// copyProducts adds the wanted products that the task would see, and replaces nothing. wanted is
// told whether the checkout has a folder of that name already.
func (c *Checkout) copyProducts(ctx context.Context, wanted func(n node, present bool) bool) error {
	p := c.view.Products
	visit := func(name string, info fs.FileInfo) (bool, error) {
		to := filepath.Join(c.root, name)
		here, err := os.Lstat(to)
		if present := err == nil; present {
			return here.IsDir() && !isOpaque(to) && wanted(node{name, info.Mode().Type()}, true), ctx.Err()
		}
		if n := (node{name, info.Mode().Type()}); !n.isStorable() || !wanted(n, false) {
			return false, nil
		}
		return true, errors.Join(copyNode(p.abs(name), to, info), c.chown(to), ctx.Err())
	}
	if err := errors.Join(walk(p.dir, workFolder, visit), walk(p.dir, homeFolder, visit)); err != nil {
		return fmt.Errorf("copy what setup made: %w", err)
	}
	return nil
}

func copyNode(from, to string, info fs.FileInfo) error {
	switch {
	case info.IsDir():
		return os.Mkdir(to, info.Mode().Perm()|0o700)
	case info.Mode().Type() == fs.ModeSymlink:
		target, err := os.Readlink(from)
		return errors.Join(err, os.Symlink(target, to))
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	copied, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, source)
	return errors.Join(err, copied.Chmod(info.Mode().Perm()), copied.Close(), os.Chtimes(to, time.Time{}, info.ModTime()))
}

// isProduct reports whether what the checkout has under a name is as setup left it. For a folder
// that says nothing of its contents.
func (c *Checkout) isProduct(name string) bool {
	if c.view.Products == nil {
		return false
	}
	ours, theirs := filepath.Join(c.root, name), c.view.Products.abs(name)
	now, errNow := os.Lstat(ours)
	then, errThen := os.Lstat(theirs)
	const compared = fs.ModeType | 0o100
	switch {
	case errNow != nil || errThen != nil || now.Mode()&compared != then.Mode()&compared || behindLink(c.view.Products.dir, name):
		return false
	case now.Mode().Type() == fs.ModeSymlink:
		first, _ := os.Readlink(ours)
		second, _ := os.Readlink(theirs)
		return first == second
	case !now.Mode().IsRegular():
		return true
	}
	return now.Size() == then.Size() && (now.ModTime().Equal(then.ModTime()) || sameContent(ours, theirs))
}

// behindLink reports whether the way to a name leads through a link, and so perhaps out of top.
func behindLink(top, name string) bool {
	for dir := path.Dir(name); strings.Contains(dir, "/"); dir = path.Dir(dir) {
		if info, err := os.Lstat(filepath.Join(top, dir)); err == nil && info.Mode().Type() == fs.ModeSymlink {
			return true
		}
	}
	return false
}

// differs reports whether the task has added, changed or deleted anything at or below a name that is not tracked.
func (c *Checkout) differs(name string) (differs bool) {
	if behindLink(c.root, name) {
		return true
	}
	err := walk(c.root, name, func(name string, _ fs.FileInfo) (bool, error) {
		differs = differs || !c.isProduct(name)
		return !differs, nil
	})
	if errors.Is(err, fs.ErrNotExist) { // With a lower layer, a missing file is an unchanged one.
		return c.view.Products != nil && c.view.Copy && exist(c.view.Products.abs(name))
	}
	return differs || err != nil
}

// deletedProducts lists the topmost products that the task no longer sees. Its .git does not count.
func (c *Checkout) deletedProducts() (deleted []string, err error) {
	p := c.view.Products
	if p == nil {
		return nil, nil
	}
	complete := pathSet{".": c.view.Copy} // the folders in which the checkout has all that the task sees
	visit := func(name string, info fs.FileInfo) (bool, error) {
		ours := filepath.Join(c.root, name)
		here, err := os.Lstat(ours)
		switch inherited := complete[path.Dir(name)]; {
		case name == workFolder+"/.git":
		case err == nil && here.Mode().Type() == info.Mode().Type():
			complete[name] = here.IsDir() && (inherited || isOpaque(ours))
			return true, nil
		case err == nil || inherited:
			deleted = append(deleted, name)
		}
		return false, nil
	}
	err = errors.Join(walk(p.dir, workFolder, visit), walk(p.dir, homeFolder, visit))
	return deleted, err
}
