package store

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// eachStateRow visits a world's state in the order of its keys, until that fails. The receiver may keep an entry.
func eachStateRow(ctx context.Context, from querier, world int64, visit func(stateEntry) error) error {
	var e stateEntry
	rows, _ := from.Query(ctx, `SELECT key, record FROM frametide_state WHERE world = $1 ORDER BY key`, world) // The rows have the error too.
	_, err := pgx.ForEachRow(rows, []any{&e.key, &e.sealed}, func() error { return visit(e) })
	return err
}

// querier is a pool or a transaction.
type querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
}

func (w *postgresWorld) ReadState(ctx context.Context) ([]StateRecord, error) {
	var entries []stateEntry
	err := w.calls.do(ctx, longCall, func(ctx context.Context, pool *pgxpool.Pool) error {
		entries = entries[:0]
		return eachStateRow(ctx, pool, w.id, func(e stateEntry) error {
			entries = append(entries, e)
			return nil
		})
	})
	if err == nil {
		// A successor's state, or what an erasure leaves, is not this opening's.
		err = w.calls.one(ctx, shortCall, `SELECT id FROM frametide_worlds WHERE id = $1 AND epoch = $2`, []any{w.id, w.epoch}, new(int64))
	}
	records := make([]StateRecord, len(entries))
	for i := 0; i < len(entries) && err == nil; i++ {
		records[i], err = entries[i].decode()
	}
	if err != nil {
		return nil, w.explain(err)
	}
	return records, nil
}

// WithState implements [Store]. It looks up one key for each world.
func (p *Postgres) WithState(ctx context.Context, first byte) (names []string, err error) {
	var name []byte
	err = p.lookUps.each(ctx, shortCall, `SELECT name FROM frametide_worlds w
		WHERE (SELECT get_byte(key, 0) FROM frametide_state WHERE world = w.id AND key >= $1 ORDER BY key LIMIT 1) = $2 ORDER BY name`,
		[]any{[]byte{first}, int32(first)}, []any{&name}, func() { names = append(names, string(name)) })
	return names, err
}

// stateColumns are state entries as a statement takes them.
type stateColumns struct{ keys, records, removed [][]byte }

func columnsOfState(entries []stateEntry) (c stateColumns) {
	for _, e := range entries {
		if e.sealed == nil {
			c.removed = append(c.removed, e.key)
		} else {
			c.keys, c.records = append(c.keys, e.key), append(c.records, e.sealed)
		}
	}
	return c
}
