package standin

import (
	"errors"
	"fmt"

	"sluice/standin/internal/model"
)

// ForkPull describes a pull request from somebody's fork.
type ForkPull = model.ForkPull

// as performs an action as a person who can see repo, under the hub's lock.
func (s *Server) as(repo *model.Repository, login string, action func(*model.User) error) error {
	s.hub.Lock()
	defer s.hub.Unlock()
	if s.Tokens[login] == "" {
		return fmt.Errorf("nobody has the login %q", login)
	}
	person := s.hub.User(login)
	if !repo.VisibleTo(person) {
		return model.ErrNotFound
	}
	return action(person)
}

// SetSuspended suspends the first repository's installation, or lifts the suspension.
func (s *Server) SetSuspended(suspended bool) error {
	return s.as(s.repo, "admin", func(admin *model.User) error {
		if s.repo.Installation() == nil {
			return errors.New("the App is not installed")
		}
		s.hub.SetSuspended(admin, s.repo.Installation(), suspended)
		return nil
	})
}

// Transfer moves the first repository to another organization, and returns the App's installation there.
// The Server's fields keep their first values.
func (s *Server) Transfer(owner string) (installationID int64, err error) {
	err = s.as(s.repo, "admin", func(admin *model.User) error {
		installationID, err = s.repo.Transfer(admin, owner)
		return err
	})
	return installationID, err
}

// LimitPushes caps the branches and tags that one push may update. 0 lifts the cap.
func (s *Server) LimitPushes(refs int) {
	s.hub.Lock()
	defer s.hub.Unlock()
	s.repo.MaxRefsPerPush = refs
}

// DeleteIssue deletes an issue.
func (s *Server) DeleteIssue(number int) error {
	return s.as(s.repo, "admin", func(admin *model.User) error {
		issue, err := s.repo.Issue(int64(number))
		if err != nil {
			return err
		}
		return s.repo.DeleteIssue(admin, issue)
	})
}

// OpenForkPull opens a pull request from a person's fork, and returns its number.
func (s *Server) OpenForkPull(login string, request ForkPull) (number int, err error) {
	err = s.as(s.repo, login, func(by *model.User) error {
		pull, err := s.repo.OpenForkPull(by, request)
		if err == nil {
			number = pull.Number
		}
		return err
	})
	return number, err
}

// EditFiles commits files to a branch as a person does in GitHub's editor, and returns the commit. It is verified.
func (s *Server) EditFiles(login, branch, message string, files map[string]string) (sha string, err error) {
	err = s.as(s.repo, login, func(by *model.User) error {
		commit, err := s.repo.EditFiles(by, branch, message, files)
		if err == nil {
			sha = commit.SHA
		}
		return err
	})
	return sha, err
}

// Enqueue adds a pull request to its base's merge queue, and returns the commit of its merge group.
func (s *Server) Enqueue(login string, number int) (commit string, err error) {
	err = s.as(s.repo, login, func(by *model.User) error {
		pull, err := s.repo.Pull(int64(number))
		if err != nil {
			return err
		}
		group, err := s.repo.Enqueue(by, pull)
		if err == nil {
			commit = group.Head.SHA
		}
		return err
	})
	return commit, err
}

// SetJobLog sets the log of the Actions job behind a check run that CIToken made.
func (s *Server) SetJobLog(checkRunID int64, log string) error {
	return s.onCheckRun("admin", checkRunID, func(_ *model.Repository, _ *model.User, run *model.CheckRun) error {
		if run.Suite.App != s.hub.CI {
			return fmt.Errorf("check run %d is not an Actions job", checkRunID)
		}
		run.Log = log
		return nil
	})
}

// Press presses a check run's button as a person.
func (s *Server) Press(login string, checkRunID int64, identifier string) error {
	return s.onCheckRun(login, checkRunID, func(repo *model.Repository, by *model.User, run *model.CheckRun) error {
		return repo.Press(by, run, identifier)
	})
}

// Rerun asks, as a writer, for a completed check run to be run again.
func (s *Server) Rerun(login string, checkRunID int64) error {
	return s.onCheckRun(login, checkRunID, (*model.Repository).Rerun)
}

// RerunAll asks, as a writer, for the whole suite of a check run to be run again.
func (s *Server) RerunAll(login string, checkRunID int64) error {
	return s.onCheckRun(login, checkRunID, func(r *model.Repository, by *model.User, run *model.CheckRun) error {
		return r.RerunSuite(by, run.Suite)
	})
}

// onCheckRun performs an action in whichever repository has the check run.
func (s *Server) onCheckRun(login string, id int64, action func(*model.Repository, *model.User, *model.CheckRun) error) error {
	s.hub.Lock()
	run, repo, err := model.Locate[*model.CheckRun](s.hub, id)
	s.hub.Unlock()
	if err != nil {
		return fmt.Errorf("no check run has the id %d", id)
	}
	return s.as(repo, login, func(by *model.User) error { return action(repo, by, run) })
}
