package taskfile

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

func inUTF16(text string, bigEndian bool) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
		if bigEndian {
			unit = unit<<8 | unit>>8
		}
		out = append(out, byte(unit), byte(unit>>8))
	}
	return string(out)
}

// spellings maps tasks, as a SessionRequest in protobuf's text format, to ways of writing them.
var spellings = map[string][]string{
	`tasks {id: 1 raycast {from {x: 0.5 y: 9} to {y: -9}}}`: {"raycast: [[0.5, 9, 0], [0, -9, 0]]", "raycast: {from: [0.5, 9, 0], to: {y: -9}}"},
	`tasks {id: 1 spawn {key: "007" saved: true task {name: "a" delay {seconds: 1}}}} tasks {id: 2 cancel {spawned: "007"}}`: {
		"[spawn: {key: 007, saved: true, task: {name: a, delay: 1s}}, cancel: {spawned: 007}]",
		"- spawn:\n    name: a\n    key: 007\n    delay: 1s\n    saved: yes\n- cancel:\n    spawned: 007",
	},
	`tasks {id: 1 spawn {task {next_frame {}}}}`: {"spawn: next_frame", "spawn: {next_frame}"},
	`tasks {id: 1 name: "é😀" delay {seconds: 90}}`: {
		"delay: 1m30s\nname: é😀", "{Delay: 1 min 30 seconds, NAME: 'é😀'}", "---\n- {delay: 1.5M, name: é😀}\n...\n",
		"\ufeffdelay: 90s\r\nname: é😀\r\n\x1a", "delay: 90000ms\rname: é😀\r", "# first\n  delay: 90s  \n  name: é😀 # last\n---\n",
		"```yaml\ndelay: 90s\nname: é😀\n```\n",
		inUTF16("delay: 90s\r\nname: é😀", false), inUTF16(`{"delay":"90s","name":"é😀"}`, true),
		"{\n\t\"delay\": \"90s\",\n\t\"name\": \"\\u00e9\\ud83d\\ude00\",\n\t\"nextFrame\": null\n}",
		"// first\n{\"delay\": \"90s\", /* , */ \"name\": \"é😀\", // last\n}",
		`{"task": {"delay": "90s", "name": "é😀"}}`, `{"tasks": [{"id": "1", "delay": "90s", "name": "é😀"},]}`,
	},
	`tasks {id: 1 timing: TIMING_PRE_LATE_UPDATE clock: CLOCK_REAL next_frame {}}`: {
		"next_frame:\ntiming: late_update\nclock: real", "{nextFrame: {}, timing: TIMING_PRE_LATE_UPDATE, clock: CLOCK_REAL}",
		"{next-frame: {}, timing: PreLateUpdate, clock: 3}", "{NextFrame, timing: pre late update, clock: Real}",
	},
	`tasks {id: 1 when_any {tasks {next_turn {}} tasks {wait_until {variable: "a/b"}} tasks {cancel {all {}}}}}`: {
		"when_any: [next_turn, wait_until: a/b, cancel: all]",
		`{"whenAny":{"tasks":[{"nextTurn":{}},{"waitUntil":{"variable":"a\/b"}},{"cancel":{"all":{}}}]}}`,
	},
	`tasks {id: 1 done {number: 10}} tasks {id: 2 done {text: "10"}} tasks {id: 3 done {flag: false}} tasks {id: 4 done {text: "no"}}`: {
		"[done: 010, done: '10', done: false, done: no]", "done: 1e1\n---\ndone: {text: 10}\n---\n[done: {flag: off}, done: !!str no]",
		"{\"done\":10}\n{\"done\":\"10\"}\n{\"done\":false}\n{\"done\":{\"text\":\"no\"}}\n",
	},
	`tasks {id: 1 name: "1.10" scope: "// x, }" done {data: "\xfb\xff"}}`: {
		"{name: 1.10, scope: '// x, }', done: !!binary +/8=}", `{"name": 1.10, "scope": "// x, }", "done": {"data": "-_8"}}`,
	},
	`tasks {id: 18446744073709551615 edit {fills {min {x: -2147483648 y: 1000} cube: 16777217 expect: 0}}}`: {
		"{id: 18446744073709551615, edit: [{min: [-2147483648, 1_000, 0], cube: 0x1000001, expect: 0}]}",
		"id: '18446744073709551615'\nedit:\n- min: -2147483648, 1e3, 0\n  cube: 16777217.0\n  expect: +0",
	},
	`tasks {id: 1 step {frames: 5}} tasks {id: 2 step {duration {nanos: 1000}}} tasks {id: 3 step {}}`: {"[step: 5, step: 1µs, step]"},
	`tasks {id: 1 name: "a" delay {seconds: 1}} tasks {id: 2 name: "b" delay {seconds: 1}} tasks {id: 3 name: "a" delay {seconds: 1}}`: {
		"- &a {name: a, delay: 1s}\n- {<<: *a, name: b}\n- *a", "- &a {name: a, delay: &d 1s}\n- <<: [{name: b}, *a]\n- {name: a, delay: *d}",
	},
	`tasks {id: 1 call {method: "dig" value {json: '{"at":[1,-2.5,1000],"by":"<é>\u2028\\n","no":null,"ok":true}'}}}`: {
		`call: {method: dig, value: {ok: True, by: "<é>\u2028\n", at: [0x1, -2.50, 1_000], no: ~}}`,
		`{"call": {"method": "dig", "value": {"ok": true, "no": null, "by": "<\u00e9>\u2028\u000a", "at": [1.0, -25e-1, 1e3,]}}}`,
		`call: {method: dig, value: {<<: [{ok: true}, {ok: false, no: 1}], no: null, by: "<é>\L\n", at: [1, -2.5, 1000]}}`,
	},
	// An object that looks like a value's own fields is those, unless it is under json.
	`tasks {id: 1 done {text: "a"}} tasks {id: 2 done {json: '{"text":"a"}'}} tasks {id: 3 done {}} tasks {id: 4 done {json: "{}"}}`: {
		"[done: {text: a}, done: {json: {text: a}}, done: {}, done: {json: {}}]",
		`[done: {<<: {text: a}, number: null}, done: {json: '{"text":"a"}'}, done, done: {json: '{}'}]`,
	},
	`tasks {id: 1 done {json: '{"number":1,"text":"a"}'}} tasks {id: 2 done {json: '{"data":[]}'}} tasks {id: 3 done {json: "[]"}}`: {
		"[done: {text: a, number: 1}, done: {data: []}, done: []]",
	},
	`tasks {id: 1 done {json: '[18446744073709551617,1e+21,1e-7,0.1,10,"yes","2001-01-01"]'}}`: {
		"done: [18446744073709551617, 1e21, 0.0000001, .1, 010, yes, 2001-01-01]",
	},
	`tasks {id: 1 serve {method: "a"}} tasks {id: 2 listen {topic: "b/"}} tasks {id: 3 call {method: "c"}}
	tasks {id: 4 transaction {tasks {check {variable: "d"}} tasks {emit {topic: "e"}}}}`: {
		"[serve: a, listen: b/, call: c, transaction: [check: d, emit: e]]",
	},
	`tasks {id: 1 if_else {condition {variable: "a"} otherwise {repeat {every {seconds: 1} missed: MISSED_SKIP}}}}
	tasks {id: 2 inject {kind: "call" delay_frames: 3 fail: "down"}}`: {
		"[if_else: {condition: a, otherwise: {repeat: {every: 1s, missed: skip}}}, inject: {kind: call, delay_frames: 3, fail: down}]",
	},
	// The ids that are handed out are none that the text has or refers to.
	`tasks {id: 4 ref: 1} tasks {id: 5 repeat {task {id: 2 cancel {id: 3}}}}`: {"[ref: 1, repeat: {task: {id: 2, cancel: 3}}]"},
}

func TestEverySpellingGivesTheSameTasks(t *testing.T) {
	for canonical, texts := range spellings {
		want := &pb.SessionRequest{}
		if err := prototext.Unmarshal([]byte(canonical), want); err != nil {
			t.Fatal(err)
		}
		for _, text := range texts {
			if file, err := Read(strings.NewReader(text)); err != nil {
				t.Errorf("%q: %v", text, err)
			} else if got := (&pb.SessionRequest{Tasks: file.Tasks}); !proto.Equal(got, want) {
				t.Errorf("%q gave {%v}, want {%v}", text, got, want)
			}
		}
	}
}

var mistakes = map[string]string{
	"":              "line 1: there is no task",
	"# nothing\n[]": "line 1: there is no task",
	"sequence:\r\n- next_frame\r\n- dealy: 1s":  `line 3: a task has no field "dealy"; did you mean delay?`,
	"{\n\"set\":\n{\"vraiable\": 1}}":           `line 3: set has no field "vraiable"; did you mean variable?`,
	"add: {by: 1}":                              "its fields are variable, amount",
	"wait_until:\n  variable: a\n  timeout: 1s": "line 3: wait_until has no field \"timeout\"; that is a field of a task",
	"{delay:1s}":                             "put a colon and a space after delay",
	"{“delay”: “1s”}":                        "use straight quotes",
	`{"world": "a", "task": {}}`:             "--world",
	"next_turn:\ntiming: updat":              `line 2: timing: there is no "updat"; did you mean update?`,
	"next_turn:\ntiming: TIMING_UPDAT":       "did you mean update?",
	"next_turn:\nclock: 9":                   "choose from scaled, unscaled, real",
	"delay: 5":                               "5 needs a unit, as in 5s or 5ms",
	"delay: 1,5s":                            `"1,5s" is not a duration`,
	"delay: 9999999h":                        "under 292 years",
	"delay:":                                 "delay needs a duration",
	"delay":                                  "delay needs a colon and then a duration",
	"delay: [1s]":                            "not a list",
	"delay_frames: -1":                       "is not a whole number from 0 to 18446744073709551615",
	"delay_frames: 1.5":                      "is not a whole number",
	"get_cube: [2147483648, 0, 0]":           "from -2147483648 to 2147483647",
	"get_cube: 1,2":                          "takes three numbers",
	"done: .nan":                             "is not a finite number",
	"done: {number: 1e999}":                  "is not a finite number",
	"done: {data: '!'}":                      "is not base64",
	"{next_turn, forget: maybe}":             "is not true or false",
	"next_frame: 3":                          "next_frame takes nothing",
	"set: score":                             "set takes fields (variable, value)",
	"set:\n  variable: a\n  value: #ff0000":  "line 3: value needs a number",
	"sequence:\n- when_all:\n- delay: 1s":    "line 2: when_all needs its fields",
	"when_all: {tasks: {delay: 1s}}":         "tasks takes a list",
	"[[delay: 1s]]":                          "a list is not a task",
	"- delay: 1s\n- name: a":                 "line 2: this task has no kind",
	"delay: 1s\nnext_frame:":                 "line 2: next_frame cannot go with delay, on line 1",
	"at_frame: 1\natFrame: 2":                "line 2: at_frame is already given on line 1",
	"id: 1\nwhen_all:\n- {id: 1, next_turn}": "id 1 is already used",
	"{[a]: b}":                               "a list where the name of a field belongs",
	"done: {x:1}":                            `"x:1" needs a colon, a space and a value`,
	"done:\n- 1\n-":                          "line 3: an item of a list is missing",
	"done:\n  a: 1\n  a: 2":                  `line 3: the key "a" is given twice`,
	"done: [.inf]":                           "is not a finite number",
	"done: [!!binary aGk=]":                  "cannot hold bytes",
	"done: {[a]: b}":                         "a list where a key belongs",
	"done: {“a”: 1}":                         "curly quote",
	"done: &a [*a]":                          "an alias contains itself",
	"done: &a {<<: *a}":                      "an alias contains itself",
	"if_else: {condition: a, else: done}":    "did you mean otherwise?",
	"<<: 1":                                  "<< takes fields",

	"sequence:\n  - delay: 1s\n  - delay: 2s\n  - delay: 3s\n - delay: 4s\nid: 1": "line 5: did not find expected key; check the indentation",
	"name: a\nsequence:\n\t- delay: 1s\nid: 1":                                    "line 3: it is indented with a tab",
	"name: a\nfail: b: c\nid: 1":                                                  `line 2: a ":" is out of place`,
	"name: a\nfail: 'b\nid: 1":                                                    "line 2: a quote is never closed",
	"name: a\nid: 1\nfail: *b\n\n":                                                "line 3: unknown anchor",
	"{\"name\": \"a\",\n\"id\": 1\n\"fail\": \"b\"}":                              "line 3: invalid character",
	"{\"whenAll\": {\"tasks\": [\n{\"delay\": \"1s\"}\n\n":                        "line 2: the text ends before",
	"id: 1\nfail: caf\xe9":                                                        "line 2: this is not UTF-8",
	"&a {sequence: [*a]}":                                                         "an alias contains itself",
	"id: 1\nname:\u00a0a\nfail: b":                                                "line 2: it has a no-break space",
	"```\nid: 1\nfial: b\n```":                                                    "line 3: a task has no field",
	"&a {<<: *a}":                                                                 "an alias contains itself",
	"<<: &a [*a]":                                                                 "an alias contains itself",
}

func TestAMistakeIsNamedByItsLine(t *testing.T) {
	for text, want := range mistakes {
		if _, err := Read(strings.NewReader(text)); !errors.As(err, new(*Error)) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", text, err, want)
		}
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestInputIsBounded(t *testing.T) {
	if _, err := Read(endless{}); err == nil || !strings.Contains(err.Error(), "over 2 MiB") {
		t.Errorf("endless input gave %v", err)
	}
	doubling := []byte("- &a0 {fail: a}\n")
	for i := range 60 {
		doubling = fmt.Appendf(doubling, "- &a%d {sequence: [*a%d, *a%[2]d]}\n", i+1, i)
	}
	for _, c := range []struct{ text, want string }{
		{string(doubling), "too large"},
		{"[&a {fail: " + strings.Repeat("x", 100_000) + "}" + strings.Repeat(", *a", 100) + "]", "too large"},
		{strings.Repeat("{sequence: [", 200) + "next_turn" + strings.Repeat("]}", 200), "nested more than 256 deep"},
		{strings.Repeat("[", 20_000), "nested more than 256 deep"},
		{strings.Repeat(`{"a":`, 20_000), "max depth"},
	} {
		if _, err := Read(strings.NewReader(c.text)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40q gave %v, want %q", c.text, err, c.want)
		}
	}
}

func TestLineFollowsAPathFromTheServer(t *testing.T) {
	file, err := Read(strings.NewReader("\nname: a\nwhen_all:\n- next_turn\n- repeat:\n    task:\n      name: b\n      delay: -1s"))
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]int{
		"when_all.tasks[1].repeat.task.delay": 8, "when_all.tasks[0].timeout": 4, "when_all.tasks[1].repeat.every": 5,
		"when_all.tasks[2].delay": 4, "when_all.tasks[-1]": 4, "its timeout passed": 2, "": 2,
	} {
		if got := file.Line(file.Tasks[0], path); got != want {
			t.Errorf("%q is on line %d, want %d", path, got, want)
		}
	}
}

// A field of a new type, or two that differ only in spelling, would need a change to the reader.
func TestEveryFieldOfTheContractCanBeRead(t *testing.T) {
	seen := map[protoreflect.Name]bool{}
	var walk func(protoreflect.MessageDescriptor)
	walk = func(message protoreflect.MessageDescriptor) {
		seen[message.Name()] = true
		if main := mainFields[message.Name()]; main != "" && message.Fields().ByName(main) == nil {
			t.Errorf("%s has no field %s", message.Name(), main)
		}
		for i := range message.Fields().Len() {
			field := message.Fields().Get(i)
			if fieldNamed(message, strings.ToUpper(string(field.Name()))) != field || field.IsMap() {
				t.Errorf("%s cannot be named", field.FullName())
			}
			if child := field.Message(); child != nil && !isDuration(child) {
				if !seen[child.Name()] {
					walk(child)
				}
			} else if _, err := scalar(field, "0"); err != nil && field.Kind() != protoreflect.BoolKind && field.Kind() != protoreflect.BytesKind {
				t.Errorf("%s: %v", field.FullName(), err)
			}
		}
	}
	walk(taskType)
	for name := range mainFields {
		if !seen[name] {
			t.Errorf("no task has a %s", name)
		}
	}
}

// FuzzRead holds the reader to the protobuf library: what both accept, they read alike.
func FuzzRead(f *testing.F) {
	for _, texts := range spellings {
		for _, text := range texts {
			f.Add(text)
		}
	}
	for text := range mistakes {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		file, err := Read(strings.NewReader(text))
		if err != nil {
			if m, ok := errors.AsType[*Error](err); len(text) <= mostBytes && (!ok || m.Line < 1) {
				t.Fatalf("the error names no line: %v", err)
			}
			return
		}
		if strict := (&pb.TaskSpec{}); protojson.Unmarshal([]byte(text), strict) == nil {
			if strict.Id == 0 {
				strict.Id = file.Tasks[0].GetId()
			}
			if !proto.Equal(strict, file.Tasks[0]) {
				t.Fatalf("got {%v}, where protojson gives {%v}", file.Tasks[0], strict)
			}
		}
		request := &pb.SessionRequest{Tasks: file.Tasks}
		canonical, err := protojson.Marshal(request)
		if err != nil {
			t.Fatal(err)
		}
		again, err := Read(strings.NewReader(string(canonical)))
		if len(text) < 1000 && !strings.Contains(text, "*") && (err != nil || !proto.Equal(request, &pb.SessionRequest{Tasks: again.Tasks})) {
			t.Fatalf("%s does not read back as itself: %v", canonical, err)
		}
	})
}
