package repo

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
)

// stage brings the index to the result. Git is never pointed at a submodule, whose .git it would open.
func (k *capture) stage(ctx context.Context) error {
	filtered, err := k.applyTaskFilters(ctx)
	if err != nil {
		return err
	}
	var entries []string
	for _, name := range k.changed {
		if entry := k.tracked.files[name]; entry != "" {
			entries = append(entries, string(entry)) // This clears git's record of the file, so git reads it again.
		}
	}
	for _, name := range slices.Concat(k.dropped, slices.Collect(maps.Keys(k.tracked.submodules))) {
		entries = append(entries, string(noEntry(name)))
	}
	for name, id := range k.submodules {
		entries = append(entries, string(newEntry(submoduleMode, string(id), name)))
	}
	if entries = append(entries, filtered...); len(entries) > 0 {
		if err := k.git("update-index", "-z", "--index-info").input(joinNUL(entries)).run(ctx); err != nil {
			return err
		}
	}
	slices.Sort(k.changed) // Adding is quickest in the index's own order.
	return k.add(ctx, k.changed)
}

// add adds files to the index. If git fails, it halves the list until it has found the files at fault.
func (k *capture) add(ctx context.Context, names []string) error {
	if len(names) == 0 {
		return nil
	}
	added, err := k.git("update-index", "--add", "--replace", "--verbose", "-z", "--stdin").input(joinNUL(names)).output(ctx)
	switch {
	case err == nil:
		for _, name := range names {
			k.checkAdded(name, &added)
		}
		return nil
	case ctx.Err() != nil || OutOfSpace(err) || k.Check() != nil:
		return err
	case len(names) > 1:
		if err := k.add(ctx, names[:len(names)/2]); err != nil {
			return err
		}
		return k.add(ctx, names[len(names)/2:])
	}
	words, _, _ := strings.Cut(stderrOf(err), "\n")
	k.cannotStore(names[0], errors.New("git says: "+words))
	return nil
}

// checkAdded takes a file off the front of git's report. Git silently skips a name that it won't store.
func (k *capture) checkAdded(name string, report *string) {
	rest, added := strings.CutPrefix(*report, "add '"+name+"'\n")
	if *report = rest; !added {
		k.cannotStore(name, errors.New("git stores no file of this name"))
	}
}
