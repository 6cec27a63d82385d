package dispatch

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/panewire/panewire/controlmode/transcript"
	"github.com/panewire/panewire/tools/internal/schema"
)

// This file is the door: results, errors, questions and what observers get are all masked here,
// before they are rendered and cut. A pane's own text is also masked where it is read, since handlers cut it.

// VariableSetter is arguments that give variables to a program, as NAME=value. The credentials among them are masked.
type VariableSetter interface{ Variables() []string }

func (c *call) Shows(pane PaneKey) { c.shows = pane }

// secrets leaves out what was typed into other panes than the call's own: a password may be a common word.
func (c *call) secrets() transcript.Secrets {
	if c.shows.Server != nil {
		return c.shows.Server.Streams.Secrets(c.shows.ID)
	}
	return c.client.service.Panes.Pool.Vault.Secrets()
}

// maskOutput masks the handler's result.
func (c *call) maskOutput(ctx context.Context) {
	if c.shows.Server != nil {
		if stream := c.shows.Server.Streams.Followed(c.shows.ID); stream != nil {
			stream.SyncSecrets(ctx)
		}
	}
	switch out := c.output.(type) {
	case *batchResult: // Each row has been here.
	case *Picture:
		out.Caption = c.secrets().Redact(out.Caption)
	default:
		Mask(out, c.secrets())
	}
}

// Mask masks the text in a struct, given by its address.
func Mask(result any, secrets transcript.Secrets) {
	if len(secrets) > 0 {
		schema.RewriteText(result, func(_ string, texts []string) { secrets.RedactEach(texts) })
	}
}

// masked masks a failure, from whichever stage it comes.
func masked(ctx context.Context, c *call, next func(context.Context) Result) Result {
	result := next(ctx)
	if result.Failed() {
		result.Text = c.mask(result.Text)
	}
	return result
}

// mask is for errors, which can also quote a secret of this call that never reached a pane.
func (c *call) mask(text string) string {
	if text = c.secrets().Redact(text); c.refusal != nil || !schema.HasSecret(c.request.Arguments) {
		return text
	}
	_, secrets := schema.Withhold(c.inputType(), c.request.Arguments)
	for _, secret := range secrets {
		quoted := fmt.Sprintf("%q", secret)
		text = strings.NewReplacer(secret, schema.Withheld, quoted[1:len(quoted)-1], schema.Withheld).Replace(text)
	}
	return text
}

// maskArguments returns arguments as observers get them.
func (c *call) maskArguments(arguments json.RawMessage) json.RawMessage {
	// Arguments can be many megabytes, and seldom hold a secret, so they are searched in overlapping parts.
	const step = 256 << 10
	secrets, found := c.secrets(), false
	for at := 0; at < len(arguments) && len(secrets) > 0 && !found; at += step {
		part := string(arguments[at:min(at+2*step, len(arguments))])
		found = secrets.Redact(part) != part
	}
	if !found {
		return arguments
	}
	if masked := secrets.Redact(string(arguments)); json.Valid([]byte(masked)) {
		return json.RawMessage(masked)
	}
	arguments, _ = schema.Withhold(c.inputType(), arguments)
	return arguments
}

func (c *call) learnCredentials() {
	if in, ok := c.input.(VariableSetter); ok {
		c.client.service.Panes.Pool.Vault.LearnCredentials(in.Variables())
	}
}

// refuseMasks keeps a mask from being written where the value belongs.
func (c *call) refuseMasks() (refusal *Result) {
	if c.tool.Tier == Readonly || c.tool.isBatch() {
		return nil
	}
	schema.RewriteText(c.input, func(field string, texts []string) {
		if slices.Contains([]string{"patterns", "stop", "message", "description"}, field) {
			return
		}
		for _, rest := range strings.Split(strings.Join(texts, ""), transcript.MaskPrefix)[1:] {
			name, _, closed := strings.Cut(rest, "]")
			if closed && c.client.service.Panes.Pool.Vault.Masks(name) {
				refusal = failure(OutcomeInvalid,
					"%s holds %s%s], which is only the mask that results show for a credential; nothing was done. "+
						`Have a shell supply the value as "$%[3]s", `+
						`and edit a file that holds it without rewriting that line`,
					field, transcript.MaskPrefix, name)
			}
		}
	})
	return refusal
}
