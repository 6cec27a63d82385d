package match

import (
	"bytes"
	"slices"
	"strings"

	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/controlmode/transcript"
)

// Response reads the lines printed since some input, without the lines that only echo it.
func Response(v stream.View, typed stream.Typed, query transcript.Query) transcript.Page {
	typed.Asking = false
	if at := slices.IndexFunc(v.Inputs, func(t *stream.Typed) bool { return t.Time.Equal(typed.Time) }); at >= 0 {
		typed.Modes = v.Inputs[at].Modes
	}
	in := newInput(v.Text, &typed)
	from := in.pos
	in.walk(v.Text)

	// Echoes at the start are skipped. Those among the answers are taken out by their text.
	query.From = typed.At
	var later [][]byte
	leading, now := true, v.Text.Now().Pos
	if redraw, ok := in.finalRedraw(v.Text); ok {
		from = redraw.to + 1
		query.From = v.Text.CursorAt(min(from, now))
	}
	for window := in.pos + echoWindow; from < min(now, window); {
		r := readRow(v.Text, from, rowBytes)
		from = r.to + 1
		echoed := slices.ContainsFunc(in.spansIn(v.Text, r), func(echo span) bool {
			return echo.overlaps(r.span) && !r.printsBetween(in.at, echo.from) && !r.printsBetween(echo.to, r.to)
		})
		switch {
		case leading && (echoed || (r.from <= in.at && !r.printsBetween(in.at, r.to))):
			query.From = v.Text.CursorAt(min(from, now))
		case echoed && len(r.versions) > 0:
			later = append(later, squash(v.Text.Secrets().Redact(string(r.versions[len(r.versions)-1].text))))
		default:
			leading = false
		}
	}
	page := v.Text.Read(query)
	page.Lines = slices.DeleteFunc(page.Lines, func(line string) bool {
		at := slices.IndexFunc(later, func(echo []byte) bool { return bytes.Equal(echo, squash(line)) })
		if at >= 0 {
			later = slices.Delete(later, at, at+1)
		}
		return at >= 0
	})
	dropEndMark(v.Text, typed.At.Pos, page.Lines)
	return page
}

// dropEndMark takes out what zsh has drawn before its prompt, behind output that ended in no newline: a sign, and
// spaces that wrap. Their number tells them from a program's own.
func dropEndMark(text *transcript.Transcript, from transcript.Pos, lines []string) {
	const promptLines, promptBytes = 4, 4096
	width, _ := text.Dimensions()
	now := text.Now().Pos
	printed, _ := text.Journal(nil, max(from, now-min(now, promptBytes)), promptBytes)
	before, _, found := bytes.Cut(printed, []byte(strings.Repeat(" ", max(width-1, 1))))
	for i := len(lines) - 1; found && i >= max(0, len(lines)-promptLines); i-- {
		line := strings.TrimRight(lines[i], " ")
		if sign := strings.LastIndexAny(line, "%#"); sign > 0 && sign == len(line)-1 &&
			bytes.HasSuffix(before, []byte(line[sign-1:])) {
			lines[i] = line[:sign]
			return
		}
	}
}
