package display

import (
	"math"
	"strconv"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

func parse[M proto.Message](t *testing.T, message M, text string) M {
	t.Helper()
	if err := prototext.Unmarshal([]byte(text), message); err != nil {
		t.Fatal(err)
	}
	return message
}

func TestEvents(t *testing.T) {
	for event, want := range map[string]string{
		`frame: 60 timing: TIMING_UPDATE completion {id: 1 name: "a b" outcome: OUTCOME_SUCCEEDED index: 0 value {number: 1e6} revision: 2}`: `frame 60 update #1 "a b" succeeded index=0 value=1000000 revision=2`,

		`completion {outcome: OUTCOME_CANCELLED reason: REASON_LOST_RACE message: "m"}`:                                                                    "frame 0 - #0 cancelled (lost race): m",
		`timing: 99 completion {outcome: 7 results {outcome: 1 value {data: "hi"}}}`:                                                                       "frame 0 99 #0 7 [0] succeeded value=base64:aGk=",
		`completion {outcome: 1 material_colors: 0 material_colors: 0x11223344}`:                                                                           "frame 0 - #0 succeeded material 1 #11223344",
		`completion {outcome: 1 material_colors: [0, 0, 1, 0, 2] materials {id: 3 name: "air gap" passable: true} materials {id: 2 name: "ink" color: 1}}`: `frame 0 - #0 succeeded material 2 #00000001 "ink" material 3 #00000000 "air gap" passable material 4 #00000002`,
		`call {id: 2 call: 7 sender {owner_id: 3 player: "007"}}`:                                                                                          "frame 0 - #2 call 7 from owner 3 (player 007)",
		`progress {id: 2 done: 3 total: 4}`:                                                                                                                "frame 0 - #2 progress 3 of 4",
		`changes {id: 2 variables {name: "a" value {flag: false}} variables {name: "b c"}}`:                                                                `frame 0 - #2 a = false frame 0 - #2 "b c" removed`,
		`chunk {id: 2 position {y: -1} cubes {palette: [0, 1]} mesh: "12345678" revision: 5}`:                                                              "frame 0 - #2 chunk 0,-1,0 palette=2 faces=1 revision=5",
		`chunk {id: 2 merged: true dropped: true}`:                                                                                                         "frame 0 - #2 core 0,0,0 dropped",
		`asset_data {id: 2 offset: 7 data: "abc"}`:                                                                                                         "frame 0 - #2 3 bytes at offset 7",
		`call {id: 2 call: 7 sender {owner_id: 3 admin: true} value {json: '{"a": [1,\n2]}'}}`:                                                             `frame 0 - #2 call 7 from owner 3 (admin) value={"a":[1,2]}`,
		`call {id: 2 call: 7 cancelled: true}`:                                                                                                             "frame 0 - #2 call 7 cancelled",
		`signals {id: 2 signals {topic: "a b" sender {owner_id: 3}} signals {topic: "c" sender {owner_id: 4} value {number: 1}}}`:                          `frame 0 - #2 signal "a b" from owner 3 frame 0 - #2 signal c from owner 4 value=1`,
		`completion {outcome: 1 value {json: '["\u009b"]'}}`:                                                                                               `frame 0 - #0 succeeded value=["\u009b"]`,
		`frame: 1`: "",

		`completion {outcome: 1 hit {position {y: -1} material: 2 point {x: 0.5 y: -0.5} normal {x: -0.70710678 y: 0.70710678}}}`: "frame 0 - #0 succeeded hit=0,-1,0 material=2 point=0.5,-0.5,0 normal=-0.7071,0.7071,0",
	} {
		if got := strings.Join(strings.Fields(Event(parse(t, &pb.TaskEvent{}, event))), " "); got != want {
			t.Errorf("{%s} gave %q, want %q", event, got, want)
		}
	}
}

func TestAClusterIsListedWithItsServers(t *testing.T) {
	got := Worlds(parse(t, &pb.ListWorldsResponse{}, `
		worlds {world: "open" config {frame_rate: 60 terrain: TERRAIN_KIND_FLAT persistent: true} now {frame: 7} owner_count: 1 live_tasks: 2 address: "a:1"
			held_bytes: 1536 cache_bytes: 0 worker_time {seconds: 2} stored_bytes: 2048}
		worlds {world: "saved" config {manual: true frame_rate: 30 generator: "isles" persistent: true players {}}}
		worlds {world: "silent" address: "b:1"}
		servers {address: "a:1" http_address: "a:2" world_count: 1 session_count: 3}`))
	const want = `WORLD   CLOCK      HZ  TERRAIN          PERSISTENT  FRAME  OWNERS  TASKS  SERVER  HELD    CACHE  WORKER-TIME  STORED  RULES
open    real-time  60  flat             true        7      1       2      a:1     1.5KiB  0B     2s           2.0KiB  false
saved   manual     30  generator:isles  true        -      -       -      -       -       -      -            -       true
silent  -          -   -                -           -      -       -      b:1     -       -      -            -       -

SERVER  HTTP  WORLDS  SESSIONS
a:1     a:2   1       3
`
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestAReportSaysWhoUsesWhat(t *testing.T) {
	for report, want := range map[string]string{
		`held_bytes: 3145728 cache_bytes: 2048 worker_time {seconds: 61}
		owners {owner_id: 1 client_name: "ann" held_bytes: 96 worker_time {nanos: 5000000} waiting_for: "paused"}
		owners {owner_id: 2 worker_time {}}`: `resident
3.0MiB held, 1m1s of worker time, 2.0KiB of cache
owner 1 "ann": 0 tasks, 96B held, 5ms of worker time (put off: paused)
owner 2: 0 tasks, 0B held, 0s of worker time
`,
		`stored_bytes: 100 config {saved {} players {}}
		owners {client_name: "world" live_tasks: 1 tasks {kind: "delay" key: "craft/7" saved: true waiting_for: "1s"}}
		owners {owner_id: 2 client_name: "phone" player: "007" away: true}`: `resident
100B stored
player rules
└─ any signed player may join
saved clocks, and no variables
owner 0, the world itself: 1 task
└─ delay, key "craft/7", saved, since frame 0, waits for 1s
owner 2 "phone", player 007, away: 0 tasks
`,
		`owners {owner_id: 1 client_name: "of an older server"}`: "resident\nowner 1 \"of an older server\": 0 tasks\n",
	} {
		if got := Report(parse(t, &pb.Report{}, report)); !strings.HasSuffix(got, want) {
			t.Errorf("got\n%swant it to end\n%s", got, want)
		}
	}
}

func TestSizes(t *testing.T) {
	for bytes, want := range map[uint64]string{0: "0B", 1023: "1023B", 1024: "1.0KiB", 1<<20 - 1: "1.0MiB", 5 << 29: "2.5GiB", math.MaxUint64: "16.0EiB"} {
		if got := size(bytes); got != want {
			t.Errorf("%d gave %s, want %s", bytes, got, want)
		}
	}
}

func TestNoTextReachesTheTerminalRaw(t *testing.T) {
	const unruly = "\x1b[2J\r\n\t\x7f\u009b\u202e\u2028\U000e0041"
	render := func(text string) string {
		fill := strings.NewReplacer("TEXT", strconv.Quote(text)).Replace
		report := fill(`world: TEXT address: TEXT out_of_turn: TEXT variables {name: TEXT value {text: TEXT}}
			config {generator: TEXT materials {name: TEXT} saved {variables: TEXT} players {allowed: TEXT read: TEXT presence_prefix: TEXT}}
			owners {owner_id: 1 client_name: TEXT player: TEXT waiting_for: TEXT tasks {key: TEXT name: TEXT scope: TEXT kind: TEXT waiting_for: TEXT}}`)
		event := parse(t, &pb.TaskEvent{}, fill(`completion {name: TEXT message: TEXT value {text: TEXT} results {message: TEXT} report {`)+report+"}}")
		line, err := JSON(event)
		if back := (&pb.TaskEvent{}); err != nil || protojson.Unmarshal([]byte(line), back) != nil || !proto.Equal(back, event) {
			t.Errorf("the JSON is %q, %v", line, err)
		}
		return line + Event(event) + Event(parse(t, &pb.TaskEvent{}, fill(`changes {variables {name: TEXT}}`))) +
			Event(parse(t, &pb.TaskEvent{}, fill(`signals {signals {topic: TEXT sender {player: TEXT} value {json: TEXT}}}`))) +
			Worlds(parse(t, &pb.ListWorldsResponse{}, "worlds {"+report+fill(`} servers {address: TEXT http_address: TEXT}`)))
	}
	got := render(unruly)
	if strings.ContainsFunc(got, func(r rune) bool { return r != '\n' && !strconv.IsGraphic(r) }) ||
		strings.Count(got, "\n") != strings.Count(render("plain"), "\n") {
		t.Errorf("got %q", got)
	}
	if got := Escape("é \"世\" \xff\n"); got != `é "世" \xff\n` {
		t.Errorf("got %s", got)
	}
}
