package chunks

import (
	"cmp"
	"errors"
	"log/slog"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/frametide/frametide/kernel/chunks/internal/store"
	"github.com/frametide/frametide/kernel/chunks/internal/terrain"
	"github.com/frametide/frametide/kernel/chunks/internal/workers"
)

// ErrNoStore is the error of asking an Engine without a data folder for a saved world.
var ErrNoStore = errors.New("there is no data folder to save it in")

// Engine is what the chunk worlds of a process share: workers, storage and the memory cap.
// It is safe for concurrent use.
type Engine struct {
	limits   Limits
	logger   *slog.Logger
	store    store.Store
	database *Database
	pool     *workers.Pool
	// savers are apart so that a slow disk holds up no mesh.
	savers     *workers.Pool
	cacheBytes atomic.Int64
	cacheRoom  atomic.Int64

	hits, misses, commits, failedCommits atomic.Uint64
	commitTime                           atomic.Int64
}

// A folder takes one commit at a time, and a database several, each of which waits for the network.
const folderSavers, databaseSavers = 2, 8

// NewEngine opens the store and starts the workers.
func NewEngine(config EngineConfig) (*Engine, error) {
	e := &Engine{limits: config.Limits.WithDefaults(), logger: cmp.Or(config.Logger, slog.New(slog.DiscardHandler))}
	e.SetCacheRoom(e.limits.CacheBytes)
	saverCount := folderSavers
	if config.Postgres != "" {
		database, err := store.OpenPostgres(store.PostgresConfig{URL: config.Postgres, Claims: config.Claims, Scratch: config.DataDir})
		if err != nil {
			return nil, err
		}
		e.store, e.database, saverCount = database, &Database{database}, databaseSavers
	} else if config.DataDir != "" {
		folder, err := store.OpenFolder(config.DataDir)
		if err != nil {
			return nil, err
		}
		e.store = folder
	}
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
	if e.store == nil {
		return nil
	}
	return e.store.Close()
}

// SavedWorlds returns the settings that each persistent world was created with.
func (e *Engine) SavedWorlds() (map[string][]byte, error) {
	settings := map[string][]byte{}
	if e.store == nil {
		return settings, nil
	}
	headers, err := e.store.Worlds()
	for name, header := range headers {
		settings[name] = header.Settings
	}
	return settings, err
}

// CreateWorld saves a new persistent world. The settings are the caller's own, and should
// let it open the world with the same Config again.
func (e *Engine) CreateWorld(name string, settings []byte) error {
	if e.store == nil {
		return ErrNoStore
	}
	return e.store.Create(name, store.Header{Settings: settings, TerrainVersion: terrain.Version})
}

// EraseWorld removes a persistent world, whose driver must be closed.
func (e *Engine) EraseWorld(name string) error {
	if e.store == nil {
		return ErrNoStore
	}
	return e.store.Erase(name)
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
