// Package logs stands between the server and its logger, so that logging never waits and no client
// can fill the log. Lines that cannot be kept are dropped and counted.
package logs

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/frametide/frametide/server/internal/recent"
)

const (
	queuedLines = 4096
	// mostTextBytes is what is kept of a message or a field, any of which may quote a client. A panic
	// and its stack get mostStackBytes.
	mostTextBytes, mostStackBytes = 1024, 32 << 10
	// flushTimeout is how long Close waits for a logger that does not take its lines.
	flushTimeout = time.Second
)

// Queue writes lines to a handler, on a goroutine of its own.
type Queue struct {
	to      slog.Handler
	lines   chan line
	closing chan struct{}
	written chan struct{}
	once    sync.Once
	rates   rates

	// Stalled counts the lines that found the queue full, and Excess those that were past a rate.
	Stalled, Excess atomic.Uint64
}

type line struct {
	to     slog.Handler
	ctx    context.Context
	record slog.Record
}

// NewQueue starts a Queue. The caller must close it.
func NewQueue(to slog.Handler) *Queue {
	q := &Queue{to: to, lines: make(chan line, queuedLines), closing: make(chan struct{}), written: make(chan struct{})}
	go q.write()
	return q
}

// Logger returns a logger whose lines go through the queue.
func (q *Queue) Logger() *slog.Logger { return slog.New(handler{q, q.to}) }

// Close writes the lines that are queued, unless that takes over a second.
func (q *Queue) Close() {
	q.once.Do(func() { close(q.closing) })
	select {
	case <-q.written:
	case <-time.After(flushTimeout):
	}
}

func (q *Queue) write() {
	defer close(q.written)
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	var told dropped
	for {
		select {
		case l := <-q.lines:
			l.write()
		case <-ticker.C:
			q.tellDropped(&told)
		case <-q.closing:
			for range len(q.lines) {
				(<-q.lines).write()
			}
			q.tellDropped(&told)
			return
		}
	}
}

// write ignores an error, since there is nowhere left to report it.
func (l line) write() { _ = l.to.Handle(l.ctx, l.record) }

type dropped struct{ stalled, excess uint64 }

func (q *Queue) tellDropped(told *dropped) {
	if now := (dropped{q.Stalled.Load(), q.Excess.Load()}); now != *told {
		slog.New(q.to).Warn("log lines were dropped", "stalled", now.stalled-told.stalled, "excess", now.excess-told.excess)
		*told = now
	}
}

type handler struct {
	queue *Queue
	to    slog.Handler
}

func (h handler) Enabled(ctx context.Context, level slog.Level) bool { return h.to.Enabled(ctx, level) }
func (h handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return handler{h.queue, h.to.WithAttrs(attrs)}
}
func (h handler) WithGroup(name string) slog.Handler { return handler{h.queue, h.to.WithGroup(name)} }

func (h handler) Handle(ctx context.Context, record slog.Record) error {
	if allowed := h.queue.rates.allow(record); !allowed {
		h.queue.Excess.Add(1)
		return nil
	}
	select {
	case h.queue.lines <- line{h.to, ctx, clipped(record)}:
	default:
		h.queue.Stalled.Add(1)
	}
	return nil
}

// clipped copies a record, with long text cut short. An error or a panic's value is worded now, since
// it may change once the caller goes on.
func clipped(record slog.Record) slog.Record {
	short := slog.NewRecord(record.Time, record.Level, recent.Clip(record.Message, mostTextBytes), record.PC)
	record.Attrs(func(a slog.Attr) bool {
		most := mostTextBytes
		if a.Key == "stack" || a.Key == "panic" {
			most = mostStackBytes
		}
		if kind := a.Value.Kind(); kind == slog.KindString || kind == slog.KindAny {
			a.Value = slog.StringValue(recent.Clip(fmt.Sprint(a.Value.Any()), most))
		}
		short.AddAttrs(a)
		return true
	})
	return short
}
