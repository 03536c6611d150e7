package display

import (
	"strconv"
	"strings"
	"testing"
)

func TestOnlyWhatHidesOrActsIsEscaped(t *testing.T) {
	const scotland = "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f"
	printers := map[string]func(string) string{
		"Escape": Escape, "Quote": Quote, "word": word,
		"Message": func(text string) string { return Message(strconv.Quote(text)) },
		"JSONLine": func(text string) string {
			line, err := JSONLine([]byte(`"` + text + `"`))
			if err != nil {
				t.Fatal(err)
			}
			return line
		},
	}
	for name, format := range printers {
		for _, text := range []string{"👨\u200d👩\u200d👧", "🏳\ufe0f\u200d🌈", "👩🏽\u200d🚀", "🙂\u200d↔\ufe0f", scotland, "\U0001fae9", "می\u200cخواهم", "ශ්\u200dරී", "あ\u3000い", "1\ufe0f\u20e3", "❤\ufe0f"} {
			if got := format(text); !strings.Contains(got, text) {
				t.Errorf("%s(%+q) is %s", name, text, got)
			}
		}
		for _, text := range []string{"a\u200db", "👩\u200d", "👩\u200d\u200d🚀", "a\u202eb", "\u2066", "\u200f", "\u200b", "\u009b", "\u2028", "a\U000e0067", "a\u3164", "a\ufe0f", "🏴\U000e0067"} {
			if got := format(text); strings.Contains(got, text) || !strings.Contains(got, `\`) {
				t.Errorf("%s(%+q) is %+q", name, text, got)
			}
		}
	}
	if got := Quote(`👩\u200d🚀`); got != `"👩\\u200d🚀"` {
		t.Errorf("a backslash in a text gave %s", got)
	}
}
