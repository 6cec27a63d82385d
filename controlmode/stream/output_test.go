package stream

import (
	"testing"
	"time"

	"github.com/panewire/panewire/controlmode"
)

func TestOnlyMuchOldOutputIsGivenUp(t *testing.T) {
	var s Stream
	megabyte := make([]byte, 1<<20)
	for i, age := range []time.Duration{3, 3, 3, 1, 3, 3, 3, 3} {
		output := controlmode.Output{Data: megabyte, Age: age * time.Second}
		if got := s.fallenBehind(&output); got != (i == 7) {
			t.Errorf("at megabyte %d it gives %v", i, got)
		}
	}
}
