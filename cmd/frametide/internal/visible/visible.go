// Package visible tells the characters that a reader sees from those that hide, or that act on a terminal.
package visible

import (
	"iter"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Pieces yields a text's characters, each with whether it is safe to print. A joiner is safe only where it
// shapes its neighbours, and tag characters only in a flag, which comes as one piece.
func Pieces(text string) iter.Seq2[string, bool] {
	return func(yield func(string, bool) bool) {
		var previous rune
		for rest := text; rest != ""; {
			r, size := utf8.DecodeRuneInString(rest)
			safe := isGraphic(r) && (r != utf8.RuneError || size > 1)
			switch {
			case r == blackFlag:
				size = max(size, len(regionalFlag.FindString(rest)))
			case unicode.Is(unicode.Variation_Selector, r):
				safe = previous >= utf8.RuneSelf || strings.ContainsRune(keycaps, previous)
			case IsJoiner(r):
				next, _ := utf8.DecodeRuneInString(rest[size:])
				safe = isShaped(previous) || isEmoji(previous) && isEmoji(next) && next != utf8.RuneError
			}
			if !yield(rest[:size], safe) {
				return
			}
			previous, rest = r, rest[size:]
		}
	}
}

// IsJoiner reports whether r is the zero-width joiner or non-joiner, or Mongolian's vowel separator.
func IsJoiner(r rune) bool { return r == '\u200d' || r == '\u200c' || r == '\u180e' }

const (
	blackFlag = '\U0001f3f4'
	// keycaps are the only ASCII characters that a variation selector changes.
	keycaps = "0123456789#*"
)

// regionalFlag matches the flag of a region such as Scotland, whose code is spelled in tag characters.
var regionalFlag = regexp.MustCompile(`^\x{1f3f4}[\x{e0030}-\x{e0039}\x{e0061}-\x{e007a}]{3,7}\x{e007f}`)

func isGraphic(r rune) bool {
	// Unicode files some characters that show nothing as letters or marks, such as the Hangul filler.
	if unicode.Is(unicode.Other_Default_Ignorable_Code_Point, r) {
		return false
	}
	return strconv.IsGraphic(r) || isPictograph(r) || unicode.Is(unicode.Prepended_Concatenation_Mark, r)
}

// isPictograph covers the blocks that are kept for emoji, and so those that are newer than Go's tables.
func isPictograph(r rune) bool { return r >= 0x1f000 && r <= 0x1faff }

func isEmoji(r rune) bool {
	const emojiStyle = '\ufe0f'
	return isPictograph(r) || r == emojiStyle || r >= utf8.RuneSelf && unicode.In(r, unicode.So, unicode.Sm)
}

// isShaped reports whether r may be of a script that is spelled with joiners, as Persian and Sinhala are.
func isShaped(r rune) bool {
	return unicode.In(r, unicode.L, unicode.M) && !unicode.In(r, unicode.Latin, unicode.Greek, unicode.Cyrillic, unicode.Han, unicode.Variation_Selector)
}
