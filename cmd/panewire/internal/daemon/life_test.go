package daemon

import (
	"testing"
	"time"
)

func TestWhatKeepsADaemon(t *testing.T) {
	for name, c := range map[string]struct {
		demand
		want bool
	}{
		"nothing":                     {demand{sinceCall: time.Hour}, false},
		"a client":                    {demand{fronts: 1, sinceCall: time.Hour}, true},
		"a job":                       {demand{running: 1, sinceCall: time.Hour}, true},
		"a recent call":               {demand{sinceCall: 10*time.Minute - time.Second}, true},
		"a call of ten minutes ago":   {demand{sinceCall: 10 * time.Minute}, false},
		"a job that nobody can reach": {demand{running: 1, unreachable: true}, false},
		"a client, without a socket":  {demand{fronts: 1, unreachable: true}, true},
	} {
		if got := c.needsDaemon(); got != c.want {
			t.Errorf("%s: stays: %t, want %t", name, got, c.want)
		}
	}
}
