package tools

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode/live"
)

var sendKeys = define(spec{
	name: "send_keys", tier: Mutating, core: true, ordered: true, openWorld: true, destructive: true,
	description: "Type text, or press one named key (C-c, Up, Escape), then Enter. Does not wait: to get the reply use send_and_wait.",
}, handleSendKeys)

var sendKeysBatch = define(spec{
	name: "send_keys_batch", tier: Mutating, ordered: true, openWorld: true, destructive: true,
	description: "Several send_keys, in order.",
}, handleSendKeysBatch)

var pasteText = define(spec{
	name: "paste_text", tier: Mutating, ordered: true, openWorld: true, destructive: true,
	description: "Paste text into a pane byte for byte, with no Enter.",
}, handlePasteText)

// keysArgs is one send_keys, short of the server.
type keysArgs struct {
	Keys            string `json:"keys" required:"true" private:"true"`
	Enter           bool   `json:"enter" default:"true"`
	Literal         bool   `json:"literal" doc:"never read keys as a key name"`
	SuppressHistory bool   `json:"suppress_history" doc:"start with a space"`
	PaneID          string `json:"pane_id" target:"true"`
	WindowID        string `json:"window_id" target:"true"`
	SessionName     string `json:"session_name" target:"true"`
	SessionID       string `json:"session_id" target:"true"`
}

type sendKeysInput struct {
	keysArgs
	serverArgs
}

func (a keysArgs) input() (input live.Input, what string) {
	switch {
	case !a.Literal && live.IsKeyName(a.Keys):
		input.Keys, what = []string{a.Keys}, "key "+a.Keys
	case a.Keys != "":
		input.Text, what = a.Keys, countOf(len(a.Keys), "byte")
		if a.SuppressHistory {
			input.Text = " " + a.Keys
		}
	}
	if a.Enter {
		input.Keys, what = append(input.Keys, "Enter"), strings.TrimPrefix(what+" and Enter", " and ")
	}
	return input, what
}

func countOf(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// send delivers input and moves the client's anchor to it.
func (c *call) send(ctx context.Context, stream *live.Stream, input live.Input) (live.Typed, error) {
	typed, err := stream.Send(ctx, input)
	if err == nil {
		c.client.terminal.sent(stream, typed)
	}
	return typed, err
}

func leftModeNote(typed live.Typed) string {
	if typed.LeftMode {
		return "The pane was in copy mode or the like, and was taken out of it."
	}
	return ""
}

func (c *call) sendKeys(ctx context.Context, a keysArgs, server serverArgs) (paneID, said string, err error) {
	stream, err := c.stream(ctx, paneArgs{a.PaneID, a.WindowID, sessionArgs{a.SessionName, a.SessionID, server}})
	if err != nil {
		return a.PaneID, "", err
	}
	input, what := a.input()
	if what == "" {
		return stream.PaneID(), "Nothing to send to " + stream.PaneID() + ".", nil
	}
	typed, err := c.send(ctx, stream, input)
	return stream.PaneID(), sentences("Sent "+what+" to "+stream.PaneID()+".", leftModeNote(typed)), err
}

func handleSendKeys(ctx context.Context, c *call, in sendKeysInput) (message, error) {
	_, said, err := c.sendKeys(ctx, in.keysArgs, in.serverArgs)
	return message{said}, err
}

type keysBatchInput struct {
	Operations []keysArgs `json:"operations" required:"true" min:"1" max:"1000"`
	OnError    string     `json:"on_error" default:"stop" enum:"stop,continue"`
	Timeout    *float64   `json:"timeout" min:"0"`
	serverArgs
}

type keysBatchResult struct {
	Succeeded int       `json:"succeeded"`
	Failed    int       `json:"failed"`
	StoppedAt *int      `json:"stopped_at"`
	Results   []keysRow `json:"results"`
}

type keysRow struct {
	Index          int     `json:"index"`
	PaneID         *string `json:"pane_id"`
	Success        bool    `json:"success"`
	Error          *string `json:"error"`
	ElapsedSeconds float64 `json:"elapsed_seconds"`
}

func handleSendKeysBatch(ctx context.Context, c *call, in keysBatchInput) (out keysBatchResult, err error) {
	limited := ctx
	if in.Timeout != nil {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, c.limit(*in.Timeout))
		defer cancel()
	}
	for i, operation := range in.Operations {
		began, row := time.Now(), keysRow{Index: i}
		observed := c.observeRow(sendKeys, &operation)
		paneID, err := operation.PaneID, limited.Err()
		if err == nil {
			paneID, _, err = c.sendKeys(limited, operation, in.serverArgs)
		}
		if errors.Is(err, context.DeadlineExceeded) && !errors.Is(err, live.ErrOutcomeUnknown) {
			err = errors.New("not sent: the batch's timeout had passed")
		}
		if paneID != "" {
			row.PaneID = &paneID
		}
		if row.Success, row.ElapsedSeconds = err == nil, seconds(time.Since(began)); row.Success {
			out.Succeeded++
		} else {
			out.Failed++
			row.Error = new(err.Error())
		}
		out.Results = append(out.Results, row)
		observed(err)
		if err != nil && (in.OnError == "stop" || limited.Err() != nil) {
			out.StoppedAt = &i
			break
		}
	}
	return out, ctx.Err()
}

type pasteInput struct {
	Text    string `json:"text" required:"true" private:"true"`
	Bracket bool   `json:"bracket" default:"true"`
	paneArgs
}

func handlePasteText(ctx context.Context, c *call, in pasteInput) (message, error) {
	stream, err := c.stream(ctx, in.paneArgs)
	if err != nil {
		return message{}, err
	}
	if in.Text == "" {
		return message{"Nothing to paste into " + stream.PaneID() + ": the text is empty."}, nil
	}
	return c.paste(stream, in.Text, in.Bracket, func() (live.Typed, error) {
		return stream.Send(ctx, live.Input{Text: in.Text, Bracketed: in.Bracket})
	})
}

// paste pastes text by way of send, moves the client's anchor, and says what became of the text.
func (c *call) paste(stream *live.Stream, text string, bracket bool, send func() (live.Typed, error)) (message, error) {
	var asked bool
	stream.View(func(v live.View) { asked = v.Text.PasteMode() })
	typed, err := send()
	if err != nil {
		return message{}, err
	}
	c.client.terminal.sent(stream, typed)
	said := "Pasted " + countOf(len(text), "byte") + " into " + stream.PaneID() + "."
	switch {
	case !bracket || !strings.HasSuffix(text, "\n"):
	case asked:
		said += " It went as a bracketed paste, so its trailing newline was not submitted: send Enter to submit it."
	case typed.Modes == nil || !typed.Modes.Canonical:
		// The program may have asked for bracketed paste before the pane was followed.
		said += " If the program uses bracketed paste, as shells do, the trailing newline was not submitted: send Enter to submit it."
	}
	return message{said}, nil
}
