package state

import (
	"slices"

	"sluice/lists"
	"sluice/textutil/hostrule"
)

func (r *Run) Hosts() []string { return slices.Concat(r.Plan.Policy.AllowHosts, r.AllowedHosts) }

// NotAllowed returns those of the refused hosts that /allow would open. Any other has a private address,
// or has been allowed since.
func (r *Run) NotAllowed(refused []string) []string {
	allowed := r.Hosts()
	return lists.Keep(refused, func(host string) bool { return !hostrule.Covers(allowed, host) })
}

// RefusedHosts lists what the run was refused, first what its holds name.
func (r *Run) RefusedHosts() []string {
	held, all := r.Hold.RefusedHosts(), []string(nil)
	for _, t := range r.Tasks {
		held, all = lists.Union(held, t.Hold().RefusedHosts()...), lists.Union(all, t.Output.RefusedHosts...)
	}
	return lists.Union(held, all...)
}
