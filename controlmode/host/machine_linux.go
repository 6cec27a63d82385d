package host

import "os"

// MachineID tells this machine from the others, and from containers, that share a home. Machines without one count as
// one. Here it is the host name, since containers of one image have the same /etc/machine-id.
func MachineID() string {
	name, _ := os.Hostname()
	return name
}
