package taskfile

import (
	"fmt"
	"strings"
	"testing"
)

func TestWhatHardlyAnyoneMeansIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"check: ! ready":                                   "negate: true",
		"name: é\u2028check: &a ! ready":                   `takes "!" for a tag`,
		"[done: é, check: ! ready]":                        `takes "!" for a tag`,
		"watch: !present/":                                 `takes "!present/" for a tag`,
		"done: {a: [!important news]}":                     `takes "!important" for a tag`,
		"check: !!ready":                                   "for a tag",
		"watch: *":                                         "write a prefix with no star",
		"done: 76561198000000001":                          "would be rounded to 76561198000000000",
		`{"done": {"number": "-9007199254740993"}}`:        "would be rounded",
		"check: {variable: a, at_least: 0x20000000000001}": "would be rounded",
		"done: [1e-400]":                                   "would be 0",
		"wait_until: score >= 10":                          "write {variable: score, at_least: 10}",
		"wait_until: hp < 3":                               "write {variable: hp, at_most: 2}",
		"wait_until: hp > 0.5":                             "write {variable: hp, at_least: 0.5}, which also holds at the bound",
		"{\"done\": 1}\n{\"done\": NaN}":                   "line 2: a number must be finite",
		"add: {variable: v, amount: null}":                 "add has no amount",
		"check: a!=b":                                      "write {variable: a, equal_to: b, negate: true}",
		"check: not ready":                                 "write {variable: ready, negate: true}",
		"check: a && b":                                    "under when_all",
		"wait_until: door // note":                         `write "door"`,
		"emit: tick;":                                      `write "tick"`,
		"wait_until: “door”":                               `write "door"`,
		"call: dig\u00a0":                                  `no-break space; write "dig"`,
		"{done, scope: a\u200db}":                          `invisible character; write "ab"`,
		"cancel: {key: \u202eab}":                          "invisible character",
		"watch: players/*":                                 `write "players/"`,
		"inspect: pl.*":                                    `write "pl"`,
		"listen: chat/te*":                                 `write "chat/"`,
		"inject: {kind: call, prefix: d*}":                 `write "d"`,
		"add: {variable: v}":                               "add has no amount",
		"check:\n  variable: a\n  equal_to: >5":            `takes ">5" for the start of a block`,
		"set:\n  variable: a\n  value: #ff0000":            `"#ff0000" begins a comment`,
		"wait_until: a => 10":                              "write {variable: a, at_least: 10}",
		"check: a <> b":                                    "write {variable: a, equal_to: b, negate: true}",
		"wait_until: door# note":                           `write "door"`,
		"wait_until: door/* note */":                       `write "door"`,
		"get: door\u3164":                                  `invisible character; write "door"`,
		"get: do\u034for\ufe0f":                            `invisible character; write "door"`,
		"get: door\u2800":                                  `invisible character; write "door"`,
		"get: 「door」":                                      `write "door"`,
	} {
		if _, err := Read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", text, err, want)
		}
	}
}

func TestWhatCouldBeMeantIsWarnedOf(t *testing.T) {
	for text, want := range map[string]string{
		`watch: "players/*"`:                   `write "players/"`,
		`check: '!ready'`:                      "negate: true",
		"check: x=3":                           "equal_to: 3",
		"get: players/*":                       "not as a pattern",
		"listen: chat/#":                       `write "chat/"`,
		"call: dig(1)":                         "not as an expression",
		"get: $NAME":                           "placeholder",
		"wait_changed: a, b":                   "separators included",
		"get: a–b":                             `write "a-b"`,
		"get: sсore":                           "mixes alphabets",
		"get: cafe\u0301":                      "an accent apart",
		"done: we are #1":                      `"#1" begins a comment, so the text is "we are"`,
		"- emit: chat #general\n- done":        `"#general" begins a comment`,
		"done: &more text":                     `"&more" for an anchor`,
		"done: 5 // five":                      "is text",
		"done: [“a”]":                          "curly quotes",
		"done: 1,000":                          "is read as text",
		"done: −5":                             "is read as text",
		"done: 1e999":                          "is read as text",
		"done: true;":                          "is read as text",
		"done: {code: 007}":                    "is read as the number 7",
		"done: 76561198000000000":              "equals its neighbours",
		"done: 0.12345678901234567890123":      "is rounded to 0.12345678901234568",
		`{"add": {"variable": "v"}}`:           "add has no amount",
		"set: {variable: v}":                   `"v" is removed`,
		"check: {variable: v, equal_to: null}": "null leaves the test out",
		"edit: [{min: [1, 2, 3]}]":             "fills with air",
		"raycast: {from: [1, 2, 3]}":           "ends at the origin",
		"repeat: {every: 1s, count: 0}":        "without end",
		"if_else: {condition: a}":              "does nothing",
		"inject: {kind: call}":                 "does nothing",
		"done: #ff0000":                        "nothing follows the colon",
		"watch: >":                             "block of text, which is empty",
		"get: door”":                           `write "door"`,
		"check: score -ge 10":                  "not as an expression",
		"check: ~ready":                        "not as an expression",
		"listen: chat|trade":                   "separators included",
		"watch: pos/,bag/":                     "separators included",
		"wait_changed: players/":               "ends in a slash",
		"get: players//hp":                     "two slashes",
		"get: pos/{player}":                    "only a world's rules",
		"get: pos/[0-9]":                       "not as a pattern",
		"emit: chat hello":                     "a value goes in a field",
		"watch: pos/ bag/":                     "separators included",
		`done: "C:\temp"`:                      "use single quotes",
		"done: off":                            "counts as true",
		"done: {a: None}":                      "counts as true",
		"done: <5":                             "not as an expression",
		"done: score + 1":                      "not as an expression",
		"done: $NAME":                          "placeholder",
		"done: open\u200b":                     "invisible character",
		"done: {x\u200b: 1}":                   "invisible character",
	} {
		if file, err := Read(strings.NewReader(text)); err != nil {
			t.Errorf("%q: %v", text, err)
		} else if len(file.Warnings) != 1 || !strings.Contains(file.Warnings[0].Problem, want) {
			t.Errorf("%q gave %v, want %q", text, file.Warnings, want)
		}
	}
}

func TestOrdinaryTextGetsNoWarning(t *testing.T) {
	for _, text := range []string{
		"wait_until: door/open # a note", "delay: 1s #note", "done: 5 #note", "watch: !!str a*", "watch: ''", "done: '007'", "done: '! &a #b'", "done: hello!",
		"get: игрок/Ann_2", "get: 👩‍🚀", "get: می\u200cخواهم", "get: 玩家（一）", "get: café-au-lait", "get: front door", "get: pos/-3,4", "get: ready?", "get: a@b.c",
		"done: 9007199254740992", "done: 0.30000000000000004", "done: 1e23", "done: 0", "done: {id: 76561198000000001}", "done: https://example.com/#a",
		"[done: &a x, done: *a]", "set: {variable: v, value: null}", "add: {variable: v, amount: 0}", "{name: a >= b, fail: not ready}", "done: 12:30",
		"get: bag/auth0|123", "get: https://example.com/a", "watch: pos/", "done: 'off'", "done: none", "done: 2024-01-02", "done: $5", "next_frame: #note",
		"done: |\n  two\n  lines", `{"repeat": {"every": "1s", "count": 0}}`, `{"edit": {"fills": [{}]}}`, "sequence: #note\n  - done",
	} {
		if file, err := Read(strings.NewReader(text)); err != nil {
			t.Errorf("%q: %v", text, err)
		} else if len(file.Warnings) > 0 {
			t.Errorf("%q gave %v", text, file.Warnings)
		}
	}
}

func TestWarningsAreBounded(t *testing.T) {
	var text []byte
	for i := range 100 {
		text = fmt.Appendf(text, "- done: 0%d\n", i)
	}
	if file, err := Read(strings.NewReader(string(text))); err != nil || len(file.Warnings) != mostWarnings {
		t.Errorf("got %v, %v", file, err)
	}
}
