package textutil

import "strings"

// ShellQuoted makes a text one word of a shell, or of git's settings in a variable.
func ShellQuoted(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
