package policy

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"
)

// characterNames has what word processors, chat programs and web pages put into pasted text.
var characterNames = map[rune]string{
	'‐': "hyphen", '‑': "non-breaking hyphen", '‒': "figure dash",
	'–': "en dash", '—': "em dash", '―': "horizontal bar",
	'−': "minus sign", '﹣': "small hyphen-minus", '－': "fullwidth hyphen-minus",
	'‘': "left single quotation mark", '’': "right single quotation mark", '‚': "low single quotation mark",
	'“': "left double quotation mark", '”': "right double quotation mark", '„': "low double quotation mark",
	'«': "left guillemet", '»': "right guillemet",
	0xA0: "no-break space", 0xAD: "soft hyphen", 0x200B: "zero width space",
	0x200C: "zero width non-joiner", 0x200D: "zero width joiner",
	0x200E: "left-to-right mark", 0x200F: "right-to-left mark", 0x202E: "right-to-left override", 0x2060: "word joiner",
	0xFEFF: "byte order mark",
}

func nameOf(r rune) string {
	return fmt.Sprintf("%s U+%04X", cmp.Or(characterNames[r], "character"), r)
}

func isDash(r rune) bool { return r > unicode.MaxASCII && (r == '−' || unicode.Is(unicode.Dash, r)) }

func isQuote(r rune) bool { return r > unicode.MaxASCII && unicode.Is(unicode.Quotation_Mark, r) }

// checkTypography refuses a word that no typed command would hold, so that its rule would silently match nothing.
// A file's name can hold a dash or a foreign quote, but starts with neither.
func checkTypography(word string) error {
	first := []rune(word)[0]
	isFile := first != '-' && !isDash(first) && !isQuote(first) && strings.ContainsFunc(word, func(r rune) bool {
		return r == '/' || r == '.' || r > unicode.MaxASCII && unicode.IsLetter(r)
	})
	for _, r := range word {
		var kind, advice string
		switch {
		case Spell(string(r)) != string(r):
			kind, advice = "an invisible character", "delete it"
		case isDash(r) && !isFile:
			kind, advice = "a typographic dash", `type "-" or "--" instead`
		case isQuote(r) && !isFile, strings.ContainsRune("‘’“”", r):
			kind, advice = "a curly quote", "a rule has plain words, with no quotes"
		default:
			continue
		}
		return fmt.Errorf("the command holds %s, the %s, in %s; %s", kind, nameOf(r), Spell(word), advice)
	}
	return nil
}
