package debugsock

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"

	"github.com/panewire/panewire/cmd/panewire/internal/daemon/sockdir"
)

const socketSuffix = ".sock"

// listen returns a listener and its path.
func listen() (listener *net.UnixListener, path string, err error) {
	dir, err := sockdir.Make()
	if err != nil {
		return nil, "", err
	}
	// Containers that share a home repeat process ids.
	path = filepath.Join(dir, fmt.Sprintf("%s%d-%04x%s", sockdir.MachinePrefix(), os.Getpid(), rand.N(1<<16),
		socketSuffix))
	listener, err = sockdir.Listen(path)
	return listener, path, err
}
