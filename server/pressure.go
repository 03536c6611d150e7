package server

import (
	"context"
	"log/slog"
	"time"

	"github.com/frametide/frametide/kernel/chunks"
	"github.com/frametide/frametide/server/internal/capacity"
)

const (
	// longWait is how long work waits for a worker or the store before the log says so.
	longWait = time.Second
	// repeatWarningEvery is how often it says so again.
	repeatWarningEvery = 30 * time.Second
)

// pressureLog says when something that worlds share runs short, and who uses the most of it. None of
// that is a fault of the server, so health stays as it is.
type pressureLog struct {
	logger *slog.Logger
	memory *capacity.Memory
	engine interface{ Stats() chunks.Stats }

	refusals uint64
	// warnedAt has the shortages that go on.
	warnedAt map[string]time.Time
}

func (p *pressureLog) follow(ctx context.Context) {
	p.warnedAt = map[string]time.Time{}
	everySecond(ctx, p.check)
}

func (p *pressureLog) check() {
	p.memory.Look(time.Now()) // Idle worlds do not, and the cache must still give way.
	memory := p.memory.Stats()
	mostMemory, mostWork := p.memory.Survey()
	refused := memory.Refusals - p.refusals
	p.refusals = memory.Refusals

	p.report("memory is short", p.memory.Short() || refused > 0, append(naming(mostMemory),
		"held_bytes", mostMemory.HeldBytes, "used_bytes", memory.UsedBytes, "limit_bytes", memory.LimitBytes, "refusals", refused)...)
	work := p.engine.Stats()
	p.report("work waits for the chunk workers", work.OldestQueuedJob >= longWait, append(naming(mostWork),
		"worker_time", mostWork.WorkerTime, "queued_jobs", work.QueuedJobs, "longest_wait", work.OldestQueuedJob)...)
	p.report("reads wait for the store", work.OldestRead >= longWait, "reads", work.QueuedReads+work.RunningReads, "longest_wait", work.OldestRead)
}

func naming(user capacity.User) []any {
	if user == (capacity.User{}) {
		return nil
	}
	return []any{"world", user.World, "owner", user.Owner, "client", user.Client}
}

// report logs the beginning of a shortage, that it goes on, and its end.
func (p *pressureLog) report(shortage string, short bool, fields ...any) {
	switch last, warned := p.warnedAt[shortage]; {
	case short && (!warned || time.Since(last) >= repeatWarningEvery):
		p.warnedAt[shortage] = time.Now()
		p.logger.Warn(shortage, fields...)
	case !short && warned:
		delete(p.warnedAt, shortage)
		p.logger.Info("a shortage is over", "was", shortage)
	}
}
