package kernel

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"time"

	"github.com/frametide/frametide/internal/tape"
)

const (
	maxRate = 1000
	// maxStepDelta is the longest step that exact.Time.Steps can divide by.
	maxStepDelta = 200 * 24 * time.Hour
)

// Config describes a world. Its zero value is a real-time world at 60 frames a
// second.
type Config struct {
	// Manual allows steps, and makes the Real clock the same as Unscaled.
	Manual bool
	// ExplainTimeouts has a timeout's message say what its task was waiting for, which allocates.
	ExplainTimeouts bool
	// FrameRate is in frames a second, up to 1,000. 0 means 60.
	FrameRate int
	// FixedRate is in fixed steps a second of scaled time, up to 1,000. 0 means 50.
	FixedRate int
	// MaxDelta is the most that one frame adds to scaled time, before scaling. It is
	// at most a second, and is raised to one period. 0 means a third of a second.
	MaxDelta time.Duration
	Limits   Limits
	// Drivers are pumped in this order. Each must be comparable, as a pointer is.
	Drivers []Driver
	// BetweenFrames, if set, is called between the frames of a step. It may block,
	// and may do anything to the world but submit a task or run a frame.
	BetweenFrames func()
	// Rounds, if set, makes a manual world lockstep. A step calls it before its first frame, and after each
	// that is not skipped. It may block, and may submit for any owner but the stepper. It ends the step by
	// reporting that Lockstep.UntilDone is done, or fails it with a Problem.
	Rounds func(stepper *Owner, step Lockstep) (done bool, problem *Problem)
	// From, if set, is the state that the world starts with.
	From *Snapshot
	// Journal, if set, collects what the world saves. It serves one world only.
	Journal *Journal
	Spawns  SpawnConfig
	// Admit, if set, may refuse a root of this many tasks, for a limit that several worlds
	// share. It is not asked about cancels, or anything else that can only make room.
	Admit func(tasks int) *Problem
	// ReportExtraBytes, if set, is how much the host adds to each report. It counts against Limits.ReportBytes.
	ReportExtraBytes func() int
	// Wake, if set, is called from any goroutine when a driver wants [World.Tend]. It must not block.
	Wake func()
	// Await, if set, does the waiting of a manual world's drivers: see [Loop.Await].
	Await func(ready <-chan struct{}) bool
	// Tape, if set, records the world for a [Replay]. Package server sets it.
	Tape *tape.Tape
}

// Limits bound what owners can make a world hold or do. A field left at 0 gets
// its default. Messages name a limit as it is named here.
type Limits struct {
	TreeTasks     int           // max-tree-tasks: 16,384
	TreeDepth     int           // max-tree-depth: 32
	RepeatDepth   int           // max-repeat-depth: 4
	NameBytes     int           // max-name-bytes: 256, of a name, scope, key, variable name, method or topic
	ValueBytes    int           // max-value-bytes: 64 KiB, of a value or message
	ResultBytes   int           // max-result-bytes: 512 KiB
	ResultDepth   int           // max-result-depth: 32
	ReportBytes   int           // max-report-bytes: 256 KiB, where a report is truncated
	OwnerTasks    int           // max-owner-tasks: 2 million, in an owner's unfinished trees
	HistoryRoots  int           // max-history-roots: 4,096 an owner
	HistoryBytes  int           // max-history-bytes: 16 MiB an owner
	Variables     int           // max-variables: 262,144
	VariableBytes int           // max-variable-bytes: 64 MiB, of all names and values
	ScaledScopes  int           // max-scaled-scopes: 4,096 an owner
	HeldScales    int           // max-held-scales: 4,096 holders of one scale
	JSONDepth     int           // max-json-depth: 64
	OwnerCalls    int           // max-owner-calls: 4,096 running calls an owner
	ServeCalls    int           // max-serve-calls: 1,024 that one serve has delivered and not had answered
	OwnerListens  int           // max-owner-listens: 16,384
	UnheardBytes  int           // max-unheard-bytes: 8 MiB of signals that an owner's listens have yet to deliver
	AtomicWork    int           // max-atomic-work: 262,144 units, by which a pause waits for a run of actions
	BurstTasks    int           // max-burst-tasks: 262,144, that an owner's repeats make up in one pass
	Injects       int           // max-injects: 256 running in a world
	Spawns        int           // max-spawns: 262,144 running in a world
	SpawnBytes    int           // max-spawn-bytes: 256 MiB, of the trees of all those
	StepFrames    int           // max-step-frames: 100 million
	Duration      time.Duration // max-duration-seconds: 100 years
	StepDelta     time.Duration // max-step-delta-seconds: 1 hour
}

const year = 8766 * time.Hour

// WithDefaults returns l with every field that is 0 filled in.
func (l Limits) WithDefaults() Limits {
	return Limits{
		TreeTasks:     cmp.Or(l.TreeTasks, 16_384),
		TreeDepth:     cmp.Or(l.TreeDepth, 32),
		RepeatDepth:   cmp.Or(l.RepeatDepth, 4),
		NameBytes:     cmp.Or(l.NameBytes, 256),
		ValueBytes:    cmp.Or(l.ValueBytes, 64<<10),
		ResultBytes:   cmp.Or(l.ResultBytes, 512<<10),
		ResultDepth:   cmp.Or(l.ResultDepth, 32),
		ReportBytes:   cmp.Or(l.ReportBytes, 256<<10),
		OwnerTasks:    cmp.Or(l.OwnerTasks, 2_000_000),
		HistoryRoots:  cmp.Or(l.HistoryRoots, 4096),
		HistoryBytes:  cmp.Or(l.HistoryBytes, 16<<20),
		Variables:     cmp.Or(l.Variables, 262_144),
		VariableBytes: cmp.Or(l.VariableBytes, 64<<20),
		ScaledScopes:  cmp.Or(l.ScaledScopes, 4096),
		HeldScales:    cmp.Or(l.HeldScales, 4096),
		JSONDepth:     cmp.Or(l.JSONDepth, 64),
		OwnerCalls:    cmp.Or(l.OwnerCalls, 4096),
		ServeCalls:    cmp.Or(l.ServeCalls, 1024),
		OwnerListens:  cmp.Or(l.OwnerListens, 16_384),
		UnheardBytes:  cmp.Or(l.UnheardBytes, 8<<20),
		AtomicWork:    cmp.Or(l.AtomicWork, 262_144),
		BurstTasks:    cmp.Or(l.BurstTasks, 262_144),
		Injects:       cmp.Or(l.Injects, 256),
		Spawns:        cmp.Or(l.Spawns, 262_144),
		SpawnBytes:    cmp.Or(l.SpawnBytes, 256<<20),
		StepFrames:    cmp.Or(l.StepFrames, 100_000_000),
		Duration:      cmp.Or(l.Duration, 100*year),
		StepDelta:     cmp.Or(l.StepDelta, time.Hour),
	}
}

// check refuses limits that the kernel could not keep: the upper bounds are those of
// its stack, its 32-bit counts and its clocks.
func (l Limits) check() error {
	for _, limit := range []struct {
		name        string
		value, most int
	}{
		{"max-tree-tasks", l.TreeTasks, 1 << 28},
		{"max-tree-depth", l.TreeDepth, 10_000},
		{"max-repeat-depth", l.RepeatDepth, math.MaxInt},
		{"max-name-bytes", l.NameBytes, math.MaxInt},
		{"max-value-bytes", l.ValueBytes, math.MaxInt},
		{"max-result-bytes", l.ResultBytes, math.MaxInt32},
		{"max-result-depth", l.ResultDepth, 10_000},
		{"max-report-bytes", l.ReportBytes, math.MaxInt},
		{"max-owner-tasks", l.OwnerTasks, math.MaxInt},
		{"max-history-roots", l.HistoryRoots, math.MaxInt},
		{"max-history-bytes", l.HistoryBytes, math.MaxInt},
		{"max-variables", l.Variables, math.MaxInt},
		{"max-variable-bytes", l.VariableBytes, math.MaxInt},
		{"max-scaled-scopes", l.ScaledScopes, math.MaxInt},
		{"max-held-scales", l.HeldScales, math.MaxInt},
		{"max-json-depth", l.JSONDepth, maxJSONDepth},
		{"max-owner-calls", l.OwnerCalls, math.MaxInt},
		{"max-serve-calls", l.ServeCalls, math.MaxInt},
		{"max-owner-listens", l.OwnerListens, math.MaxInt},
		{"max-unheard-bytes", l.UnheardBytes, math.MaxInt},
		{"max-atomic-work", l.AtomicWork, math.MaxInt},
		{"max-burst-tasks", l.BurstTasks, math.MaxInt},
		{"max-injects", l.Injects, math.MaxInt},
		{"max-spawns", l.Spawns, math.MaxInt},
		{"max-spawn-bytes", l.SpawnBytes, math.MaxInt},
		{"max-step-frames", l.StepFrames, math.MaxInt32},
	} {
		if limit.value < 0 {
			return fmt.Errorf("%s is %d; it must not be negative", limit.name, limit.value)
		}
		if limit.value > limit.most {
			return fmt.Errorf("%s is %d; it must be at most %d", limit.name, limit.value, limit.most)
		}
	}
	switch {
	case l.Duration < 0:
		return fmt.Errorf("max-duration-seconds is %v; it must not be negative", l.Duration)
	case l.StepDelta < 0 || l.StepDelta > maxStepDelta:
		return fmt.Errorf("max-step-delta-seconds is %v; it must be from 0s to %v", l.StepDelta, maxStepDelta)
	}
	return nil
}

// WithDefaults returns c with every default filled in, or an error that names
// the field that is out of range.
func (c Config) WithDefaults() (Config, error) {
	switch {
	case c.FrameRate < 0 || c.FrameRate > maxRate:
		return c, fmt.Errorf("frame_rate is %d; it must be from 1 to %d, or 0 for 60", c.FrameRate, maxRate)
	case c.FixedRate < 0 || c.FixedRate > maxRate:
		return c, fmt.Errorf("fixed_rate is %d; it must be from 1 to %d, or 0 for 50", c.FixedRate, maxRate)
	case c.MaxDelta < 0 || c.MaxDelta > time.Second:
		return c, fmt.Errorf("max_delta is %v; it must be from 0s to 1s", c.MaxDelta)
	}
	for i, driver := range c.Drivers {
		if driver == nil || !reflect.ValueOf(driver).Comparable() {
			return c, fmt.Errorf("driver %d is a %T; it must be comparable, as a pointer is", i, driver)
		}
	}
	if err := c.Limits.check(); err != nil {
		return c, err
	}
	c.FrameRate = cmp.Or(c.FrameRate, 60)
	c.FixedRate = cmp.Or(c.FixedRate, 50)
	c.MaxDelta = max(cmp.Or(c.MaxDelta, time.Second/3), time.Second/time.Duration(c.FrameRate))
	c.Limits = c.Limits.WithDefaults()
	return c, nil
}

// overLimit words the refusal of something that goes past a limit.
func overLimit(what string, limit any, name string) string {
	return fmt.Sprintf("%s; the limit is %v (%s)", what, limit, name)
}
