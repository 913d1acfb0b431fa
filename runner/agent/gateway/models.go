package gateway

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Some models search the web with no tool, and a router offers hundreds under any name. So only
// two kinds pass: those that a person has named, and the vendor's own families. Those are needed
// because an agent picks its default, resolves aliases and sends side requests by itself.

// checkModels returns the models that a request asks for, or what is wrong with them.
func (g *Gateway) checkModels(path string, body []byte) (models []string, err error) {
	if _, rest, named := strings.Cut(path, "/models/"); named {
		name, _, _ := strings.Cut(rest, ":")
		if err := g.checkModel(name); err != nil {
			return nil, err
		}
		models = append(models, name)
	}
	model := func(_ string, name gjson.Result) error {
		models = append(models, name.String())
		return g.checkModel(name.String())
	}
	inner := withFields(validators{"model": model})
	err = withFields(validators{"model": model, "fallbacks": inner, "generateContentRequest": inner})("", gjson.ParseBytes(body))
	return models, err
}

func (g *Gateway) isNamed(model string) bool {
	return slices.ContainsFunc(g.config.Models, func(named string) bool { return plainName(named) == plainName(model) })
}

func (g *Gateway) checkModel(asked string) error {
	name := plainName(asked)
	switch {
	case strings.Contains(name, "-search") || strings.Contains(name, ":online"):
		return fmt.Errorf("the model %.100q, which searches the web", asked)
	case g.isNamed(asked), g.style.families.MatchString(name) && !strings.Contains(name, "research"):
		return nil
	}
	return fmt.Errorf("the model %.100q, which neither the task nor the agent's settings name", asked)
}

// plainName drops Gemini's prefix, and the suffix with which Claude Code is told to use a long context.
func plainName(model string) string {
	return strings.TrimSuffix(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(model)), "models/"), "[1m]")
}
