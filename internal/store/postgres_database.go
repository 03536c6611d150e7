package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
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
	// respite is how long calls fail at once after one has timed out. Workers would otherwise
	// wait in turn for a database that hangs, and hold up worlds that have no use for it.
	respite = 2 * time.Second

	// defaultConnections has room for every saver, and for reads beside them.
	defaultConnections = 12
)

var errClosed = errors.New("the store is closed")

// database is a pool of connections, whose calls are bounded in time.
type database struct {
	pool     *pgxpool.Pool
	closed   atomic.Bool
	timedOut atomic.Pointer[time.Time]
}

// IsPostgresURL reports whether text is meant as a database's address, rightly or not. Such a text
// may hold a password, so no message should repeat it.
func IsPostgresURL(text string) bool {
	return strings.Contains(text, "://") || strings.Contains(text, "password=") || strings.HasPrefix(strings.ToLower(text), "postgres:") ||
		strings.HasPrefix(strings.ToLower(text), "postgresql:")
}

// parseURL repeats nothing of a URL that it refuses: pgx hides a password only where it can tell
// which part that is.
func parseURL(url string) (*pgxpool.Config, error) {
	const form = "it must be postgres://USER:PASSWORD@HOST:PORT/DATABASE?OPTION=VALUE, with any @, /, % or space in a part written as %40, %2F, %25 or %20"
	scheme, rest, _ := strings.Cut(url, "://")
	user, host, hasUser := strings.Cut(rest, "@")
	// With these, part of a password would be taken for a host, which errors do name.
	ambiguous := hasUser && (strings.Contains(user, "/") || strings.Contains(host, "@") || strings.Contains(user, "password="))
	if scheme != "postgres" && scheme != "postgresql" || ambiguous {
		return nil, errors.New("the PostgreSQL URL cannot be read; " + form)
	}
	config, err := pgxpool.ParseConfig(url)
	if file, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("a file that the PostgreSQL URL names cannot be read: %w", file)
	} else if err != nil {
		return nil, errors.New("the PostgreSQL URL or one of its options is not valid; " + form)
	}
	if !strings.Contains(url, "pool_max_conns=") {
		config.MaxConns = defaultConnections
	}
	return config, nil
}

func connect(url string) (*database, error) {
	config, err := parseURL(strings.TrimSpace(url))
	if err != nil {
		return nil, err
	}
	c := config.ConnConfig
	c.ConnectTimeout = cmp.Or(c.ConnectTimeout, shortCall)
	c.RuntimeParams["application_name"] = cmp.Or(c.RuntimeParams["application_name"], "frametide")
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		ctx, cancel := context.WithTimeout(ctx, shortCall)
		defer cancel()
		// An edit is confirmed when its commit returns. The levels above "off" all wait for the disk.
		_, err := conn.Exec(ctx, `SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off';
			SET default_transaction_isolation = 'read committed'`)
		return err
	}
	pool, err := pgxpool.NewWithConfig(context.Background(), config)
	if err != nil {
		return nil, inPostgres(err)
	}
	return &database{pool: pool}, nil
}

// Close waits for the calls in progress.
func (d *database) Close() error {
	d.closed.Store(true)
	d.pool.Close()
	return nil
}

// do makes a call, and makes it again if its connection turns out to be lost. So the call must do
// no harm if it takes effect twice.
func (d *database) do(caller context.Context, limit time.Duration, call func(context.Context, *pgxpool.Pool) error) error {
	if d.closed.Load() {
		return errClosed
	}
	if at := d.timedOut.Load(); at != nil && time.Since(*at) < respite {
		return inPostgres(errors.New("it did not answer a moment ago"))
	}
	ctx, cancel := context.WithTimeout(caller, limit)
	defer cancel()
	err := call(ctx, d.pool)
	if ctx.Err() == nil && lostConnection(err) {
		d.pool.Reset() // After a restart the other connections are dead too.
		err = call(ctx, d.pool)
	}
	if err != nil && ctx.Err() != nil && caller.Err() == nil {
		d.timedOut.Store(new(time.Now()))
		err = fmt.Errorf("it did not answer in %v: %w", limit, err)
	}
	return inPostgres(err)
}

func lostConnection(err error) bool {
	if _, neverMade := errors.AsType[*pgconn.ConnectError](err); neverMade {
		return false
	}
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusal.SeverityUnlocalized == "FATAL"
	}
	return err != nil && !errors.Is(err, pgx.ErrNoRows) && !errors.Is(err, ErrNewer)
}

// one scans a statement's row, or fails with pgx.ErrNoRows.
func (d *database) one(ctx context.Context, limit time.Duration, sql string, args []any, into ...any) error {
	return d.do(ctx, limit, func(ctx context.Context, pool *pgxpool.Pool) error {
		return pool.QueryRow(ctx, sql, args...).Scan(into...)
	})
}

// each scans a query's rows, and calls visit after each. It may visit a row twice.
func (d *database) each(ctx context.Context, limit time.Duration, sql string, args, into []any, visit func()) error {
	return d.do(ctx, limit, func(ctx context.Context, pool *pgxpool.Pool) error {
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
