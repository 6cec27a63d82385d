package daemon

import (
	"testing"
	"time"
)

func TestWhatKeepsADaemon(t *testing.T) {
	for name, c := range map[string]struct {
		demand
		want course
	}{
		"nothing":                     {demand{sinceCall: time.Hour}, exit},
		"a client":                    {demand{fronts: 1, sinceCall: time.Hour}, stay},
		"a job":                       {demand{running: 1, unread: 1, sinceCall: time.Hour}, stay},
		"a recent call":               {demand{sinceCall: 10*time.Minute - time.Second}, stay},
		"a call of ten minutes ago":   {demand{sinceCall: 10 * time.Minute}, exit},
		"an unread result":            {demand{unread: 1, sinceCall: time.Hour}, leaveTmux},
		"a job that nobody can reach": {demand{running: 1, unread: 1, unreachable: true}, exit},
		"a client, without a socket":  {demand{fronts: 1, unreachable: true}, stay},
	} {
		if got := c.course(); got != c.want {
			t.Errorf("%s: course %d, want %d", name, got, c.want)
		}
	}
}
