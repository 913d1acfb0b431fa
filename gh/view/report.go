package view

import (
	"fmt"
	"slices"
	"strings"

	"sluice/workflow/effect"
	"sluice/workflow/plan"
)

// Report is the comment on a workflow that was validated, or refused for its faults.
func Report(r effect.Report) string {
	return write("", func(p *page) {
		p.add(joined(" ", call(r.To), verdictOf(r)))
		if len(r.Faults) > 0 {
			p.add(bullets(p, r.Faults, func(f plan.Fault) string {
				return around("", faultLocation(p.optionalName(f.File), f.Line), ": ") + p.text(f.Message)
			}))
			if len(r.Faults) > p.items {
				p.add("`sluice validate FILE` lists them all.")
			}
			p.add(howToRetry(r))
			if !r.Resume && slices.ContainsFunc(r.Faults, inYAML) {
				p.add("If that YAML is only quoted, and no workflow, run the issue's text as one prompt: `/submit --prompt`")
			}
			return
		}
		p.add(table(p, []string{"Task", "After", "Accepted"}, plannedTasks(r), func(t plan.Task) []string {
			return []string{numbered(p, &t), taskIDs(t.Dependencies), acceptance(t)}
		}))
		if r.DryRun {
			p.add("Nothing was started. To run it, comment `/submit`.")
		}
	})
}

// inYAML reports whether a fault is in what was taken for the issue's own workflow.
func inYAML(f plan.Fault) bool { return f.File == "" && f.Line > 0 }

func howToRetry(r effect.Report) string {
	switch {
	case r.DryRun:
		return "Correct it, then comment `/validate` to check again or `/submit` to run it."
	case r.Resume:
		return "Nothing was ended or started. Correct it, then comment `/submit --resume` again."
	}
	return "Nothing was started. Edit the issue, or comment `/submit`, to try again."
}

// PlainReport is the same report for a terminal. It ends with a line end.
func PlainReport(r effect.Report) string {
	lines := plainFaults(verdictOf(r), r.Faults)
	for _, t := range plannedTasks(r) {
		after := around("after ", taskIDs(t.Dependencies), "; ")
		lines = append(lines, fmt.Sprintf("%d. %s (%saccepted %s)", t.ID, oneLine(t.Title), after, acceptance(t)))
	}
	return strings.Join(lines, "\n  ") + "\n"
}

// PlainSettingsReport is the report on a repository's settings, for a terminal. It ends with a line end.
func PlainSettingsReport(faults []plan.Fault) string {
	if len(faults) == 0 {
		return "The settings are valid.\n"
	}
	return strings.Join(plainFaults("The settings have "+counted(len(faults), "fault")+":", faults), "\n  ") + "\n"
}

func plainFaults(verdict string, faults []plan.Fault) []string {
	lines := []string{verdict}
	for _, f := range faults {
		lines = append(lines, around("", faultLocation(oneLine(f.File), f.Line), ": ")+oneLine(f.Message))
	}
	return lines
}

func verdictOf(r effect.Report) string {
	if len(r.Faults) > 0 {
		return "The workflow has " + counted(len(r.Faults), "fault") + ":"
	}
	return "The workflow is valid. It has " + counted(len(plannedTasks(r)), "task") + ":"
}

func plannedTasks(r effect.Report) []plan.Task {
	if r.Plan == nil || len(r.Faults) > 0 {
		return nil
	}
	return r.Plan.Tasks
}

func faultLocation(file string, line int) string {
	if line == 0 {
		return file
	}
	return joined(", ", file, fmt.Sprintf("line %d", line))
}

func acceptance(t plan.Task) string {
	if t.Gated {
		return "by a person"
	}
	return "automatically"
}
