package store

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// ErrFenced is wrapped by the errors of a world that has been opened again since, or erased.
// Only the last to open a world can use it.
var ErrFenced = errors.New("another server has opened or erased it, or the database went back in time")

// Claims decides which of the servers that share a database may change a world.
type Claims interface {
	// Confirm fails unless this server has the claim to a world, as of some moment during the
	// call. It returns the server's name.
	Confirm(world string) (server string, err error)
	// Fenced hears that a call on an open world failed with ErrFenced, as later ones will.
	Fenced(world string)
}

// Postgres is a Store in a PostgreSQL database, which any number of servers share.
//
// Each change is one statement. A process that is paused therefore holds no transaction open,
// and no lock that its successor needs.
type Postgres struct {
	*database
	lookUps *caller
	// stallLimit is how long a copy may go without a record.
	stallLimit time.Duration
	id         string
	claims     Claims
	codec      codec
	backups    backups
	// sizes has what WorldBytes has lately found, by name.
	sizes sync.Map
}

// PostgresConfig describes a Postgres.
type PostgresConfig struct {
	URL string
	// Without Claims, a world belongs to whoever opens it.
	Claims Claims
	// Scratch is a folder for the temporary files of backups, before the system's.
	Scratch string
	// StallLimit ends a backup or copy that makes no progress for this long: by default a minute.
	StallLimit time.Duration
	// OnlyReads accepts a standby, or any other database that is read-only.
	OnlyReads bool
}

// OpenPostgres connects to a database, and makes its tables if need be.
func OpenPostgres(ctx context.Context, config PostgresConfig) (*Postgres, error) {
	codec, err := newCodec()
	if err != nil {
		return nil, err
	}
	db, err := connect(config.URL, config.OnlyReads)
	if err != nil {
		return nil, err
	}
	p := &Postgres{database: db, lookUps: db.forLookUps(), stallLimit: cmp.Or(config.StallLimit, time.Minute),
		claims: config.Claims, codec: codec, backups: backups{scratch: config.Scratch}}
	err = p.lookUps.do(ctx, longCall, func(ctx context.Context, pool *pgxpool.Pool) (err error) {
		p.id, err = migrate(ctx, pool)
		return err
	})
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	db.expectedID.Store(&p.id)
	return p, nil
}

// ID tells this database from any other but its copies.
func (p *Postgres) ID() string { return p.id }

// Worlds returns the header of every world. If some cannot be read, the error names each of
// those worlds, and the map holds the others.
func (p *Postgres) Worlds(ctx context.Context) (map[string]Header, error) {
	var (
		headers      = map[string]Header{}
		unreadable   []error
		name, sealed []byte
	)
	err := p.lookUps.each(ctx, shortCall, `SELECT name, header FROM frametide_worlds`, nil, []any{&name, &sealed}, func() {
		if header, err := decodeHeader(string(name), sealed); err == nil {
			headers[string(name)] = header
		} else {
			unreadable = append(unreadable, inWorld(string(name), err))
		}
	})
	return headers, errors.Join(append(unreadable, err)...)
}

// LastOpenedBy lists the worlds that a server opened, and no other has since.
func (p *Postgres) LastOpenedBy(ctx context.Context, server string) (names []string, err error) {
	var name []byte
	err = p.lookUps.each(ctx, shortCall, `SELECT name FROM frametide_worlds WHERE server = $1 ORDER BY name`, []any{server}, []any{&name}, func() {
		names = append(names, string(name))
	})
	return names, err
}

// worldRow is a world's row at one moment.
type worldRow struct {
	id, epoch int64
	header    []byte
}

func (p *Postgres) find(ctx context.Context, name string) (row worldRow, err error) {
	err = p.lookUps.one(ctx, shortCall, `SELECT id, epoch, header FROM frametide_worlds WHERE name = $1`, []any{[]byte(name)}, &row.id, &row.epoch, &row.header)
	if errors.Is(err, pgx.ErrNoRows) {
		err = ErrNoWorld
	}
	return row, err
}

// Header returns a world's header without opening it.
func (p *Postgres) Header(ctx context.Context, name string) (Header, error) {
	row, err := p.find(ctx, name)
	if err != nil {
		return Header{}, inWorld(name, err)
	}
	header, err := decodeHeader(name, row.header)
	return header, inWorld(name, err)
}

// confirm waits for Claims even if its own caller has gone, since a confirmation that came late could
// undo the release of the claim. Only the cutoff leaves it behind.
func (p *Postgres) confirm(name string) (string, error) {
	if p.claims == nil {
		return "", nil
	}
	if err := context.Cause(p.cutoff); err != nil {
		return "", err
	}
	var server string
	err := await(p.cutoff, func() (err error) {
		server, err = p.claims.Confirm(name)
		return err
	})
	if err != nil {
		return "", err
	}
	return server, nil
}

const insertWorld = `INSERT INTO frametide_worlds (name, header) VALUES ($1, $2) ON CONFLICT (name) DO NOTHING RETURNING id`

// Create saves a new world, and fails if the name is taken.
func (p *Postgres) Create(name string, header Header) error {
	_, err := p.confirm(name)
	if err == nil {
		err = p.forWorld().one(context.Background(), shortCall, insertWorld, []any{[]byte(name), encodeHeader(name, header)}, new(int64))
	}
	if errors.Is(err, pgx.ErrNoRows) {
		err = errTaken
	}
	return inWorld(name, err)
}

// fence raises a world's epoch, and returns its row as of then.
//
// It reads the epoch, confirms the claim, and raises the epoch only from what it read. That order
// makes it safe to be paused anywhere: a successor gets the claim after the confirmation, and so
// moves the epoch after the reading. Nothing rests on the claims' own numbers, which may start over.
func (p *Postgres) fence(ctx context.Context, name string) (worldRow, error) {
	// Only a predecessor's last attempt can come between, or this one's own if it was sent twice.
	const attempts = 4
	for range attempts {
		row, err := p.find(ctx, name)
		if err != nil {
			return row, err
		}
		server, err := p.confirm(name)
		if err != nil {
			return row, err
		}
		err = p.forWorld().one(ctx, shortCall, `UPDATE frametide_worlds SET epoch = epoch + 1, last_commit = 0, server = $3
			WHERE id = $1 AND epoch = $2 RETURNING epoch, header`, []any{row.id, row.epoch, server}, &row.epoch, &row.header)
		if !errors.Is(err, pgx.ErrNoRows) {
			return row, err
		}
	}
	return worldRow{}, ErrFenced
}

// Open returns a world and its header as of now. It raises the world's epoch, so whoever opened it
// before can no longer use it.
func (p *Postgres) Open(ctx context.Context, name string) (World, Header, error) {
	row, err := p.fence(ctx, name)
	w := &postgresWorld{store: p, calls: p.forWorld(), reading: make(slots, readsPerWorld), name: name, id: row.id, epoch: row.epoch}
	if err == nil {
		w.header, err = decodeHeader(name, row.header)
	}
	if err == nil {
		err = w.readEdited(ctx)
	}
	if err != nil {
		return nil, Header{}, inWorld(name, err)
	}
	return w, w.header, nil
}

// Erase removes a world and all its records, even if its header is damaged.
func (p *Postgres) Erase(name string) error {
	ctx := context.Background()
	// The fence waits for a commit in flight, whose chunks the deletion would not see.
	row, err := p.fence(ctx, name)
	if err == nil {
		err = p.forWorld().one(ctx, longCall, `WITH
			erased AS (DELETE FROM frametide_worlds WHERE id = $1 AND epoch = $2 RETURNING id),
			chunks AS (DELETE FROM frametide_chunks WHERE world = (SELECT id FROM erased))
			SELECT id FROM erased`, []any{row.id, row.epoch}, new(int64))
	}
	if errors.Is(err, pgx.ErrNoRows) {
		err = ErrFenced
	}
	return inWorld(name, err)
}
