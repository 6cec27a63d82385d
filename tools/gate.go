package tools

import (
	"fmt"
	"strings"
)

// Tier says how much a tool may change. The zero Tier is invalid: it allows nothing and nothing allows it.
type Tier int

// The tiers, weakest first.
const (
	Readonly Tier = iota + 1
	Mutating
	Destructive
)

var tierNames = []string{"readonly", "mutating", "destructive"}

func (t Tier) valid() bool { return t >= Readonly && t <= Destructive }

func (t Tier) allows(needed Tier) bool { return t.valid() && needed.valid() && needed <= t }

// String returns the tier's name.
func (t Tier) String() string {
	if !t.valid() {
		return "invalid"
	}
	return tierNames[t-Readonly]
}

// UnmarshalText reads a tier's name.
func (t *Tier) UnmarshalText(text []byte) error {
	for i, name := range tierNames {
		if name == string(text) {
			*t = Readonly + Tier(i)
			return nil
		}
	}
	return fmt.Errorf("%q is not one of %s", text, strings.Join(tierNames, ", "))
}

// admit is the safety gate, which every call passes before its arguments are read. batch is the
// tool of which the call is a row, or nil. It returns nil or the refusal.
func (s *Service) admit(t *tool, name string, batch *tool) *Result {
	switch {
	case t == nil:
		hint := didYouMean(name, s.allowedNames())
		if hint == "" {
			hint = "; retrieve_tools finds tools by what they do"
		}
		return failure(OutcomeUnknownTool, "unknown tool %.100q%s", name, hint)
	case !s.config.Safety.allows(t.tier):
		return failure(OutcomeDenied,
			"%s needs the %s tier, but the tier in force is %s. Only the operator can change that, by starting panewire with --safety %s (or PANEWIRE_SAFETY, LIBTMUX_SAFETY)",
			t.name, t.tier, s.config.Safety, t.tier)
	case batch != nil && t.isBatch():
		return failure(OutcomeDenied, "batches do not nest: put the rows of %s in this batch", t.name)
	case batch != nil && !batch.tier.allows(t.tier):
		return failure(OutcomeDenied, "%s needs the %s tier, but %s runs only up to %s: call it directly or through %s",
			t.name, t.tier, batch.name, batch.tier, batchName(t.tier))
	}
	return nil
}

func (s *Service) allowedNames() []string {
	var names []string
	for _, t := range s.tools {
		if s.config.Safety.allows(t.tier) {
			names = append(names, t.name)
		}
	}
	return names
}
