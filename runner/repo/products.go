package repo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"sluice/runner/filetree"
	"sluice/workflow"
)

// Products are what a run's `setup` made at one commit: the files beside the tracked ones, the
// checked-out submodules, its settings in .git, and the home. They never change, and any number
// of checkouts share them. Whoever gets them must Release them.
type Products struct {
	Commit workflow.Commit

	run        string
	trusted    bool // No agent has touched Commit.
	dir        string
	store      *Store
	listed     []string // patterns for its topmost paths
	ownRules   []string // what setup added to .git/info/exclude
	submodules map[string]treeEntry
	filters    bool // Setup has defined a git filter of its own.

	// Under the Store's lock:
	users      int
	releasedAt time.Time
}

func (p *Products) abs(names ...string) string {
	return filepath.Join(p.dir, filepath.Join(names...))
}

func (p *Products) intact() bool { return exist(p.abs(workFolder), p.abs(homeFolder)) }

func (p *Products) excludes() []string {
	if p == nil {
		return nil
	}
	return p.ownRules
}

// HomeFile reads a small file that setup left in the home. A missing one is empty.
func (p *Products) HomeFile(name string) string {
	text, _ := readSmall(p.dir, homeFolder, name)
	return text
}

// HomeFile is [Products.HomeFile] for a checkout whose View has Copy.
func (c *Checkout) HomeFile(name string) string {
	text, _ := readSmall(c.root, homeFolder, name)
	return text
}

// Release ends one use of the products. It does nothing for nil.
func (p *Products) Release() {
	if p != nil {
		p.store.mu.Lock()
		defer p.store.mu.Unlock()
		p.users, p.releasedAt = p.users-1, time.Now()
	}
}

// ChangedInputs lists what differs between two commits among the inputs and the submodules. Equal
// changes give an equal text.
func (m *Mirror) ChangedInputs(ctx context.Context, from, to workflow.Commit, inputs Patterns) (string, error) {
	changes, err := m.rawChanges(ctx, from, to)
	var list strings.Builder
	for _, change := range changes {
		if change.mode == submoduleMode || change.oldMode == submoduleMode || change.path == modulesFile || inputs.Match(change.path) {
			fmt.Fprintln(&list, change.id, change.path)
		}
	}
	return list.String(), err
}

// FindProducts returns the run's products that suit a commit, and whether setup's inputs are the same in both.
// If they are not, it returns the latest products to build on. Products that were made at an agent's commit
// suit only that commit's descendants, so that dropped work leaves nothing behind.
func (m *Mirror) FindProducts(ctx context.Context, run string, commit workflow.Commit, inputs Patterns) (found *Products, current bool, err error) {
	held := m.acquireProducts(run)
	defer func() {
		for _, p := range held {
			if p != found {
				p.Release()
			}
		}
	}()
	for _, p := range slices.Backward(held) {
		if !p.trusted {
			if descends, err := m.IsAncestor(ctx, p.Commit, commit); err != nil {
				return nil, false, err
			} else if !descends {
				continue
			}
		}
		if changed, err := m.ChangedInputs(ctx, p.Commit, commit, inputs); err != nil {
			return nil, false, err
		} else if changed == "" {
			return p, true, nil
		}
		if found == nil {
			found = p
		}
	}
	return found, false, nil
}

func (m *Mirror) acquireProducts(run string) (held []*Products) {
	m.store.mu.Lock()
	defer m.store.mu.Unlock()
	for _, p := range m.products {
		if p.run == run && p.intact() {
			p.users++
			held = append(held, p)
		}
	}
	return held
}

// LockSetup lets one job at a time make the products that the key stands for.
func (m *Mirror) LockSetup(ctx context.Context, key string) (unlock func(), err error) {
	return m.locks.lock(ctx, "setup "+key)
}

// DropProducts deletes the unused products of the runs whose names start as given.
func (m *Mirror) DropProducts(runs string) {
	m.store.mu.Lock()
	defer m.store.mu.Unlock()
	for _, p := range slices.Clone(m.products) {
		if strings.HasPrefix(p.run, runs) && m.forgetProducts(p) {
			m.store.deleteLater(p.dir)
		}
	}
}

// forgetProducts needs the Store's lock. It reports false for products that are in use or gone.
func (d *gitDir) forgetProducts(p *Products) bool {
	at := slices.Index(d.products, p)
	if at < 0 || p.users > 0 {
		return false
	}
	d.products = slices.Delete(d.products, at, at+1)
	return true
}

var (
	patternSyntax = regexp.MustCompile(`[\\*?[ ]`)
	ownFilter     = regexp.MustCompile(`(?im)^\s*\[filter "([^l"]|l[^f]|lf[^s]|lfs[^"])`)
	// perCheckout is what each checkout has of its own in .git.
	perCheckout = []string{"HEAD", "index", "packed-refs", "logs", "ORIG_HEAD", "FETCH_HEAD", "objects/info/alternates", "info/exclude"}
)

// TakeProducts moves all that setup has made out of a checkout whose View has Copy. Setup's changes to tracked
// files are not products. Afterwards the checkout can only be released.
func (c *Checkout) TakeProducts(run string, trusted bool) (*Products, error) {
	store := c.mirror.store
	dir, err := store.newScratch()
	if err != nil {
		return nil, err
	}
	p := &Products{Commit: c.view.Commit, run: run, trusted: trusted, dir: dir, store: store, submodules: c.tracked.submodules, users: 1}
	if err = c.Check(); err == nil {
		err = c.moveProducts(p)
	}
	if err != nil {
		store.deleteLater(dir)
		return nil, fmt.Errorf("keep what setup made: %w", err)
	}
	store.mu.Lock()
	defer store.mu.Unlock()
	c.mirror.products = append(c.mirror.products, p)
	return p, nil
}

func (c *Checkout) moveProducts(p *Products) error {
	config, _ := readSmall(c.root, workFolder, ".git/config")
	global, _ := readSmall(c.root, homeFolder, ".gitconfig")
	p.ownRules, p.filters = c.taskExcludes(workFolder, excludeFile), ownFilter.MatchString(config+"\n"+global)
	found, err := c.scan(restoreAccess)
	if err != nil {
		return err
	}
	made := pathSet{}
	var makeFolder func(name string) error
	makeFolder = func(name string) error {
		if name == "." || made[name] {
			return nil
		}
		made[name] = true
		return errors.Join(makeFolder(path.Dir(name)), makeDirs(readable, p.abs(name)), c.chown(p.abs(name)))
	}
	gitDirs := slices.DeleteFunc(found.mismatched, func(n node) bool { return !n.isGitDir() || n.path == ".git" && !n.kind.IsDir() })
	for _, n := range slices.Concat(found.untracked, gitDirs) {
		name := path.Join(workFolder, n.path)
		if err := errors.Join(makeFolder(path.Dir(name)), moveAway(c.abs(n.path), p.abs(name))); err != nil {
			return err
		}
		if !n.isGitDir() && !c.tracked.isSubmodule(path.Dir(n.path)) {
			p.listed = append(p.listed, "/"+strings.ReplaceAll(patternSyntax.ReplaceAllString(n.path, `\$0`), "\n", "?"))
		}
	}
	if err := errors.Join(makeFolder(workFolder), moveAway(c.Home, p.abs(homeFolder)), makeDirs(readable, c.Home)); err != nil {
		return err
	}
	work, err := os.OpenRoot(p.abs(workFolder))
	if err != nil {
		return err
	}
	defer work.Close()
	for _, name := range perCheckout {
		_ = work.RemoveAll(".git/" + name) // Whatever stays is hidden by each checkout's own file.
	}
	return nil
}

// DropOldSubmodules removes, from a checkout whose View has Copy, the products of the submodules
// that its commit no longer has.
func (c *Checkout) DropOldSubmodules() error {
	if c.view.Products == nil {
		return nil
	}
	found, err := c.scan(restoreAccess)
	for _, n := range slices.Concat(found.untracked, found.mismatched) {
		err = errors.Join(err, walk(c.Dir, n.path, func(name string, _ fs.FileInfo) (bool, error) {
			for gone := range c.view.Products.submodules {
				if !c.tracked.isSubmodule(gone) && filetree.Within(name, gone) {
					return false, filetree.RemoveAll(c.abs(name))
				} else if strings.HasPrefix(gone, name+"/") {
					return true, nil
				}
			}
			return false, nil
		}))
	}
	return err
}
