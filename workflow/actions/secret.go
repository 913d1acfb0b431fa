package actions

import "strings"

// anySecret is the name of a secret that is chosen later, and of all at once.
const anySecret = ""

// appendSecrets adds the secrets that a value's expressions use, at any depth.
func appendSecrets(names []string, v value) []string {
	names = appendEmbeddedSecrets(names, v.text)
	for _, item := range v.items {
		names = appendSecrets(names, item)
	}
	for _, field := range v.fields {
		names = appendSecrets(appendEmbeddedSecrets(names, field.key), field)
	}
	return names
}

// appendEmbeddedSecrets goes by tokens, so that it also reads an expression that the parser can't.
func appendEmbeddedSecrets(names []string, text string) []string {
	for _, match := range embedded.FindAllStringSubmatch(text, -1) {
		tokens := tokenForm.FindAllString(strings.ToUpper(match[1]), -1)
		for i, token := range tokens {
			if token != "SECRETS" || i > 0 && tokens[i-1] == "." {
				continue
			}
			// The job's own token is only as risky as its permissions.
			if name := secretName(tokens[i+1:]); name != "GITHUB_TOKEN" {
				names = append(names, name)
			}
		}
	}
	return names
}

// secretName reads the tokens that follow "secrets".
func secretName(tokens []string) string {
	if len(tokens) >= 2 && tokens[0] == "." && wordForm.MatchString(tokens[1]) {
		return tokens[1]
	}
	if len(tokens) >= 3 && tokens[0] == "[" && tokens[2] == "]" {
		if name, ok := unquoted(tokens[1]); ok {
			return name
		}
	}
	return anySecret
}
