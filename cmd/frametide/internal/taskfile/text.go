package taskfile

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var lineEnds = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n")

// readText returns UTF-8 with no byte-order mark, whose lines end in \n.
func readText(r io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(r, mostBytes+1))
	if err != nil {
		return "", err
	}
	if len(data) > mostBytes {
		return "", fmt.Errorf("it is over %d MiB, which is too large", mostBytes>>20)
	}
	// Windows PowerShell's > writes UTF-16. UTF-8 goes around this, which would hide its bad bytes.
	if data = bytes.TrimPrefix(data, []byte("\ufeff")); bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff")) {
		if data, _, err = transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), data); err != nil {
			return "", err
		}
	}
	text := lineEnds.Replace(strings.TrimSuffix(string(data), "\x1a"))
	for i, r := range text {
		if r == 0 || r == utf8.RuneError && !strings.HasPrefix(text[i:], "\ufffd") {
			return "", mistake(lineAt(text, i), "this is not UTF-8 text; save the file as UTF-8")
		}
	}
	return fenced.ReplaceAllString(text, "$1\n$2"), nil
}

// fenced matches a block that was copied from Markdown with its fences.
var fenced = regexp.MustCompile("(?s)^(\\s*)```\\w* *\n(.*\n) *```\\s*$")

func lineAt(text string, offset int) int { return 1 + strings.Count(text[:offset], "\n") }
