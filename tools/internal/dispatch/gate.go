package dispatch

import (
	"fmt"
	"strings"

	"github.com/panewire/panewire/tools/internal/nearmiss"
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

// UnmarshalText reads a tier's name, in any case and also as read-only.
func (t *Tier) UnmarshalText(text []byte) error {
	for i, name := range tierNames {
		if strings.EqualFold(name, strings.NewReplacer("-", "", "_", "").Replace(string(text))) {
			*t = Readonly + Tier(i)
			return nil
		}
	}
	return fmt.Errorf("%q is not one of %s", text, strings.Join(tierNames, ", "))
}

// admit is the safety gate, which every call passes before its arguments are read. It returns nil or the refusal.
func (c *call) admit() *Result {
	s, t, name := c.client.service, c.tool, c.request.Tool
	var batch *Tool
	if c.parent != nil {
		batch = c.parent.tool
	}
	switch {
	case t == nil:
		hint := nearmiss.Hint(name, s.allowedNames())
		if hint == "" {
			hint = "; retrieve_tools finds tools by what they do"
		}
		return failure(OutcomeUnknownTool, "unknown tool %.100q%s", name, hint)
	case !s.config.Safety.allows(t.Tier):
		return failure(OutcomeDenied,
			"%s needs the %s tier, but the tier in force is %s. Only the operator can change that, "+
				"by starting panewire with --safety %s (or PANEWIRE_SAFETY, LIBTMUX_SAFETY)",
			t.Name, t.Tier, s.config.Safety, t.Tier)
	case batch != nil && t.isBatch():
		return failure(OutcomeDenied, "batches do not nest: put the rows of %s in this batch", t.Name)
	case batch != nil && !batch.Tier.allows(t.Tier):
		return failure(OutcomeDenied, "%s needs the %s tier, but %s runs only up to %s: call it directly or through %s",
			t.Name, t.Tier, batch.Name, batch.Tier, batchName(t.Tier))
	}
	return nil
}

func (s *Service) allowedNames() []string {
	var names []string
	for _, t := range s.tools {
		if s.config.Safety.allows(t.Tier) {
			names = append(names, t.Name)
		}
	}
	return names
}
