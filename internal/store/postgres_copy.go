package store

import (
	"context"
	"errors"
	"io"
	"iter"

	"github.com/jackc/pgx/v5"
)

// Backup implements [Store]. It needs no claim, and leaves the world's epoch alone.
func (p *Postgres) Backup(ctx context.Context, name string, w io.Writer) error {
	return p.backups.write(ctx, p, name, w)
}

func (p *Postgres) export(ctx context.Context, name string, use func(image) error) error {
	tx, err := p.pool.BeginTx(ctx, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly})
	if err != nil {
		return inPostgres(err)
	}
	defer func() { _ = tx.Rollback(ctx) }() // It has changed nothing.
	var row worldRow
	err = tx.QueryRow(ctx, `SELECT id, header FROM frametide_worlds WHERE name = $1`, []byte(name)).Scan(&row.id, &row.header)
	if errors.Is(err, pgx.ErrNoRows) {
		return ErrNoWorld
	} else if err != nil {
		return inPostgres(err)
	}
	return use(image{header: row.header, entries: func(yield func(entry, error) bool) {
		var (
			pos    Pos
			sealed []byte
			enough = errors.New("no more are wanted")
		)
		rows, _ := tx.Query(ctx, `SELECT x, y, z, record FROM frametide_chunks WHERE world = $1 ORDER BY x, y, z`, row.id) // The rows have the error too.
		_, err := pgx.ForEachRow(rows, []any{&pos.X, &pos.Y, &pos.Z, &sealed}, func() error {
			if !yield(entry{placeOf(pos), sealed}, nil) {
				return enough
			}
			return nil
		})
		if err != nil && !errors.Is(err, enough) {
			yield(entry{}, inPostgres(err))
		}
	}})
}

func (p *Postgres) adopt(ctx context.Context, name string, from image) error {
	var own error // what is not PostgreSQL's to answer for
	err := pgx.BeginFunc(ctx, p.pool, func(tx pgx.Tx) error {
		var id int64
		if err := tx.QueryRow(ctx, insertWorld, []byte(name), from.header).Scan(&id); err != nil {
			if errors.Is(err, pgx.ErrNoRows) {
				own = errTaken
			}
			return err
		}
		next, stop := iter.Pull2(from.entries)
		defer stop()
		_, err := tx.CopyFrom(ctx, pgx.Identifier{"frametide_chunks"}, []string{"world", "x", "y", "z", "record"}, pgx.CopyFromFunc(func() ([]any, error) {
			e, err, ok := next()
			if own = err; !ok || err != nil {
				return nil, err
			}
			pos := e.at.pos()
			return []any{id, pos.X, pos.Y, pos.Z, e.sealed}, nil
		}))
		return err
	})
	if own != nil {
		return own
	}
	return inPostgres(err)
}
