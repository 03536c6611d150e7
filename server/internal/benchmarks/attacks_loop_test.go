//go:build linux

package benchmarks_test

import "strings"

const endlessLoop = `forget: true repeat {task {next_frame {}}}`

func forever(task string) string { return `forget: true repeat {task {` + task + `}}` }

// loopAttacks cost the time of a world's loop.
var loopAttacks = []attack{
	{name: "tickers,loops,million", run: func(a *arena) {
		a.join("").submit(20_000, `repeat {every {nanos: 1000000} task {done {}}}`)
		a.join("").submit(200_000, endlessLoop).settle()
		a.join("").submit(1_000_000, longDelay).settle().leave()
	}},
	{name: "results-through-refs", run: func(a *arena) {
		a.join("").reads().send(1, `tasks {id: 1 done {text: "`+strings.Repeat("x", 60_000)+`"}}`).
			submit(2000, forever(`when_all {`+strings.Repeat(`tasks {ref: 1} `, 8)+`}`)).submit(20_000, `ref: 1`)
	}},
	{name: "inspect-in-repeat", run: func(a *arena) {
		a.join("").submit(100_000, longDelay).settle().submit(200, forever(`inspect {}`))
	}},
	{name: "edits-in-repeat", run: func(a *arena) {
		fill := `tasks {edit {fills {min {x: -200 y: -200 z: -200} max {x: 183 y: 183 z: 183} cube: %d}}} `
		a.join("").submit(4, forever(`sequence {`+numbered(1, 2, fill)+`}`)).settle()
		a.join("").submit(20_000, forever(`edit {fills {min {x: 999} max {x: 999} cube: 1}}`)).settle()
	}},
	{name: "loads-in-repeat", run: func(a *arena) {
		a.join("").reads().send(1, numbered(1, 8, `tasks {repeat {task {id: %d load_chunks {radius: 8}}}} `))
	}},
	{name: "watches", run: func(a *arena) {
		a.join("").send(1, numbered(0, 10_000, `tasks {`+forever(`add {variable: "v%d" amount: 1}`)+`} `)).settle()
		a.join("").reads().submit(20_000, `watch {}`)
	}},
	{name: "waiters", run: func(a *arena) {
		a.join("").submit(500_000, `wait_until {variable: "v" at_most: -1}`).settle().submit(1, forever(`add {variable: "v" amount: 1}`))
	}},
	{name: "scopes", run: func(a *arena) {
		a.join("").submit(500_000, `scope: "s" `+longDelay).settle().
			send(1, numbered(0, 4000, `tasks {scope: "s%[1]d" `+endlessLoop+`} tasks {forget: true set_time_scale {scope: "s%[1]d" scale: 2}} `)).
			submit(1, forever(`sequence {`+numbered(1, 2, `tasks {set_time_scale {scope: "s" scale: %d}} tasks {next_frame {}} `)+`}`))
	}},
	{name: "timers-due-together", run: func(a *arena) {
		a.join("").submit(1_000_000, `forget: true at_time {seconds: 6}`).settle()
	}},
	{name: "worlds", run: func(a *arena) {
		for range 100 {
			a.join(`hello {create {frame_rate: 1000}}`).submit(10_000, endlessLoop)
		}
	}},
	{name: "scale-100", run: func(a *arena) {
		a.join(`hello {create {fixed_rate: 1000}} tasks {set_time_scale {scale: 100}}`).
			submit(20_000, forever(`timing: TIMING_FIXED_UPDATE next_turn {}`)).settle()
	}},
	{name: "long-steps", run: func(a *arena) {
		for range 8 {
			a.join(`hello {create {manual: true}}`).submit(1000, endlessLoop).submit(1, `step {frames: 100000000}`)
		}
	}},
}
