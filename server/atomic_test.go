package server_test

import (
	"slices"
	"testing"
	"time"

	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server"
)

const period = time.Second / 60

// overload gives an owner more to do in each frame than the budget allows.
func (p *peer) overload() {
	p.submit(slices.Repeat([]*pb.TaskSpec{spec(`forget: true repeat {task {sequence {
		tasks {next_frame {}} tasks {add {variable: "x" amount: 1}} tasks {add {variable: "y" amount: 1}} tasks {add {variable: "x" amount: -1}}
	}}}`)}, 4000)...)
}

func (f *fixture) number(task string) float64 {
	f.Helper()
	response, err := f.run("", spec(task))
	f.must(err)
	return response.GetCompletion().GetValue().GetNumber()
}

func (f *fixture) wantOverloadFor(frames float64) {
	f.Helper()
	if rounds := f.number(`get: "y"`); rounds == 0 || rounds > 4000*frames*0.9 {
		f.Fatalf("the loops made %v rounds in %v frames, so they were not paused", rounds, frames)
	}
}

func TestOverloadSplitsNoRunOfActions(t *testing.T) {
	const frames = 100
	withServer(t, server.Config{}, func(f *fixture) {
		f.join(nil).overload()
		for frame := range frames {
			time.Sleep(period)
			if x := f.number(`get: "x"`); x != 0 {
				f.Fatalf("after frame %d another owner sees x at %v", frame, x)
			}
		}
		f.wantOverloadFor(frames)
	})
}

// locked is the recipe in docs/scheduling.md.
func locked(work string) string {
	return `fallback {
		tasks {repeat {task {sequence {tasks {check {variable: "lock"}} tasks {wait_until {variable: "lock" negate: true}}}}}}
		tasks {when_any {
			tasks {hold {variable: "lock" value {flag: true}}}
			tasks {sequence {tasks {check {variable: "lock"}} tasks {` + work + `}}}
		}}}`
}

func TestALockExcludesUnderOverload(t *testing.T) {
	const frames = 150
	work := `sequence {
		tasks {if_else {condition {variable: "inside"} then {add {variable: "stolen" amount: 1}}}}
		tasks {add {variable: "inside" amount: 1}} tasks {next_frame {}} tasks {add {variable: "inside" amount: -1}}
		tasks {add {variable: "entries" amount: 1}}}`
	withServer(t, server.Config{}, func(f *fixture) {
		for range 2 {
			p := f.join(nil)
			p.submit(slices.Repeat([]*pb.TaskSpec{spec(`forget: true repeat {task {` + locked(work) + `}}`)}, 500)...)
			p.overload()
		}
		time.Sleep(frames * period)
		if entries, stolen := f.number(`get: "entries"`), f.number(`get: "stolen"`); entries < 10 || stolen != 0 {
			f.Fatalf("the lock was stolen %v times in %v", stolen, entries)
		}
		f.wantOverloadFor(frames)
	})
}

func TestALockPassesOnWhenItsHolderDisconnects(t *testing.T) {
	withServer(t, server.Config{}, func(f *fixture) {
		holder, next := f.join(nil), f.join(nil)
		holder.submit(spec(locked(`id: 1 promise {}`)))
		time.Sleep(time.Second)
		next.submit(spec(`id: 1 ` + locked(`add {variable: "entries" amount: 1}`)))
		if time.Sleep(time.Second); f.number(`get: "entries"`) != 0 {
			f.Fatal("the lock was taken from its holder")
		}
		holder.disconnect()
		next.wantSuccess(1)
		f.wantCounts("", 1, 0, 1)
	})
}

func TestADisconnectLeavesBothTheDigAndItsCreditOrNeither(t *testing.T) {
	withServer(t, server.Config{DataDir: t.TempDir()}, func(f *fixture) {
		hello := &pb.Hello{World: "mine", Create: &pb.WorldConfig{Terrain: pb.TerrainKind_TERRAIN_KIND_EMPTY, Persistent: true}}
		referee, applied := f.join(hello), map[bool]int{}
		for try := range 40 {
			p := f.join(hello)
			p.submit(specf(`transaction {tasks {edit {fills {min {x: %d} cube: 1}}} tasks {add {variable: "ore%d" amount: 1}}}`, try, try))
			time.Sleep(time.Duration(try) * time.Millisecond)
			p.disconnect()
			time.Sleep(time.Second)
			referee.submit(specf(`id: 1 when_all {tasks {get_cube {x: %d}} tasks {get: "ore%d"}}`, try, try))
			results := referee.wantSuccess(1).GetCompletion().GetResults()
			cube, ore := results[0].GetValue().GetNumber(), results[1].GetValue().GetNumber()
			if cube != ore {
				f.Fatalf("in try %d the cube is %v and the credit %v", try, cube, ore)
			}
			applied[cube == 1]++
		}
		if len(applied) != 2 {
			f.Fatalf("the disconnects all fell on one side of the edit: %v", applied)
		}
	})
}

func TestOneBrickBuildsOneCubeUnderOverload(t *testing.T) {
	withServer(t, server.Config{}, func(f *fixture) {
		f.number(`add {variable: "bricks" amount: 1}`)
		for x := range 2 {
			p := f.join(nil)
			p.submit(specf(`transaction {tasks {check {variable: "bricks" at_least: 1}} tasks {edit {fills {min {x: %d y: 999} cube: 1}}}
				tasks {add {variable: "bricks" amount: -1}}}`, x))
			p.overload()
		}
		time.Sleep(30 * period)
		f.wantOverloadFor(30)
		if built, left := f.number(`get_cube {y: 999}`)+f.number(`get_cube {x: 1 y: 999}`), f.number(`get: "bricks"`); built != 1 || left != 0 {
			f.Fatalf("%v were built, and %v bricks are left", built, left)
		}
	})
}
