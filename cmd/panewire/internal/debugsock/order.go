package debugsock

import (
	"context"
	"fmt"

	"github.com/panewire/panewire/tools"
)

// Order has a server carry out an order. It is for one that works without a daemon.
func Order(ctx context.Context, server Found, order tools.Order) (tools.Activity, error) {
	client, err := Dial(server.Path)
	if err == nil {
		defer client.Close()
		defer context.AfterFunc(ctx, client.Close)()
		if !client.Info.TakesOrders {
			err = fmt.Errorf("it is of the earlier release %s", client.Info.Version)
		}
	}
	if err == nil {
		var frame Frame
		client.Act(Act{Order: &order})
		if frame, err = client.Next(); frame.Activity != nil {
			return *frame.Activity, nil
		}
	}
	return tools.Activity{}, fmt.Errorf("the panewire with pid %d cannot be asked: %w", server.Info.PID, err)
}
