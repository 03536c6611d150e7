package store_test

import (
	"context"
	"errors"
	"io"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"go.etcd.io/bbolt"

	"github.com/frametide/frametide/internal/store"
)

func TestAHungDiskHoldsUpNoLookUpAndNoShutdown(t *testing.T) {
	records, positions := row(3, 1, 4)
	s := filled(t, records)
	synctest.Test(t, func(t *testing.T) {
		folder, err := store.OpenFolder(string(s))
		must(t, err)
		world, _, err := folder.Open(ctx, "w")
		must(t, err)
		mended, results := make(chan struct{}), make(chan error)
		go func() { results <- folder.HangWrites(mended) }()
		synctest.Wait()
		for range 20 {
			go func() { results <- world.Commit(store.Change{Revision: 2}) }()
		}
		_, err = folder.Header(ctx, "w")
		must(t, err)
		readEach(t, world, records, positions)

		began := time.Now()
		folder.BeginShutdown()
		time.Sleep(time.Second)
		folder.BeginShutdown() // It does not start again.
		for range 21 {
			if err := <-results; !errors.Is(err, store.ErrCutOff) || time.Since(began) != 5*time.Second {
				t.Errorf("after %v a write gave %v", time.Since(began), err)
			}
		}
		if err := folder.Close(); !errors.Is(err, store.ErrCutOff) || time.Since(began) != 6*time.Second {
			t.Errorf("after %v Close gave %v", time.Since(began), err)
		}
		close(mended)
		synctest.Wait()
	})
	folder, _ := s.world(t)
	if header, err := folder.Header(ctx, "w"); err != nil || header.Revision != 1 {
		t.Errorf("the commits that never began left %+v, %v", header, err)
	}
}

type writerFunc func([]byte)

func (f writerFunc) Write(p []byte) (int, error) {
	f(p)
	return len(p), nil
}

func TestASlowBackupEndsWithItsCallerOrTheShutdown(t *testing.T) {
	records, _ := row(400, 1, 256)
	s := filled(t, records)
	synctest.Test(t, func(t *testing.T) {
		folder, _ := s.world(t)
		slow, began := writerFunc(func([]byte) { time.Sleep(2 * time.Second) }), time.Now()
		brief, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		if err := folder.Backup(brief, "w", slow); !errors.Is(err, context.DeadlineExceeded) || time.Since(began) != 2*time.Second {
			t.Errorf("after %v a cancelled backup gave %v", time.Since(began), err)
		}
		folder.BeginShutdown()
		if err := folder.Backup(ctx, "w", slow); !errors.Is(err, store.ErrCutOff) || time.Since(began) != 8*time.Second {
			t.Errorf("after %v a backup gave %v", time.Since(began), err)
		}
		if err := folder.Backup(ctx, "w", io.Discard); !errors.Is(err, store.ErrCutOff) {
			t.Errorf("a later backup gave %v", err)
		}
	})
}

// midCopy is a context that calls a function whenever a copy asks whether to go on.
type midCopy struct {
	context.Context
	asked func()
}

func (c midCopy) Err() error {
	c.asked()
	return c.Context.Err()
}

func TestACopyHoldsLittleMemoryAndIsWholeOrAbsent(t *testing.T) {
	records, positions := row(5000, 1, 256) // 25 MB
	from := store.Location{Store: string(filled(t, records)), World: "w"}
	destination := filled(t, nil)
	to := store.Location{Store: string(destination), World: "copy"}

	cancellable, cancel := context.WithCancel(ctx)
	defer cancel()
	asked := 0
	_, err := store.Copy(midCopy{cancellable, func() {
		asked++
		if asked == 1000 {
			cancel()
		}
	}}, from, to)
	if !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled copy gave %v", err)
	}
	db, err := bbolt.Open(destination.file(), 0o600, nil)
	must(t, err)
	// This fails if the cancelled copy has left its bucket, and leaves one as a killed copy would.
	must(t, errors.Join(db.Update(func(tx *bbolt.Tx) error {
		incoming, err := tx.CreateBucket([]byte("incoming"))
		if err == nil {
			_, err = incoming.CreateBucket([]byte("copy"))
		}
		return err
	}), db.Close()))

	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before, grown := heap(), int64(0)
	asked = 0
	count, err := store.Copy(midCopy{ctx, func() {
		asked++
		if asked == len(records)-1 {
			grown = heap() - before
		}
	}}, from, to)
	if err != nil || count != len(records) || grown == 0 || grown > 10<<20 {
		t.Errorf("a copy of %d chunks held %d bytes near its end; %v", count, grown, err)
	}
	folder, _ := destination.world(t)
	world, _, err := folder.Open(ctx, "copy")
	must(t, err)
	if damaged := readEach(t, world, records, positions); damaged != 0 {
		t.Errorf("%d records are damaged", damaged)
	}
	must(t, world.Commit(store.Change{Revision: 2}))
}
