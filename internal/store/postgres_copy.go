package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"time"

	"github.com/jackc/pgx/v5"
)

// Backup implements [Store]. It needs no claim, and leaves the world's epoch alone.
func (p *Postgres) Backup(ctx context.Context, name string, w io.Writer) error {
	return p.backups.write(ctx, p.shutdown, p, name, w)
}

// transfer is a call that moves a whole world. It may take any time, so long as records keep coming.
type transfer struct {
	ctx      context.Context
	progress func()
	end      func()
}

func (p *Postgres) beginTransfer(wanted context.Context) (transfer, error) {
	ctx, cancel := p.bound(wanted)
	stall := time.AfterFunc(p.stallLimit, func() { cancel(fmt.Errorf("the copy made no progress for %v", p.stallLimit)) })
	end := func() {
		stall.Stop()
		cancel(nil)
	}
	if err := p.worldShare.take(ctx); err != nil {
		end()
		return transfer{}, inPostgres(err)
	}
	return transfer{ctx, func() { stall.Reset(p.stallLimit) }, func() { end(); p.worldShare.release() }}, nil
}

// explain replaces the error of an interrupted statement with the reason for the interruption.
func (t transfer) explain(err error) error {
	if err != nil && t.ctx.Err() != nil && !errors.Is(err, errEnough) {
		err = context.Cause(t.ctx)
	}
	return inPostgres(err)
}

func (p *Postgres) export(ctx context.Context, name string, use func(image) error) error {
	t, err := p.beginTransfer(ctx)
	if err != nil {
		return err
	}
	defer t.end()
	ctx = t.ctx
	tx, err := p.pool.BeginTx(ctx, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly})
	if err != nil {
		return t.explain(err)
	}
	defer func() { _ = tx.Rollback(ctx) }() // It has changed nothing.
	var row worldRow
	err = tx.QueryRow(ctx, `SELECT id, header FROM frametide_worlds WHERE name = $1`, []byte(name)).Scan(&row.id, &row.header)
	if errors.Is(err, pgx.ErrNoRows) {
		return ErrNoWorld
	} else if err != nil {
		return t.explain(err)
	}
	return use(image{
		header: row.header,
		entries: visiting(func(visit func(entry) error) error {
			var (
				pos    Pos
				sealed []byte
			)
			rows, _ := tx.Query(ctx, `SELECT x, y, z, record FROM frametide_chunks WHERE world = $1 ORDER BY x, y, z`, row.id) // The rows have the error too.
			_, err := pgx.ForEachRow(rows, []any{&pos.X, &pos.Y, &pos.Z, &sealed}, func() error {
				t.progress()
				return visit(entry{placeOf(pos), sealed})
			})
			return t.explain(err)
		}),
		state: visiting(func(visit func(stateEntry) error) error {
			return t.explain(eachStateRow(ctx, tx, row.id, func(e stateEntry) error {
				t.progress()
				return visit(e)
			}))
		}),
	})
}

// copyRows adds a row to a table for each entry. It returns the entries' error apart from PostgreSQL's.
func copyRows[T any](t transfer, tx pgx.Tx, table string, columns []string, entries iter.Seq2[T, error], row func(T) []any) (own, err error) {
	next, stop := iter.Pull2(entries)
	defer stop()
	_, err = tx.CopyFrom(t.ctx, pgx.Identifier{table}, columns, pgx.CopyFromFunc(func() ([]any, error) {
		e, err, ok := next()
		own = err
		if !ok || err != nil {
			return nil, err
		}
		t.progress()
		return row(e), nil
	}))
	return own, err
}

func (p *Postgres) adopt(ctx context.Context, name string, from image) error {
	t, err := p.beginTransfer(ctx)
	if err != nil {
		return err
	}
	defer t.end()
	ctx = t.ctx
	var own error // what is not PostgreSQL's to answer for
	err = pgx.BeginFunc(ctx, p.pool, func(tx pgx.Tx) error {
		var id int64
		if err := tx.QueryRow(ctx, insertWorld, []byte(name), from.header).Scan(&id); err != nil {
			if errors.Is(err, pgx.ErrNoRows) {
				own = errTaken
			}
			return err
		}
		var err error
		own, err = copyRows(t, tx, "frametide_chunks", []string{"world", "x", "y", "z", "record"}, from.entries, func(e entry) []any {
			pos := e.at.pos()
			return []any{id, pos.X, pos.Y, pos.Z, e.sealed}
		})
		if err != nil {
			return err
		}
		own, err = copyRows(t, tx, "frametide_state", []string{"world", "key", "record"}, from.state, func(e stateEntry) []any {
			return []any{id, e.key, e.sealed}
		})
		return err
	})
	if own != nil {
		return own
	}
	return t.explain(err)
}
