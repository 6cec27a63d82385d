package live

import (
	"context"
	"slices"
	"strings"

	"github.com/panewire/panewire/controlmode"
)

// tellTime is how many milliseconds a message stays, unless a key is pressed. tmux freezes the person's screen meanwhile.
const tellTime = "10000"

// A message passes through strftime, then format expansion, and is then drawn with styles, where "##" is "#".
var messageEscaper = strings.NewReplacer("#", "#{a:35}#{a:35}", "%", "#{a:37}")

// TellBoth is Tell that also reaches a person who sits in the [Server.Other] server, with a text for there.
func (s *Server) TellBoth(ctx context.Context, here, there string) (told bool, err error) {
	told, err = s.Tell(ctx, here)
	if other := s.Other(ctx); other != nil {
		toldThere, _ := other.Tell(ctx, there) // Not told is all that matters.
		told = told || toldThere
	}
	return told, err
}

// Tell shows a line of text in the status line of each terminal that is attached, and reports whether there was one.
func (s *Server) Tell(ctx context.Context, text string) (told bool, err error) {
	ctx = OnlyReading(ctx)
	reply, err := s.query(ctx, controlmode.Cmd("list-clients", "-F", "#{?client_control_mode,,#{client_name}}"))
	if nothingRuns(err) {
		return false, nil
	}
	text = messageEscaper.Replace(text)
	for _, client := range reply.Lines() {
		if client == "" {
			continue
		}
		if !s.Version().AtLeast("3.3") {
			return s.tellCurrent(ctx, text)
		}
		// One by one, since a client that has just left would end the line.
		_, failed := s.query(ctx, controlmode.Cmd("display-message", "-c", client, "-d", tellTime, "--", text))
		told = told || failed == nil
	}
	return told, err
}

// tellCurrent is for tmux 3.2a, whose display-message cannot be given a client.
func (s *Server) tellCurrent(ctx context.Context, text string) (bool, error) {
	show, err := controlmode.Line(controlmode.Cmd("display-message", "-d", tellTime, "--", text))
	if err != nil {
		return false, err
	}
	out, err := s.runPlain(ctx, nil, "if-shel", "-F", "#{client_control_mode}", "display-messag -p ours", show)
	return err == nil && !slices.Contains(tagged(out, ""), "ours"), err
}
