package catalog

import (
	"context"
	"fmt"

	"github.com/panewire/panewire/tools/internal/dispatch"
)

var (
	waitForChannel = define(dispatch.Spec{
		Name: "wait_for_channel", Tier: dispatch.Mutating,
		Description: "Wait until something runs `tmux wait-for -S CHANNEL`.",
	}, runWaitForChannel)

	signalChannel = define(dispatch.Spec{
		Name: "signal_channel", Tier: dispatch.Mutating, Ordered: true, OpenWorld: true, Destructive: true,
		Description: "Wake whoever waits on a tmux wait-for channel.",
	}, runSignalChannel)
)

type channelArgs struct {
	Channel string `json:"channel" required:"true"`
	serverArgs
}

type waitForChannelInput struct {
	channelArgs
	Timeout float64 `json:"timeout" default:"30" min:"0"`
}

func runWaitForChannel(ctx context.Context, c *call, in waitForChannelInput) (message, error) {
	server, err := c.server(ctx, in.serverArgs)
	if err != nil {
		return message{}, err
	}
	limit := c.Config().Limit(in.Timeout)
	c.Waiting(limit, nil)
	signalled, err := server.Tmux.WaitChannel(ctx, in.Channel, limit)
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

func runSignalChannel(ctx context.Context, c *call, in signalChannelInput) (message, error) {
	server, err := c.server(ctx, in.serverArgs)
	if err != nil {
		return message{}, err
	}
	const said = "Signalled channel %q. If nobody waits, tmux keeps the signal, and a second one cancels it"
	return message{fmt.Sprintf(said, in.Channel)}, server.Tmux.SignalChannel(ctx, in.Channel)
}
