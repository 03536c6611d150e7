package store

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// Check implements [Monitor].
func (p *Postgres) Check(ctx context.Context) error {
	// A caller of its own, so that its timeout fails no look-up.
	return p.forLookUps().do(ctx, shortCall, func(ctx context.Context, pool *pgxpool.Pool) error {
		var readOnly bool
		err := pool.QueryRow(ctx, `SELECT current_setting('transaction_read_only')::boolean`).Scan(&readOnly)
		if err == nil && readOnly {
			err = errors.New("the database is read-only")
		}
		return err
	})
}

// Bytes implements [Monitor].
func (p *Postgres) Bytes(ctx context.Context) (size uint64, err error) {
	err = p.forWorld().one(ctx, shortCall, `SELECT coalesce(sum(pg_total_relation_size(oid)), 0)::bigint FROM pg_class
		WHERE relkind = 'r' AND starts_with(relname, 'frametide_') AND pg_table_is_visible(oid)`, nil, &size)
	return size, err
}

const worldBytesQuery = `SELECT (SELECT coalesce(sum(octet_length(record)), 0) FROM frametide_chunks WHERE world = w.id)
	+ (SELECT coalesce(sum(octet_length(record)), 0) FROM frametide_state WHERE world = w.id)
	FROM frametide_worlds w WHERE name = $1`

// sizeLifetime is how many times as long as it took to measure a world's size is remembered, which
// bounds the share of the database's time that asking for it can take.
const sizeLifetime = 100

// WorldBytes implements [Monitor].
func (p *Postgres) WorldBytes(ctx context.Context, name string) (size uint64, err error) {
	if known, ok := p.sizes.Load(name); ok {
		return known.(uint64), nil
	}
	began := time.Now()
	err = p.forWorld().one(ctx, shortCall, worldBytesQuery, []any{[]byte(name)}, &size)
	if errors.Is(err, pgx.ErrNoRows) {
		err = ErrNoWorld
	}
	if err != nil {
		return 0, inWorld(name, err)
	}
	p.sizes.Store(name, size)
	time.AfterFunc(min(sizeLifetime*time.Since(began), time.Minute), func() { p.sizes.Delete(name) })
	return size, nil
}
