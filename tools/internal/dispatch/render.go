package dispatch

import (
	"context"

	"github.com/panewire/panewire/tools/internal/cut"
	"github.com/panewire/panewire/tools/internal/schema"
)

// The values of Config.Results.
const resultsStructured, resultsText, resultsJSON = "structured", "text", "json"

// render returns a handler's result in the form that is configured.
func render(out any, form string) Result {
	result := Result{Outcome: OutcomeOK}
	switch out := out.(type) {
	case *Picture:
		result.Text, result.Images = out.Caption, [][]byte{out.PNG}
		return result
	case *batchResult:
		result.Images = out.images
	}
	if form == resultsJSON {
		result.Structured = schema.Encode(nil, out)
		result.Text = string(result.Structured)
		return result
	}
	result.Text = textOf(out, form == resultsText)
	if form != resultsText {
		result.Structured = schema.Encode(make([]byte, 0, len(result.Text)+len(result.Text)/4+256), out)
	}
	return result
}

func textOf(out any, brief bool) string {
	if own, ok := out.(interface{ Brief() string }); ok && brief {
		return own.Brief()
	}
	if own, ok := out.(interface{ Text() string }); ok {
		return own.Text()
	}
	if brief {
		return schema.Brief(out)
	}
	return schema.Text(out)
}

// bounded keeps a whole text result within the default size, unless the call gives its own. Handlers cut better, since
// they can give a cursor, so they get a bound with room to spare.
func bounded(ctx context.Context, c *call, next func(context.Context) Result) Result {
	const argument, besidesLines = "max_bytes", 1000
	if c.Config().Results != resultsText {
		return next(ctx)
	}
	if c.refusal == nil {
		if schema.Given(c.request.Arguments, argument) {
			return next(ctx)
		}
		schema.Lower(c.input, argument, cut.Default.Bytes-besidesLines)
	}
	result := next(ctx)
	result.Text = cut.Middle(result.Text, cut.Default.Bytes)
	return result
}
