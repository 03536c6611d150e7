// Package display words events and reports for a terminal. What it returns has no character
// by which a server, or another of its clients, could move the cursor or fake a line.
package display

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

// Escape writes what is not printable as Go would, such as \n or \x1b.
func Escape(text string) string {
	var out strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if char := text[:size]; strconv.IsGraphic(r) && utf8.ValidString(char) {
			out.WriteString(char)
		} else {
			out.WriteString(strings.Trim(strconv.Quote(char), `"`))
		}
		text = text[size:]
	}
	return out.String()
}

// word quotes a name unless it is plainly one word.
func word(name string) string {
	if quoted := strconv.Quote(name); name == "" || strings.Contains(name, " ") || quoted != `"`+name+`"` {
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
	for _, r := range compact.String() {
		if strconv.IsGraphic(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String() + "\n", nil
}
