package view

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// wedge is a zero-width space. It splits what GitHub would act on, and a reader sees no change.
const wedge = "\u200b"

const (
	alphanumerics = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

	filler    = `[^\pL\pN\x{200b}]{0,40}`
	reference = `(?i:(?:[\w.-]{1,40}(?:/[\w.-]{1,100})?)?#\d|gh-\d|(?:https?://|www\.)\S{1,200}/(?:issues|pull)/\d)`
)

var (
	terminalCodes = regexp.MustCompile(`\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\a\x1b\n]*(?:\a|\x1b\\))`)
	domain        = regexp.MustCompile(`^[A-Za-z0-9-]+\.[A-Za-z0-9]`)
	taskCheckbox  = regexp.MustCompile(`([-*+.)][ \t]+\[)([ xX]\])`)
	commandStart  = regexp.MustCompile(`^[\s\pZ\p{Cf}]*/\pL[\pL\pN_-]*(?:[^/\pL\pN_-]|$)`)
	// skipMarker finds [skip ci] and its kin, such as [no ci], [actions skip] and [skip netlify], and Azure's ***NO_CI***.
	skipMarker = regexp.MustCompile(`(?i)(\[)((?:\w+[ _-]+)?skip(?:[ _-]+\w+){0,2}\]|no[ _-]ci\])|(\*\*\*NO_)(CI\*\*\*)|(skip-)(checks\s*:)`)
	trailer    = regexp.MustCompile(`(?m)^(\s*\w+(?:-\w+)+)([ \t]*:)`)
	credit     = regexp.MustCompile(`(?mi)^(\s*(?:[\w-]+-by|on-behalf-of|sluice-\w+))([ \t]*:)`)
	// fixType finds the type of a conventional commit, up to the number in a reference that makes it a closing keyword.
	fixType    = regexp.MustCompile(`^(fix[(!:]` + filler + `(?i:[\w./-]{0,141}#|gh-))(\d)`)
	autosquash = regexp.MustCompile(`^(fixup|squash|amend)!`)

	// What may follow a closing keyword. The second spares branch names such as fix#1.
	anyReference    = regexp.MustCompile(`^` + filler + reference)
	spacedReference = regexp.MustCompile(`^` + filler + `[\s\pZ:]` + filler + reference)
)

// Defuse keeps the mentions, closing keywords and orders to skip CI in plain text from taking effect.
// The text reads as before. A pull request's title and body can become a commit's message too.
func Defuse(text string) string {
	if strings.HasPrefix(text, "fix") { // a wedge after that would spoil the commit's type
		text = fixType.ReplaceAllString(text, "${1}"+wedge+"${2}")
	}
	return defuseMentions(defuseClosing(defuseSkipping(text), anyReference), inMailAddress)
}

// DefuseCommit is [Defuse] for a commit's message, where trailers such as Co-authored-by act too,
// and a subject that has git fold the commit into another. What conventions need is spared: a subject such
// as "go-redis: bump it", and the footer that announces a breaking change.
func DefuseCommit(text string) string {
	text = Defuse(strings.TrimSpace(clean(text)))
	subject, _, _ := strings.Cut(text, "\n")
	body := trailer.ReplaceAllString(text[len(subject):], "${1}"+wedge+"${2}")
	body = strings.ReplaceAll(body, "\nBREAKING-CHANGE"+wedge, "\nBREAKING-CHANGE")
	return autosquash.ReplaceAllString(defuseCredits(subject), "${1}"+wedge+"!") + body
}

// defuseCredits breaks the trailers that speak for a person, or for Sluice.
func defuseCredits(text string) string { return credit.ReplaceAllString(text, "${1}"+wedge+"${2}") }

func defuseSkipping(text string) string {
	if !strings.ContainsAny(text, "[*:") {
		return text
	}
	return skipMarker.ReplaceAllString(text, "${1}${3}${5}"+wedge+"${2}${4}${6}")
}

// defuseMentions puts a wedge after each @ that starts a name, unless spare says that it can't act.
func defuseMentions(text string, spare func(before, after string) bool) string {
	parts := strings.Split(text, "@")
	for n := len(parts) - 1; n > 0; n-- {
		if startsWithAny(parts[n], alphanumerics) && !spare(parts[n-1], parts[n]) {
			parts[n] = wedge + parts[n]
		}
	}
	return strings.Join(parts, "@")
}

func inMailAddress(before, after string) bool {
	return endsWithAny(before, alphanumerics) && domain.MatchString(after)
}

// inName finds an @ within a name, such as a/@types, go@1 or an App's address.
func inName(before, after string) bool {
	return endsWithAny(before, alphanumerics+"/") || strings.HasSuffix(before, "[bot]") && strings.HasPrefix(after, "users.noreply.")
}

func startsWithAny(text, chars string) bool {
	return text != "" && strings.IndexByte(chars, text[0]) >= 0
}

func endsWithAny(text, chars string) bool { return startsWithAny(text[max(0, len(text)-1):], chars) }

// defuseClosing puts a wedge after each closing keyword that an issue's reference follows.
func defuseClosing(text string, follows *regexp.Regexp) string {
	var out strings.Builder
	copied, word := 0, 0
	for at := range len(text) {
		if c := text[at] | 0x20; 'a' <= c && c <= 'z' {
			continue
		}
		if slices.Contains(closingKeywords, strings.ToLower(text[word:at])) && follows.MatchString(text[at:]) {
			out.WriteString(text[copied:at] + wedge)
			copied = at
		}
		word = at + 1
	}
	return out.String() + text[copied:]
}

var closingKeywords = []string{"close", "closes", "closed", "fix", "fixes", "fixed", "resolve", "resolves", "resolved"}

// defuseCode prepares text for a code span or block. GitHub acts on nothing there, but a mailed
// reply may quote it without its backticks, and a squash may copy it into a commit.
func defuseCode(text string) string {
	text = defuseMentions(defuseClosing(defuseSkipping(text), spacedReference), inName)
	text = strings.ReplaceAll(text, "<!--", "<"+wedge+"!--")
	if strings.Contains(text, "[") {
		text = taskCheckbox.ReplaceAllString(text, "${1}"+wedge+"${2}")
	}
	// GitHub's parser gives up on very long runs of backticks, and we need one more than the text has.
	const run = "````````````````"
	return strings.ReplaceAll(text, run, run+wedge)
}

// commandGuard returns what must precede a line that would read as a slash command. It is
// visible, because the command parser looks past anything that is not.
func commandGuard(line string) string {
	if strings.Contains(line, "/") && commandStart.MatchString(line) {
		return "› "
	}
	return ""
}

// clean gives valid UTF-8 with Unix line ends, and without terminal codes or characters that
// hide or reorder text.
func clean(text string) string {
	if strings.Contains(text, "\x1b") {
		text = terminalCodes.ReplaceAllString(text, "")
	}
	return strings.Map(func(r rune) rune {
		switch r {
		case '\n', '\r', '\v', '\f', '\u0085', '\u2028', '\u2029':
			return '\n'
		case '\t', '\u200c', '\u200d': // the joiners are part of Persian, and of emoji
			return r
		}
		if unicode.IsControl(r) || r > unicode.MaxASCII && unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

// oneLine cleans text and joins its lines.
func oneLine(text string) string { return strings.Join(strings.Fields(clean(text)), " ") }
