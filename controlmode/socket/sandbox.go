package socket

import (
	"strings"

	"github.com/panewire/panewire/controlmode/fault"
)

// SandboxAdvice is the cure for a Unix socket that is denied whatever its permissions.
const SandboxAdvice = "A sandbox around this command denies Unix sockets, and panewire cannot work without them. " +
	"Use its MCP tools, which hosts start outside the sandbox (`panewire install HOST` adds them), " +
	"or ask to run this command outside the sandbox"

// Sandboxed returns an error if what tmux complains of is a sandbox's doing. Wrong permissions read differently.
func Sandboxed(complaint string) error {
	complaint = strings.TrimSpace(complaint)
	doing, cause, _ := strings.Cut(complaint, " /")
	switch denied := strings.HasSuffix(cause, "(Operation not permitted)"); {
	case denied && (doing == "error connecting to" || doing == "error creating"):
		return fault.Unreachable("%s. %s", complaint, SandboxAdvice)
	case doing == "couldn't create directory" && (denied || strings.HasSuffix(cause, "(Read-only file system)")):
		return fault.Unreachable("%s. If this command runs in a sandbox, use panewire's MCP tools or ask to run it "+
			"outside; otherwise set TMUX_TMPDIR to a directory that can be written", complaint)
	}
	return nil
}
