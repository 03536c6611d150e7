package chunks

import (
	"cmp"
	"log/slog"
	"math"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/frametide/frametide/internal/store"
	"github.com/frametide/frametide/internal/workers"
	"github.com/frametide/frametide/kernel/chunks/internal/cache"
	"github.com/frametide/frametide/kernel/chunks/internal/generate"
	"github.com/frametide/frametide/kernel/chunks/internal/save"
)

// Engine is what the chunk worlds of a process share: workers, storage and the memory cap.
// It is safe for concurrent use.
type Engine struct {
	limits Limits
	logger *slog.Logger
	// store is the one that the EngineConfig names. Drivers do not use it.
	store store.Store

	pools
	generators *generate.Set
	room       *cache.Room
	// spareBytes is what SetCacheRoom was last told, whatever the cache's own limit.
	spareBytes atomic.Int64

	hits, misses atomic.Uint64
	commits      save.Counts
}

// pools are apart so that waiting for a store, or for a scene's file, holds up nothing else.
type pools struct {
	workers, storeReaders, fileReaders *workers.Pool
	// readsPerWorld keeps one world from having all of a pool of readers.
	readsPerWorld int
}

const worldsReadingAtOnce = 4

func newPools(compute, read workers.Config) pools {
	read.Workers = worldsReadingAtOnce * compute.Workers
	return pools{workers.NewPool(compute), workers.NewPool(read), workers.NewPool(read), compute.Workers}
}

// NewEngine opens the store, if the config names one.
func NewEngine(config EngineConfig) (*Engine, error) {
	saved, err := openStore(config)
	if err != nil {
		return nil, err
	}
	e := &Engine{store: saved, room: new(cache.Room), limits: config.Limits.WithDefaults(), logger: cmp.Or(config.Logger, slog.New(slog.DiscardHandler))}
	e.SetCacheRoom(math.MaxInt)
	// One processor is left to the frame loops.
	e.pools = newPools(workers.Config{Workers: max(runtime.GOMAXPROCS(0)-1, 2)}, workers.Config{})
	e.generators = generate.NewSet(workers.Config{Workers: worldsReadingAtOnce * e.readsPerWorld}, e.logger)
	return e, nil
}

// SetCacheRoom says how much memory nothing but the cache needs. The worlds' caches are held to
// that or to Limits.CacheBytes, whichever is less; a world that must evict is woken through its
// kernel.Loop. It never blocks.
func (e *Engine) SetCacheRoom(sizeBytes int) {
	e.spareBytes.Store(int64(sizeBytes))
	e.room.Resize(min(sizeBytes, e.limits.CacheBytes))
}

// Close stops the workers and releases the store. Close the drivers first.
func (e *Engine) Close() error {
	e.fileReaders.Stop() // It does not wait, since nothing can interrupt a SceneFile.
	e.storeReaders.Close()
	e.generators.Close()
	e.workers.Close()
	return e.store.Close()
}

// Stats is how an Engine is doing, for metrics.
type Stats struct {
	// CacheHits counts the places that were ready when they were asked for.
	CacheHits, CacheMisses uint64
	// CacheBytes is what the caches hold that they could evict.
	CacheBytes uint64
	// QueuedJobs wait for a worker, and QueuedCommits for the store.
	QueuedJobs, QueuedCommits uint64
	// Commits and CommitTime include those that failed.
	Commits, FailedCommits uint64
	CommitTime             time.Duration

	// CacheRoomBytes is what CacheBytes is held to.
	CacheRoomBytes uint64
	// WorkerTime is what the workers have spent, and OldestQueuedJob the longest that any of
	// QueuedJobs has waited.
	WorkerTime, OldestQueuedJob time.Duration
	// The reads are those of chunks from a store. OldestRead is the age of the oldest of either kind.
	QueuedReads, RunningReads uint64
	OldestRead                time.Duration
}

// Stats returns the figures since the engine was made.
func (e *Engine) Stats() Stats {
	cacheBytes, roomBytes := e.room.Usage()
	jobs, reads, commits := e.workers.Stats(), e.storeReaders.Stats(), &e.commits
	return Stats{
		CacheHits: e.hits.Load(), CacheMisses: e.misses.Load(), CacheBytes: uint64(cacheBytes), CacheRoomBytes: uint64(roomBytes),
		QueuedJobs: uint64(jobs.Queued), WorkerTime: jobs.Spent, OldestQueuedJob: jobs.OldestQueued,
		QueuedReads: uint64(reads.Queued), RunningReads: uint64(reads.Running), OldestRead: max(reads.OldestQueued, reads.OldestRunning),
		QueuedCommits: uint64(commits.Running.Load()), Commits: uint64(commits.Ended.Load()),
		FailedCommits: uint64(commits.Failed.Load()), CommitTime: time.Duration(commits.Nanoseconds.Load()),
	}
}
