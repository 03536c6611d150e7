package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
)

// readsPerWorld leaves most connections to other worlds, whatever the backlog of one.
const readsPerWorld = 3

// postgresWorld is a World in a Postgres, for as long as its epoch is the row's.
type postgresWorld struct {
	store     *Postgres
	name      string
	id, epoch int64
	calls     *caller
	// reading bounds the reads in flight. The others wait here, and not ahead of other worlds.
	reading slots

	// committing guards the header, and the numbers of the last commits that were sent and confirmed.
	committing      sync.Mutex
	header          Header
	sent, confirmed int64

	// edited has a bit for each chunk that may have a record, by block of 4 × 4 × 4 chunks. Nobody
	// else can add one, so the many that were never edited are read without a round trip.
	mu     sync.RWMutex
	edited map[Pos]uint64
}

func blockOf(pos Pos) (block Pos, bit uint64) {
	return Pos{X: pos.X >> 2, Y: pos.Y >> 2, Z: pos.Z >> 2}, 1 << (pos.X&3*16 + pos.Y&3*4 + pos.Z&3)
}

func (w *postgresWorld) readEdited(ctx context.Context) error {
	var (
		block Pos
		bits  int64
	)
	w.edited = map[Pos]uint64{}
	return w.calls.each(ctx, longCall, `SELECT x >> 2, y >> 2, z >> 2, bit_or(1::bigint << ((x & 3) * 16 + (y & 3) * 4 + (z & 3)))
		FROM frametide_chunks WHERE world = $1 GROUP BY 1, 2, 3`,
		[]any{w.id}, []any{&block.X, &block.Y, &block.Z, &bits}, func() { w.edited[block] = uint64(bits) })
}

// columns are positions as a statement takes them.
type columns struct{ x, y, z []int32 }

func (c *columns) add(pos Pos) {
	c.x, c.y, c.z = append(c.x, pos.X), append(c.y, pos.Y), append(c.z, pos.Z)
}

func (w *postgresWorld) Read(ctx context.Context, positions []Pos) ([]Found, error) {
	if err := w.store.interruption(ctx); err != nil {
		return nil, inWorld(w.name, err)
	}
	var (
		sought  columns
		indices []int
	)
	w.mu.RLock()
	for i, pos := range positions {
		if block, bit := blockOf(pos); w.edited[block]&bit != 0 {
			sought.add(pos)
			indices = append(indices, i)
		}
	}
	w.mu.RUnlock()
	found := make([]Found, len(positions))
	if len(indices) == 0 {
		return found, nil
	}

	// The reads ahead of this one end at the cutoff, so this wait does too.
	if err := w.reading.take(ctx); err != nil {
		return nil, inWorld(w.name, err)
	}
	defer w.reading.release()
	var records [][]byte
	err := w.calls.one(ctx, shortCall, `SELECT ARRAY(
			SELECT (SELECT record FROM frametide_chunks c WHERE (c.world, c.x, c.y, c.z) = ($1, p.x, p.y, p.z))
			FROM unnest($3::integer[], $4::integer[], $5::integer[]) WITH ORDINALITY p (x, y, z, n) ORDER BY n)
		FROM frametide_worlds WHERE id = $1 AND epoch = $2`, []any{w.id, w.epoch, sought.x, sought.y, sought.z}, &records)
	if err != nil {
		return nil, w.explain(err)
	}
	for n, sealed := range records {
		if i := indices[n]; sealed != nil {
			found[i].Record, err = w.store.codec.decode(positions[i], sealed)
			if err != nil {
				found[i].Err = fmt.Errorf("chunk %v: %w", positions[i], err)
			}
		}
	}
	return found, nil
}

// commitStatement changes nothing unless the epoch is still this opening's. It also holds commits
// to their order: one that timed out may yet arrive after its successor, and must not undo it.
// And a database that has lost a confirmed commit must not get later ones on top of the gap.
const (
	commitStatement      = commitChunks + ` SELECT id FROM allowed`
	commitStateStatement = commitChunks + `,
	kept AS (INSERT INTO frametide_state (world, key, record)
		SELECT id, r.* FROM allowed, unnest($10::bytea[], $11::bytea[]) r
		ON CONFLICT (world, key) DO UPDATE SET record = excluded.record),
	removed AS (DELETE FROM frametide_state WHERE world = (SELECT id FROM allowed) AND key = ANY ($12::bytea[]))
	SELECT id FROM allowed`
	commitChunks = `WITH
	allowed AS (UPDATE frametide_worlds SET header = $5, last_commit = $4
		WHERE id = $1 AND epoch = $2 AND last_commit BETWEEN $3 AND $4 RETURNING id),
	saved AS (INSERT INTO frametide_chunks (world, x, y, z, record)
		SELECT id, r.* FROM allowed, unnest($6::integer[], $7::integer[], $8::integer[], $9::bytea[]) r
		ON CONFLICT (world, x, y, z) DO UPDATE SET record = excluded.record)`
)

// A commit is given this much time for each record, beyond shortCall.
const (
	perRecord      = 2 * time.Millisecond
	perStateRecord = 500 * time.Microsecond
)

func (w *postgresWorld) Commit(change Change) error {
	var (
		places  columns
		records [][]byte
		seen    = make(map[Pos]bool, len(change.Records))
	)
	// A statement may not change a row twice.
	for _, r := range slices.Backward(change.Records) {
		if !seen[r.Pos] {
			seen[r.Pos] = true
			if err := w.store.pace(len(records)); err != nil {
				return inWorld(w.name, err)
			}
			places.add(r.Pos)
			records = append(records, w.store.codec.encode(r))
		}
	}
	state, err := w.store.encodeStateChange(change.State)
	if err != nil {
		return inWorld(w.name, err)
	}
	// First, since a commit that seems to fail may have worked.
	w.mu.Lock()
	for pos := range seen {
		block, bit := blockOf(pos)
		w.edited[block] |= bit
	}
	w.mu.Unlock()

	w.committing.Lock()
	defer w.committing.Unlock()
	w.sent++
	change.applyTo(&w.header)
	statement, args := commitStatement, []any{w.id, w.epoch, w.confirmed, w.sent, encodeHeader(w.name, w.header), places.x, places.y, places.z, records}
	if len(state) > 0 {
		c := columnsOfState(state)
		statement, args = commitStateStatement, append(args, c.keys, c.records, c.removed)
	}
	limit := shortCall + time.Duration(len(records))*perRecord + time.Duration(len(state))*perStateRecord
	err = w.calls.one(context.Background(), limit, statement, args, new(int64))
	if err == nil {
		w.confirmed = w.sent
	}
	return w.explain(err)
}

// explain takes the error of a statement that yields no row once the epoch has moved.
func (w *postgresWorld) explain(err error) error {
	if errors.Is(err, pgx.ErrNoRows) {
		err = ErrFenced
		if w.store.claims != nil {
			w.store.claims.Fenced(w.name)
		}
	}
	return inWorld(w.name, err)
}
