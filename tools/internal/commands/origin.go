package commands

import "context"

// Origin is whose a command is, and what let it run.
type Origin struct {
	Project    string // the directory in which its client starts; empty for a person's command
	ClientName string
	// What the rules said, the rule that decided, and the person's answer. All are empty without a policy.
	Decision, Rule, Answer string
}

type originKey struct{}

// WithOrigin returns a context for the commands that a call starts. Origin is asked only if it starts any.
func WithOrigin(ctx context.Context, origin func(context.Context) Origin) context.Context {
	return context.WithValue(ctx, originKey{}, origin)
}

// OriginOf is zero outside a call.
func OriginOf(ctx context.Context) Origin {
	if origin, ok := ctx.Value(originKey{}).(func(context.Context) Origin); ok {
		return origin(ctx)
	}
	return Origin{}
}
