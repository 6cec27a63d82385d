package commands

import "context"

// Origin is whose a command is, and what let it run.
type Origin struct {
	Project    string // the directory in which its client starts; empty for a person's command
	ClientName string
	// What the rules said, the rule that decided, and the person's answer. All are empty without a policy.
	Decision, Rule, Answer string
}

// Originator is the call that starts a command.
type Originator interface{ Origin(context.Context) Origin }

type originKey struct{}

// WithOrigin returns a context for the commands that a call starts.
func WithOrigin(ctx context.Context, call Originator) context.Context {
	return context.WithValue(ctx, originKey{}, call)
}

// OriginOf is zero outside a call.
func OriginOf(ctx context.Context) Origin {
	if call, ok := ctx.Value(originKey{}).(Originator); ok {
		return call.Origin(ctx)
	}
	return Origin{}
}
