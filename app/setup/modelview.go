package setup

import (
	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"sluice/config"
)

// providerQuestions are shown by the style sheet, each for the providers that its classes name.
func providerQuestions(given modelAnswers) g.Node {
	const onlyPrivate = "Leave this empty, unless you have a private endpoint."
	noCapitals := g.Attr("autocapitalize", "off")
	headersHint := "One on each line, as Name: value. They are kept as secrets, so no commit may hold one of the values."
	if given.Headers != "" {
		headersHint += " Leave this empty to keep those that you gave."
	}
	return g.Group{
		question("Who serves its model", "", menu("provider", string(given.Provider),
			item{"", "Its vendor, or what your settings say"}, item{string(config.Gateway), "A gateway that takes a bearer token"},
			item{string(config.Bedrock), "Amazon Bedrock"}, item{string(config.Vertex), "Google Vertex AI"},
			item{string(config.Azure), "Azure OpenAI or Microsoft Foundry"}, item{string(config.Local), "A local OpenAI-compatible server"})),
		providerQuestion("api", "API", menu("api", given.API,
			item{"", "The usual one: OpenAI's for a local server, else Anthropic's"},
			item{"anthropic", "Anthropic's"}, item{"openai", "OpenAI's"}, item{"gemini", "Gemini's"})),
		providerQuestion("url", "Address", input("url", given.URL, g.Attr("inputmode", "url"), noCapitals),
			hint(config.Gateway, "Such as https://models.example.com/v1."), hint(config.Local, "Such as http://localhost:8000/v1."),
			hint(config.Azure, "The resource's endpoint, such as https://acme.services.ai.azure.com."),
			hint(config.Bedrock, onlyPrivate), hint(config.Vertex, onlyPrivate)),
		providerQuestion("project", "Project", input("project", given.Project, noCapitals), hint(config.Vertex, "Its id, such as acme-ai-123.")),
		providerQuestion("region", "Region", input("region", given.Region, noCapitals),
			hint(config.Bedrock, "Such as eu-central-1."), hint(config.Vertex, "Such as europe-west1, or global.")),
		providerQuestion("model", "Model", input("model", given.Model, noCapitals),
			hint(config.Gateway, "The gateway's name for it. Empty means the agent's default."),
			hint(config.Vertex, "Such as claude-sonnet-4-6. Empty means the agent's default."),
			hint(config.Bedrock, "The id of an inference profile, such as eu.anthropic.claude-sonnet-4-6."),
			hint(config.Azure, "The name of your deployment."), hint(config.Local, "The server's name for it.")),
		providerQuestion("credentials", "Credentials", menu("credentials", string(given.Credentials),
			item{string(config.FromKey), "An API key"}, item{string(config.FromEnvironment), "The cloud's variables in this shell"},
			item{string(config.FromMachine), "This machine's or pod's identity"}),
			hint(config.Bedrock, "The variables are AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."),
			hint(config.Vertex, "Vertex takes no API key. The variable is GOOGLE_APPLICATION_CREDENTIALS."),
			hint(config.Azure, "The variables are AZURE_TENANT_ID, AZURE_CLIENT_ID and AZURE_CLIENT_SECRET.")),
		providerQuestion("headers", "Extra headers", h.Textarea(h.ID("headers"), h.Name("headers"), h.Rows("2"), h.AutoComplete("off"), g.Attr("spellcheck", "false")),
			hint(config.Gateway, headersHint)),
	}
}

func providerQuestion(field, title string, control g.Node, hints ...g.Node) g.Node {
	class := "some"
	for _, kind := range config.ProviderKinds {
		if asks(kind, field) {
			class += " " + string(kind)
		}
	}
	return h.Label(h.Class(class), g.Text(title+" "), g.Group(hints), control)
}

func hint(kind config.ProviderKind, text string) g.Node {
	return h.Small(h.Class("some "+string(kind)), g.Text(text))
}

type item struct{ value, text string }

func menu(name, chosen string, items ...item) g.Node {
	return h.Select(h.ID(name), h.Name(name), g.Map(items, func(i item) g.Node {
		return h.Option(h.Value(i.value), g.If(i.value == chosen, h.Selected()), g.Text(i.text))
	}))
}
