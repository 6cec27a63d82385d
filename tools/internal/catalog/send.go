package catalog

import (
	"context"
	"strings"
	"time"

	"github.com/panewire/panewire/controlmode/lazy"
	"github.com/panewire/panewire/controlmode/stream"
	"github.com/panewire/panewire/tools/internal/dispatch"
	"github.com/panewire/panewire/tools/internal/keyname"
	"github.com/panewire/panewire/tools/internal/pane"
	"github.com/panewire/panewire/tools/internal/phrase"
)

// keysArgs is one send_keys, short of the server.
type keysArgs struct {
	Keys            string `json:"keys" required:"true" private:"true"`
	Enter           *bool  `json:"enter" doc:"default: only after text"`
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

func (in sendKeysInput) pane() paneArgs {
	return paneArgs{in.PaneID, in.WindowID, sessionArgs{in.SessionName, in.SessionID, in.serverArgs}}
}

func (a keysArgs) input() (input stream.Input, what, note string) {
	key, couldBeText := keyname.Translate(a.Keys)
	isKey := !a.Literal && stream.IsKeyName(key)
	switch {
	case isKey && !couldBeText:
		input.Keys = []string{key}
	case a.Keys != "":
		if isKey {
			note = "That was typed as text; the key is named " + key + "."
		}
		input.Text = a.Keys
	}
	input = withEnter(input, a.Enter)
	if what = strings.Join(input.Keys, " and "); input.Text != "" {
		what = strings.TrimSuffix(phrase.Count(len(input.Text), "byte")+" and "+what, " and ")
		if a.SuppressHistory {
			input.Text = " " + input.Text
		}
	} else if isKey {
		what = "key " + what
	}
	return input, what, note
}

// endsInKey matches text that ends in a control character or in the escape sequence of a key.
var endsInKey = lazy.Regexp(`([\x00-\x1f\x7f]|\x1b(\[[0-9;]*[@-~]|O[A-Z]))$`)

// withEnter adds Enter if the caller says so, or else only after plain text, since one too many answers the next
// question. A final newline becomes that Enter, as it would submit nothing inside a paste.
func withEnter(input stream.Input, enter *bool) stream.Input {
	if enter == nil && len(input.Keys) == 0 {
		const longestKey = 16
		line := strings.TrimSuffix(strings.TrimSuffix(input.Text, "\n"), "\r")
		enter = new(line != input.Text || !endsInKey().MatchString(line[max(0, len(line)-longestKey):]))
		input.Text, input.AddedEnter = line, *enter && line == input.Text
	}
	if enter != nil && *enter {
		input.Keys = append(input.Keys, "Enter")
	}
	return input
}

func sentNote(sent pane.Sent) (note string) {
	if sent.NoEnter {
		note = "The program acted on that key at once, so Enter was left out."
	}
	if sent.LeftMode {
		note = phrase.Sentences(note, "The pane was in copy mode or the like, and was taken out of it.")
	}
	return note
}

type sendKeysResult struct {
	message
	paneID string
}

func sendKeys(ctx context.Context, c *call, in sendKeysInput) (sendKeysResult, error) {
	p, err := c.pane(ctx, in.pane())
	if err != nil {
		return sendKeysResult{}, err
	}
	input, what, note := in.input()
	id := c.name(p.Server(), p.ID())
	if what == "" {
		return sendKeysResult{message{"Nothing to send to " + id + "."}, id}, nil
	}
	sent, err := c.Panes().Send(ctx, p, input)
	if sent.NoEnter {
		what = strings.TrimSuffix(what, " and Enter")
	}
	said := phrase.Sentences("Sent "+what+" to "+id+".", note, sentNote(sent))
	return sendKeysResult{message{said}, id}, err
}

type keysBatchInput struct {
	Operations []keysArgs `json:"operations" required:"true" min:"1" max:"1000"`
	OnError    string     `json:"on_error" default:"stop" enum:"stop,continue"`
	Timeout    *float64   `json:"timeout" min:"0"`
	serverArgs
	runsNothing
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
	Success        bool    `json:"success" usual:"true"`
	Error          *string `json:"error"`
	ElapsedSeconds float64 `json:"elapsed_seconds"`
}

func sendKeysBatch(ctx context.Context, c *call, in keysBatchInput) (out keysBatchResult, err error) {
	limited := ctx
	if in.Timeout != nil {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, c.Config().Limit(*in.Timeout))
		defer cancel()
	}
	for i, operation := range in.Operations {
		began, row := time.Now(), keysRow{Index: i}
		sent, result := c.Row(limited, "send_keys", &sendKeysInput{operation, in.serverArgs})
		if sent, ok := sent.(*sendKeysResult); ok && sent.paneID != "" {
			row.PaneID = &sent.paneID
		} else if operation.PaneID != "" {
			row.PaneID = &operation.PaneID
		}
		if result.Outcome == dispatch.OutcomeCancelled {
			result.Text = "not sent: the batch's timeout had passed"
		}
		if row.Success, row.ElapsedSeconds = !result.Failed(), phrase.Seconds(time.Since(began)); row.Success {
			out.Succeeded++
		} else {
			out.Failed++
			row.Error = &result.Text
		}
		out.Results = append(out.Results, row)
		if result.Failed() && (in.OnError == "stop" || limited.Err() != nil) {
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

func pasteText(ctx context.Context, c *call, in pasteInput) (message, error) {
	p, err := c.pane(ctx, in.paneArgs)
	if err != nil {
		return message{}, err
	}
	if in.Text == "" {
		return message{"Nothing to paste into " + p.ID() + ": the text is empty."}, nil
	}
	sent, err := c.Panes().Send(ctx, p, stream.Input{Text: in.Text, Bracketed: in.Bracket})
	return pasted(p, in.Text, in.Bracket, sent), err
}

// pasted says what became of pasted text.
func pasted(p *pane.Pane, text string, bracket bool, sent pane.Sent) message {
	said := "Pasted " + phrase.Count(len(text), "byte") + " into " + p.ID() + "."
	switch {
	case !bracket || !strings.HasSuffix(text, "\n"):
	case sent.PasteMode:
		said += " It went as a bracketed paste, so its trailing newline was not submitted: send Enter to submit it."
	case sent.Modes == nil || !sent.Modes.Canonical:
		// The program may have asked for bracketed paste before the pane was followed.
		said += " If the program uses bracketed paste, as shells do, the trailing newline was not submitted: " +
			"send Enter to submit it."
	}
	return message{said}
}
