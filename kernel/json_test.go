package kernel_test

import (
	"strings"
	"testing"

	k "github.com/frametide/frametide/kernel"
)

func nestedArrays(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

func TestBadJSONFailsWithItsPath(t *testing.T) {
	_, c := alone(t, k.Config{})
	for text, want := range map[string]string{
		nestedArrays(64): "",
		`["` + nestedArrays(99) + `\"[[", "\\", [[]]]`: "",
		`{"a": 1,}`:                            `INVALID is not JSON: it is malformed or cut short at byte 9, the end of "{\"a\": 1,}"`,
		`[1`:                                   `INVALID is not JSON: it is malformed or cut short at byte 2, the end of "[1"`,
		``:                                     `INVALID is not JSON: it is malformed or cut short at byte 0, the end of ""`,
		`[NaN]`:                                `INVALID is not JSON: it is malformed or cut short at byte 2, the end of "[N"`,
		`"[]"`:                                 `INVALID is "\"[]\""; JSON must be an object or an array, so use flag, number or text`,
		"[\"\xff\"]":                           `INVALID is not UTF-8 text`,
		nestedArrays(65):                       `LIMIT has 65 levels; the limit is 64 (max-json-depth)`,
		nestedArrays(20_000):                   `LIMIT has 20000 levels; the limit is 64 (max-json-depth)`,
		"[" + strings.Repeat(" ", 1<<16) + "]": `LIMIT has 65538 bytes; the limit is 65536 (max-value-bytes)`,
	} {
		got := c.run(k.Sequence(k.Emit("t", k.JSON(text))))
		if want = strings.Replace(want, " ", " sequence.tasks[0].emit.value: ", 1); got.Message != "" || want != "" {
			wantLines(t, []string{got.Reason.String() + " " + got.Message}, []string{want})
		}
	}
}

func TestJSONIsDescribedOnOneShortLine(t *testing.T) {
	for text, want := range map[string]string{`{"a":1}`: `json({"a":1})`, "[\n]": "3 bytes of JSON", nestedArrays(33): "66 bytes of JSON"} {
		if v := k.JSON(text); v.String() != want || v.Text() != text || v.Number() != 0 || v.Flag() {
			t.Errorf("%q is described as %q, want %q", text, v, want)
		}
	}
}
