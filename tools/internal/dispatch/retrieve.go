package dispatch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"
)

var retrieveTools = define(Spec{
	Name: "retrieve_tools", Tier: Readonly, Core: true, Idempotent: true,
	Description: "Find tools by what they do, also ones not listed, with their schemas. " +
		"Call those by name or in a batch.",
}, retrieve)

type retrieveInput struct {
	Query              string `json:"query" required:"true" max:"1000"`
	Limit              int    `json:"limit" default:"5" min:"1"`
	ReadOnlyOnly       bool   `json:"read_only_only"`
	ExcludeDestructive bool   `json:"exclude_destructive"`
	ExcludeOpenWorld   bool   `json:"exclude_open_world"`
}

type retrieveResult struct {
	Tools             []retrievedTool      `json:"tools"`
	Total             int                  `json:"total" doc:"Matches that passed the filters, before limit"`
	FilterDiagnostics *retrieveDiagnostics `json:"filter_diagnostics,omitempty"`
}

type retrievedTool struct {
	Name        string          `json:"name"`
	Tier        string          `json:"tier"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"input_schema"`
	Annotations Annotations     `json:"annotations"`
}

type retrieveDiagnostics struct {
	MatchedBeforeFilters int            `json:"matched_before_filters"`
	OmittedTotal         int            `json:"omitted_total"`
	OmittedByFilter      map[string]int `json:"omitted_by_filter" doc:"Each tool counts once, under the first cause that applies"`
	Suggestion           string         `json:"suggestion"`
}

const withheldByTier = "safety_tier"

func retrieve(_ context.Context, c *call, in retrieveInput) (retrieveResult, error) {
	var out retrieveResult
	if len(searchTerms(in.Query)) == 0 {
		return out, errors.New(`query has no words to search for: say what the tool should do, such as "resize a pane"`)
	}
	config := c.client.service.config
	matches := rankTools(c.client.service.tools, in.Query)
	for _, t := range matches {
		if cause := in.withholds(t, config.Safety); cause != "" {
			if out.FilterDiagnostics == nil {
				out.FilterDiagnostics = &retrieveDiagnostics{
					MatchedBeforeFilters: len(matches), OmittedByFilter: map[string]int{},
					Suggestion: retrieveSuggestion(cause, t, config.Safety),
				}
			}
			out.FilterDiagnostics.OmittedTotal++
			out.FilterDiagnostics.OmittedByFilter[cause]++
			continue
		}
		if out.Total++; out.Total <= in.Limit {
			out.Tools = append(out.Tools, retrievedTool{
				Name: t.Name, Tier: t.Tier.String(), Description: t.Description,
				InputSchema: t.inputSchema(config.Live.Hosts), Annotations: t.annotations(),
			})
		}
	}
	return out, nil
}

// withholds names what keeps t from the caller, if anything does. The tier comes first, because
// dropping a filter would not help.
func (in retrieveInput) withholds(t *Tool, safety Tier) string {
	switch hints := t.annotations(); {
	case !safety.allows(t.Tier):
		return withheldByTier
	case in.ReadOnlyOnly && !hints.ReadOnly:
		return "read_only_only"
	case in.ExcludeDestructive && hints.Destructive:
		return "exclude_destructive"
	case in.ExcludeOpenWorld && hints.OpenWorld:
		return "exclude_open_world"
	}
	return ""
}

// retrieveSuggestion says how to reach best, the most relevant tool that was withheld.
func retrieveSuggestion(cause string, best *Tool, safety Tier) string {
	if cause == withheldByTier {
		return fmt.Sprintf("the best withheld match needs the %s tier and %s is in force; "+
			"only the operator can change --safety",
			best.Tier, safety)
	}
	return fmt.Sprintf("repeat without %s to see the best withheld match", cause)
}

// rankTools returns the tools that match query, the most relevant first. A word counts for more in a
// name than in a description, and for more the fewer tools have it.
func rankTools(tools []*Tool, query string) []*Tool {
	const nameWeight, exactNameScore, weakestShare = 3, 1000, 0.25
	names, descriptions := make([][]string, len(tools)), make([][]string, len(tools))
	for i, t := range tools {
		names[i], descriptions[i] = searchTerms(t.Name), searchTerms(t.Description)
	}
	scores := make(map[*Tool]float64)
	for _, term := range searchTerms(query) {
		weights := make(map[*Tool]float64)
		for i, t := range tools {
			if slices.Contains(names[i], term) {
				weights[t] = nameWeight + 1/float64(len(names[i]))
			} else if slices.Contains(descriptions[i], term) {
				weights[t] = 1
			}
		}
		for t, weight := range weights {
			scores[t] += weight * math.Log(1+float64(len(tools))/float64(len(weights)))
		}
	}
	best := 0.0
	for _, score := range scores {
		best = max(best, score)
	}
	var ranked []*Tool
	for _, t := range tools {
		if t.Name == strings.TrimSpace(query) {
			scores[t] = exactNameScore
		}
		if scores[t] > best*weakestShare {
			ranked = append(ranked, t)
		}
	}
	slices.SortStableFunc(ranked, func(a, b *Tool) int { return cmp.Compare(scores[b], scores[a]) })
	return ranked
}

var (
	fillerWords = strings.Fields("a an and by for from how i in is it its me my of on " +
		"or that the this to tmux what with")

	// searchSynonyms maps the words that agents use to the ones in the tools' names.
	searchSynonyms = map[string]string{
		"new": "create", "make": "create", "open": "create", "destroy": "kill", "terminate": "kill", "remove": "kill",
		"delete": "kill", "close": "kill", "execute": "run", "exec": "run", "type": "send", "press": "send",
		"read": "capture", "tail": "capture", "find": "search", "grep": "search", "get": "show", "env": "environment",
		"focus": "select", "switch": "select", "tab": "window", "clipboard": "buffer", "setting": "option",
		"launch": "start", "restart": "respawn", "screenshot": "snapshot", "abort": "interrupt", "cancel": "interrupt",
	}
)

// searchTerms returns the distinct stems of the words in text.
func searchTerms(text string) []string {
	var terms []string
	separates := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), separates) {
		if slices.Contains(fillerWords, word) {
			continue
		}
		stem := wordStem(word)
		synonym := cmp.Or(searchSynonyms[word], searchSynonyms[stem], searchSynonyms[stem+"e"], word)
		if term := wordStem(synonym); !slices.Contains(terms, term) {
			terms = append(terms, term)
		}
	}
	return terms
}

// wordStem makes resize, resizes, resized and resizing one word.
func wordStem(word string) string {
	const shortestStem = 3
	for _, suffix := range []string{"s", "ing", "ed", "e"} {
		if stem, ok := strings.CutSuffix(word, suffix); ok && len(stem) >= shortestStem {
			word = stem
		}
	}
	if n := len(word); n > shortestStem && word[n-1] == word[n-2] {
		return word[:n-1]
	}
	return word
}
