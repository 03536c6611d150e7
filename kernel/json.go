package kernel

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// JSON returns a Value that holds a JSON object or array, as text. A task that holds any other text
// is invalid. JSON reads all of the text, on the caller's goroutine, so that the world's need not.
func JSON(text string) Value { return Value{kind: JSONValue, number: examineJSON(text), text: text} }

// The number of a JSON value is what examineJSON found: how deeply the value nests, 0 if it is empty, or
// one of these faults. A syntax error is jsonBadSyntax less its offset.
const (
	jsonNotText = -1 - iota
	jsonScalar
	jsonBadSyntax
)

// maxJSONDepth is as deep as package json reads.
const maxJSONDepth = 10_000

func examineJSON(text string) float64 {
	const blanks = " \t\r\n"
	if !utf8.ValidString(text) {
		return jsonNotText
	}
	depth := jsonDepth(text)
	if depth > maxJSONDepth {
		return float64(depth)
	}
	if data := []byte(text); !json.Valid(data) {
		syntax := &json.SyntaxError{}
		errors.As(json.Unmarshal(data, new(json.RawMessage)), &syntax)
		return float64(jsonBadSyntax - syntax.Offset)
	}
	if depth == 0 {
		return jsonScalar
	}
	if whole := strings.Trim(text, blanks); strings.TrimLeft(whole[1:len(whole)-1], blanks) == "" {
		return 0
	}
	return float64(depth)
}

func jsonDepth(text string) (deepest int) {
	depth, inString := 0, false
	for i := 0; i < len(text); i++ {
		switch b := text[i]; {
		case b == '"':
			inString = !inString
		case inString && b == '\\':
			i++
		case inString:
		case b == '{' || b == '[':
			depth++
			deepest = max(deepest, depth)
		case b == '}' || b == ']':
			depth--
		}
	}
	return deepest
}

// jsonProblem says what is wrong with a JSON value, if anything. The Problem has no Field.
func jsonProblem(v Value, limits *Limits) *Problem {
	var message string
	switch {
	case v.number > float64(limits.JSONDepth):
		return &Problem{Reason: ReasonLimit, Message: overLimit(fmt.Sprint("has ", int(v.number), " levels"), limits.JSONDepth, "max-json-depth")}
	case v.number >= 0:
		return nil
	case v.number == jsonNotText:
		message = "is not UTF-8 text"
	case v.number == jsonScalar:
		message = "is " + quote(v.text) + "; JSON must be an object or an array, so use flag, number or text"
	default:
		const shownBytes = 24
		read := min(int(jsonBadSyntax-v.number), len(v.text))
		message = fmt.Sprintf("is not JSON: it is malformed or cut short at byte %d, the end of %s", read, quote(v.text[max(read-shownBytes, 0):read]))
	}
	return &Problem{Reason: ReasonInvalid, Message: message}
}

// describeJSON shows a JSON value on one line, and no longer than quote would.
func describeJSON(text string) string {
	if len(text) > quotedBytes || !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Itoa(len(text)) + " bytes of JSON"
	}
	return "json(" + text + ")"
}
