package frametide

import (
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// WorldConfig describes a world: one frame loop with its clocks, variables and
// chunks. A zero field means its default.
type WorldConfig struct {
	// Manual worlds run frames only when a [Step] asks for them.
	Manual bool
	// FrameRate is in frames a second. The default is 60.
	FrameRate uint32
	// FixedRate is in fixed steps a second of scaled time. The default is 50.
	FixedRate uint32
	// MaxDelta is the most that one frame adds to scaled time, before scaling.
	// The default is a third of a second.
	MaxDelta time.Duration
	// Terrain is what a chunk holds until it is edited. The default is [Hills].
	Terrain Terrain
	// Seed selects the terrain.
	Seed uint64
	// Persistent worlds save their config and cubes. For more, see Saved.
	Persistent bool
	// Linger is how long a world made by [WithCreate] outlives its last session.
	// The default is 30 seconds, or none in a manual world. A negative value
	// means none.
	Linger time.Duration
	// Lockstep, in a manual world, makes frames wait for clients to finish reacting.
	Lockstep *Lockstep
	// Materials are added to the built-in ones, or replace those with the same IDs.
	// They are fixed when the world is made.
	Materials *Materials
	// Generator names one of the server's generators, in place of Terrain.
	Generator string
	// Players, if set, admits signed players and holds them to these rules.
	Players *PlayerRules
	// Saved, in a persistent world, is what it keeps besides its cubes.
	Saved *Saved
}

// Saved makes a persistent world keep its clocks and some of its variables.
type Saved struct {
	// Variables has entries as [PlayerRules] do, without "{player}". A held value is never saved.
	Variables []string
}

func (s *Saved) encode() *pb.Saved {
	if s == nil {
		return nil
	}
	return &pb.Saved{Variables: slices.Clone(s.Variables)}
}

func decodeSaved(s *pb.Saved) *Saved {
	if s == nil {
		return nil
	}
	return &Saved{Variables: slices.Clone(s.GetVariables())}
}

// Terrain is a kind of generated landscape.
type Terrain int32

// The kinds of terrain.
const (
	Hills Terrain = iota + 1 // hills, slopes and caves from the seed
	Flat                     // material 1 below y = 0, and air from there up
	Empty                    // only air
)

// String returns the terrain's name in the contract, such as "HILLS".
func (t Terrain) String() string { return enumName(pb.TerrainKind(t), "TERRAIN_KIND_") }

func (c WorldConfig) encode() *pb.WorldConfig {
	config := &pb.WorldConfig{
		Manual:     c.Manual,
		FrameRate:  c.FrameRate,
		FixedRate:  c.FixedRate,
		Terrain:    pb.TerrainKind(c.Terrain),
		Seed:       c.Seed,
		Persistent: c.Persistent,
		Lockstep:   c.Lockstep.encode(),
		Materials:  c.Materials.encode(),
		Generator:  c.Generator,
		Players:    c.Players.encode(),
		Saved:      c.Saved.encode(),
	}
	if c.MaxDelta != 0 {
		config.MaxDelta = durationpb.New(c.MaxDelta)
	}
	if c.Linger != 0 {
		config.Linger = durationpb.New(max(c.Linger, 0))
	}
	return config
}

func decodeConfig(c *pb.WorldConfig) WorldConfig {
	config := WorldConfig{
		Manual:     c.GetManual(),
		FrameRate:  c.GetFrameRate(),
		FixedRate:  c.GetFixedRate(),
		MaxDelta:   c.GetMaxDelta().AsDuration(),
		Terrain:    Terrain(c.GetTerrain()),
		Seed:       c.GetSeed(),
		Persistent: c.GetPersistent(),
		Linger:     c.GetLinger().AsDuration(),
		Lockstep:   decodeLockstep(c.GetLockstep()),
		Materials:  decodeMaterials(c.GetMaterials()),
		Generator:  c.GetGenerator(),
		Players:    decodePlayerRules(c.GetPlayers()),
		Saved:      decodeSaved(c.GetSaved()),
	}
	// So that passing the config back describes the same world.
	if c.GetLinger() != nil && config.Linger == 0 && !config.Manual {
		config.Linger = -1
	}
	return config
}

// A Report is the state of a world at one moment.
type Report struct {
	World          string
	Config         WorldConfig
	Time           Time
	OwnerCount     int
	LiveTasks      int // of all owners, at every level of their trees
	PooledTasks    int // promises waiting in the pool to be used again
	ResidentChunks int
	PinnedChunks   int
	Owners         []OwnerReport // the caller; for an admin, everyone, and as owner 0 the world while it has spawned tasks
	Variables      map[string]Value
	Truncated      bool // some tasks or variables were left out to fit the size limit

	HeldBytes   uint64        // memory charged to its owners, and that of edits that are only in memory
	WorkerTime  time.Duration // that workers have spent for it since it opened
	CacheBytes  uint64        // memory of its cached chunks, which the server can take back
	StoredBytes uint64        // size of a persistent world's records, in an Admin's report

	// OutOfTurn names up to 32 participants of a lockstep world, here or gone, that
	// have sent a request when nothing had woken them.
	OutOfTurn []string
}

// An OwnerReport describes one session.
type OwnerReport struct {
	OwnerID    uint64
	ClientName string
	Player     string // the subject of its signed token, if it has one
	Away       bool   // it has lost its connection, and is within its grace
	LiveTasks  int
	Tasks      []TaskReport // its roots, oldest first

	HeldBytes  uint64        // memory charged to it: its tasks, their reservations and its unsent events
	WorkerTime time.Duration // that workers have spent for it
	WaitingFor string        // why the server is putting off its work, or ""
	OutOfTurn  uint64        // in a lockstep world: its requests that came when nothing had woken it
}

// A TaskReport describes a running task.
type TaskReport struct {
	Name         string
	Scope        string
	Key          string // of a root, or of its Spawn
	Saved        bool   // it was spawned to go on after a restart
	Kind         string // as in the contract, such as "when_all"
	Timing       Timing
	StartedFrame uint64
	WaitingFor   string // such as "0.4s of scaled time; the scale is 0"
	Children     []TaskReport
}

func decodeReport(r *pb.Report) *Report {
	return &Report{
		World:          r.GetWorld(),
		Config:         decodeConfig(r.GetConfig()),
		Time:           timeOf(r.GetNow()),
		OwnerCount:     int(r.GetOwnerCount()),
		LiveTasks:      int(r.GetLiveTasks()),
		PooledTasks:    int(r.GetPooledTasks()),
		ResidentChunks: int(r.GetResidentChunks()),
		PinnedChunks:   int(r.GetPinnedChunks()),
		Owners:         convert(r.GetOwners(), decodeOwnerReport),
		Variables:      decodeVariables(r.GetVariables()),
		Truncated:      r.GetTruncated(),
		HeldBytes:      r.GetHeldBytes(),
		WorkerTime:     r.GetWorkerTime().AsDuration(),
		CacheBytes:     r.GetCacheBytes(),
		StoredBytes:    r.GetStoredBytes(),
		OutOfTurn:      r.GetOutOfTurn(),
	}
}

func decodeOwnerReport(r *pb.OwnerReport) OwnerReport {
	return OwnerReport{
		OwnerID:    r.GetOwnerId(),
		ClientName: r.GetClientName(),
		Player:     r.GetPlayer(),
		Away:       r.GetAway(),
		LiveTasks:  int(r.GetLiveTasks()),
		Tasks:      convert(r.GetTasks(), decodeTaskReport),
		HeldBytes:  r.GetHeldBytes(),
		WorkerTime: r.GetWorkerTime().AsDuration(),
		WaitingFor: r.GetWaitingFor(),
		OutOfTurn:  r.GetOutOfTurn(),
	}
}

func decodeTaskReport(r *pb.TaskReport) TaskReport {
	return TaskReport{
		Name:         r.GetName(),
		Scope:        r.GetScope(),
		Key:          r.GetKey(),
		Saved:        r.GetSaved(),
		Kind:         r.GetKind(),
		Timing:       Timing(r.GetTiming()),
		StartedFrame: r.GetStartedFrame(),
		WaitingFor:   r.GetWaitingFor(),
		Children:     convert(r.GetChildren(), decodeTaskReport),
	}
}
