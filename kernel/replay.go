package kernel

import (
	"fmt"
	"maps"

	"github.com/frametide/frametide/internal/tape"
	"github.com/frametide/frametide/kernel/internal/exact"
)

// ReplayConfig describes a [Replay]. Its functions may read the world, but must not change it.
type ReplayConfig struct {
	// Tape plays what a world's Config.Tape recorded.
	Tape *tape.Tape
	// Paused is called when the world has been made, and then whenever the frame that it last returned is over,
	// with the requests that followed it. Reporting false ends the replay without an error.
	Paused func(w *World) (until uint64, goOn bool)
	// OnEvent, if set, is called with every owner's events but bulk. Those of [World.Self] are the failures of
	// spawned tasks, which have the spawn's key as their Name.
	OnEvent func(*Owner, Event)
	// OnWrite, if set, is called with every write of a variable.
	OnWrite func(VariableWrite)
	// StopBeforeClose ends the replay with io.EOF where the world was closed, and so leaves its tasks running.
	StopBeforeClose bool
}

// VariableWrite is one write of a variable in a [Replay], whether or not it changed the value.
type VariableWrite struct {
	Variable
	Frame  uint64
	Timing Timing
	// How is "set", "add", "hold", "end of hold", "set in transaction", "add in transaction", or "host" for
	// [World.HoldVariable].
	How string
	// Root is the root of the tree that wrote. It has no Owner if the host did.
	Root TaskInfo
}

// Replay makes a world like one that was recorded, and does to it all that was done then. It needs no drivers. It
// returns the error with which the tape ends, or the first difference. It is for package server, which keeps the files.
func Replay(config ReplayConfig) error {
	r := &replayer{ReplayConfig: config, tape: config.Tape, driver: new(replayDriver), owners: map[uint64]*Owner{}, jobs: map[uint64]Job{}}
	return r.tape.Play(r.apply)
}

// replayer stands for the host of a world that is replayed.
type replayer struct {
	ReplayConfig
	tape   *tape.Tape
	world  *World
	driver *replayDriver
	until  uint64
	// owners has those that have not left, by id.
	owners map[uint64]*Owner
	// jobs has the running jobs by number. Those that have ended are removed once it has sweepAt entries.
	jobs    map[uint64]Job
	sweepAt int
}

// mostBurstTasks caps a recording's Limits.BurstTasks. Nothing else bounds the rounds that a repeat makes up in one
// frame, so a damaged file could otherwise hang a replay.
const mostBurstTasks = 1 << 22

func (r *replayer) newWorld() {
	t := r.tape
	config := Config{Tape: t, Drivers: []Driver{r.driver}}
	codeConfig(&t.Coder, &config, &r.driver.methods)
	t.MustBeSound()
	config.Limits.BurstTasks = min(config.Limits.BurstTasks, mostBurstTasks)
	w, err := build(config)
	if err == nil {
		r.world, w.replay = w, r
		t.Attach(tapedWorld{w})
		codeSnapshot(&t.Coder, w, &w.config.From)
		t.MustBeSound()
		w.tapeConfig()
		err = w.start()
	}
	if err != nil {
		t.Halt(fmt.Errorf("this build cannot make the recorded world: %w", err))
	}
	r.pause()
}

func (r *replayer) pause() {
	goOn := false
	r.tape.Outside(func() { r.until, goOn = r.Paused(r.world) })
	if !goOn {
		r.tape.Halt(nil)
	}
}

func (r *replayer) pauseIfDue() {
	for r.world.clocks.Frame() >= r.until {
		r.pause()
	}
}

// pauseInSkip is for idle frames that are skipped at once. If the replay is to pause at some of them, it moves the
// clocks to each of those and pauses. It returns how many frames are left to skip.
func (r *replayer) pauseInSkip(delta exact.Time, frames uint64) (left uint64) {
	clocks := &r.world.clocks
	for r.until-clocks.Frame() < frames {
		part := r.until - clocks.Frame()
		clocks.Advance(delta, part)
		frames -= part
		r.pauseIfDue()
	}
	return frames
}

// owner is the counterpart of Owner.record.
func (r *replayer) owner(who uint64) *Owner {
	switch o := r.owners[who-1]; {
	case o != nil:
		return o
	case who == 0:
		return &Owner{world: r.world, member: member{left: true}}
	case who != 1:
		r.tape.Differs(fmt.Sprint("owner ", who-1, " is not in the world"))
	}
	return r.world.Self()
}

func isRunning(number uint64, j Job) bool { return j.state() != nil && j.state().total == number }

func (r *replayer) addJob(j Job) {
	if len(r.jobs) >= r.sweepAt {
		maps.DeleteFunc(r.jobs, func(number uint64, j Job) bool { return !isRunning(number, j) })
		r.sweepAt = 2*len(r.jobs) + 64
	}
	r.jobs[j.state().total] = j
}

func (r *replayer) job(number uint64) Job {
	j := r.jobs[number]
	if !isRunning(number, j) {
		r.tape.Differs("a driver goes on with a task that is not running")
	}
	return j
}

func (r *replayer) showEvent(o *Owner, event Event) {
	if r.OnEvent == nil {
		return
	}
	if c, ok := event.Body.(*Completion); ok && o.isWorld {
		keyed := *c
		keyed.Name = r.world.spawns.endedKey
		event.Body = &keyed
	}
	r.tape.Outside(func() { r.OnEvent(o, event) })
}

func (r *replayer) showWrite(writer running, how string, v Variable) {
	if r.OnWrite == nil {
		return
	}
	write := VariableWrite{Variable: v, Frame: r.world.clocks.Frame(), Timing: r.world.phase.timing, How: how}
	if writer.owner != nil {
		write.Root = writer.root().info()
	}
	r.tape.Outside(func() { r.OnWrite(write) })
}
