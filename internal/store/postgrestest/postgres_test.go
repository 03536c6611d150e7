//go:build linux

// Package postgrestest_test tests the store in a real PostgreSQL.
package postgrestest_test

import (
	"context"
	"errors"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/frametide/frametide/internal/servicetest"
	"github.com/frametide/frametide/internal/store"
	"github.com/frametide/frametide/internal/store/storetest"
)

var (
	ctx  = context.Background()
	must = servicetest.Must
)

// TestPostgres shares one server, which takes seconds to make.
func TestPostgres(t *testing.T) {
	server := servicetest.StartPostgres(t, nil)
	t.Run("conforms", func(t *testing.T) {
		storetest.Run(t, func(t *testing.T) storetest.Site { return site{t, server.NewSchema(t)} })
	})
	t.Run("a migration is killed at each step", func(t *testing.T) { migrationIsKilledAtEachStep(t, server) })
	for name, test := range map[string]func(site){
		"servers start on an empty database at once": serversStartAtOnce,
		"a newer schema is refused":                  newerSchemaIsRefused,
		"edited chunks are known after opening":      editedChunksAreKnown,
		"any name is kept":                           anyNameIsKept,
		"only the last to open a world may use it":   onlyTheLastOpeningWorks,
		"a paused server cannot fence its successor": pausedServerCannotFence,
		"a successor outlasts a late fence":          successorOutlastsALateFence,
		"a fenced server changes no state":           fencedServerChangesNoState,
		"a late commit undoes nothing":               lateCommitUndoesNothing,
		"a lost commit is not built on":              lostCommitIsNotBuiltOn,
		"commits are synchronous":                    commitsAreSynchronous,
		"a hang is bounded, and outlived":            hangIsBounded,
		"a world is copied both ways":                worldIsCopiedBothWays,
		"a failed copy leaves nothing":               failedCopyLeavesNothing,
		"a backup is a data folder":                  backupIsADataFolder,
		"one world's backlog holds up no other":      backlogHoldsUpNoOtherWorld,
		"a cancelled read keeps its connection":      cancelledReadKeepsItsConnection,
		"a publication is no obstacle":               publicationIsNoObstacle,
		"a read-only connection is replaced":         connectionThatTurnsReadOnlyIsReplaced,
		"a standby is outlived":                      func(s site) { standbyIsOutlived(s, server) },
		"another database is refused":                func(s site) { anotherDatabaseIsRefused(s, server) },
		"a frozen server is not waited for":          func(s site) { frozenServerIsNotWaitedFor(s, server) },
		"a restart fails no later call":              func(s site) { restartFailsNoLaterCall(s, server) },
	} {
		t.Run(name, func(t *testing.T) { test(site{t, server.NewSchema(t)}) })
	}
}

// site is a database.
type site struct {
	testing.TB
	url string
}

func (s site) Open() (store.Store, error) {
	return store.OpenPostgres(ctx, store.PostgresConfig{URL: s.url})
}

func (s site) RewriteRecord(world string, pos store.Pos, change func([]byte) []byte) error {
	const where = ` WHERE world = (SELECT id FROM frametide_worlds WHERE name = $1) AND (x, y, z) = ($2, $3, $4)`
	old := value[[]byte](s, `SELECT record FROM frametide_chunks`+where, []byte(world), pos.X, pos.Y, pos.Z)
	s.exec(`UPDATE frametide_chunks SET record = $5`+where, []byte(world), pos.X, pos.Y, pos.Z, change(old))
	return nil
}

func (s site) RewriteHeader(world string, change func([]byte) []byte) error {
	old := value[[]byte](s, `SELECT header FROM frametide_worlds WHERE name = $1`, []byte(world))
	s.exec(`UPDATE frametide_worlds SET header = $2 WHERE name = $1`, []byte(world), change(old))
	return nil
}

func (s site) exec(sql string, args ...any) {
	s.Helper()
	_, err := servicetest.Connect(s, s.url).Exec(s.Context(), sql, args...)
	must(s, err)
}

func value[T any](s site, sql string, args ...any) (result T) {
	s.Helper()
	must(s, servicetest.Connect(s, s.url).QueryRow(s.Context(), sql, args...).Scan(&result))
	return result
}

func (s site) connect(claims store.Claims) *store.Postgres {
	s.Helper()
	p, err := store.OpenPostgres(ctx, store.PostgresConfig{URL: s.url, Claims: claims})
	must(s, err)
	s.Cleanup(func() { must(s, p.Close()) })
	return p
}

func open(t testing.TB, from store.Store, name string) store.World {
	t.Helper()
	world, _, err := from.Open(ctx, name)
	must(t, err)
	return world
}

// create makes a world named "w", at revision 1.
func create(t testing.TB, in store.Store, records ...store.Record) store.World {
	t.Helper()
	must(t, in.Create("w", store.Header{Settings: []byte("settings"), TerrainVersion: 3}))
	world := open(t, in, "w")
	must(t, world.Commit(store.Change{Revision: 1, Colors: []uint32{7}, Records: records}))
	return world
}

// edit is a change to the chunk at the origin.
func edit(revision uint64) store.Change {
	return store.Change{Revision: revision, Records: []store.Record{storetest.Record(store.Pos{}, revision, 5)}}
}

func wantRecords(t testing.TB, world store.World, records ...store.Record) {
	t.Helper()
	for _, want := range records {
		found, err := world.Read(ctx, []store.Pos{want.Pos})
		must(t, err)
		if !reflect.DeepEqual(found[0].Record, &want) {
			t.Fatalf("chunk %v is %+v, want revision %d", want.Pos, found[0], want.Revision)
		}
	}
}

func wantError(t testing.TB, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) || strings.Contains(err.Error(), "sesame") {
		t.Errorf("got %v, want an error with %q and no password", err, text)
	}
}

func serversStartAtOnce(s site) {
	var starting sync.WaitGroup
	ids := make([]string, 6)
	for i := range ids {
		starting.Go(func() {
			p, err := store.OpenPostgres(ctx, store.PostgresConfig{URL: s.url})
			if err == nil {
				ids[i], err = p.ID(), p.Close()
			}
			if err != nil {
				s.Error(err)
			}
		})
	}
	starting.Wait()
	want := value[string](s, `SELECT string_agg(id::text, ' ') FROM frametide_schema`)
	for _, id := range ids {
		if id != want {
			s.Errorf("a server has the id %q, and the database %q", id, want)
		}
	}
}

func newerSchemaIsRefused(s site) {
	s.connect(nil)
	s.exec(`UPDATE frametide_schema SET version = 99`)
	_, err := s.Open()
	wantError(s, err, "a newer Frametide wrote it")
	if version := value[int](s, `SELECT version FROM frametide_schema`); version != 99 {
		s.Errorf("the version became %d", version)
	}
}

// scattered has a chunk for each bit of a block, each in a block of its own, on both sides of 0.
func scattered() (records []store.Record) {
	for i := range int32(64) {
		records = append(records, storetest.Record(store.Pos{X: (i-32)*4 + i&3, Y: i>>2&3 - 4*(i&1), Z: i>>4 - 8}, uint64(i+1), 3))
	}
	return records
}

func editedChunksAreKnown(s site) {
	create(s, s.connect(nil), scattered()...)
	wantRecords(s, open(s, s.connect(nil), "w"), scattered()...)
}

func anyNameIsKept(s site) {
	const name = "a\x00'; DROP TABLE frametide_worlds; --\\"
	p := s.connect(&claims{})
	must(s, p.Create(name, store.Header{}))
	open(s, p, name)
	if names, err := p.LastOpenedBy(ctx, serverName); err != nil || !reflect.DeepEqual(names, []string{name}) {
		s.Errorf("got %q and %v", names, err)
	}
}

func commitsAreSynchronous(s site) {
	s.connect(nil)
	s.exec(`ALTER TABLE frametide_worlds ADD setting text DEFAULT current_setting('synchronous_commit')`)
	create(s, site{s, s.url + "&synchronous_commit=off"}.connect(nil))
	if setting := value[string](s, `SELECT setting FROM frametide_worlds`); setting != "on" {
		s.Errorf("synchronous_commit was %s", setting)
	}
}

func hangIsBounded(s site) {
	p := s.connect(nil)
	world := create(s, p)
	blocker := servicetest.Connect(s, s.url)
	_, err := blocker.Exec(s.Context(), `BEGIN; LOCK frametide_worlds`)
	must(s, err)
	wantError(s, world.Commit(edit(2)), "did not answer in 5")
	wantError(s, world.Commit(edit(2)), "did not answer a moment ago")
	must(s, blocker.Close(s.Context()))
	// Only the world that timed out has to wait.
	must(s, p.Create("other", store.Header{}))
	must(s, open(s, p, "other").Commit(edit(2)))
	servicetest.Eventually(s, func() error { return world.Commit(edit(3)) })
	wantRecords(s, open(s, p, "w"), edit(3).Records...)
}

func restartFailsNoLaterCall(s site, server *servicetest.Postgres) {
	p := s.connect(nil)
	world := create(s, p, edit(1).Records...)
	server.Crash()
	server.Start()
	wantRecords(s, world, edit(1).Records...)

	server.Crash()
	err := world.Commit(edit(2))
	if wantError(s, err, "connection refused"); errors.Is(err, store.ErrFenced) || errors.Is(err, store.ErrDamaged) {
		s.Errorf("an outage is taken for something lasting: %v", err)
	}
	if found, err := world.Read(ctx, []store.Pos{{X: 1}}); err != nil || found[0] != (store.Found{}) {
		s.Errorf("a chunk that was never edited needs the database: %v", err)
	}
	server.Start()
	must(s, world.Commit(edit(3)))
	wantRecords(s, open(s, p, "w"), edit(3).Records...)
}

func TestABadURLIsNotRepeated(t *testing.T) {
	address := servicetest.FreeAddress(t)
	for url, want := range map[string]string{
		"postgres://u:sesame@HOST/d":                                         "connection refused",
		" postgresql://u@HOST/d?password=sesame\r\n":                         "connection refused",
		"postgres://u:open%40sesame@HOST/d":                                  "connection refused",
		"postgres://u:open@sesame@HOST/d":                                    "cannot be read",
		"postgres://u:12/sesame@HOST/d":                                      "cannot be read",
		"postgres://HOST?password=open@sesame":                               "cannot be read",
		"postgres:/u:sesame@HOST/d":                                          "cannot be read",
		"mysql://u:sesame@HOST/d":                                            "cannot be read",
		"password=open sesame":                                               "cannot be read",
		"postgres://u:%sesame@HOST/d":                                        "not valid",
		"postgres://u:sesame@HOST/d?sslmode=perhaps":                         "not valid",
		"postgres://u:sesame@HOST/d?sslmode=verify-full&sslrootcert=no-file": "no-file: no such file",
	} {
		_, err := store.OpenPostgres(ctx, store.PostgresConfig{URL: strings.Replace(url, "HOST", address, 1)})
		wantError(t, err, want)
	}
}
