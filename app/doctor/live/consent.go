package live

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
)

const plan = `This tries what Sluice assumes about GitHub on %s, as the App and with no model. It will:

- push about 30 branches under %s and some refs under %s
- open about 15 pull requests, comment on some, merge some into its own branches, and make a check
- start the repository's workflows about a dozen times, with whatever secrets they have
- push a made-up Stripe key, which may raise an alert from secret scanning

It never pushes to %s, and changes no setting. At the end, also after Ctrl-C, it deletes its refs and
closes its pull requests. Closed pull requests and their commits stay for good, and watchers are notified.
It takes a few minutes, and longer if GitHub is slow to log events.

`

var errNoAnswer = errors.New("no answer came, so nothing was changed: answer on a terminal, or pass --yes")

func (d Doctor) getConsent(ctx context.Context, s *session) error {
	fmt.Fprintf(d.Talk, plan, s.Repo, s.branch(""), s.otherRef(""), s.defaultBranch())
	if d.Agreed {
		return nil
	}
	fmt.Fprint(d.Talk, "Go on? [y/N] ")
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(io.LimitReader(d.In, 1024)).ReadString('\n') // Input that has ended gives none.
		answers <- line
	}()
	var silence <-chan time.Time
	if !isTerminal(d.In) {
		silence = time.After(d.Patience.Answer)
		defer fmt.Fprintln(d.Talk) // Nothing has echoed the end of the line.
	}
	select {
	case <-silence:
		return errNoAnswer
	case <-ctx.Done():
	case line := <-answers:
		if answer := strings.ToLower(strings.TrimSpace(line)); answer == "y" || answer == "yes" {
			return nil
		} else if line == "" {
			return errNoAnswer
		}
	}
	return errors.New("not agreed, so nothing was changed")
}

func isTerminal(in io.Reader) bool {
	file, ok := in.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice != 0
}
