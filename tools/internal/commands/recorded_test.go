package commands

import (
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"

	"github.com/panewire/panewire/controlmode/secret"
	"github.com/panewire/panewire/tools/internal/history"
)

func TestAnIDIsFoundThatAnotherProcessIsAboutToWrite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		record := history.Record{Dir: filepath.Join(t.TempDir(), "h"), Age: time.Hour, Bytes: 1 << 30, CommandBytes: 1 << 20}
		var store Store
		store.Open(record, new(secret.Vault), zerolog.Nop())
		defer store.Close()
		const id = "0000aaaaaa" // No process's tag has a zero.
		entry := history.Entry{ID: id, Started: time.Now(), Ended: time.Now(), Outcome: "exited", ExitStatus: new(3)}
		time.AfterFunc(writeInterval, func() {
			other := history.Writer{Record: record}
			defer other.Close()
			if err := other.Write([]*history.Recording{{Entry: entry}}, nil); err != nil {
				t.Error(err)
			}
		})
		if c, err := store.Lookup(t.Context(), id); err != nil || *c.End().Status != 3 {
			t.Errorf("got %+v and %v, want the command with status 3", c, err)
		}
		if _, err := store.Lookup(t.Context(), "0000bbbbbb"); err == nil || !strings.Contains(err.Error(), "is unknown") {
			t.Errorf("an id that nobody gave out gave %v", err)
		}
	})
}

func TestTheRecordKnowsThatThePersonStoppedACommand(t *testing.T) {
	for note, want := range map[string]bool{StoppedNote: true, "": false} {
		c := new(Store).fromEntry(history.Entry{Outcome: "exited", ExitStatus: new(0), Note: note})
		if got := c.End().StoppedByPerson(); got != want {
			t.Errorf("with the note %q: got %v", note, got)
		}
	}
}
