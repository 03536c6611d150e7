package taskfile

import (
	"io"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

func TestSettingsAsPeopleWriteThem(t *testing.T) {
	const block = "allowed:\n- 007\n- 76561198000000001\n- no\nread:\n- * # all\nwrite:\n- pos/{player}\n"
	for _, c := range []struct {
		read  func(io.Reader) (*Settings, error)
		want  string
		texts []string
	}{
		{ReadRules, `players {allowed: ["007", "76561198000000001", "no"] read: "*" write: "pos/{player}"}`, []string{
			block, "---\n" + block + "---\n", inUTF16(strings.ReplaceAll(block, "\n", "\r\n"), false),
			"allowed: [007, 76561198000000001, no]\nread: [*]\nwrite: [pos/{player}]",
			"Players: {allowed: [007, 76561198000000001, 'no'], read: *, write: pos/{player}}",
			`{"allowed": ["007", 76561198000000001, "no",], "read": ["*"], "write": ["pos/{player}"]} // rules`,
			`{"players": {"allowed": [007, 76561198000000001, "no"], "read": "*", "write": "pos/{player}"}}`,
		}},
		{ReadRules, `players {read: ["a/{player}/", "b"] write: ["a/{player}/", "b"] call: "b"}`, []string{"read: &own [a/{player}/, &b b]\nwrite: *own\ncall: [*b]"}},
		{ReadRules, `players {}`, []string{"{}", "players: {}"}},
		{ReadMaterials, `materials {id: 9 name: "1.10" color: 0xaabbcc88}`, []string{
			`[{id: 9, name: 1.10, color: "#aabbcc88"}]`, "[{id: 9, name: 1.10, color: #AABBCC88}]", "materials:\n- id: 9\n  name: 1.10\n  color: #abc8 # glass",
			"- {id: 9, name: 1.10, color: 0xaabbcc88}", "- {id: 9, name: 1.10, color: aabbcc88}", `[{"id": 9, "name": "1.10", "color": 2864434312}]`,
		}},
		{ReadMaterials, `materials {color: 0x00ff00ff}`, []string{"- color: #00ff00", "- color: 0x00ff00", "- color: '#0f0'", `[{"color": 16711935}]`}},
	} {
		want := &pb.WorldConfig{}
		if err := prototext.Unmarshal([]byte(c.want), want); err != nil {
			t.Fatal(err)
		}
		for _, text := range c.texts {
			got, err := c.read(strings.NewReader(text))
			if err != nil {
				t.Errorf("%q: %v", text, err)
			} else if !proto.Equal(got.Config, want) {
				t.Errorf("%q gave %v, want %v", text, got.Config, want)
			}
		}
	}
}

func TestMistakesInSettingsAreNamedByLine(t *testing.T) {
	check := func(read func(io.Reader) (*Settings, error), mistakes map[string]string) {
		for text, want := range mistakes {
			if _, err := read(strings.NewReader(text)); err == nil || !strings.HasPrefix(err.Error(), want) {
				t.Errorf("%q gave %v, want %s", text, err, want)
			}
		}
	}
	check(ReadRules, map[string]string{
		"# nothing":                        "line 1: there are no rules",
		"players: null":                    "line 1: there are no rules",
		"edit: true\n---\nread: [a]":       "line 3: a second document",
		"edit: true\nmax_player: 4":        `line 2: players has no field "max_player"; did you mean max_players?`,
		"edit: true\nallowd: [ann]":        `line 2: players has no field "allowd"; did you mean allowed?`,
		"edit: true\nallowed:":             "line 2: allowed takes a list",
		"allowed: ann, bob":                "line 1: allowed takes a list",
		"read: true":                       "line 1: read takes a list",
		"read:\n- pos/,\n- bag/":           `line 2: "pos/," looks like more than one item`,
		"read:\n- pos/\n  - bag/":          `line 2: "pos/ - bag/" looks like more than one item`,
		"read: [“pos/”]":                   `line 1: "“pos/”" begins with a curly quote`,
		"allowed: [7.65612E+16]":           "line 1: 7.65612E+16 is an id that a spreadsheet has rounded",
		`{"world": "w", "config": {}}`:     `line 1: players has no field "world"; give only the rules`,
		"read: [pos/{player}]\n\tedit: no": "line 2: it is indented with a tab",
	})
	check(ReadMaterials, map[string]string{
		"[]":                      "line 1: there is no material",
		"id: 1":                   "line 1: materials takes a list",
		"- id: 1\n  colour: #fff": `line 2: an item of materials has no field "colour"; did you mean color?`,
		"- id: 1\n  color: red":   `line 2: color: "red" is not a colour`,
		"- color: #aabbc":         `line 1: color: "#aabbc" is not a colour`,
		"- color: 112233":         `line 1: color: 112233 may be hexadecimal or decimal; write "#112233"`,
		"- color:":                "line 1: color needs a colour",
	})
}

func TestAnAllowedIDIsDoubtedOnlyAsAnID(t *testing.T) {
	for id, want := range map[string]string{
		"auth0|123":       "",
		"ann@example.com": "",
		"twitter|ann":     "",
		"ann+1":           "",
		"YW5uMQ==":        "",
		"CN=ann,OU=staff": "",
		"Ann and Bob":     "",
		"ann,bob":         "is read as one id",
		"$PLAYER":         "has a placeholder",
		"ann\u200b":       "has an invisible character",
	} {
		settings, err := ReadRules(strings.NewReader(`{"allowed": ["` + id + `"]}`))
		if err != nil {
			t.Fatalf("%q: %v", id, err)
		}
		var problems []string
		for _, warning := range settings.Warnings {
			problems = append(problems, warning.Problem)
		}
		got := strings.Join(problems, "")
		if (got == "") != (want == "") || !strings.Contains(got, want) {
			t.Errorf("%q was warned of with %q, want %q", id, got, want)
		}
	}
}

func TestMistakesAboutSpawns(t *testing.T) {
	for text, want := range map[string]string{
		"spawn: {save: true, delay: 1s}": "did you mean saved?",
		"spawn: {key: a, dealy: 1s}":     "did you mean delay?",
		"cancel: dawn":                   `for "dawn" write {spawned: ...}`,
	} {
		if _, err := Read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %s", text, err, want)
		}
	}
}
