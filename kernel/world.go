package kernel

import (
	"time"

	"github.com/frametide/frametide/internal/tape"
	"github.com/frametide/frametide/kernel/internal/budget"
	"github.com/frametide/frametide/kernel/internal/clock"
	"github.com/frametide/frametide/kernel/internal/exact"
	"github.com/frametide/frametide/kernel/internal/node"
	"github.com/frametide/frametide/kernel/internal/pass"
	"github.com/frametide/frametide/kernel/internal/topic"
	"github.com/frametide/frametide/kernel/internal/variable"
)

// World is one frame loop with its clocks, variables, owners and tasks. It is not
// safe for concurrent use.
type World struct {
	config    Config
	phase     phase
	clocks    clock.Set
	timers    timerSet
	passes    pass.Queues
	budget    budget.Budget
	nodes     node.Pool
	extras    extras
	scopes    scopePool
	variables variable.Store
	methods   methodTable
	signals   topic.Hub[Signal]
	handoffs  handoffs
	drivers   driverSet
	owners    ownerSet
	spawns    spawnSet
	tallies   map[string]*tally
	journal   *Journal // nil unless the world saves
	bodies    eventBodies
	trace     tracer
	nextTrim  exact.Time
	tape      *tape.Tape // nil unless the world is recorded or replayed
	replay    *replayer  // nil unless it is replayed
}

// New makes a world at frame 0, or else as its Config.From says, with nothing run.
func New(config Config) (*World, error) {
	w, err := build(config)
	switch {
	case err != nil:
	case w.tape != nil:
		err = w.startOnTape()
	default:
		err = w.start()
	}
	if err != nil {
		return nil, err
	}
	return w, nil
}

// build makes a world that has yet to start.
func build(config Config) (*World, error) {
	config, err := config.WithDefaults()
	if err != nil {
		return nil, err
	}
	w := &World{config: config, tape: config.Tape, scopes: scopePool{rescaled: map[index]uint64{}}}
	w.clocks = clock.New(clock.Config{
		Manual: config.Manual, FrameRate: config.FrameRate, FixedRate: config.FixedRate, MaxDelta: config.MaxDelta,
	})
	w.timers.shared = w.clocks.NewTimers()
	w.passes = pass.New(&w.nodes)
	dueWithWatches := func(task node.Handle) { w.passes.Add(pass.Watches, task) }
	w.variables = variable.NewStore(variable.Config{
		Nodes: &w.nodes, MaxCount: config.Limits.Variables, MaxBytes: config.Limits.VariableBytes,
		PayerCount: SharedLimit(config.Limits.Variables).For(true), PayerBytes: SharedLimit(config.Limits.VariableBytes).For(true),
		WatchDue: dueWithWatches,
	})
	w.signals = topic.NewHub[Signal](config.Limits.UnheardBytes, func(task node.Handle) {
		dueWithWatches(task)
		if n := w.nodes.At(task.Index()); w.scopes.ownerOf(n).isWorld {
			tookEffect(running{w.Self(), task.Index(), n})
		}
	})
	w.tallies = map[string]*tally{}
	w.spawns.open(w)
	w.methods = newMethodTable()
	w.drivers.all, w.drivers.tape = config.Drivers, config.Tape
	w.drivers.methods, err = methodsOf(config.Drivers, &config.Limits)
	if err != nil {
		return nil, err
	}
	return w, nil
}

// start gives a new world its first state, its journal and its drivers.
func (w *World) start() error {
	config, from := &w.config, w.config.From
	config.From = nil
	x := resumer{world: w, from: from}
	if from != nil {
		if err := w.restore(from); err != nil {
			return err
		}
		w.clocks.Reuse(w.timers.shared)
		if err := x.rebuild(); err != nil {
			return err
		}
	}
	if config.Journal != nil {
		config.Journal.attach(w, from != nil && from.stored, from != nil && w.clocks.Converts(&from.header.clocks))
	}
	w.drivers.attach(Loop{w, config.Wake, config.Await})
	x.goOn()
	w.Self().work.meter = w.budget.NewMeter() // Restoring is no frame's work.
	w.phase.started = true
	return nil
}

// Close cancels every task with ReasonWorldClosed, reports them, and removes every
// owner. What the world saves stays as it was before.
func (w *World) Close() {
	if w.tape.Records() {
		defer w.record(callClose, 0).End()
	}
	w.journal.close()
	for _, o := range append([]*Owner{w.Self()}, w.Owners()...) {
		o.depart(ReasonWorldClosed)
	}
	for w.owners.freeing() {
		w.owners.freeDropped()
	}
	w.handoffs = handoffs{}
}

// Now returns the world's time.
func (w *World) Now() Now {
	rate := w.clocks.Rate()
	return Now{
		Frame:     w.clocks.Frame(),
		Scaled:    timeOf(rate, w.clocks.Now(clock.Scaled)),
		Unscaled:  timeOf(rate, w.clocks.Now(clock.Unscaled)),
		TimeScale: w.clocks.Scale().Value(),
	}
}

// SetWallTime tells a real-time world how long ago it was made, which is the Real
// clock's reading. Call it before each frame and each batch of submits. The clock
// never goes back, and is never behind Unscaled.
func (w *World) SetWallTime(sinceStart time.Duration) {
	if w.tape.Records() {
		defer w.record(callSetWallTime, uint64(sinceStart)).End()
	}
	w.clocks.SetWallTime(sinceStart)
}

// SetFrameBudget bounds the work of each frame, in units of about 100 ns, and allows
// twice as much between two frames. Once a budget is spent, owners that have had more than an
// equal share are paused until the next. 0, the default, is no bound. A manual world has none.
func (w *World) SetFrameBudget(units int) {
	if w.tape.Records() {
		defer w.record(callSetFrameBudget, uint64(units)).End()
	}
	if !w.config.Manual {
		w.budget.SetPerFrame(max(units, 0))
	}
}

// SetTrace replaces the world's Trace. Call it between frames.
func (w *World) SetTrace(trace Trace) { w.trace = tracer(trace) }

// Owners returns the world's owners, oldest first, with [World.Self] while that has tasks. The slice is
// the world's own, and is good until one joins or leaves.
func (w *World) Owners() []*Owner { return w.owners.all() }

// Tasks counts the tasks of all unfinished trees, started or not, as Limits.OwnerTasks does.
func (w *World) Tasks() int { return w.owners.treeTasks }

// Load is what a world holds and how it copes, for metrics. It costs a step for each owner.
type Load struct {
	LiveTasks, PooledTasks int
	// PausedOwners counts those that are paused, or have work that a pause put off.
	PausedOwners int
}

// Load returns the world's load.
func (w *World) Load() Load {
	load := Load{PooledTasks: w.nodes.Pooled()}
	for _, o := range w.Owners() {
		load.LiveTasks += o.LiveTasks()
		if !o.Ready() {
			load.PausedOwners++
		}
	}
	return load
}
