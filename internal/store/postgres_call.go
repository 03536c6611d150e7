package store

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	// shortCall bounds a statement on a few rows, and longCall one on a whole world.
	shortCall = 5 * time.Second
	longCall  = 2 * time.Minute
	// respite is how long a caller's calls fail at once after one has timed out, so that those
	// queued behind it do not each wait as long again.
	respite = 2 * time.Second
	// cancelDelay lets a cancelled statement finish if it is about to. Interrupting one closes its
	// connection, and a client could otherwise keep the whole pool reconnecting.
	cancelDelay = 50 * time.Millisecond
)

// caller makes one world's calls, or the store's look-ups, each bounded in time. A timeout may be
// the fault of one world's lock or backlog, so it affects no other caller.
type caller struct {
	*database
	// share is the connections that the caller may use.
	share    slots
	timedOut atomic.Pointer[time.Time]
}

// forWorld returns a caller that leaves some connections free for look-ups.
func (d *database) forWorld() *caller { return &caller{database: d, share: d.worldShare} }

func (d *database) forLookUps() *caller {
	return &caller{database: d, share: make(slots, d.pool.Config().MaxConns)}
}

// do makes a call, and makes it again if its connection turns out to be lost. So the call must do
// no harm if it takes effect twice.
func (c *caller) do(wanted context.Context, limit time.Duration, call func(context.Context, *pgxpool.Pool) error) error {
	if err := c.interruption(wanted); err != nil {
		return err
	}
	if at := c.timedOut.Load(); at != nil && time.Since(*at) < respite {
		return inPostgres(errors.New("it did not answer a moment ago"))
	}
	ctx, cancel := context.WithTimeout(c.cutoff, limit)
	defer cancel()
	defer after(wanted, cancelDelay, cancel)()

	err := c.share.take(ctx)
	if err == nil {
		defer c.share.release()
		err = call(ctx, c.pool)
	}
	if lostConnection(err) && ctx.Err() == nil && c.cutoff.Err() == nil {
		c.pool.Reset() // After a restart the other connections are dead too.
		err = call(ctx, c.pool)
	}
	switch interruption := c.interruption(wanted); {
	case err == nil || errors.Is(err, pgx.ErrNoRows):
	case interruption != nil:
		err = interruption
	case ctx.Err() != nil:
		c.timedOut.Store(new(time.Now()))
		err = fmt.Errorf("it did not answer in %v: %w", limit, err)
	}
	return inPostgres(err)
}

// readOnlyTransaction is the SQLSTATE of a write to a database that takes none.
const readOnlyTransaction = "25006"

// lostConnection reports whether a call might work on a new connection.
func lostConnection(err error) bool {
	if _, neverMade := errors.AsType[*pgconn.ConnectError](err); neverMade {
		return false
	}
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusal.SeverityUnlocalized == "FATAL" || refusal.Code == readOnlyTransaction
	}
	return err != nil && !errors.Is(err, pgx.ErrNoRows) && !errors.Is(err, ErrNewer)
}

// one scans a statement's row, or fails with pgx.ErrNoRows.
func (c *caller) one(ctx context.Context, limit time.Duration, sql string, args []any, into ...any) error {
	return c.do(ctx, limit, func(ctx context.Context, pool *pgxpool.Pool) error {
		return pool.QueryRow(ctx, sql, args...).Scan(into...)
	})
}

// each scans a query's rows, and calls visit after each. It may visit a row twice.
func (c *caller) each(ctx context.Context, limit time.Duration, sql string, args, into []any, visit func()) error {
	return c.do(ctx, limit, func(ctx context.Context, pool *pgxpool.Pool) error {
		rows, _ := pool.Query(ctx, sql, args...) // The rows have the error too.
		_, err := pgx.ForEachRow(rows, into, func() error { visit(); return nil })
		return err
	})
}

func inPostgres(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("PostgreSQL: %w", err)
}
