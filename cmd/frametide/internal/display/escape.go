// Package display words events and reports for a terminal. What it returns has no character
// by which a server, or another of its clients, could move the cursor or fake a line.
package display

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/frametide/frametide/cmd/frametide/internal/visible"
)

// Escape writes what is not printable as Go would, such as \n or \x1b.
func Escape(text string) string {
	var out strings.Builder
	for piece, safe := range visible.Pieces(text) {
		if !safe {
			piece = strings.Trim(strconv.QuoteToASCII(piece), `"`)
		}
		out.WriteString(piece)
	}
	return out.String()
}

var unicodeEscape = regexp.MustCompile(`\\(\\|u[[:xdigit:]]{4}|U[[:xdigit:]]{8})`)

// restore undoes the escapes that Go's quoting gives to the parts of emoji, and to the characters for which also
// returns true. Escape must follow it, to judge each by its neighbours.
func restore(text string, also func(rune) bool) string {
	return unicodeEscape.ReplaceAllStringFunc(text, func(escape string) string {
		const firstEmoji = 0x1f000
		r, _, _, err := strconv.UnquoteChar(escape, '"')
		if err == nil && (visible.IsJoiner(r) || r >= firstEmoji || also(r)) {
			return string(r)
		}
		return escape
	})
}

// Message is Escape for a text that may have names in Go's quotes. A no-break space stays escaped there, since it may be the mistake.
func Message(text string) string {
	return Escape(restore(text, func(r rune) bool { return r == '\u3000' }))
}

// Quote is strconv.Quote, but escapes no more than Escape does.
func Quote(text string) string {
	return Escape(restore(strconv.Quote(text), func(r rune) bool { return r >= utf8.RuneSelf }))
}

// word quotes a name unless it is plainly one word.
func word(name string) string {
	if quoted := Message(strconv.Quote(name)); name == "" || strings.ContainsFunc(name, unicode.IsSpace) || quoted != `"`+name+`"` {
		return quoted
	}
	return name
}

// JSON returns a message as one line of protobuf's JSON.
func JSON(message proto.Message) (string, error) {
	spaced, err := protojson.Marshal(message)
	if err != nil {
		return "", err
	}
	return JSONLine(spaced) // protojson varies its spacing on purpose.
}

// JSONLine returns JSON as one compact line.
func JSONLine(spaced []byte) (string, error) {
	var compact bytes.Buffer
	if err := json.Compact(&compact, spaced); err != nil {
		return "", err
	}
	// JSON leaves DEL, the C1 controls and the marks that reverse text as they are.
	var out strings.Builder
	for piece, safe := range visible.Pieces(compact.String()) {
		if safe {
			out.WriteString(piece)
			continue
		}
		for _, unit := range utf16.Encode([]rune(piece)) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String() + "\n", nil
}
