package config

import (
	"regexp"
	"slices"
	"strings"
)

// claudePrices are the models in the price list of the tested Claude Code. It prices any other as its default
// model, and its reports during a turn don't say that this is a guess.
var claudePrices = strings.Fields(`3-5-haiku 3-5-sonnet 3-7-sonnet haiku-4-5 haiku-5-5 sonnet-4 sonnet-4-0 sonnet-4-5 sonnet-4-6 sonnet-5 sonnet-5-5
	opus-4 opus-4-0 opus-4-1 opus-4-5 opus-4-6 opus-4-7 opus-4-8 opus-5 opus-5-5 fable-5 fable-5-1 fable-5-2 mythos-5 mythos-5-1 mythos-5-2`)

// claudeModel finds the model in a provider's name for it, such as eu.anthropic.claude-haiku-4-5-20251001-v1:0.
var claudeModel = regexp.MustCompile(`claude-(\d-\d-[a-z]+|[a-z]+-\d+(?:[-.]\d\d?\b)?)`)

// ClaudeFamilies are the aliases that stand for Claude Code's choice of a model in each family.
var ClaudeFamilies = []string{"fable", "opus", "sonnet", "haiku"}

// IsClaudeAlias reports whether Claude Code replaces this name, or the lack of one, with a model of its choice.
func IsClaudeAlias(model string) bool {
	model = strings.TrimSuffix(strings.ToLower(model), "[1m]")
	return slices.Contains(ClaudeFamilies, model) || slices.Contains([]string{"", "default", "best", "opusplan"}, model)
}

// ClaudeKnowsPrice reports whether Claude Code's price for a model from this provider is more than a guess.
func ClaudeKnowsPrice(provider ProviderKind, model string) bool {
	match := claudeModel.FindStringSubmatch(strings.ToLower(model))
	listed := match != nil && slices.Contains(claudePrices, strings.ReplaceAll(match[1], ".", "-"))
	return provider != Local && (listed || IsClaudeAlias(model))
}
