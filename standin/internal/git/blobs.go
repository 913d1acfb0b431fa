package git

import (
	"strings"

	"sluice/lists"
)

// AddedBlobs visits the content of each file, up to a size, that one of the commits has and its
// parents do not have at that path. It starts no process, since every push comes through here.
func (r *Repo) AddedBlobs(commits []*Commit, maxSize int, visit func([]byte)) {
	seen := map[string]bool{}
	var walk func(tree string, before []string)
	walk = func(tree string, before []string) {
		inherited, folders := map[Entry]bool{}, map[string][]string{}
		for _, sha := range before {
			for _, entry := range r.entries(sha) {
				inherited[entry] = true
				if entry.isFolder() {
					folders[entry.Name] = append(folders[entry.Name], entry.SHA)
				}
			}
		}
		for _, entry := range r.entries(tree) {
			if inherited[entry] || seen[entry.SHA] {
				continue
			}
			if entry.isFolder() {
				walk(entry.SHA, folders[entry.Name])
			} else if blob := r.smallFile(entry, maxSize); blob != nil {
				seen[entry.SHA] = true
				visit(blob.Data)
			}
		}
	}
	for _, c := range commits {
		walk(c.Tree, lists.Map(c.Parents, func(parent *Commit) string { return parent.Tree }))
	}
}

func (e Entry) isFolder() bool { return e.Mode == "40000" }

func (r *Repo) entries(tree string) []Entry {
	if object := r.read(tree); object != nil {
		return object.Entries()
	}
	return nil
}

// smallFile is nil for a link, a submodule or a larger file, none of which it reads.
func (r *Repo) smallFile(entry Entry, maxSize int) *Object {
	if !strings.HasPrefix(entry.Mode, "100") {
		return nil
	}
	if _, size, found := r.describe("info", entry.SHA); !found || size > maxSize {
		return nil
	}
	return r.read(entry.SHA)
}
