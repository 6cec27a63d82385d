package transcript

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
)

// redactStep is how much is redacted at a time,
// and redactMargin how much around it is looked at besides a secret's length.
const redactStep, redactMargin = 32 << 10, 256

// Withhold makes every reader but the raw ones mask secrets, in old text too, before it cuts anything.
// Writing costs nothing more.
func (t *Transcript) Withhold(secrets Secrets) { t.secrets = secrets }

// HasSecrets reports whether there is anything to withhold.
func (t *Transcript) HasSecrets() bool { return len(t.secrets) > 0 }

// Secrets returns what is withheld.
func (t *Transcript) Secrets() Secrets { return t.secrets }

func (t *Transcript) margin() Pos { return Pos(redactMargin + 2*t.secrets.longest()) }

func asItIs(text []byte, _ Pos) []byte { return text }

// lineRedactor returns what masks the line with a stamp in (first, last]. It looks at the lines around too.
func (t *Transcript) lineRedactor(first, last Pos) func(text []byte, stamp Pos) []byte {
	if !t.HasSecrets() {
		return asItIs
	}
	const fewLines = 32 // so many are quicker to rule out one by one
	var from, to Pos
	var changed map[Pos]string
	seen := 0
	return func(text []byte, stamp Pos) []byte {
		if seen++; seen <= fewLines && !t.secrets.mayTouch(string(text)) {
			return text
		}
		if start := stamp - min(stamp, Pos(len(text))); start < from || stamp > to {
			onwards := to > 0 && stamp > to
			if from, to = start, min(last, stamp+redactStep); !onwards {
				from = min(start, max(first, start-min(start, redactStep)))
			}
			changed = t.redactRange(from, to)
		}
		if redacted, ok := changed[stamp]; ok {
			return []byte(redacted)
		}
		return text
	}
}

// redactRange returns, by stamp, the lines in and around a range that masking changes.
func (t *Transcript) redactRange(from, to Pos) map[Pos]string {
	margin := t.margin()
	from, to = from-min(from, margin), to+margin
	// A line is stamped at its end, so the one that reaches into the margin may lie far beyond it.
	for l := range t.lines(Cursor{Pos: to}, t.journal.end, asItIs) {
		to = l.after.Pos
		break
	}
	// Most ranges have no secret, which is seen without taking their lines apart.
	var text []byte
	byOrder := func(a, b entry) int { return cmp.Compare(a.order, b.order) }
	for _, e := range slices.SortedFunc(t.entries(from, to, false), byOrder) {
		text = t.journal.appendRange(append(text, e.text...), e.start, e.end)
	}
	if !t.secrets.find(string(text), Secret.tells).Any() {
		return nil
	}
	clone := func(text []byte, _ Pos) []byte { return bytes.Clone(text) }
	near := slices.SortedFunc(t.lines(Cursor{Pos: from}, to, clone),
		func(a, b line) int { return cmp.Compare(a.order, b.order) })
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
	reach := t.margin()
	for _, e := range slices.Backward(t.log.entries) {
		if t.Alternate() || Pos(len(text)) > reach {
			break
		}
		from := max(e.start, e.end-min(e.end, reach))
		text = append(t.journal.appendRange(slices.Clone(e.text), from, e.end), text...)
	}
	return string(text)
}

// around returns a range of the journal with a margin on each side, and where that starts.
func (t *Transcript) around(from, to Pos) (text string, start Pos) {
	start = max(from-min(from, t.margin()), t.journal.start)
	return string(t.journal.appendRange(nil, start, min(to+t.margin(), t.journal.end))), start
}

// Marks finds the secrets in a range of the journal, which must be held.
// Each rewriting of a line counts as cut off at both ends.
func (t *Transcript) Marks(from, to Pos) Marks {
	if !t.HasSecrets() || from >= to {
		return Marks{}
	}
	text, start := t.around(from, to)
	marks, at := t.secrets.find(text, Secret.tells), 0
	if strings.IndexByte(text, '\r') >= 0 || strings.IndexByte(text, ContextEnd) >= 0 {
		for line := range strings.Lines(text) {
			for version := range strings.SplitAfterSeq(line, "\r") {
				if len(version) < len(line) || strings.IndexByte(version, ContextEnd) >= 0 {
					marks.add(t.secrets.find(version, Secret.tells), at, len(text))
				}
				at += len(version)
			}
		}
	}
	return marks.Slice(int(from-start), int(to-start))
}

// Undecided reports that the journal ends in what may become a secret, and that this began before p.
func (t *Transcript) Undecided(p Pos) bool {
	if !t.HasSecrets() || p < t.journal.start || t.journal.end-p > t.margin() || t.journal.last() == '\n' {
		return false
	}
	text, start := t.around(p, p)
	line := squash(text[strings.LastIndexAny(text[:p-start], "\r\n")+1:])
	since := len(squash(text[p-start:]))
	return slices.ContainsFunc(t.secrets, func(s Secret) bool {
		// A longer piece is masked as it is.
		for n := since + s.from + 1; n < min(len(s.plain), len(line)+1) && !s.tells(s.plain[:n]); n++ {
			if strings.HasSuffix(line, s.plain[:n]) {
				return true
			}
		}
		return false
	})
}

// MaskOutput masks the bytes that were written between two positions. If they print a secret it returns the plain
// text that they printed, since a line editor's escape sequences can take a secret apart.
func (t *Transcript) MaskOutput(data []byte, from, to Pos) []byte {
	if !t.HasSecrets() {
		return data
	}
	text := string(data)
	if from < t.journal.start {
		text = t.secrets.RedactLines("", []string{text}, "")[0]
	} else if marks := t.Marks(from, to); marks.Any() {
		text = marks.Mask(string(t.journal.appendRange(nil, from, to)))
		return []byte(strings.NewReplacer("\n", "\r\n", string(rune(ContextEnd)), "").Replace(text))
	}
	// What prints nothing, such as a title, may hold one too.
	if strings.IndexByte(text, 0x1b) >= 0 {
		text = t.secrets.RedactLabel(text)
	}
	return []byte(text)
}

// Answer returns, unmasked, what follows a prompt on the first line after p that starts with it,
// and whether that line is finished.
func (t *Transcript) Answer(prompt string, p Pos) (answer string, finished bool) {
	rank := t.rank(p)
	for l := range t.lines(Cursor{Pos: p}, t.journal.end, asItIs) {
		if rest, ok := bytes.CutPrefix(l.text, []byte(strings.TrimRight(prompt, " "))); ok && l.after.Line > rank {
			return string(bytes.TrimSpace(rest)), true
		}
		rank = l.after.Line
	}
	rest, ok := strings.CutPrefix(string(t.textBeforeCursor(maxOffset)), prompt)
	if !ok {
		return "", true
	}
	return strings.TrimSpace(rest), false
}

// LineStart is a position just before the last change of the lowest line on the screen that starts with prompt,
// or else now.
func (t *Transcript) LineStart(prompt string) Pos {
	for _, line := range slices.Backward(t.rawScreen()) {
		if prompt != "" && line.Changed > 0 && strings.HasPrefix(line.Text+" ", strings.TrimRight(prompt, " ")) {
			return line.Changed - 1
		}
	}
	return t.journal.end
}
