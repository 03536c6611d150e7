package chunks

import (
	"cmp"
	"log/slog"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/frametide/frametide/internal/store"
	"github.com/frametide/frametide/kernel/chunks/internal/workers"
)

// Engine is what the chunk worlds of a process share: workers, storage and the memory cap.
// It is safe for concurrent use.
type Engine struct {
	limits Limits
	logger *slog.Logger
	// store is the one that the EngineConfig names. Drivers do not use it.
	store store.Store
	pool  *workers.Pool
	// savers are apart so that a slow disk holds up no mesh.
	savers     *workers.Pool
	cacheBytes atomic.Int64
	cacheRoom  atomic.Int64

	hits, misses, commits, failedCommits atomic.Uint64
	commitTime                           atomic.Int64
}

// saverCount is how many worlds can commit at once. A commit mostly waits, for a disk or a network.
const saverCount = 8

// NewEngine opens the store and starts the workers.
func NewEngine(config EngineConfig) (*Engine, error) {
	saved, err := openStore(config)
	if err != nil {
		return nil, err
	}
	e := &Engine{store: saved, limits: config.Limits.WithDefaults(), logger: cmp.Or(config.Logger, slog.New(slog.DiscardHandler))}
	e.SetCacheRoom(e.limits.CacheBytes)
	// One processor is left to the frame loops, but one long job must not stop all others.
	e.pool, e.savers = workers.NewPool(max(runtime.GOMAXPROCS(0)-1, 2)), workers.NewPool(saverCount)
	return e, nil
}

// SetCacheRoom holds the cache to less than Limits.CacheBytes, while the memory is needed for
// something else. It never blocks.
func (e *Engine) SetCacheRoom(sizeBytes int) {
	e.cacheRoom.Store(int64(min(sizeBytes, e.limits.CacheBytes)))
}

// Close stops the workers and releases the store. Close the drivers first.
func (e *Engine) Close() error {
	e.pool.Close()
	e.savers.Close()
	return e.store.Close()
}

// Stats is how an Engine is doing, for metrics.
type Stats struct {
	// CacheHits counts the places that were ready when they were asked for.
	CacheHits, CacheMisses uint64
	CacheBytes             uint64
	// What is queued waits for a worker.
	QueuedJobs, QueuedCommits uint64
	// Commits and CommitTime include those that failed.
	Commits, FailedCommits uint64
	CommitTime             time.Duration
}

// Stats returns the figures since the engine was made.
func (e *Engine) Stats() Stats {
	return Stats{
		CacheHits: e.hits.Load(), CacheMisses: e.misses.Load(), CacheBytes: uint64(max(e.cacheBytes.Load(), 0)),
		QueuedJobs: uint64(e.pool.Queued()), QueuedCommits: uint64(e.savers.Queued()),
		Commits: e.commits.Load(), FailedCommits: e.failedCommits.Load(), CommitTime: time.Duration(e.commitTime.Load()),
	}
}

func (e *Engine) countCommit(took time.Duration, err error) {
	e.commits.Add(1)
	e.commitTime.Add(int64(took))
	if err != nil {
		e.failedCommits.Add(1)
	}
}
