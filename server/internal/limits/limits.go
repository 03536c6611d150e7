// Package limits names a server's limits, for flags, Welcome and error messages.
package limits

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks"
)

// Limits are those in force.
type Limits struct {
	Kernel kernel.Limits
	Chunks chunks.Limits
	Quotas Quotas

	RequestBytes       int
	RequestMessages    int
	ResponseBytes      int
	OutboxBytes        int
	Stall              time.Duration
	Grace              time.Duration
	DefaultWindowBytes int
	WindowBytes        int
	Worlds             int
	Sessions           int
	SessionRate        int
	WrongTokenRate     int
	AddressCalls       int
	Connections        int
	Tasks              int
	MemoryBytes        int
	LockstepRounds     int
	TurnBytes          int
	RecordFileBytes    int
	RecordFolderBytes  int
}

// Default returns the limits of a server that sets none.
func Default() *Limits {
	l := &Limits{
		Kernel:             kernel.Limits{}.WithDefaults(),
		Chunks:             chunks.Limits{}.WithDefaults(),
		RequestBytes:       1 << 20,
		RequestMessages:    65_536,
		ResponseBytes:      1 << 20,
		OutboxBytes:        8 << 20,
		Stall:              30 * time.Second,
		Grace:              5 * time.Minute,
		DefaultWindowBytes: 1 << 20,
		WindowBytes:        4 << 20,
		Worlds:             1024,
		Sessions:           4096,
		SessionRate:        2000,
		WrongTokenRate:     10,
		AddressCalls:       2048,
		Connections:        16_384,
		Tasks:              8_000_000,
		LockstepRounds:     10_000,
		TurnBytes:          64 << 20,
		RecordFileBytes:    1 << 30,
		RecordFolderBytes:  min(16<<30, math.MaxInt),
		MemoryBytes:        memoryAvailable() / 2,
	}
	l.fillQuotas(nil)
	return l
}

// Entry is one limit, by name.
type Entry struct {
	Name  string
	Usage string
	// least and most are the lowest and highest values that the code can honour.
	least, most uint64
	// One of these points at it.
	count   *int
	seconds *time.Duration
}

// Value is the limit in the unit of its name.
func (e Entry) Value() uint64 {
	if e.seconds != nil {
		return uint64(*e.seconds / time.Second)
	}
	return uint64(*e.count)
}

func (e Entry) set(value uint64) {
	if e.seconds != nil {
		*e.seconds = time.Duration(value) * time.Second
	} else {
		*e.count = int(value)
	}
}

func count(name string, at *int, most uint64, usage string) Entry {
	return Entry{Name: name, Usage: usage, least: 1, most: min(most, math.MaxInt), count: at}
}

func seconds(name string, at *time.Duration, most time.Duration, usage string) Entry {
	return Entry{Name: name, Usage: usage, least: 1, most: uint64(most / time.Second), seconds: at}
}

// orNone lets a limit be 0.
func (e Entry) orNone() Entry {
	e.least = 0
	return e
}

// Entries lists the limits of l.
func (l *Limits) Entries() []Entry {
	const (
		large = 1 << 30
		huge  = math.MaxInt64
		day   = 24 * time.Hour
	)
	k, c := &l.Kernel, &l.Chunks
	entries := []Entry{
		count("max-request-bytes", &l.RequestBytes, large, "size of a request"),
		count("max-request-messages", &l.RequestMessages, large, "protobuf messages in a request, at any depth"),
		count("max-response-bytes", &l.ResponseBytes, large, "size of a response"),
		count("max-tree-tasks", &k.TreeTasks, 1<<24, "tasks in one tree"),
		count("max-tree-depth", &k.TreeDepth, 1024, "levels of a tree"),
		count("max-repeat-depth", &k.RepeatDepth, 1024, "repeats inside one another"),
		count("max-name-bytes", &k.NameBytes, 16<<10, "length of a name, scope, key, variable name, method or topic"),
		count("max-value-bytes", &k.ValueBytes, large, "size of a value or message"),
		count("max-result-bytes", &k.ResultBytes, large, "size of a when_all's results"),
		count("max-result-depth", &k.ResultDepth, 1024, "levels of a when_all's results"),
		count("max-report-bytes", &k.ReportBytes, large, "size at which a report is truncated"),
		count("max-owner-tasks", &k.OwnerTasks, large, "tasks in an owner's unfinished trees"),
		count("max-history-roots", &k.HistoryRoots, 1<<20, "ended roots that an owner's refs can name"),
		count("max-history-bytes", &k.HistoryBytes, huge, "size of those roots' results"),
		count("max-variables", &k.Variables, large, "variables in a world"),
		count("max-variable-bytes", &k.VariableBytes, huge, "size of a world's variables"),
		count("max-scaled-scopes", &k.ScaledScopes, large, "an owner's scopes that have their own time scale"),
		count("max-held-scales", &k.HeldScales, large, "tasks that hold one time scale"),
		count("max-json-depth", &k.JSONDepth, 10_000, "levels of a JSON value"),
		count("max-owner-calls", &k.OwnerCalls, large, "an owner's calls that wait for a reply"),
		count("max-serve-calls", &k.ServeCalls, large, "unanswered calls that one serve has delivered; more wait"),
		count("max-owner-listens", &k.OwnerListens, large, "an owner's running listens"),
		count("max-unheard-bytes", &k.UnheardBytes, huge, "size of the signals that an owner's listens have yet to deliver"),
		count("max-atomic-work", &k.AtomicWork, large, "units of work by which a pause waits for a root's actions to finish"),
		count("max-burst-tasks", &k.BurstTasks, large, "tasks in the missed rounds that an owner's bursts make up in one pass"),
		seconds("max-duration-seconds", &k.Duration, 290*365*day, "length of a delay, period or timeout"),
		seconds("max-step-delta-seconds", &k.StepDelta, day, "length of one frame of a step"),
		count("max-step-frames", &k.StepFrames, math.MaxInt32, "frames in a step"),
		count("max-spawns", &k.Spawns, large, "spawned tasks that are running in a world"),
		count("max-spawn-bytes", &k.SpawnBytes, huge, "memory of the trees of a world's spawned tasks"),
		count("max-injects", &k.Injects, 1<<16, "injects that are running in a world"),
		count("max-lockstep-rounds", &l.LockstepRounds, large, "rounds between two frames of a lockstep world"),
		count("max-turn-bytes", &l.TurnBytes, huge, "memory of a participant's requests that wait for a round"),
		count("max-radius", &c.Radius, chunks.MaxRadius, "radius of a load or view, in chunks"),
		count("max-far-radius", &c.FarRadius, chunks.MaxFarRadius, "far radius of a view, in cores"),
		count("max-ray-length", &c.RayLength, chunks.MaxRayLength, "length of a raycast, in cubes"),
		count("max-owner-places", &c.OwnerPlaces, large, "places in an owner's loads and views"),
		count("max-edit-chunks", &c.EditChunks, 1<<20, "chunks that one edit reaches"),
		count("max-edit-pairs", &c.EditPairs, 1<<24, "pairs of a fill and a chunk in one edit"),
		count("max-scene-bytes", &c.SceneBytes, large, "size of a scene's file"),
		count("max-scene-cells", &c.SceneCells, large, "cells that a scene places"),
		count("max-unsaved-bytes", &c.UnsavedBytes, huge, "size of a world's edited chunks that are only in memory"),
		count("max-cache-bytes", &c.CacheBytes, huge, "size of the chunks and meshes that the server keeps cached"),
		count("max-outbox-bytes", &l.OutboxBytes, large, "unread events at which an owner is paused"),
		seconds("max-stall-seconds", &l.Stall, 365*day, "how long an owner may leave a full outbox unread"),
		seconds("max-grace-seconds", &l.Grace, day, "how long a session may wait for its client to resume, or 0 to grant no grace").orNone(),
		count("default-window-bytes", &l.DefaultWindowBytes, large, "bulk in flight to an owner that names no window"),
		count("max-window-bytes", &l.WindowBytes, large, "bulk in flight to any owner"),
		count("max-worlds", &l.Worlds, large, "worlds on the server"),
		count("max-sessions", &l.Sessions, large, "sessions on the server"),
		count("max-session-rate", &l.SessionRate, 1<<24, "new sessions a second from one address"),
		count("max-wrong-token-rate", &l.WrongTokenRate, 1<<24, "wrong tokens a second from one address"),
		count("max-address-calls", &l.AddressCalls, 1<<24, "calls and WebSockets that one address has open"),
		count("max-connections", &l.Connections, large, "connections to each port; one address may have half"),
		count("max-tasks", &l.Tasks, huge, "tasks in the unfinished trees of all owners"),
		count("max-record-file-bytes", &l.RecordFileBytes, huge, "size at which a recording ends"),
		count("max-record-folder-bytes", &l.RecordFolderBytes, huge, "size of the folder's recordings at which all end"),
		count("max-memory-bytes", &l.MemoryBytes, huge, "memory in use at which new work is refused"),
	}
	return append(entries, l.quotaEntries()...)
}

// New returns the default limits with some changed, by name.
func New(changes map[string]uint64) (*Limits, error) {
	l := Default()
	entries := l.Entries()
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		i := slices.IndexFunc(entries, func(e Entry) bool { return e.Name == name })
		if i < 0 {
			return nil, fmt.Errorf("there is no limit named %q", name)
		}
		e, value := entries[i], changes[name]
		if value < e.least || value > e.most {
			return nil, fmt.Errorf("%s is %d; it must be from %d to %d", name, value, e.least, e.most)
		}
		e.set(value)
	}
	l.fillQuotas(changes)
	// A response is cut at 128 KiB, and one more event must still fit.
	const changesBytes = 256 << 10
	if least := 2 * max(l.Kernel.ResultBytes, l.Kernel.ReportBytes, l.Kernel.ValueBytes+changesBytes); l.ResponseBytes < least {
		return nil, fmt.Errorf("max-response-bytes is %d; with these limits on results, reports and values it must be at least %d",
			l.ResponseBytes, least)
	}
	return l, nil
}

// ByName returns every limit's value.
func (l *Limits) ByName() map[string]uint64 {
	values := map[string]uint64{}
	for _, e := range l.Entries() {
		values[e.Name] = e.Value()
	}
	return values
}
