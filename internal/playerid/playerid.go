// Package playerid says what a player's id may be, for those who sign it and those who make names of it.
package playerid

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
)

// MostBytes is the length of the longest id.
const MostBytes = 128

// Check refuses an id that could be mistaken for a pattern, or for a part of another's names.
// Its error is a predicate, such as "is empty".
func Check(id string) error {
	switch {
	case id == "":
		return errors.New("is empty")
	case len(id) > MostBytes:
		return fmt.Errorf("has %d bytes; the limit is %d", len(id), MostBytes)
	// Invalid UTF-8 decodes as the replacement character, in JSON too, where different ids would become one.
	case strings.ContainsFunc(id, func(r rune) bool { return unicode.IsControl(r) || r == unicode.ReplacementChar }):
		return errors.New("is not printable UTF-8 text")
	case strings.ContainsAny(id, "/*{}"):
		return errors.New("has one of / * { }, so it could be mistaken for a pattern")
	}
	return nil
}
