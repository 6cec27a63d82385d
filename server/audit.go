package server

import (
	"github.com/rs/zerolog"

	"github.com/panewire/panewire/tools"
)

// Audit records every call, denial and batch row in log, until stop. A record has the outcome but
// neither the answer nor the error, which can quote what was typed.
func Audit(service *tools.Service, log zerolog.Logger) (stop func()) {
	return service.Observe(func(e tools.CallEvent) {
		if e.Phase != tools.PhaseEnd {
			return
		}
		record := log.Log().Uint64("call", e.ID)
		if e.Batch != 0 {
			record.Uint64("batch", e.Batch)
		}
		if e.Ruling.Decision != "" {
			record.Any("policy", e.Ruling)
		}
		if f := e.Finding; f.CommandID != "" {
			record.Str("command_id", f.CommandID).Str("command_outcome", f.Outcome)
		}
		if status := e.Finding.ExitStatus; status != nil {
			record.Int("exit_status", *status)
		}
		record.Str("client", e.Client).Uint64("client_id", e.ClientID).Str("tool", e.Tool).
			Str("outcome", string(e.Result.Outcome)).Float64("duration_ms", float64(e.Duration.Microseconds())/1e3).
			RawJSON("arguments", e.AuditArguments()).Send()
	})
}
