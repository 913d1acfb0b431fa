package workflow

import (
	"fmt"
	"slices"

	"sluice/textutil"
)

// Unheard is an objection whose webhook has not come, and which somebody other than its author
// has edited. It can't be obeyed, and must not be overruled unseen.
type Unheard struct{ Origin Origin }

func (e Unheard) apply(s *step) {
	if r := s.issue.Latest(); r != nil && r.mayDecide(e.Origin) {
		r.Unheard = append(r.Unheard, e.Origin)
	}
}

// stopsForUnheard refuses the first accept after such objections, unless their webhooks have come by now.
func (s *step) stopsForUnheard(o Order) bool {
	if verdicts[o.Command.Name] != Accept {
		return false
	}
	var names []string
	for _, unheard := range s.run.Unheard {
		if !slices.Contains(s.issue.Heard, unheard.ID) {
			names = append(names, fmt.Sprintf("%s's %s on #%d at %s", unheard.By, unheard.Gesture, unheard.Thread, unheard.At.UTC().Format("15:04 UTC")))
		}
	}
	s.run.Unheard = nil
	if len(names) > 0 {
		s.reply(o.Origin, refuse("Nothing was accepted, because Sluice has missed what may be an objection: %s. Somebody other than its author "+
			"has edited it, so it was not carried out. Read it, and accept again if you still want to.", textutil.Listed(names, "and")).try(o.Command))
	}
	return len(names) > 0
}
