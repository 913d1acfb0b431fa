package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"sluice/lists"

	acp "github.com/coder/acp-go-sdk"
)

// sessionState is what an agent says of a session. A minimal one gives only its id.
type sessionState struct {
	SessionID acp.SessionId             `json:"sessionId"`
	Modes     *acp.SessionModeState     `json:"modes"`
	Options   []acp.SessionConfigOption `json:"configOptions"`
}

// configure sets the mode, model and effort. A resumed session does not keep all of them.
func (r *run) configure(ctx context.Context, state sessionState) error {
	if model := cmp.Or(r.setup.model, r.turn.Model); model != "" {
		option, offered := state.option(acp.SessionConfigOptionCategoryModel)
		if !r.profile.setsModel || slices.Contains(offered, model) && string(option.CurrentValue) != model {
			if err := r.choose(ctx, &state, acp.SessionConfigOptionCategoryModel, "model", model); err != nil {
				return err
			}
		}
	}
	if r.turn.Effort != "" { // The model is set first, since it decides which efforts there are.
		if err := r.choose(ctx, &state, acp.SessionConfigOptionCategoryThoughtLevel, "effort", r.turn.Effort); err != nil {
			return err
		}
	}
	return r.setMode(ctx, &state)
}

func (r *run) setMode(ctx context.Context, state *sessionState) error {
	if !r.profile.builtIn() {
		return nil // Sluice does not know what another agent's modes mean.
	}
	wanted := r.profile.autoModes
	if r.turn.AsksFirst {
		wanted = []string{r.profile.askMode}
	}
	if state.Modes == nil {
		return r.choose(ctx, state, acp.SessionConfigOptionCategoryMode, "mode", wanted[0])
	}
	for _, mode := range wanted {
		id := acp.SessionModeId(mode)
		if slices.ContainsFunc(state.Modes.AvailableModes, func(m acp.SessionMode) bool { return m.Id == id }) {
			_, err := request[json.RawMessage](ctx, r.process, acp.AgentMethodSessionSetMode, acp.SetSessionModeRequest{SessionId: r.session, ModeId: id})
			return err
		}
	}
	return fmt.Errorf("%s has no mode %q: run `sluice agents install %[1]s` for the tested version", r.settings.Name, wanted[0])
}

// choose sets the option of a category. Errors call that option what.
func (r *run) choose(ctx context.Context, state *sessionState, category acp.SessionConfigOptionCategory, what, value string) error {
	option, offered := state.option(category)
	if option == nil {
		return fmt.Errorf("%s offers no choice of %s, so it can't use %q: leave %s out", r.settings.Name, what, value, what)
	}
	i := slices.IndexFunc(offered, func(o string) bool { return strings.EqualFold(o, strings.TrimSpace(value)) })
	if i < 0 {
		return fmt.Errorf("%s has no %s %q: use one of %s", r.settings.Name, what, value, clip(strings.Join(offered, ", "), maxShown))
	}
	changed, err := request[sessionState](ctx, r.process, acp.AgentMethodSessionSetConfigOption, acp.SetSessionConfigOptionRequest{
		ValueId: &acp.SetSessionConfigOptionValueId{SessionId: r.session, ConfigId: option.Id, Value: acp.SessionConfigValueId(offered[i])},
	})
	if errors.As(err, new(refusedError)) {
		return fmt.Errorf("%s refused the %s %q: %w", r.settings.Name, what, value, err)
	}
	if changed.Options != nil {
		state.Options = changed.Options
	}
	return err
}

// option returns a category's option, if there is one, and its values.
func (s *sessionState) option(category acp.SessionConfigOptionCategory) (option *acp.SessionConfigOptionSelect, values []string) {
	i := slices.IndexFunc(s.Options, func(o acp.SessionConfigOption) bool {
		return o.Select != nil && (o.Select.Category != nil && *o.Select.Category == category || string(o.Select.Id) == string(category))
	})
	if i < 0 {
		return nil, nil
	}
	option = s.Options[i].Select
	var choices []acp.SessionConfigSelectOption
	if option.Options.Ungrouped != nil {
		choices = *option.Options.Ungrouped
	}
	if option.Options.Grouped != nil {
		for _, group := range *option.Options.Grouped {
			choices = append(choices, group.Options...)
		}
	}
	return option, lists.Map(choices, func(choice acp.SessionConfigSelectOption) string { return string(choice.Value) })
}
