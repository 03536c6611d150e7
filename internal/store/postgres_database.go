package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"strings"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	defaultConnections = 12
	// lookUpConnections are kept from worlds, so that no backlog of theirs delays a look-up.
	lookUpConnections = 2
)

// database is a pool of connections.
type database struct {
	*shutdown
	pool *pgxpool.Pool
	// worldShare is the connections that reads, changes and copies may use together.
	worldShare slots
	// expectedID is the id of the database that was opened, once that is known.
	expectedID atomic.Pointer[string]
}

// isPostgresURL reports whether text is meant as a database's address, rightly or not. Such a text
// may hold a password, so no message should repeat it.
func isPostgresURL(text string) bool {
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

func connect(url string, onlyReads bool) (*database, error) {
	config, err := parseURL(strings.TrimSpace(url))
	if err != nil {
		return nil, err
	}
	c, s := config.ConnConfig, newShutdown()
	c.DialFunc = s.dialUntilCutoff(c.DialFunc)
	c.ConnectTimeout = cmp.Or(c.ConnectTimeout, shortCall)
	c.RuntimeParams["application_name"] = cmp.Or(c.RuntimeParams["application_name"], "frametide")
	if !onlyReads {
		// A standby takes no commit and may answer with old data, and the pool would keep its connections.
		c.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	}
	d := &database{shutdown: s, worldShare: make(slots, max(config.MaxConns-lookUpConnections, 1))}
	config.AfterConnect = d.prepare
	if d.pool, err = pgxpool.NewWithConfig(context.Background(), config); err != nil {
		return nil, inPostgres(err)
	}
	return d, nil
}

// prepare sets up a new connection, and refuses one that has reached another database.
func (d *database) prepare(ctx context.Context, conn *pgx.Conn) error {
	ctx, cancel := context.WithTimeout(ctx, shortCall)
	defer cancel()
	// An edit is confirmed when its commit returns. The levels above "off" all wait for the disk.
	_, err := conn.Exec(ctx, `SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off';
		SET default_transaction_isolation = 'read committed'`)
	expected := d.expectedID.Load()
	if err != nil || expected == nil {
		return err
	}
	var id string
	err = conn.QueryRow(ctx, `SELECT id::text FROM frametide_schema`).Scan(&id)
	if errors.Is(err, pgx.ErrNoRows) || err == nil && id != *expected {
		return errors.New("the address leads to another database than it did when the server started")
	}
	return err
}

// dialUntilCutoff makes connections that close at the cutoff. pgx would wait 15 s for a server that
// hangs to hear that a statement is cancelled, and closing the pool would wait for that.
func (s *shutdown) dialUntilCutoff(dial pgconn.DialFunc) pgconn.DialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		ctx, cancel := s.bound(ctx)
		defer cancel(nil)
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return connection{conn, context.AfterFunc(s.cutoff, func() { _ = conn.Close() })}, nil
	}
}

type connection struct {
	net.Conn
	forget func() bool
}

func (c connection) Close() error {
	c.forget()
	return c.Conn.Close()
}

// Close implements [Store].
func (d *database) Close() error {
	return d.close(func() error {
		d.pool.Close()
		return nil
	})
}
