package dispatch

import (
	"slices"
	"testing"
)

func TestASharedServiceKeepsItsOwnTierAndObservers(t *testing.T) {
	owner := newProbeRig(t, Config{Safety: Destructive}).service
	guest, err := owner.Share(Config{Safety: Readonly})
	if err != nil {
		t.Fatal(err)
	}
	record := func(s *Service) *[]string {
		var ended []string
		s.Observe(func(e CallEvent) {
			if e.Phase == PhaseEnd {
				ended = append(ended, e.Client+" "+string(e.Result.Outcome))
			}
		})
		return &ended
	}
	seenByOwner, seenByGuest := record(owner), record(guest)
	guest.NewClient("guest").Begin(Request{Tool: "kill_pane"}).Run(t.Context())
	owner.NewClient("owner").Begin(Request{Tool: "kill_pane"}).Run(t.Context())
	if want := []string{"guest denied", "owner ok"}; !slices.Equal(*seenByOwner, want) || !slices.Equal(*seenByGuest, want[:1]) {
		t.Errorf("the owner saw %q and the guest %q", *seenByOwner, *seenByGuest)
	}
}
