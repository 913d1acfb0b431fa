package command

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"sluice/textutil"
)

// line is one line of a comment.
type line struct {
	text    string // as written
	bare    string // without the spaces around it
	mark    textutil.Mark
	oldMail bool // quoted from the mail that is answered
}

func splitLines(text string) []line {
	marks := textutil.Scan(text).Marks
	var lines []line
	at := 0
	for raw := range strings.Lines(text) {
		l := line{text: strings.TrimSuffix(raw, "\n"), bare: strings.TrimFunc(raw, textutil.IsSpace)}
		l.mark = marks[at+max(0, strings.Index(raw, l.bare))]
		if l.quoted() {
			l.mark |= textutil.Quote
		}
		lines = append(lines, l)
		at += len(raw)
	}
	return lines
}

// The lines that mail programs write are short, and only such lines are tried against these patterns.
const longestMailLine = 300

var (
	attributionStart = regexp.MustCompile(`^(On|Am|Le|El|Il|Op|Em|Den|På|W dniu|Dne) .*\d|^在.*\d|^\d{4}[-/年. ]|` +
		`^\pL{2,3}\.?,? \d.*\d{4}|\*\*\*@\*\*\*|@github\.com`)
	attributionVerb = regexp.MustCompile(`(?i)wrote|writes|schrieb|écrit|escribió|scritto|schreef|escreveu|skrev|` +
		`napisał|napsal|писал|пишет|写道|寫道|작성|\*\*\*@\*\*\*|@github\.com`)
	dateOrAddress   = regexp.MustCompile(`\d{4}|\d[:/.]\d\d|\S@\S`)
	originalMessage = regexp.MustCompile(`(?i)^[-—\s]{2,}(original( message)?|forwarded message|replied message|` +
		`ursprüngliche nachricht|original-?nachricht|message d['’]origine|mensaje original|messaggio originale|` +
		`mensagem original|oorspronkelijk bericht|原始邮件|回复的原邮件|on .* wrote)[-—\s]{2,}$`)
	fromHeader = regexp.MustCompile(`^\**(From|Von|De|Da|Van|Från|Fra|Od|От|发件人|差出人)[\s\x{a0}]?[:：]`)
	sentHeader = regexp.MustCompile(`^\**(Sent|Date|Gesendet|Datum|Envoyé|Enviado( el)?|Enviada em|Inviato|Verzonden|` +
		`Skickat|Sendt|Wysłano|Отправлено|发送时间|送信日時)[\s\x{a0}]?[:：]`)
	githubFooter    = regexp.MustCompile(`^[>\s—]*(Reply to this email directly|You are receiving this because)`)
	deviceSignature = regexp.MustCompile(`(?i)^(sent (from|with|via) (my [\pL\d -]{2,30}|(yahoo |proton ?)?mail\b.*|outlook\b.*|gmail\b.*|\[.*)|` +
		`get \[?outlook for .*|von meinem .* gesendet|envoyé de mon .*|enviado desde mi .*|enviado do meu .*|` +
		`inviato da (iphone|ipad)|verstuurd vanaf mijn .*|发自我的.*|iphoneから送信)\.?$`)
)

// ownWords cuts off an old mail that is not quoted, and flags the lines of one that is.
func ownWords(lines []line) []line {
	quoting := false
	for i := 0; i < len(lines); i++ {
		l := &lines[i]
		if l.mark&textutil.Quote != 0 {
			// A line without its > was wrapped by a mail program, unless the quote ends above it.
			l.oldMail = quoting && (l.quoted() || i+1 < len(lines) && lines[i+1].quoted())
			if !quoting && (l.matches(githubFooter) || quotedAttribution(lines[i:])) {
				quoting = true
				for j := i; j >= 0 && lines[j].mark&textutil.Quote != 0; j-- {
					lines[j].oldMail = true
				}
			}
			continue
		}
		if l.mark != 0 || l.bare == "" {
			continue
		}
		if l.matches(originalMessage) || l.matches(githubFooter) || startsHeaders(lines[i:]) {
			return withoutRule(lines[:i])
		}
		if n := attribution(lines[i:]); n > 0 {
			next := slices.IndexFunc(lines[i+n:], func(l line) bool { return l.bare != "" })
			if next < 0 || lines[i+n+next].mark&textutil.Quote == 0 {
				return withoutRule(lines[:i])
			}
			for j := range n {
				lines[i+j].oldMail = true
			}
			quoting, i = true, i+n-1
		}
	}
	return lines
}

func (l line) quoted() bool { return strings.HasPrefix(l.bare, ">") }

func (l line) matches(pattern *regexp.Regexp) bool {
	return len(l.bare) <= longestMailLine && pattern.MatchString(l.bare)
}

// attribution is the number of lines that "On Monday, somebody wrote:" takes, or zero.
func attribution(lines []line) int {
	if strings.HasPrefix(lines[0].bare, "/") {
		return 0
	}
	joined := ""
	for n, l := range lines[:min(len(lines), 3)] {
		if l.bare == "" || len(l.bare) > longestMailLine || n > 0 && l.mark != 0 {
			break
		}
		joined += " " + l.bare
		if strings.HasSuffix(l.bare, ":") || strings.HasSuffix(l.bare, "：") {
			if lines[0].matches(attributionStart) && attributionVerb.MatchString(joined) && dateOrAddress.MatchString(joined) {
				return n + 1
			}
			break
		}
	}
	return 0
}

// quotedAttribution finds Apple Mail's, which stands inside the quote.
func quotedAttribution(lines []line) bool {
	var unquoted []line
	for _, l := range lines[:min(len(lines), 3)] {
		unquoted = append(unquoted, line{bare: strings.TrimLeft(l.bare, "> ")})
	}
	return attribution(unquoted) > 0
}

func startsHeaders(lines []line) bool {
	return lines[0].matches(fromHeader) &&
		slices.ContainsFunc(lines[:min(len(lines), 5)], func(l line) bool { return l.matches(sentHeader) })
}

// withoutRule drops the line that a mail program draws above the old mail.
func withoutRule(lines []line) []line {
	for len(lines) > 0 && strings.Trim(lines[len(lines)-1].bare, "_-—") == "" {
		lines = lines[:len(lines)-1]
	}
	return lines
}

// longestSignature is how many lines may follow two dashes that lack the standard's space. More are
// likelier to be pasted output than a signature.
const longestSignature = 6

// prose joins lines into a message, without old mail and signature.
func prose(lines []line) string {
	kept := slices.DeleteFunc(slices.Clone(lines), func(l line) bool { return l.oldMail })
	below := 0
	for i, l := range slices.Backward(kept) {
		if l.mark == 0 && (l.text == "-- " || (l.bare == "--" || l.bare == "—") && below <= longestSignature) {
			kept = kept[:i]
			break
		}
		if l.bare != "" {
			below++
		}
	}
	for len(kept) > 0 {
		if last := kept[len(kept)-1]; last.bare != "" && (last.mark != 0 || !last.matches(deviceSignature)) {
			break
		}
		kept = kept[:len(kept)-1]
	}
	var b strings.Builder
	for _, l := range kept {
		b.WriteString(l.text + "\n")
	}
	return b.String()
}

// trimMessage removes blank lines at both ends, and keeps the first line's indent.
func trimMessage(text string) string {
	first := strings.IndexFunc(text, func(r rune) bool { return !textutil.IsSpace(r) })
	if first < 0 {
		return ""
	}
	return strings.TrimRightFunc(text[strings.LastIndexByte(text[:first], '\n')+1:], unicode.IsSpace)
}
