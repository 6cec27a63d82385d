package transcript

import (
	"bytes"
	"cmp"
	"iter"
	"slices"
	"strings"
)

const (
	// Redacted stands in for a secret in lines.
	Redacted = "[secret]"
	// Masked stands in for each byte of a secret in the journal, where positions must hold.
	Masked = 0x1a

	// leastPiece is the shortest start or end of a secret that is withheld although the rest is not to be seen.
	leastPiece = 4
	// redactStep is how much is redacted at a time, and redactMargin how much around it is looked at besides a secret's length.
	redactStep, redactMargin = 32 << 10, 1 << 10
)

// Secrets are texts to withhold. One is recognised whatever blanks, line breaks and colours stand in it.
type Secrets []string

// Withhold makes every reader but [Transcript.RawJournal] redact secrets, in old text too, before it cuts anything.
func (t *Transcript) Withhold(secrets Secrets) { t.secrets = secrets }

// HasSecrets reports whether there is anything to withhold.
func (t *Transcript) HasSecrets() bool { return len(t.secrets) > 0 }

// Redact replaces the transcript's secrets in a text from elsewhere.
func (t *Transcript) Redact(text string) string { return t.secrets.Redact(text) }

// Longest is the length of the longest secret.
func (s Secrets) Longest() (n int) {
	for _, secret := range s {
		n = max(n, len(secret))
	}
	return n
}

// Redact replaces the whole secrets in a text.
func (s Secrets) Redact(text string) string {
	if len(s) == 0 {
		return text
	}
	return withhold(text, s.find(text, len(text)+1))
}

// RedactLabel is Redact for a title or name, which may hold only the start of a secret: fish's title keeps 20 characters of a command.
func (s Secrets) RedactLabel(text string) string {
	text = s.Redact(text) + " "
	for _, secret := range s {
		for n := min(len(secret)-1, len(text)); n >= leastPiece; n-- {
			text = strings.ReplaceAll(text, secret[:n]+" ", Redacted+" ")
		}
	}
	return text[:len(text)-1]
}

// RedactLines redacts, in place, lines that were cut from between two texts. A secret may go on from one into the next.
func (s Secrets) RedactLines(before string, lines []string, after string) []string {
	if len(s) == 0 {
		return lines
	}
	text := strings.Join(lines, "")
	hidden := s.find(before+text+after, leastPiece)[len(before):]
	if before+after != "" {
		merge(hidden, s.find(text, leastPiece))
	}
	for i, line := range lines {
		lines[i], hidden = withhold(line, hidden), hidden[len(line):]
	}
	return lines
}

// find marks the bytes of text that belong to a secret, or to a piece of at least least bytes that an end of text cuts off.
func (s Secrets) find(text string, least int) []bool {
	plain := squash(text)
	// joined says that the next byte belongs to the same secret.
	found, joined := make([]bool, len(plain)), make([]bool, len(plain))
	mark := func(from, to int) {
		for i := from; i < to; i++ {
			found[i], joined[i] = true, joined[i] || i+1 < to
		}
	}
	for _, secret := range s {
		secret = squash(secret)
		for at := range indexes(plain, secret) {
			mark(at, at+len(secret))
		}
		for n := least; n <= min(len(secret), len(plain)); n++ {
			if strings.HasPrefix(plain, secret[len(secret)-n:]) || n == len(plain) && strings.Contains(secret, plain) {
				mark(0, n)
			}
			if strings.HasSuffix(plain, secret[:n]) {
				mark(len(plain)-n, len(plain))
			}
		}
	}
	for at := range indexes(plain, Redacted) {
		clear(found[at : at+len(Redacted)])
	}
	hidden, n, last := make([]bool, len(text)), 0, 0
	for i := range printing(text) {
		for ; n > 0 && joined[n-1] && last < i; last++ {
			hidden[last] = hidden[last] || text[last] == ' ' || text[last] == '\t'
		}
		hidden[i], n, last = found[n], n+1, i
	}
	return hidden
}

// indexes yields where word starts in text, overlaps included.
func indexes(text, word string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for from := 0; word != ""; from++ {
			at := strings.Index(text[from:], word)
			if from += at; at < 0 || !yield(from) {
				return
			}
		}
	}
}

// printing yields the offsets of the bytes that are no blank, no control and no part of a colour sequence.
func printing(text string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := 0; i < len(text); i++ {
			if strings.HasPrefix(text[i:], "\x1b[") {
				i = len(text) - len(strings.TrimLeft(text[i+2:], "0123456789;:"))
			} else if text[i] > ' ' && !yield(i) {
				return
			}
		}
	}
}

func squash(text string) string {
	plain := make([]byte, 0, len(text))
	for i := range printing(text) {
		plain = append(plain, text[i])
	}
	return string(plain)
}

func merge(into, from []bool) {
	for i, hidden := range from {
		into[i] = into[i] || hidden
	}
}

// withhold puts one Redacted for each stretch of hidden bytes, which a change of colour does not end.
func withhold(text string, hidden []bool) string {
	if !slices.Contains(hidden[:len(text)], true) {
		return text
	}
	var out strings.Builder
	last := -1
	for i := range len(text) {
		if !hidden[i] {
			out.WriteByte(text[i])
			continue
		}
		if gap := text[last+1 : i]; last < 0 || gap != "" && (gap[0] != 0x1b || strings.Contains(gap, " ") || squash(gap) != "") {
			out.WriteString(Redacted)
		}
		last = i
	}
	return out.String()
}

// lineRedactor returns what redacts the line with a stamp. It looks at the lines around too, whatever is being read.
func (t *Transcript) lineRedactor() func(text []byte, stamp Pos) []byte {
	var from, to Pos
	var changed map[Pos]string
	return func(text []byte, stamp Pos) []byte {
		if !t.HasSecrets() {
			return text
		}
		if start := stamp - min(stamp, Pos(len(text))); start < from || stamp > to {
			from, to = start-min(start, redactStep), stamp+redactStep
			changed = t.redactRange(from, to)
		}
		if redacted, ok := changed[stamp]; ok {
			return []byte(redacted)
		}
		return text
	}
}

// redactRange returns, by stamp, the lines in and around a range that redaction changes.
func (t *Transcript) redactRange(from, to Pos) map[Pos]string {
	margin := Pos(redactMargin + t.secrets.Longest())
	var near []line
	for l := range t.lines(Cursor{Pos: from - min(from, margin)}, t.journal.end, func(text []byte, _ Pos) []byte { return bytes.Clone(text) }) {
		if near = append(near, l); l.after.Pos > to+margin {
			break
		}
	}
	slices.SortFunc(near, func(a, b line) int { return cmp.Compare(a.order, b.order) })
	texts := make([]string, len(near))
	for i, l := range near {
		texts[i] = string(l.text)
	}
	changed := map[Pos]string{}
	for i, text := range t.secrets.RedactLines("", texts, "") {
		if text != string(near[i].text) {
			changed[near[i].after.Pos] = text
		}
	}
	return changed
}

// above is the end of the text that has scrolled off the active screen, as much as a secret can reach.
func (t *Transcript) above() string {
	var text []byte
	for _, e := range slices.Backward(t.log.entries) {
		if t.Alternate() || len(text) > t.secrets.Longest() {
			break
		}
		text = append(t.journal.appendRange(slices.Clone(e.text), e.start, e.end), text...)
	}
	return string(text)
}

// hiddenInJournal returns which bytes of a range of the journal belong to a secret, or to its first least bytes
// if the rest has yet to come. Each rewriting of a line counts as cut off at both ends.
func (t *Transcript) hiddenInJournal(from, to Pos, least int) []bool {
	margin := Pos(redactMargin + t.secrets.Longest())
	start := max(from-min(from, margin), t.journal.start)
	text := string(t.journal.appendRange(nil, start, min(to+margin, t.journal.end)))
	hidden, at := t.secrets.find(text, least), 0
	for line := range strings.Lines(text) {
		for version := range strings.SplitAfterSeq(line, "\r") {
			if len(version) < len(line) || strings.IndexByte(version, ContextEnd) >= 0 {
				merge(hidden[at:], t.secrets.find(version, leastPiece))
			}
			at += len(version)
		}
	}
	return hidden[from-start : to-start]
}

// MayRevealSince reports whether what was printed after p may be part of a secret, however small.
func (t *Transcript) MayRevealSince(p Pos) bool {
	return t.HasSecrets() && (p < t.journal.start || slices.Contains(t.hiddenInJournal(min(p, t.journal.end), t.journal.end, 1), true))
}
