//go:build !race

package costs_test

import "strings"

// A taskCase is a small task that costs as much as the limits allow. See [trial.expand] for what
// its texts may hold.
type taskCase struct {
	task string
	// setUp is a request that the owner sends first.
	setUp string
	// copies is how many go in the request; by default 600.
	copies int
	// usesDriver has the case tried in every scenario, and not in two that the seed picks.
	usesDriver bool
	// changesChunks is how many chunks all the copies together can change.
	changesChunks int
}

const (
	largeVariable = `tasks {set {variable: "v" value {text: "${large}"}}}`
	largeResult   = `tasks {id: 1 done {text: "${large}"}}`
	longestDelay  = `delay {seconds: ${max-duration-seconds}}`
	widestView    = `view {position {x: ${far}} radius: ${max-radius} content: CONTENT_CUBES_AND_MESHES}`
	widestLoad    = `load_chunks {center {x: ${far}} radius: ${max-radius} content: CONTENT_CUBES_AND_MESHES}`
	// largestEdit reaches max-edit-chunks.
	largestEdit = `edit {fills {min {x: 1 y: 1 z: 1} max {x: 510 y: 254 z: 510} cube: ${material}}}`
)

var (
	manyVariables = strings.Repeat(`tasks {forget: true set {variable: "v${id}" value {number: 1}}}`, 4000)
	manyTasks     = strings.Repeat(`tasks {`+longestDelay+`}`, 4000)
	manyRefs      = strings.Repeat(`tasks {ref: 1}`, 4000)
	// slowestEdit reaches max-edit-pairs, and covers few chunks whole.
	slowestEdit = `edit {` + strings.Repeat(`fills {min {x: 1 y: 1 z: 1} max {x: 62 y: 62 z: 62} cube: ${material}}`, 2048) + `}`
	fourGets    = strings.Repeat(`tasks {id: ${id} get: "v"}`, 4)
)

// taskCases has at least one case for each field of TaskSpec.kind.
var taskCases = map[string][]taskCase{
	"delay":        {{task: longestDelay}},
	"delay_frames": {{task: `delay_frames: 4000000000`}},
	"next_turn":    {{task: `next_turn {}`}},
	"next_frame":   {{task: `next_frame {}`}},
	"at_frame":     {{task: `at_frame: 4000000000`}},
	"at_time":      {{task: `at_time {seconds: ${max-duration-seconds}}`}},

	"when_all":     {{task: `when_all {` + strings.Repeat(`tasks {ref: 1}`, 4) + `}`, copies: 150, setUp: largeResult}},
	"when_any":     {{task: `when_any {` + fourGets + `}`, copies: 150, setUp: largeVariable}},
	"sequence":     {{task: `sequence {` + fourGets + `}`, copies: 150, setUp: largeVariable}},
	"fallback":     {{task: `fallback {tasks {fail: "no"} ` + fourGets + `}`, copies: 150, setUp: largeVariable}},
	"repeat":       {{task: `id: ${id} repeat {count: 4000000000 every {nanos: 1} task {id: ${id} get: "v"}}`, setUp: largeVariable}},
	"ref":          {{task: `id: ${id} ref: 1`, setUp: largeResult}},
	"wait_until":   {{task: `wait_until {variable: "v${id}"}`}},
	"wait_changed": {{task: `wait_changed {variable: "v${id}"}`}},
	"promise":      {{task: `id: ${id} promise {}`}},

	"done":           {{task: `id: ${id} done {}`}},
	"fail":           {{task: `id: ${id} fail: "no"`}},
	"cancel":         {{task: `cancel {scope: "other"}`, setUp: manyTasks}},
	"resolve":        {{task: `resolve {id: 1}`, setUp: `tasks {id: 1 promise {}}` + manyRefs}},
	"get":            {{task: `id: ${id} get: "v"`, setUp: largeVariable}},
	"set":            {{task: `set {variable: "v${id}" value {number: 1}}`, setUp: strings.Repeat(`tasks {id: ${id} watch {}}`, 100)}},
	"add":            {{task: `add {variable: "n" amount: 1}`, setUp: strings.Repeat(`tasks {wait_until {variable: "n" at_most: -1}}`, 4000)}},
	"set_time_scale": {{task: `set_time_scale {scope: "s${id}" scale: 100 hold: true}`}},
	"step":           {{task: `step {frames: ${max-step-frames}}`, setUp: `tasks {forget: true repeat {task {next_frame {}}}}`}},
	"inspect":        {{task: `id: ${id} inspect {variable_prefix: ""}`, copies: 40, setUp: manyVariables + manyTasks}},
	"check":          {{task: `id: ${id} check {variable: "v" negate: true}`, setUp: largeVariable}},
	"hold":           {{task: `hold {variable: "v${id}" value {number: 1}}`}},
	"watch":          {{task: `id: ${id} watch {}`, setUp: manyVariables + largeVariable}},
	"inject":         {{task: `inject {kind: "call" prefix: "m${id}" delay_frames: 4000000000}`}},

	"if_else": {{task: `if_else {condition {variable: "v"} then {id: ${id} get: "v"}}`, setUp: largeVariable}},
	"transaction": {{
		task:       `transaction {tasks {add {variable: "n" amount: 1}} tasks {` + largestEdit + `}}`,
		usesDriver: true, changesChunks: 16384,
	}},

	// A spawned task outlives its owner, so these replace one another and then only wait.
	"spawn": {{task: `spawn {key: "k${id}" replace: true saved: true task {when_all {` + strings.Repeat(`tasks {`+longestDelay+`}`, 4) + `}}}`}},

	"call":   {{task: `call {method: "m"}`, setUp: `tasks {id: 1 serve {method: "m"}}`}},
	"serve":  {{task: `id: ${id} serve {method: "m${id}"}`}},
	"reply":  {{task: `reply {call: 1}`, setUp: `tasks {id: 2 serve {method: "m"}} tasks {id: 1 call {method: "m"}}` + manyRefs}},
	"emit":   {{task: `emit {topic: "t" value {text: "${large}"}}`, copies: 4, setUp: strings.Repeat(`tasks {id: ${id} listen {topic: "t"}}`, 200)}},
	"listen": {{task: `id: ${id} listen {topic: "t/"}`, setUp: `tasks {forget: true repeat {task {emit {topic: "t/a" value {text: "${large}"}}}}}`}},

	"load_chunks": {
		{task: `id: ${id} ` + widestLoad, copies: 3, usesDriver: true},
		{task: `id: ${id} load_chunks {center {x: ${far}} radius: 5 content: CONTENT_MESHES}`, usesDriver: true},
	},
	"view": {
		{task: `id: ${id} ` + widestView, copies: 3, usesDriver: true},
		{task: `id: ${id} view {position {x: ${far}} far_radius: ${max-far-radius}}`, copies: 100, usesDriver: true},
	},
	"move_view": {{task: `move_view {id: 1 position {x: ${far}} radius: ${max-radius}}`, setUp: `tasks {id: 1 view {}}`, usesDriver: true}},
	"edit": {
		{task: largestEdit, usesDriver: true, changesChunks: 16384},
		{task: slowestEdit, copies: 6, usesDriver: true, changesChunks: 64},
	},
	"get_cube":      {{task: `get_cube {x: ${far} z: ${far}}`, usesDriver: true}},
	"raycast":       {{task: `raycast {from {x: ${far} y: 70} to {x: ${same} y: 70 z: ${max-ray-length}}}`, usesDriver: true}},
	"get_materials": {{task: `id: ${id} get_materials {}`, usesDriver: true}},
	"load_asset":    {{task: `id: ${id} load_asset {path: "` + largeFile + `"}`, usesDriver: true}},
	"load_scene":    {{task: `id: ${id} load_scene {path: "` + sceneFile + `"}`, usesDriver: true, changesChunks: sceneChunks}},
}
