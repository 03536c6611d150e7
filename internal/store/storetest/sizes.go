package storetest

import (
	"errors"

	"github.com/frametide/frametide/internal/store"
)

func sizesAreReported(f *fixture) {
	size := func(name string) uint64 {
		f.restart() // A store may remember a size for a while.
		size, err := f.store.WorldBytes(ctx, name)
		f.must(err)
		return size
	}
	small := Record(store.Pos{}, 1, 2)
	f.create("empty")
	f.create("small", small)
	f.create("w", Record(store.Pos{}, 1, 300))
	empty, little, large := size("empty"), size("small"), size("w")
	if empty != 0 || little == 0 || large <= little {
		f.Errorf("the worlds have %d, %d and %d bytes", empty, little, large)
	}
	f.must(f.open("w").Commit(store.Change{Records: []store.Record{small}, State: []store.StateRecord{{Key: "k", Value: make([]byte, 100)}}}))
	const stateBytes = 1 + 1 + 1 + 100 + 4
	if got := size("w"); got != little+stateBytes {
		f.Errorf("with a smaller chunk and some state the world has %d bytes, want %d", got, little+stateBytes)
	}
	f.must(f.open("w").Commit(store.Change{State: []store.StateRecord{{Key: "k"}}}))
	if got := size("w"); got != little {
		f.Errorf("without the state the world has %d bytes, want %d", got, little)
	}
	if total, err := f.store.Bytes(ctx); err != nil || total < 2*little {
		f.Errorf("the store has %d bytes, with %v", total, err)
	}
	if _, err := f.store.WorldBytes(ctx, "unknown"); !errors.Is(err, store.ErrNoWorld) {
		f.Errorf("an unknown world gave %v", err)
	}
	f.must(f.store.Check(ctx))
}
