package host

import (
	"slices"
	"testing"
)

func TestListeningPortsAreReadFromEitherSystem(t *testing.T) {
	const linux = `lrwx------ 1 me me 64 Dec 31 22:00 3 -> socket:[71]
lrwx------ 1 me me 64 Dec 31 22:00 4 -> socket:[72]
lrwx------ 1 me me 64 Dec 31 22:00 5 -> socket:[73]
  sl  local_address rem_address   st tx_queue rx_queue tr tm->when retrnsmt   uid  timeout inode
   0: 0100007F:1F90 00000000:0000 0A 00000000:00000000 00:00000000 00000000     0        0 71 1 0 100 0 0 10 0
   1: 0100007F:0016 00000000:0000 0A 00000000:00000000 00:00000000 00000000     0        0 7 1 0 100 0 0 10 0
   2: 0100007F:C001 0100007F:0016 01 00000000:00000000 00:00000000 00000000     0        0 72 1 0 100 0 0 10 0
   0: 00000000000000000000000000000000:0BB8 00000000000000000000000000000000:0000 0A 0:0 00:0 0 0 0 73 1 0
`
	for _, text := range []string{linux, "p41\nf3\nn127.0.0.1:8080\nf4\nn[::1]:8080\np42\nf5\nn*:3000\n"} {
		if got := listeningPorts(text); !slices.Equal(got, []int{3000, 8080}) {
			t.Errorf("got %v from\n%s", got, text)
		}
	}
}
