package store

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// migrations lead from each version of the schema to the next, starting with an empty database.
// One that has been released never changes. docs/stored-format.md lays out the result.
var migrations = []string{`
	CREATE TABLE frametide_schema (version integer NOT NULL, id uuid NOT NULL DEFAULT gen_random_uuid());
	INSERT INTO frametide_schema (version) VALUES (0);
	CREATE TABLE frametide_worlds (
		id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
		name bytea NOT NULL UNIQUE,
		header bytea NOT NULL,
		epoch bigint NOT NULL DEFAULT 0,
		last_commit bigint NOT NULL DEFAULT 0,
		server text NOT NULL DEFAULT ''
	) WITH (fillfactor = 50);
	CREATE TABLE frametide_chunks (
		world bigint NOT NULL,
		x integer NOT NULL, y integer NOT NULL, z integer NOT NULL,
		record bytea NOT NULL,
		PRIMARY KEY (world, x, y, z)
	) WITH (fillfactor = 80);
	ALTER TABLE frametide_chunks ALTER record SET STORAGE EXTERNAL;`, // Records are compressed already.
}

// An addition is a change that a server which does not know of it can ignore, so it leaves the schema's
// version alone. Servers of two releases can then share a database during an upgrade.
type addition struct {
	// present is a condition in SQL, which holds once the statements have run.
	present, statements string
}

func hasTable(name string) string {
	return fmt.Sprintf(`EXISTS (SELECT FROM pg_tables WHERE tablename = '%s' AND schemaname = ANY (current_schemas(false)))`, name)
}

// identifySchemaRow lets the row of frametide_schema, which has no key, be updated in a database that
// publishes its tables. A server that cannot do it at once leaves it to a later start.
const identifySchemaRow = `DO $$ DECLARE patience text := current_setting('lock_timeout'); BEGIN
	SET LOCAL lock_timeout = '1s';
	ALTER TABLE frametide_schema REPLICA IDENTITY FULL;
	PERFORM set_config('lock_timeout', patience, true);
	EXCEPTION WHEN insufficient_privilege OR lock_not_available OR read_only_sql_transaction THEN NULL;
END $$;`

var additions = []addition{
	{`(SELECT relreplident <> 'd' FROM pg_class WHERE oid = 'frametide_schema'::regclass)`, identifySchemaRow},
	// The cascade lets a server that knows nothing of this table erase a world.
	{hasTable("frametide_state"), `CREATE TABLE frametide_state (
		world bigint NOT NULL REFERENCES frametide_worlds ON DELETE CASCADE,
		key bytea NOT NULL,
		record bytea NOT NULL,
		PRIMARY KEY (world, key)
	) WITH (fillfactor = 70)`},
}

func (a addition) apply(ctx context.Context, tx pgx.Tx) error {
	var present bool
	err := tx.QueryRow(ctx, "SELECT "+a.present).Scan(&present)
	if err == nil && !present {
		_, err = tx.Exec(ctx, a.statements)
	}
	return err
}

// schemaLock is the advisory lock under which the schema is read and changed: "frametid" in ASCII.
const schemaLock = 0x6672616d65746964

// migrate brings the schema up to date, and returns the database's id. One that is up to date
// needs no right to make tables.
func migrate(ctx context.Context, pool *pgxpool.Pool) (id string, err error) {
	var version int
	err = pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
		// The timeout frees the lock of a server that is paused here.
		_, err := tx.Exec(ctx, fmt.Sprintf(`SET LOCAL idle_in_transaction_session_timeout = '10s'; SELECT pg_advisory_xact_lock(%d)`, int64(schemaLock)))
		if err != nil {
			return err
		}
		// to_regclass would go by a cache, which may be from before the wait for the lock.
		var exists bool
		err = tx.QueryRow(ctx, "SELECT "+hasTable("frametide_schema")).Scan(&exists)
		if err == nil && exists {
			err = tx.QueryRow(ctx, `SELECT version FROM frametide_schema`).Scan(&version)
		}
		if err != nil || version > len(migrations) {
			return err
		}
		for done := max(version, 0); done < len(migrations); done++ {
			if _, err := tx.Exec(ctx, fmt.Sprintf(`%s %s UPDATE frametide_schema SET version = %d`, migrations[done], identifySchemaRow, done+1)); err != nil {
				return fmt.Errorf("making version %d of the schema: %w", done+1, err)
			}
		}
		for _, a := range additions {
			if err := a.apply(ctx, tx); err != nil {
				return fmt.Errorf("adding to the schema: %w", err)
			}
		}
		return tx.QueryRow(ctx, `SELECT id::text FROM frametide_schema`).Scan(&id)
	})
	if err == nil && version > len(migrations) {
		err = fmt.Errorf("schema: %w", newer(uint32(version), uint32(len(migrations))))
	}
	return id, err
}
