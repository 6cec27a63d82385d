package pane

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"time"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/tools/internal/panestate"
)

// FarOption holds a pane's far shells, as JSON in base64, for a process that comes after this one.
// Those that were lost stay there until a client has been told.
const FarOption = "@panewire-far"

// saveFar sets the option in the background. If that fails, a later process needs force.
func (p *Pane) saveFar() {
	p.panes.workers.Go(func() {
		p.savingFar.Lock() // The last to be sent must be the newest.
		defer p.savingFar.Unlock()
		var saved []byte
		if levels := p.State().Far.Levels; len(levels) > 0 {
			saved, _ = json.Marshal(levels)
		}
		ctx, cancel := context.WithTimeout(context.Background(), inspectLimit)
		defer cancel()
		_, _ = p.Server().Link.Query(ctx, controlmode.Cmd("set-option", "-qp", "-t", p.ID(), FarOption,
			base64.StdEncoding.EncodeToString(saved)))
	})
}

// recallFar takes over the far shells that another process has introduced, and finds out whether they still live.
func (p *Pane) recallFar(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), inspectLimit)
	defer cancel()
	encoded, _ := p.Server().Tmux.Expand(ctx, p.ID(), "#{"+FarOption+"}") // The caller's next step reports a failure.
	saved, _ := base64.StdEncoding.DecodeString(encoded)
	var fact panestate.Recalled
	if json.Unmarshal(saved, &fact.Levels) == nil {
		p.tell(fact)
		_, _ = p.settle(ctx, time.Second)
	}
}
