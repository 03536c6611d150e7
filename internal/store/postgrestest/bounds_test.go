//go:build linux

package postgrestest_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/frametide/frametide/internal/servicetest"
	"github.com/frametide/frametide/internal/store"
)

var origin = []store.Pos{{}}

// createMany makes worlds "0" and up, each with an edited chunk at the origin.
func createMany(s site, p store.Store, count int) (worlds []store.World) {
	for i := range count {
		must(s, p.Create(fmt.Sprint(i), store.Header{}))
		worlds = append(worlds, open(s, p, fmt.Sprint(i)))
		must(s, worlds[i].Commit(edit(1)))
	}
	return worlds
}

func readOrigin(ctx context.Context, world store.World) error {
	_, err := world.Read(ctx, origin)
	return err
}

func (s site) awaitBlocked(statements int) {
	conn := servicetest.Connect(s, s.url)
	servicetest.Eventually(s, func() error {
		var blocked int
		must(s, conn.QueryRow(ctx, `SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock'`).Scan(&blocked))
		if blocked != statements {
			return fmt.Errorf("%d statements are blocked, want %d", blocked, statements)
		}
		return nil
	})
}

// Every call here succeeds. One that waited for the blocked ones would time out, or make them.
func backlogHoldsUpNoOtherWorld(s site) {
	p := s.connect(nil)
	worlds := createMany(s, p, 15)
	blocker := servicetest.Connect(s, s.url)
	_, err := blocker.Exec(ctx, `BEGIN; LOCK frametide_chunks`)
	must(s, err)
	var blocked sync.WaitGroup
	defer blocked.Wait()
	defer blocker.Close(ctx)
	start := func(call func() error) {
		blocked.Go(func() {
			if err := call(); err != nil {
				s.Error(err)
			}
		})
	}

	for range 100 {
		start(func() error { return readOrigin(ctx, worlds[0]) })
	}
	s.awaitBlocked(3)
	start(func() error { return worlds[1].Commit(edit(2)) })
	s.awaitBlocked(4) // The commit has reached the database.

	for _, world := range worlds[2:] {
		start(func() error { return world.Commit(edit(2)) })
	}
	s.awaitBlocked(10)
	_, err = p.Header(ctx, "0")
	must(s, err)
}

func cancelledReadKeepsItsConnection(s site) {
	world := createMany(s, s.connect(nil), 1)[0]
	const newest = `SELECT max(backend_start) FROM pg_stat_activity WHERE application_name = 'frametide'`
	conn := servicetest.Connect(s, s.url)
	seen := map[time.Time]bool{}
	for i := range 100 {
		ctx, cancel := context.WithTimeout(ctx, time.Duration(i)*2*time.Microsecond)
		if err := readOrigin(ctx, world); err != nil && !errors.Is(err, context.DeadlineExceeded) {
			s.Error(err)
		}
		cancel()
		var started *time.Time
		must(s, conn.QueryRow(s.Context(), newest).Scan(&started))
		if started != nil {
			seen[*started] = true
		}
	}
	if len(seen) > 5 { // A busy machine may lose a few.
		s.Errorf("100 cancelled reads used %d connections", len(seen))
	}
}

// hungClaims answers until it is locked.
type hungClaims struct{ sync.RWMutex }

func (c *hungClaims) Confirm(string) (string, error) {
	c.RLock()
	defer c.RUnlock()
	return "server", nil
}

func (*hungClaims) Fenced(string) {}

func frozenServerIsNotWaitedFor(s site, server *servicetest.Postgres) {
	var claims hungClaims
	p := s.connect(&claims)
	worlds := createMany(s, p, 30)
	impatient, err := store.OpenPostgres(ctx, store.PostgresConfig{URL: s.url, StallLimit: 100 * time.Millisecond})
	must(s, err)
	thaw := server.Freeze(s)
	claims.Lock()
	defer claims.Unlock()

	wantError(s, impatient.Backup(ctx, "0", io.Discard), "no progress for 100ms")
	calls := []func(context.Context) error{
		func(ctx context.Context) error { return readOrigin(ctx, worlds[0]) },
		func(ctx context.Context) error { _, err := p.Header(ctx, "0"); return err },
		func(ctx context.Context) error { _, err := p.Worlds(ctx); return err },
		func(ctx context.Context) error { _, _, err := p.Open(ctx, "0"); return err },
		func(ctx context.Context) error { return p.Backup(ctx, "0", io.Discard) },
	}
	for i, call := range calls {
		ctx, cancel := context.WithTimeout(ctx, 10*time.Millisecond)
		if err := call(ctx); !errors.Is(err, context.DeadlineExceeded) || strings.Contains(err.Error(), "did not answer") {
			s.Errorf("cancelled call %d gave %v", i, err)
		}
		cancel()
	}

	began := time.Now()
	p.BeginShutdown()
	impatient.BeginShutdown()
	calls = append(calls,
		func(context.Context) error { return p.Create("new", store.Header{}) },
		func(context.Context) error { return p.Erase("1") })
	for _, world := range worlds {
		calls = append(calls, func(context.Context) error { return world.Commit(edit(2)) })
	}
	var running sync.WaitGroup
	for i, call := range calls {
		running.Go(func() {
			err := call(ctx)
			for err != nil && !errors.Is(err, store.ErrCutOff) && time.Since(began) < servicetest.Patience {
				time.Sleep(10 * time.Millisecond)
				err = call(ctx)
			}
			if !errors.Is(err, store.ErrCutOff) {
				s.Errorf("call %d gave %v", i, err)
			}
		})
	}
	running.Wait()
	must(s, errors.Join(p.Close(), impatient.Close()))
	// The margin is for a busy machine. Closing the pool alone would take 15 s.
	if took := time.Since(began); took > 2*store.ShutdownGrace {
		s.Errorf("the shutdown took %v", took)
	} else {
		s.Log("the shutdown took", took)
	}

	thaw()
	p = s.connect(nil)
	for i := range worlds {
		world, header, err := p.Open(ctx, fmt.Sprint(i))
		must(s, err)
		wantRecords(s, world, edit(header.Revision).Records...)
	}
}
