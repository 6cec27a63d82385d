package host

import (
	"time"

	"golang.org/x/sys/unix"
)

// fifoHold is how long the probe of a FIFO stays open. Closing it at once would
// give the reader end-of-file before the real writer has arrived.
const fifoHold = 2 * time.Second

func fifoFault(path string) fault {
	fd, err := unix.Open(path, unix.O_WRONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return noReader
	}
	time.AfterFunc(fifoHold, func() { _ = unix.Close(fd) })
	return ""
}
