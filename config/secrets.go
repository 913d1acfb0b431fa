package config

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sluice/textutil"

	"sluice/workflow/plan"
)

// secretLine is one line of secrets.env. A comment or an empty line has no name.
type secretLine struct{ text, name, value string }

func readSecrets(dir string) (lines []secretLine, err error) {
	file := filepath.Join(dir, storedSecrets)
	data, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w: run Sluice as the user who owns that file", err)
	}
	for text := range strings.Lines(textutil.Clean(string(data))) {
		line := secretLine{text: strings.TrimSuffix(text, "\n")}
		if text = strings.TrimSpace(text); text != "" && !strings.HasPrefix(text, "#") {
			name, value, ok := strings.Cut(strings.TrimPrefix(text, "export "), "=")
			line.name, line.value = strings.TrimSpace(name), strings.Trim(strings.TrimSpace(value), `"'`)
			if !ok || !plan.IsVariable(line.name) {
				return nil, fmt.Errorf("%s:%d: write each line as NAME=value", file, len(lines)+1)
			}
		}
		lines = append(lines, line)
	}
	return lines, nil
}

// StoredSecrets returns the variables of secrets.env. Of two lines for one name, the first counts.
func (s Server) StoredSecrets() (map[string]string, error) {
	lines, err := readSecrets(s.DataDir)
	variables := map[string]string{}
	for _, line := range slices.Backward(lines) {
		if line.value != "" {
			variables[line.name] = line.value
		}
	}
	return variables, err
}

// addSecrets adds the stored secrets that the environment lacks, and notes those that it overrides.
func (l *loader) addSecrets(dir string) error {
	stored, err := Server{DataDir: dir}.StoredSecrets()
	for _, name := range slices.Sorted(maps.Keys(stored)) {
		if set := strings.TrimSpace(l.environ[name]); set == "" {
			l.environ[name] = stored[name]
		} else if set != stored[name] {
			l.overridden = append(l.overridden, fmt.Sprintf("%s in the environment differs from the one in %s, and wins: unset it to use the stored one",
				name, filepath.Join(dir, storedSecrets)))
		}
	}
	return err
}

// mergeSecrets returns the text of secrets.env with these variables. The operator's lines stay, and one
// that would win over the new App or its variables becomes a comment.
func mergeSecrets(dir string, set map[string]string) (string, error) {
	lines, err := readSecrets(dir)
	ofAnApp := slices.AppendSeq([]string{variables["appId"], variables["clientId"], variables["privateKeyFile"]}, maps.Values(secrets))
	var text strings.Builder
	for _, line := range lines {
		value, replaced := set[line.name]
		if replaced && value == line.value {
			continue
		} else if replaced || slices.Contains(ofAnApp, line.name) {
			text.WriteString("# Before sluice setup: ")
		}
		text.WriteString(line.text + "\n")
	}
	for _, name := range slices.Sorted(maps.Keys(set)) {
		fmt.Fprintf(&text, "%s=%s\n", name, set[name])
	}
	return text.String(), err
}
