package transcript

import (
	"cmp"
	"iter"
	"slices"
	"strings"
)

const (
	// Redacted stands in for a secret that has no name.
	Redacted = "[secret]"
	// MaskPrefix opens the mask of a secret that has a name, which "]" closes.
	MaskPrefix = "[secret:"
	// Masked stands in for each byte of a secret in the journal, where positions must hold.
	Masked = 0x1a

	// PieceBytes of any secret are enough to recognise it where the rest is cut off.
	PieceBytes = 16
	// leastPiece is enough for a secret that was typed, and leastNamedPiece for a variable's value,
	// unless it reads as words.
	leastPiece, leastNamedPiece = 4, 8
)

// Secret is a text to withhold. It is recognised whatever blanks, line breaks and colours stand in it.
type Secret struct {
	plain    string // with its context, and without blanks
	from, to int    // the part of plain that is withheld
	length   int
	mask     string
	known    bool
}

// NewSecret withholds value wherever it stands between before and after, which may be empty.
// Name is its variable's, or empty.
func NewSecret(name, before, value, after string) Secret {
	whole := before + value + after
	s := Secret{plain: squash(whole), from: len(squash(before)), length: len(whole), mask: Redacted}
	if s.to = max(s.from, len(s.plain)-len(squash(after))); name != "" {
		s.mask = MaskPrefix + name + "]"
	}
	return s
}

// Known returns s as a secret that its readers know already, so that their patterns may match it.
func (s Secret) Known() Secret {
	s.known = true
	return s
}

func (s Secret) named() bool { return s.mask != Redacted }

// tells reports that a piece of s is withheld by itself. A value such as "development-key-1234" is known in every
// pane, so its first word must not be.
func (s Secret) tells(piece string) bool {
	if !s.named() {
		return len(piece) >= leastPiece
	}
	const inWords = "abcdefghijklmnopqrstuvwxyz-_.:/@"
	return len(piece) >= PieceBytes || len(piece) >= leastNamedPiece && strings.Trim(piece, inWords) != ""
}

// Secrets are texts to withhold, at most 65,535.
type Secrets []Secret

// HasMask reports whether text holds the mask of one of them.
func (s Secrets) HasMask(text string) bool {
	return slices.ContainsFunc(s, func(secret Secret) bool { return strings.Contains(text, secret.mask) })
}

func (s Secrets) longest() (n int) {
	for i := range s {
		n = max(n, s[i].length)
	}
	return n
}

// Marks says which bytes of a text belong to secrets. The zero value says that none does.
type Marks struct {
	secrets Secrets
	at      []uint16 // for each byte, 0 or its secret's index plus one; nil if all are 0
}

// Any reports whether any byte is marked.
func (m Marks) Any() bool { return slices.ContainsFunc(m.at, func(n uint16) bool { return n != 0 }) }

// Slice returns the marks of a part of the text.
func (m Marks) Slice(from, to int) Marks {
	if m.at != nil {
		m.at = m.at[from:to]
	}
	return m
}

// add takes in the marks of the part at an offset, in a text of that size.
func (m *Marks) add(part Marks, offset, size int) {
	if part.at != nil && m.at == nil {
		m.secrets, m.at = part.secrets, make([]uint16, size)
	}
	for i, n := range part.at {
		m.at[offset+i] = cmp.Or(m.at[offset+i], n)
	}
}

// Blank overwrites the marked bytes of text with [Masked]: all of them, or all but those of a [Secret.Known].
func (m Marks) Blank(text []byte, spareKnown bool) {
	for i, n := range m.at {
		if n != 0 && (!spareKnown || !m.secrets[n-1].known) {
			text[i] = Masked
		}
	}
}

// Mask puts one mask for each stretch of marked bytes, which a change of colour does not end.
func (m Marks) Mask(text string) string {
	if !m.Any() {
		return text
	}
	var out strings.Builder
	last := -1
	for i, n := range m.at {
		if n == 0 {
			out.WriteByte(text[i])
			continue
		}
		gap := text[last+1 : i]
		if last < 0 || m.secrets[n-1].mask != m.secrets[m.at[last]-1].mask ||
			gap != "" && (gap[0] != 0x1b || strings.ContainsAny(gap, " \n") || squash(gap) != "") {
			out.WriteString(m.secrets[n-1].mask)
		}
		last = i
	}
	return out.String()
}

// maskLines masks, in place, the lines of which the text was joined.
func (m Marks) maskLines(lines []string) []string {
	at := 0
	for i, line := range lines {
		lines[i], at = m.Slice(at, at+len(line)).Mask(line), at+len(line)
	}
	return lines
}

// Redact masks the whole secrets in a text.
func (s Secrets) Redact(text string) string { return s.find(text, nil).Mask(text) }

// RedactEach is Redact on lines, in place. A secret may go on from one into the next.
func (s Secrets) RedactEach(lines []string) []string {
	if len(s) == 0 {
		return lines
	}
	return s.find(strings.Join(lines, ""), nil).maskLines(lines)
}

// RedactLabel is Redact for a title or name, which may hold only the start of a secret:
// fish's title keeps 20 characters of a command.
func (s Secrets) RedactLabel(text string) string {
	text = s.Redact(text)
	for _, secret := range s {
		if secret.from > 0 || len(secret.plain) < leastPiece {
			continue
		}
		for _, at := range slices.Backward(slices.Collect(indexes(text, secret.plain[:1]))) {
			end, n := at, 0
			for i := at; i < len(text) && n < len(secret.plain) && (text[i] == ' ' || text[i] == secret.plain[n]); i++ {
				if text[i] == ' ' {
					continue
				}
				if n++; (i+1 == len(text) || text[i+1] <= ' ') && secret.tells(secret.plain[:n]) {
					end = i + 1
				}
			}
			if end > at {
				text = text[:at] + secret.mask + text[end:]
			}
		}
	}
	return text
}

// RedactLines masks, in place, lines that were cut from between two texts. A secret may go on from one into the next.
func (s Secrets) RedactLines(before string, lines []string, after string) []string {
	if len(s) == 0 {
		return lines
	}
	text := strings.Join(lines, "")
	marks := s.find(before+text+after, Secret.tells).Slice(len(before), len(before)+len(text))
	if before+after != "" {
		marks.add(s.find(text, Secret.tells), 0, len(text))
	}
	return marks.maskLines(lines)
}

// mayTouch reports whether some text around this one could put a part of a secret in it. That is seldom so.
func (s Secrets) mayTouch(text string) bool {
	return s.find(text, func(Secret, string) bool { return true }).at != nil
}

// stretch is where a secret, or a piece of it, stands in a text without its blanks.
type stretch struct{ secret, from, to int }

// find marks the secrets in text, and those pieces that an end of text cuts off and for which tells, unless nil, is
// true. A text without any costs one copy and one search for each secret.
func (s Secrets) find(text string, tells func(Secret, string) bool) Marks {
	if !slices.ContainsFunc(s, func(secret Secret) bool { return tells != nil || len(secret.plain) <= len(text) }) {
		return Marks{}
	}
	plain := squash(text)
	var found []stretch
	for i := range s {
		secret := &s[i]
		mark := func(at int) {
			if from, to := max(at+secret.from, 0), min(at+secret.to, len(plain)); from < to {
				found = append(found, stretch{i, from, to})
			}
		}
		for at := range indexes(plain, secret.plain) {
			mark(at)
		}
		if tells == nil || plain == "" || secret.plain == "" {
			continue
		}
		for at := range indexes(secret.plain, plain[:1]) {
			n := min(len(secret.plain)-at, len(plain))
			if secret.plain[at:at+n] == plain[:n] && tells(*secret, plain[:n]) {
				mark(-at)
			}
		}
		tail := max(len(plain)-len(secret.plain), 0)
		for at := range indexes(plain[tail:], secret.plain[:1]) {
			if piece := plain[tail+at:]; strings.HasPrefix(secret.plain, piece) && tells(*secret, piece) {
				mark(tail + at)
			}
		}
	}
	if found == nil {
		return Marks{}
	}
	return s.mark(text, plain, found)
}

func (s Secrets) mark(text, plain string, found []stretch) Marks {
	// The longest wins, so that a value which holds another gets one mask.
	slices.SortStableFunc(found, func(a, b stretch) int { return (b.to - b.from) - (a.to - a.from) })
	// joined says that the next byte belongs to the same secret.
	owner, joined := make([]uint16, len(plain)), make([]bool, len(plain))
	for _, f := range found {
		for i := f.from; i < f.to; i++ {
			owner[i], joined[i] = cmp.Or(owner[i], uint16(f.secret+1)), joined[i] || i+1 < f.to
		}
	}
	// Text may be masked twice, and a secret may be a part of a mask.
	for at := range indexes(plain, Redacted[:len(Redacted)-1]) {
		masksHere := func(secret Secret) bool { return strings.HasPrefix(plain[at:], secret.mask) }
		if i := slices.IndexFunc(s, masksHere); i >= 0 {
			clear(owner[at : at+len(s[i].mask)])
		}
	}
	marks, n, last := Marks{s, make([]uint16, len(text))}, 0, 0
	for i := range printing(text) {
		for ; n > 0 && joined[n-1] && last < i; last++ {
			if text[last] == ' ' || text[last] == '\t' {
				marks.at[last] = owner[n-1]
			}
		}
		marks.at[i], n, last = owner[n], n+1, i
	}
	return marks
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
			if text[i] > ' ' {
				if !yield(i) {
					return
				}
			} else if strings.HasPrefix(text[i:], "\x1b[") {
				i = len(text) - len(strings.TrimLeft(text[i+2:], "0123456789;:"))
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
