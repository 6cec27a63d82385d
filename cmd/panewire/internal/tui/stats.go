package tui

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/panewire/panewire/cmd/panewire/internal/debugsock"
)

// statsScreen draws the samples as sparklines, one column each, with the newest at the right.
type statsScreen struct{ *serverView }

type series struct {
	title  string
	tone   tone
	value  func(debugsock.Sample) float64
	format func(float64) string
}

func perSecond(n int, s debugsock.Sample) float64 { return float64(n) / max(s.Span.Seconds(), 1e-3) }

func asRate(v float64) string { return fmt.Sprintf("%.0f/s", v) }

func asLatency(v float64) string {
	if v == 0 {
		return "–"
	}
	return duration(time.Duration(v))
}

var charts = [][2]series{
	{
		{"Output", good, func(s debugsock.Sample) float64 { return perSecond(s.OutputBytes, s) },
			func(v float64) string { return size(v) + "/s" }},
		{"Calls", good, func(s debugsock.Sample) float64 { return perSecond(s.Calls, s) }, asRate},
	},
	{
		{"tmux latency", warning, func(s debugsock.Sample) float64 { return float64(s.RoundTrip) }, asLatency},
		{"Call latency", warning, func(s debugsock.Sample) float64 { return float64(s.SlowestCall) }, asLatency},
	},
	{
		{"Transcripts", accent, func(s debugsock.Sample) float64 { return float64(s.TranscriptBytes) }, size},
		{"Heap", accent, func(s debugsock.Sample) float64 { return float64(s.HeapBytes) }, size},
	},
}

func (s *statsScreen) arrange(int, int)    {}
func (s *statsScreen) press(string) bool   { return false }
func (s *statsScreen) click(int, int)      {}
func (s *statsScreen) wheel(int, int, int) {}
func (s *statsScreen) hints() []hint       { return []hint{{"esc", "back"}} }

func (s *statsScreen) draw(width, height int) (rows []line) {
	totals := s.totals()
	each := max(panelRows+1, (height-len(totals)-panelRows)/len(charts))
	for _, pair := range charts {
		rows = append(rows, beside(s.chart(pair[0], width/2, each), s.chart(pair[1], width-width/2, each))...)
	}
	footer := panel{title: "Totals", status: text(muted, "a column is a second"), rows: totals}
	return append(rows, footer.draw(width, height-len(rows))...)
}

func (s *statsScreen) totals() []line {
	loss := func(n int, noun, rest string) line {
		if n == 0 {
			return text(plain, count(n, noun)+rest)
		}
		return text(bad, count(n, noun)+rest)
	}
	connections, goroutines := 0, 0
	for _, socket := range s.sockets {
		connections += socket.Connections
	}
	if len(s.samples) > 0 {
		goroutines = s.samples[len(s.samples)-1].Goroutines
	}
	return []line{
		join(text(muted, "Gaps    "), dotted(loss(s.gaps, "gap", " in tmux's stream"),
			join(text(plain, "this viewer missed "), loss(s.missedTraffic, "line", ""), text(plain, ", "),
				loss(s.missedCalls, "call", "")))),
		join(text(muted, "Server  "), dotted(text(plain, "up "+age(s.clock().Sub(s.info.Started))),
			text(plain, count(connections, "tmux connection")),
			text(plain, count(goroutines, "goroutine")), text(muted, s.info.Version))),
	}
}

func (s *statsScreen) chart(of series, width, height int) []line {
	columns := width - panelColumns
	var values []float64
	for _, sample := range s.samples[max(0, len(s.samples)-columns):] {
		values = append(values, of.value(sample))
	}
	p := panel{title: of.title}
	if len(values) > 0 {
		p.status, p.foot = text(of.tone, of.format(values[len(values)-1])),
			text(muted, "peak "+of.format(slices.Max(values)))
		for _, row := range sparkline(values, height-panelRows) {
			p.rows = append(p.rows, text(of.tone, row).alignRight(columns))
		}
	}
	return p.draw(width, height)
}

// sparkline scales values to their peak. Only zero is blank.
func sparkline(values []float64, height int) (rows []string) {
	bars, peak := []rune(" ▁▂▃▄▅▆▇█"), max(slices.Max(values), math.SmallestNonzeroFloat64)
	for row := height - 1; row >= 0; row-- {
		var out strings.Builder
		for _, v := range values {
			eighths := int(math.Ceil(v / peak * float64(8*height)))
			out.WriteRune(bars[clamp(eighths-8*row, 0, 8)])
		}
		rows = append(rows, out.String())
	}
	return rows
}
