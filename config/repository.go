package config

import (
	"strings"

	"sluice/workflow/plan"
)

// SettingsFile is where a repository keeps its settings, on its default branch.
const SettingsFile = ".github/sluice.yml"

var selfReviews = map[string]plan.SelfReview{"gates": plan.SelfAtGates, always: plan.SelfAlways, "never": plan.SelfNever}

// repository is a repository's settings.
type repository struct {
	object
	fields Fields
	policy plan.Policy
}

func readRepository(s *source, data []byte, agents []string) repository {
	o, _ := s.parseFile(data).object(settingsShape)
	approvers := o.get("approvers")
	if approvers.present() && len(approvers.list()) == 0 {
		approvers.wrong("is empty, which would let every writer decide: name somebody, or remove it.")
	}
	if o.lacks("setup") {
		o.refuse("without `setup`", "setupInputs")
	}
	return repository{object: o, fields: readFields(o, agents), policy: plan.Policy{
		Image: o.get("image").image(),
		Setup: o.get("setup").text(),
		SetupInputs: each(o.get("setupInputs"), func(f field) string {
			pattern := f.matching(func(word string) bool { return !strings.ContainsAny(word, "\r\n\\") && !strings.Contains(word, ", ") },
				"a list of paths or patterns, one in each item and with `/` between folders")
			if below, fromTop := strings.CutPrefix(pattern, "./"); fromTop {
				return "/" + below
			}
			return pattern
		}),
		AllowHosts:   each(o.get("allowHosts"), field.host),
		Approvers:    each(approvers, field.approver),
		SelfReview:   selfReviews[o.get("selfReview").oneOf("gates", always, "never")],
		FixCI:        o.get("fixCI").countOrZero(defaultFixCI),
		IgnoreChecks: o.get("ignoreChecks").checkPatterns(),
		SignOff:      o.get("signOff").flag(),
		AlwaysCI:     o.get("ci").oneOf("auto", always) == always,
		AutoArbiter:  o.get("arbiter").oneOf("auto", "off") == "auto",
		Env:          o.get("env").env(),
		Services:     o.get("services").services(),
	}}
}
