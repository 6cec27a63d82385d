package stream

import (
	"testing"

	"github.com/panewire/panewire/controlmode"
	"github.com/panewire/panewire/controlmode/internal/assert"
)

func TestWhoIsPausedAroundARespawn(t *testing.T) {
	pauses, resumes := choosePauses("%1", []string{"$0"}, []string{"", "$0\txterm\tshown", "$1\txterm\telsewhere", "$1\tpanewire\tours"})
	assert.Equal(t, "pauses", pauses, []controlmode.Command{
		{"refresh-client", "-A", "%1:pause", "-t", "shown"}, {"refresh-client", "-A", "%1:pause", "-t", "ours"},
	})
	assert.Equal(t, "resumes", resumes, []controlmode.Command{{"refresh-client", "-A", "%1:continue", "-t", "shown"}})
}
