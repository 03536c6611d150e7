// Package world runs one kernel on a goroutine of its own, its loop. It paces a real-time world,
// lets a manual one wait, and joins owners to whatever takes their events. It knows nothing of
// transports, of other worlds, or of any one driver.
package world

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/frametide/frametide/internal/tape/tapefile"
	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/server/internal/capacity"
	"github.com/frametide/frametide/server/internal/ending"
	"github.com/frametide/frametide/server/internal/generators"
	"github.com/frametide/frametide/server/internal/limits"
	"github.com/frametide/frametide/server/internal/lockstep"
	"github.com/frametide/frametide/server/internal/metrics"
	"github.com/frametide/frametide/server/internal/wire"
)

// Environment is what all the worlds of a server are given.
type Environment struct {
	Limits   *limits.Limits
	Logger   *slog.Logger
	Capacity *capacity.Shared
	Metrics  *metrics.Metrics
	// Drivers are opened for each world, and pumped in this order.
	Drivers []OpenDriver
	// Generators are those that a new world may name.
	Generators *generators.Set
	// Recordings is nil unless worlds are recorded.
	Recordings *tapefile.Folder
}

// World is a kernel and its loop. Any goroutine may call its exported methods.
type World struct {
	env   *Environment
	runID string
	// encoder's Config is the loop's. Other goroutines read settings.
	encoder  wire.Encoder
	settings *settings
	drivers  drivers
	mailbox  *mailbox
	// accounts sums what the world's owners use.
	accounts *capacity.Group
	// Only one of these is set.
	pacer   *pacer
	stepper *stepper
	replay  *replay
	// rounds is nil unless the world is lockstep.
	rounds *rounds

	// loan is nil in a replay. Only a real-time loop offers it.
	loan *loan

	// Only the loop touches these, or whoever has the loan.
	kernel    *kernel.World
	members   *roster
	players   *players
	observer  *observer
	meter     meter
	spawned   ledger
	recording recording
	// borrowersCrash is a panic of the kernel on the goroutine that had the loan.
	borrowersCrash error
}

// New opens a world's drivers, and starts it from a snapshot or, if that is nil, from what it has saved.
// The caller must call Run.
func New(env *Environment, name string, config wire.WorldConfig, from *Snapshot) (*World, error) {
	opened, err := openDrivers(env.Drivers, name, config)
	if err != nil {
		return nil, err
	}
	w := &World{
		env: env, drivers: opened, mailbox: newMailbox(), accounts: env.Capacity.Memory.NewGroup(name),
		meter: meter{env: env}, settings: newSettings(config), loan: newLoan(), runID: rand.Text(),
	}
	w.encoder = wire.Encoder{World: name, Config: config, Codecs: opened.codecs(), Usage: w.usage}
	settings := kernel.Config{
		Manual: config.Manual, FrameRate: config.FrameRate, FixedRate: config.FixedRate, MaxDelta: config.MaxDelta,
		Limits: env.Limits.Kernel, Drivers: opened.forKernel(), Wake: w.mailbox.wake, ExplainTimeouts: true,
		Admit:            func(tasks int) *kernel.Problem { return w.meter.admit(w.kernel.Tasks()+tasks, false) },
		ReportExtraBytes: func() int { return w.settings.listBytes },
	}
	if config.Manual {
		w.stepper = &stepper{world: w, runner: capacity.Runner{Lanes: env.Capacity.Lanes}}
		settings.BetweenFrames, settings.Await = w.stepper.betweenFrames, w.stepper.awaitDriver
	}
	if config.Lockstep.On {
		w.rounds = &rounds{world: w, table: lockstep.NewTable[*Member, *Batch](config.Lockstep.Seed, w.mailbox.wake)}
		settings.Rounds = w.rounds.play
	}
	w.recording = newRecording(env.Recordings, name, w.encoder.Codecs)
	settings.Spawns, settings.Tape = w.spawnConfig(), w.recording.tape
	if w.kernel, err = opened.newKernel(name, settings, from); err != nil {
		w.spawned.account.Close()
		w.recording.end(nil)
		return nil, opened.abandon(err)
	}
	w.recording.begin(config, opened)
	w.spawned.owner = w.kernel.Self()
	w.spawned.count(true)
	if !config.Manual {
		w.pacer = newPacer(env, w.kernel, config.FrameRate)
	}
	w.members, w.observer = newRoster(w.kernel), newObserver(w.kernel)
	w.players = newPlayers(name, w.kernel, config.Players)
	if from != nil {
		w.players.clearFalsePresence()
	}
	return w, nil
}

// Name is the world's name.
func (w *World) Name() string { return w.encoder.World }

// RunID tells this run of the world from every other of its name, on any server and across restarts.
func (w *World) RunID() string { return w.runID }

// Config is what the world was made with, as Update has changed it.
func (w *World) Config() wire.WorldConfig { return *w.settings.config.Load() }

// Encoder writes the world's events. Only an Output may use it, on the loop.
func (w *World) Encoder() *wire.Encoder { return &w.encoder }

// NewDecoder returns a reader of requests for this world, for one goroutine.
func (w *World) NewDecoder() *wire.Decoder {
	return &wire.Decoder{Limits: w.env.Limits, Codecs: w.encoder.Codecs}
}

// NewAccount opens the account of a client that is about to join.
func (w *World) NewAccount(player capacity.Player, client string) *capacity.Account {
	return w.env.Capacity.Quotas.NewAccount(w.accounts, player, client)
}

// Stop tells the world to end. Its sessions end with cause.
func (w *World) Stop(cause error) { w.mailbox.stop(cause) }

// Err is the cause that Stop was given, or nil before that.
func (w *World) Err() error { return context.Cause(w.mailbox.ctx) }

// Stopped is closed once the loop has ended and the drivers have saved what they could.
func (w *World) Stopped() <-chan struct{} { return w.mailbox.stopped }

// stalledAfter is far beyond any frame, and beyond the longest sleep at one frame a second.
const stalledAfter = 10 * time.Second

// Stalled reports whether a real-time world's loop makes no progress. A manual world may take as
// long as its owners ask it to.
func (w *World) Stalled() bool { return w.pacer != nil && w.pacer.silentFor() > stalledAfter }

// Run is the loop. It returns after Stop, with the error of whatever could not be saved. After a
// panic it calls onFailure, which must call Stop, before it tells the sessions.
func (w *World) Run(onFailure func(cause error)) (unsaved error) {
	defer close(w.mailbox.stopped)
	defer w.accounts.Close()
	defer w.spawned.account.Close()
	defer w.spawned.count(false)
	defer w.meter.close()
	crash := w.guard(w.loop)
	if crash == nil {
		crash = w.borrowersCrash
	}
	w.recording.end(crash)
	// Before onFailure, or a successor could open the store without this world's last edits.
	closeCrash := w.guard(func() { unsaved = w.drivers.close() })
	if unsaved = errors.Join(unsaved, closeCrash); unsaved != nil {
		w.env.Logger.Error("world closed with unsaved edits", "world", w.Name(), "error", unsaved)
		unsaved = fmt.Errorf("world %q: %w", w.Name(), unsaved)
	}
	if crash != nil {
		onFailure(crash)
		// The kernel is left alone, since its state is unknown.
		w.players.forgetAll()
		w.members.detachAll(crash)
	}
	return unsaved
}

// guard keeps a panic from reaching other worlds.
func (w *World) guard(f func()) (crash error) {
	defer func() {
		if cause := recover(); cause != nil {
			w.env.Logger.Error("world failed", "world", w.Name(), "panic", cause, "stack", string(debug.Stack()))
			crash = ending.WorldFailed.Errorf("world %q failed; the server's log has the cause", w.Name())
		}
	}()
	f()
	return nil
}

func (w *World) loop() {
	if w.replay != nil {
		w.replayLoop()
		return
	}
	if w.pacer != nil {
		defer w.pacer.alarm.Close()
	}
	for w.Err() == nil {
		var (
			call  func()
			batch *Batch
		)
		if w.pacer != nil {
			w.pacer.setAlarm(w.members.requestsWait())
			w.loan.offer()
			call, batch = w.mailbox.receive(w.pacer.alarm.C)
			w.loan.recall()
		} else {
			call, batch = w.mailbox.receive(w.stepper.trimAlarm())
		}
		if w.borrowersCrash != nil {
			return
		}
		w.handle(time.Now(), call, batch)
	}
	w.close()
}

// handle does all that there is to do when the loop wakes, for a call, a batch or neither.
func (w *World) handle(now time.Time, call func(), batch *Batch) {
	w.env.Capacity.Memory.Look(now)
	if w.stepper != nil {
		w.stepper.runner.Begin(w.mailbox.ctx)
		defer w.stepper.runner.Rest()
		w.stepper.trimIfDue(now, call != nil || batch != nil)
	} else {
		// Frames that are due come first, so that a request sees the present.
		ranFrame := w.pacer.catchUp(now)
		if ranFrame && (batch != nil || w.members.requestsWait()) {
			// The frame's events must not wait behind a flood of requests, nor their writers for this processor.
			w.flush()
			runtime.Gosched()
		}
	}
	if call != nil {
		call()
	} else if batch != nil {
		w.members.receive(batch)
	}
	w.members.resume()
	w.members.retryRequests()
	w.kernel.Tend()
	w.flush()
	// A manual world may not wake again.
	if w.stepper != nil || w.meter.due(now) {
		w.spawned.count(true)
		w.meter.publish(w.kernel.Load(), w.members.recount())
		w.observer.stopTimingIfUnwatched(now)
	}
}

// flush passes on the events so far, and ends the sessions that are done.
func (w *World) flush() {
	w.meter.countTasks(w.kernel.Tasks())
	w.members.flush()
	w.encoder.Forget()
}

// close cancels every task and ends every session, after telling it so.
func (w *World) close() {
	w.kernel.Close()
	w.members.dismissAll(w.Err())
}
