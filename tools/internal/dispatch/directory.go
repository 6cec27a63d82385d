package dispatch

import "context"

func (c *call) Directory(context.Context) (string, error) {
	return c.client.service.config.Live.Caller.Getwd()
}
