package config

import "regexp"

var mcpServerShape = shape{name: "an MCP server", fields: registryShape.fields}

// mcpServerName is what every agent can make part of its tools' names, and tell from the tool's own part.
var mcpServerName = regexp.MustCompile(`^[a-z][a-z0-9-]{0,23}$`)

func (l loader) readMCPServers() map[string]Registry {
	return sections(l.inFiles("mcpServers"), mcpServerShape, func(o object) Registry {
		if o.name == "sluice" {
			o.wrong("is the name of Sluice's own MCP server: choose another.")
		} else if !mcpServerName.MatchString(o.name) {
			o.wrong("can't be the name of an MCP server: start with a letter, and use up to 24 letters, digits and `-`.")
		}
		return l.readRegistry(o, o.get("url").url("https", "http")) // A final slash is part of an endpoint's address.
	})
}
