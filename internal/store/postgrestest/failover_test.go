//go:build linux

package postgrestest_test

import (
	"path/filepath"
	"strings"

	"github.com/frametide/frametide/internal/servicetest"
	"github.com/frametide/frametide/internal/store"
)

func standbyIsOutlived(s site, primary *servicetest.Postgres) {
	relay := servicetest.StartRelay(s, primary.Address)
	at := func(address string) site { return site{s.TB, strings.Replace(s.url, primary.Address, address, 1)} }
	p := at(relay.Address).connect(nil)
	world := create(s, p, edit(1).Records...)
	standby := primary.StartStandby(s)

	relay.Point(standby.Address)
	relay.Drop()
	wantError(s, world.Commit(edit(2)), "read only")
	wantError(s, p.Check(ctx), "read only")
	_, err := p.Header(ctx, "w") // A standby may be behind.
	wantError(s, err, "read only")

	relay.Point(primary.Address)
	must(s, world.Commit(edit(3)))
	must(s, p.Check(ctx))
	wantRecords(s, open(s, p, "w"), edit(3).Records...)

	_, err = at(standby.Address).Open()
	wantError(s, err, "read only")
	chunks, err := store.Copy(ctx, store.Location{Store: at(standby.Address).url, World: "w"}, store.Location{Store: filepath.Join(s.TempDir(), "copy"), World: "w"})
	if err != nil || chunks != 1 {
		s.Errorf("a copy from a standby has %d chunks, with %v", chunks, err)
	}
}

func connectionThatTurnsReadOnlyIsReplaced(s site) {
	p := site{s.TB, s.url + "&pool_max_conns=1"}.connect(nil)
	world := create(s, p)
	s.exec(`CREATE FUNCTION demote() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN SET default_transaction_read_only = on; RETURN NULL; END $$;
		CREATE TRIGGER demote AFTER UPDATE ON frametide_worlds EXECUTE FUNCTION demote()`)
	must(s, world.Commit(edit(2)))
	must(s, world.Commit(edit(3)))
	must(s, p.Check(ctx))
}

func anotherDatabaseIsRefused(s site, server *servicetest.Postgres) {
	relay := servicetest.StartRelay(s, server.Address)
	p := site{s.TB, strings.Replace(s.url, server.Address, relay.Address, 1)}.connect(nil)
	world := create(s, p)
	s.exec(`UPDATE frametide_schema SET id = gen_random_uuid()`)
	relay.Drop()
	wantError(s, world.Commit(edit(2)), "another database")
	s.exec(`UPDATE frametide_schema SET id = $1`, p.ID())
	must(s, world.Commit(edit(3)))
}

func publicationIsNoObstacle(s site) {
	s.exec(`CREATE PUBLICATION everything FOR ALL TABLES`)
	defer s.exec(`DROP PUBLICATION everything`)
	wantIdentities := func() {
		p := s.connect(nil)
		must(s, create(s, p, edit(1).Records...).Commit(edit(2)))
		must(s, p.Erase("w"))
		without := value[[]string](s, `SELECT ARRAY(SELECT relname::text FROM pg_class c WHERE relkind = 'r' AND relnamespace = current_schema()::regnamespace
			AND relreplident <> 'f' AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indisprimary))`)
		if len(without) > 0 {
			s.Errorf("%q have neither a key nor a replica identity", without)
		}
	}
	wantIdentities()
	s.exec(`ALTER TABLE frametide_schema REPLICA IDENTITY DEFAULT; DROP TABLE frametide_state`) // As the first release leaves it.
	wantIdentities()
	if version := value[int](s, `SELECT version FROM frametide_schema`); version != 1 {
		s.Errorf("the first release would refuse version %d", version)
	}
}
