package govalue

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// encodeJSON encodes value by the rules of [json.Marshal].
func encodeJSON(value any) (any, error) {
	text, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	if replacedBadText(text) {
		return nil, errors.New("it holds text that is not valid UTF-8")
	}
	return Unmarshal(text)
}

// replacedBadText reports whether json.Marshal met invalid UTF-8. It writes the escape \ufffd for
// that, and never for the character itself.
func replacedBadText(text []byte) bool {
	escape := []byte(`\ufffd`)
	return bytes.Contains(text, escape) && bytes.Contains(bytes.ReplaceAll(text, []byte(`\\`), nil), escape)
}

// Unmarshal returns JSON text in the form of [Encode].
//
// The kernel compares objects and arrays byte for byte, so they are rewritten as every client writes
// them: compact, with sorted keys, and with only the escapes that JSON requires.
func Unmarshal(text []byte) (any, error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var tree any
	err := decoder.Decode(&tree)
	if err != nil {
		return nil, err
	}
	switch tree := tree.(type) {
	case map[string]any, []any:
		return JSON(appendTree(make([]byte, 0, len(text)), tree)), nil
	case json.Number:
		return toFloat(tree)
	}
	return tree, nil
}

// appendTree recurses at most as deep as encoding/json decodes.
func appendTree(b []byte, tree any) []byte {
	switch tree := tree.(type) {
	case map[string]any:
		b = append(b, '{')
		for i, key := range slices.Sorted(maps.Keys(tree)) {
			if i > 0 {
				b = append(b, ',')
			}
			b = appendTree(append(appendText(b, key), ':'), tree[key])
		}
		return append(b, '}')
	case []any:
		b = append(b, '[')
		for i, item := range tree {
			if i > 0 {
				b = append(b, ',')
			}
			b = appendTree(b, item)
		}
		return append(b, ']')
	case string:
		return appendText(b, tree)
	case json.Number:
		if tree == "-0" {
			tree = "0"
		}
		return append(b, tree...)
	case bool:
		return strconv.AppendBool(b, tree)
	}
	return append(b, "null"...)
}

func appendText(b []byte, text string) []byte {
	b = append(b, '"')
	for _, c := range []byte(text) {
		switch short := strings.IndexByte("\"\\\b\f\n\r\t", c); {
		case short >= 0:
			b = append(b, '\\', `"\bfnrt`[short])
		case c < ' ':
			b = fmt.Appendf(b, `\u%04x`, c)
		default:
			b = append(b, c)
		}
	}
	return append(b, '"')
}
