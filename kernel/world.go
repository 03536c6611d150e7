package kernel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/frametide/frametide/kernel/internal/exact"
	"github.com/frametide/frametide/kernel/internal/slab"
	"github.com/frametide/frametide/kernel/internal/sorted"
)

// World is one frame loop with its clocks, variables, owners and tasks. It is not
// safe for concurrent use.
type World struct {
	config   Config
	rate     exact.Rate
	maxDelta exact.Time
	secret   uint64 // keys the owners' id tables

	frame      uint64
	timing     Timing
	timelines  [clockCount]timeline
	fixedSteps uint64
	scale      scale
	rescaled   map[index]struct{} // scopes whose scale changed since the last frame
	nextTrim   exact.Time
	// pass numbers the passes. Starting a submitted root counts as one.
	pass   uint64
	serial uint64

	nodes   slab.Slab[node]
	labels  slab.Slab[label]
	details slab.Slab[detail]
	scopes  slab.Slab[scope]

	turns       [timingCount]turn
	dueTimeouts queue
	dueWatches  queue
	endedJobs   queue
	// driversBusy says that some driver asked for the next frame.
	driversBusy bool
	tenders     []Tender

	owners     []*Owner
	ownerCount uint64
	reserved   int // the sum of theirs
	ledger     ledger
	behind     []*Owner // those with work that a pause put off
	dropped    []*Owner // those whose tasks are still being freed

	variables     map[string]*variable
	byName        sorted.Index[*variable] // those that have a value
	variableCount int
	variableBytes int
	variablePeak  int // the most that the map has held
	// spareVariables lets a flag come and go without allocating.
	spareVariables []*variable
	watches        watches

	entered  bool
	stepping bool
	trace    Trace

	// Buffers, kept here so that the paths that use them allocate nothing.
	expired      []index
	passing      queue
	sortingSpare queue
	reported     Completion
	progress     Progress
	fetched      uint64 // gives prefetch's loads somewhere to go
}

// New makes a world at frame 0, with nothing run.
func New(config Config) (*World, error) {
	config, err := config.WithDefaults()
	if err != nil {
		return nil, err
	}
	rate := exact.Rate(config.FrameRate)
	w := &World{
		config:    config,
		rate:      rate,
		maxDelta:  exact.Max(rate.Of(config.MaxDelta), exact.Period),
		secret:    rand.Uint64(),
		scale:     normalScale(0),
		rescaled:  map[index]struct{}{},
		variables: map[string]*variable{},
		watches:   watches{byPrefix: map[string]*watched{}, lengths: map[int]int{}},
	}
	for clock := Scaled; clock <= Real; clock++ {
		w.timelines[clock].tolerance = rate.Of(tolerance)
	}
	w.attachDrivers()
	return w, nil
}

// Close cancels every task with ReasonWorldClosed, reports them, and removes every
// owner.
func (w *World) Close() {
	for _, o := range slices.Clone(w.owners) {
		o.depart(ReasonWorldClosed)
	}
	for len(w.dropped) > 0 {
		w.freeDropped()
	}
}

// enter and leave surround the code that calls OnEvent and drivers, which must not
// call back into a world that is half-way through a change.
func (w *World) enter() {
	if w.entered {
		panic("kernel: the world was called from OnEvent or a driver; use Post")
	}
	w.entered = true
}

func (w *World) leave() { w.entered = false }

// Now is a world's time.
type Now struct {
	// Frame is the frame that is running or, between frames, the last that ran.
	Frame            uint64
	Scaled, Unscaled Time
	// TimeScale is the scale that the next frame will use.
	TimeScale float64
}

// Time is a clock's reading. It is wider than a time.Duration, whose 292 years a
// manual world can step through in an instant.
type Time struct {
	Seconds int64
	Nanos   int32
}

// Duration returns t, or the longest Duration if t is longer.
func (t Time) Duration() time.Duration {
	if t.Seconds >= math.MaxInt64/int64(time.Second) {
		return math.MaxInt64
	}
	return time.Duration(t.Seconds)*time.Second + time.Duration(t.Nanos)
}

func (t Time) String() string {
	if d := t.Duration(); d < math.MaxInt64 {
		return d.String()
	}
	return fmt.Sprintf("%d.%09ds", t.Seconds, t.Nanos)
}

// Now returns the world's time.
func (w *World) Now() Now {
	return Now{
		Frame:     w.frame,
		Scaled:    w.time(w.timelines[Scaled].now),
		Unscaled:  w.time(w.timelines[Unscaled].now),
		TimeScale: w.scaleValue(&w.scale),
	}
}

func (w *World) time(t exact.Time) Time {
	seconds, nanos := w.rate.Split(t)
	return Time{seconds, nanos}
}

// SetWallTime tells a real-time world how long ago it was made, which is the Real
// clock's reading. Call it before each frame and each batch of submits. The clock
// never goes back, and is never behind Unscaled.
func (w *World) SetWallTime(sinceStart time.Duration) {
	wall := &w.timelines[Real]
	wall.now = exact.Max(wall.now, w.rate.Of(max(sinceStart, 0)))
}
