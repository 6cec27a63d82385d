package shell

import "mvdan.cc/sh/v3/syntax"

// Expansion stands in a [Value] for each part that only the shell can work out.
const Expansion = expansion

// Value returns a word without its quotes.
func Value(word *syntax.Word) string { return partsValue(word.Parts, false) }
