package standin

import "sluice/gh/standin/internal/git"

// ReadGit lends the repository to the pages, while nothing else can change it.
// The commits that read finds never change, so it may keep them.
func (s *Server) ReadGit(read func(*git.Repo) error) error {
	s.hub.Lock()
	defer s.hub.Unlock()
	return read(s.hub.Git)
}
