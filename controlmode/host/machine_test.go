package host

import (
	"os"
	"runtime"
	"testing"
)

// On Linux, the panes that earlier releases left are marked with the host name.
func TestTheHostNameIdentifiesOnlyALinuxMachine(t *testing.T) {
	name, err := os.Hostname()
	if id := MachineID(); err != nil || (id == name) != (runtime.GOOS == "linux") || id == "mac-000000000000" {
		t.Errorf("the id is %q on the host %q (%v)", id, name, err)
	}
}
