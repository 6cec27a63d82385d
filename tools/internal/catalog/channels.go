package catalog

import (
	"context"
	"fmt"
)

type channelArgs struct {
	Channel string `json:"channel" required:"true"`
	serverArgs
}

type waitForChannelInput struct {
	channelArgs
	Timeout float64 `json:"timeout" default:"30" min:"0"`
}

func waitForChannel(ctx context.Context, c *call, d describer, in waitForChannelInput) (message, error) {
	limit := c.Config().Limit(in.Timeout)
	c.Waiting(limit, nil)
	signalled, err := d.server.Tmux.WaitChannel(ctx, in.Channel, limit)
	if err == nil && !signalled {
		err = fmt.Errorf("timeout: channel %q was not signalled within %gs; "+
			"wait again, since a signal that comes meanwhile is kept",
			in.Channel, limit.Seconds())
	}
	return message{fmt.Sprintf("Channel %q was signalled", in.Channel)}, err
}

type signalChannelInput struct {
	channelArgs
	runsNothing
}

func signalChannel(ctx context.Context, _ *call, d describer, in signalChannelInput) (message, error) {
	const said = "Signalled channel %q. If nobody waits, tmux keeps the signal, and a second one cancels it"
	return message{fmt.Sprintf(said, in.Channel)}, d.server.Tmux.SignalChannel(ctx, in.Channel)
}
