package tools

import (
	"context"
	"fmt"
	"time"

	"github.com/panewire/panewire/controlmode/host"
	"github.com/panewire/panewire/controlmode/live"
)

// hangupTime is how long the processes of a closed pane get to end before they are reported.
const hangupTime = 500 * time.Millisecond

// watchHangup notes the job of a start_process pane that is about to lose its terminal, which is all that tmux does to
// end it. Afterwards, survivors names what lives on, such as a server that still holds its port, or is empty.
func watchHangup(ctx context.Context, server *live.Server, paneID string) (survivors func() string) {
	none := func() string { return "" }
	stream := server.Followed(paneID)
	if stream == nil || !stream.Status().Wrapped || stream.Status().Dead {
		return none
	}
	state, err := inspect(ctx, stream)
	if err != nil || state.Leader.PID == state.Root.PID {
		return none
	}
	job, err := server.Host().Job(ctx, state)
	if err != nil {
		return none
	}
	return func() string {
		var alive []host.Process
		began := time.Now()
		w := waiter{deadline: began.Add(hangupTime), brief: true, check: func(bool) (bool, time.Duration) {
			alive, _ = server.Host().Alive(ctx, job) // What cannot be seen is not reported.
			return len(alive) == 0, max(time.Since(began), time.Millisecond)
		}}
		if ended, _ := w.wait(ctx); ended || len(alive) == 0 {
			return ""
		}
		var pids []int
		for _, p := range alive[:min(len(alive), 10)] {
			pids = append(pids, p.PID)
		}
		return fmt.Sprintf("The old %s has not ended with its terminal; kill its processes %v if it should. interrupt ends a job whole.", alive[0].Name, pids)
	}
}
