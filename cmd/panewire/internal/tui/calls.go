package tui

import (
	"slices"
	"strings"
	"time"

	"github.com/panewire/panewire/cmd/panewire/internal/debugsock"
)

// callsPanel lists the calls, with those in flight on top.
type callsPanel struct {
	*serverView
	viewport
	chosen uint64 // 0 stays on the top row, whichever call that is
}

func (p *callsPanel) cursor() int {
	return max(0, slices.IndexFunc(p.calls, func(c debugsock.Call) bool { return c.ID == p.chosen }))
}

func (p *callsPanel) arrange(height int) {
	p.height = height
	p.reveal(p.cursor(), len(p.calls))
}

func (p *callsPanel) move(rows int) {
	at := clamp(p.cursor()+rows, 0, len(p.calls)-1)
	if p.chosen = 0; at > 0 {
		p.chosen = p.calls[at].ID
	}
}

// click selects a call, or opens the one that is selected.
func (p *callsPanel) click(y int, focused bool) {
	switch row := p.rowAt(y, len(p.calls)); {
	case row == p.cursor() && focused:
		p.open()
	case row >= 0:
		p.move(row - p.cursor())
	}
}

func (p *callsPanel) open() {
	if len(p.calls) > 0 {
		p.pager = p.callPager(p.calls[p.cursor()])
	}
}

func (p *callsPanel) panel(width int, focused bool) panel {
	out := panel{title: "Calls", focused: focused, status: p.summary(), foot: p.position(len(p.calls))}
	if len(p.calls) == 0 {
		out.rows = []line{text(muted, "No calls yet.")}
		if p.path == "" {
			out.rows = []line{text(muted, "Calls show when the TUI is attached to a panewire server.")}
		}
	}
	toolWidth, shown := len("wait_for_text"), p.calls[p.top:p.end(len(p.calls))]
	for _, call := range shown {
		toolWidth = max(toolWidth, min(drawTool(call).width(), width/4))
	}
	for i, call := range shown {
		row := p.drawCall(call, toolWidth, width)
		if p.top+i == p.cursor() && (focused || p.chosen != 0) {
			row = row.highlight(focused)
		}
		out.rows = append(out.rows, row)
	}
	return out
}

func (p *callsPanel) summary() line {
	var running, missed, older line
	if n := len(p.calls) - len(slices.DeleteFunc(slices.Clone(p.calls), inFlight)); n > 0 {
		running = textf(accent, "%d in flight", n)
	}
	if p.missedCalls > 0 {
		missed = textf(warning, "%d missed", p.missedCalls)
	}
	if p.olderCalls > 0 {
		older = textf(muted, "%d older not kept", p.olderCalls)
	}
	return dotted(running, missed, older)
}

func drawTool(call debugsock.Call) line {
	if call.Batch != 0 {
		return join(text(muted, "↳ "), text(plain, call.Tool))
	}
	return text(plain, call.Tool)
}

func (p *callsPanel) drawCall(call debugsock.Call, toolWidth, width int) line {
	mark, verdict := p.verdict(call)
	left := join(mark, spaces(1))
	if width >= 72 {
		left = join(left, text(muted, p.timeOfDay(call.Started, time.TimeOnly)+" "))
	}
	// Copies of one host all give the same name, so it takes the pid to tell them apart.
	severalProcesses := len(p.info.Clients) > 1 && p.info.Transport == "daemon" ||
		slices.ContainsFunc(p.calls, func(other debugsock.Call) bool { return other.PID != call.PID })
	if width >= 110 && (len(p.info.Clients) > 1 || severalProcesses) {
		left = join(left, text(muted, call.Client).fit(13), spaces(1))
	}
	if severalProcesses {
		left = join(left, textf(muted, "%d", call.PID), spaces(1))
	}
	pane := text(accent, call.PaneID)
	left = join(left, drawTool(call).fit(toolWidth), spaces(1), pane.fit(max(3, pane.width())), spaces(1),
		subject(call))
	if inFlight(call) && !call.Deadline.IsZero() && width >= 110 {
		verdict = join(meter(p.elapsed(call), call.Deadline.Sub(call.Started)), spaces(1), verdict)
	}
	return spread(left, join(verdict, text(muted, duration(p.elapsed(call))).alignRight(8)), width)
}

func subject(call debugsock.Call) line {
	switch {
	case call.Outcome != "" && call.Outcome != "ok":
		first, _, _ := strings.Cut(call.Result.Text, "\n")
		return text(muted, first)
	case call.Secret:
		return text(muted, "[secret]")
	case len(call.Patterns) == 0:
		return text(muted, call.Subject)
	}
	patterns := text(muted, drawPatterns(call.Patterns))
	if inFlight(call) {
		patterns = text(warning, drawPatterns(call.Patterns))
	}
	if inFlight(call) || call.Subject == strings.Join(call.Patterns, " ") {
		return patterns
	}
	return dotted(text(muted, call.Subject), patterns)
}

func drawPatterns(patterns []string) string { return `"` + strings.Join(patterns, `" "`) + `"` }

func meter(spent, whole time.Duration) line {
	const cells = 12
	left := cells - clamp(int(cells*spent/max(whole, 1)), 0, cells)
	return join(text(warning, strings.Repeat("━", left)), text(border, strings.Repeat("─", cells-left)))
}

func (w *serverView) elapsed(call debugsock.Call) time.Duration {
	if inFlight(call) {
		return w.clock().Sub(call.Started)
	}
	return call.Duration
}

// verdict says how a call stands, as a sign and in words.
func (w *serverView) verdict(call debugsock.Call) (mark, words line) {
	spinner := []string{"◐", "◓", "◑", "◒"}[max(w.elapsed(call), 0)/tickInterval%4]
	switch {
	case inFlight(call) && w.ended():
		return text(warning, "?"), text(warning, "unfinished")
	case inFlight(call) && call.Deadline.IsZero():
		return text(accent, spinner), text(accent, "running")
	case inFlight(call):
		return text(warning, spinner), text(warning, duration(call.Deadline.Sub(w.clock()))+" left")
	case call.Outcome == "cancelled":
		return text(warning, "!"), text(warning, call.Outcome)
	case call.Outcome != "ok":
		return text(bad, "✗"), text(bad, strings.ReplaceAll(call.Outcome, "_", " "))
	case call.Tool == "interrupt" && (call.Finding == "stopped" || call.Finding == "idle"):
		return text(good, "✓"), text(good, call.Finding) // whatever status the job ended with
	case call.ExitStatus != nil && *call.ExitStatus != 0:
		return text(bad, "!"), drawExit(*call.ExitStatus)
	case call.ExitStatus != nil:
		return text(good, "✓"), drawExit(0)
	case call.Finding != "" && !slices.Contains(successes, call.Finding):
		return text(warning, "!"), text(warning, strings.ReplaceAll(call.Finding, "_", " "))
	case call.Finding != "":
		return text(good, "✓"), text(good, strings.ReplaceAll(call.Finding, "_", " "))
	}
	return text(good, "✓"), text(good, "ok")
}

// successes are the findings that an agent hopes for. Any other is marked.
var successes = []string{"matched", "any_output", "quiet", "exited", "running"}
