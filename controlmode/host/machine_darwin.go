package host

import (
	"fmt"
	"syscall"
	"unsafe"
)

// MachineID tells this machine from the others that share a home. Machines without one count as one.
// Here it comes from the hardware's UUID, since the host name changes with the network.
func MachineID() string {
	const getHostUUID = 142
	var uuid [16]byte
	limit := syscall.Timespec{Sec: 5}
	_, _, _ = syscall.Syscall(getHostUUID, uintptr(unsafe.Pointer(&uuid)), uintptr(unsafe.Pointer(&limit)), 0)
	return fmt.Sprintf("mac-%x", uuid[:6])
}
