package tmux

import (
	"context"
	"slices"
	"strings"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/conn"
	"github.com/panewire/panewire/controlmode/fault"
	"github.com/panewire/panewire/controlmode/parse"
)

// tellTime is how many milliseconds a message stays, unless a key is pressed.
// tmux freezes the person's screen meanwhile.
const tellTime = "10000"

// A message passes through strftime, then format expansion, and is then drawn with styles, where "##" is "#".
var messageEscaper = strings.NewReplacer("#", "#{a:35}#{a:35}", "%", "#{a:37}")

// Tell shows a line of text in the status line of each terminal that is attached, and reports whether there was one.
func (s *Commands) Tell(ctx context.Context, text string) (told bool, err error) {
	ctx = conn.OnlyReading(ctx)
	terminals := controlmode.Cmd("list-clients", "-F", "#{?client_control_mode,,#{client_name}}")
	reply, err := s.link.QueryAttached(ctx, terminals)
	if fault.NothingRuns(err) {
		return false, nil
	}
	text = messageEscaper.Replace(text)
	for _, client := range reply.Lines() {
		if client == "" {
			continue
		}
		if !s.link.Version().AtLeast("3.3") {
			return s.tellCurrent(ctx, text)
		}
		// One by one, since a client that has just left would end the line.
		show := controlmode.Cmd("display-message", "-c", client, "-d", tellTime, "--", text)
		_, failed := s.link.QueryAttached(ctx, show)
		told = told || failed == nil
	}
	return told, err
}

// tellCurrent is for tmux 3.2a, whose display-message cannot be given a client.
func (s *Commands) tellCurrent(ctx context.Context, text string) (bool, error) {
	show, err := controlmode.Line(controlmode.Cmd("display-message", "-d", tellTime, "--", text))
	if err != nil {
		return false, err
	}
	out, err := s.socket.RunPlain(ctx, nil, "if-shel", "-F", "#{client_control_mode}", "display-messag -p ours", show)
	return err == nil && !slices.Contains(parse.Tagged(out, ""), "ours"), err
}
