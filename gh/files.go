package gh

import (
	"context"

	"github.com/google/go-github/v62/github"

	"sluice/lists"
	"sluice/workflow"
)

// Files reads one revision of a repository, for as long as its context lasts.
type Files struct {
	contents func(path string) (*github.RepositoryContent, []*github.RepositoryContent, error)
}

// Files is the repository at a commit, which may be a fork's. With none, it is the default branch.
func (c *Client) Files(ctx context.Context, commit workflow.Commit) Files {
	return Files{func(path string) (*github.RepositoryContent, []*github.RepositoryContent, error) {
		file, folder, _, err := c.rest.Repositories.GetContents(ctx, c.repo.Owner, c.repo.Name, path,
			&github.RepositoryContentGetOptions{Ref: string(commit)})
		return file, folder, unlessGone(err)
	}}
}

// Names lists the plain files in a folder, if there is one.
func (f Files) Names(folder string) (names []string, err error) {
	_, entries, err := f.contents(folder)
	for _, entry := range entries {
		if entry.GetType() == "file" {
			names = append(names, entry.GetName())
		}
	}
	return names, err
}

// Read returns nil if there is no such file.
func (f Files) Read(path string) ([]byte, error) {
	file, _, err := f.contents(path)
	if err != nil || file == nil {
		return nil, err
	}
	if file.GetEncoding() == "none" {
		// GitHub leaves out the content of a file over 1 MB. Callers refuse such a file by its size alone.
		return make([]byte, min(file.GetSize(), 2<<20)), nil
	}
	content, err := file.GetContent()
	return []byte(content), err
}

// PullFile is a file that a pull request changes.
type PullFile struct {
	Path, From string // From is set only if the file was renamed.
	Removed    bool
}

// PullFiles lists what a pull request changes, at one request for each hundred files.
func (c *Client) PullFiles(ctx context.Context, number int) ([]PullFile, error) {
	listed, err := pages(func(page github.ListOptions) ([]*github.CommitFile, *github.Response, error) {
		return c.rest.PullRequests.ListFiles(ctx, c.repo.Owner, c.repo.Name, number, &page)
	})
	return lists.Map(listed, func(file *github.CommitFile) PullFile {
		return PullFile{file.GetFilename(), file.GetPreviousFilename(), file.GetStatus() == "removed"}
	}), err
}
