package storetest

import (
	"context"
	"errors"
	"io"
	"math"
	"strings"
	"sync"

	"github.com/frametide/frametide/internal/cube"
	"github.com/frametide/frametide/internal/store"
)

func worldsAreListed(f *fixture) {
	headers := map[string]store.Header{
		"a":                      {},
		"A":                      {Settings: []byte{0, 0xff}, TerrainVersion: 3},
		"../世界 '\"":              {Revision: math.MaxUint64, Colors: []uint32{0, math.MaxUint32}},
		strings.Repeat("n", 256): {Settings: make([]byte, 10_000)},
	}
	for name, header := range headers {
		f.must(f.store.Create(name, header))
		if f.store.Create(name, store.Header{Revision: 9}) == nil {
			f.Errorf("%q was created twice", name)
		}
	}
	f.restart()
	for name, header := range headers {
		f.wantHeader(name, header)
	}
	if listed, err := f.store.Worlds(ctx); err != nil || len(listed) != len(headers) {
		f.Errorf("%d worlds are listed, with %v", len(listed), err)
	}
	if _, _, err := f.store.Open(ctx, "b"); err == nil {
		f.Error("an unknown world was opened")
	}
}

func commitsComeBack(f *fixture) {
	const lo, hi = -1 << 26, 1<<26 - 1 // the edges of a world
	records := []store.Record{
		Record(store.Pos{X: hi, Y: hi, Z: hi - 1}, math.MaxUint64, 1),
		Record(store.Pos{X: lo, Y: lo, Z: lo}, 1, 2),
		Record(store.Pos{}, 2, 3),
		Record(store.Pos{X: -1}, 3, 16),
		Record(store.Pos{Y: -1}, 4, 17),
		Record(store.Pos{X: 256}, 5, 257),
		Record(store.Pos{Z: 1 << 20}, 6, cube.Volume),
	}
	header := store.Header{Settings: []byte("kept"), TerrainVersion: 2, Colors: []uint32{1, 2, 3}}
	f.must(f.store.Create("w", header))
	world, other := f.open("w"), Record(store.Pos{}, 7, 5)
	f.create("other", other)

	header.Revision, header.Colors = math.MaxUint64, []uint32{4}
	f.must(world.Commit(store.Change{Revision: header.Revision, Colors: header.Colors, Records: records}))
	f.wantRecords(world, records...)
	f.restart()
	f.wantHeader("w", header)
	f.wantRecords(f.open("w"), records...)
	f.wantRecords(f.open("w"))
	f.wantRecords(f.open("other"), other)
}

func lastRecordWins(f *fixture) {
	kept, last := Record(store.Pos{X: 1}, 1, 4), Record(store.Pos{}, 3, 2)
	world := f.create("w", Record(store.Pos{}, 1, 300), kept)
	f.must(world.Commit(store.Change{Revision: 3, Records: []store.Record{Record(store.Pos{}, 2, 9), last}}))
	f.wantRecords(world, kept, last)
}

func erasedWorldIsGone(f *fixture) {
	record := Record(store.Pos{}, 1, 2)
	erased, kept := f.create("w", record), f.create("w2", record)
	f.must(f.store.Erase("w"))
	if _, _, err := f.store.Open(ctx, "w"); err == nil || f.store.Erase("w") == nil {
		f.Error("the world is still there")
	}
	successor := f.create("w")
	if erased.Commit(store.Change{Revision: 2, Records: []store.Record{record}}) == nil {
		f.Error("an erased world took a commit")
	}
	if got := f.read(successor, record.Pos)[0]; got != (store.Found{}) {
		f.Errorf("a new world of the same name holds %+v", got)
	}
	f.wantRecords(kept, record)
}

func readersSeeWholeCommits(f *fixture) {
	const commits = 20
	positions := []store.Pos{{X: -5}, {}, {X: 5}}
	var running sync.WaitGroup
	for _, world := range []store.World{f.create("a"), f.create("b")} {
		committed := make(chan uint64, commits)
		running.Go(func() {
			defer close(committed)
			for revision := uint64(1); revision <= commits; revision++ {
				change := store.Change{Revision: revision}
				for _, pos := range positions {
					change.Records = append(change.Records, Record(pos, revision, 200))
				}
				if err := world.Commit(change); err != nil {
					f.Error(err)
					return
				}
				committed <- revision
			}
		})
		running.Go(func() {
			for least := range committed {
				found, err := world.Read(ctx, positions)
				if err != nil {
					f.Error(err)
				}
				for _, got := range found {
					if got.Record == nil || got.Record.Revision < least || got.Record.Revision != found[0].Record.Revision {
						f.Errorf("after commit %d a read gave %+v", least, got)
						return
					}
				}
			}
		})
	}
	running.Wait()
}

func flipLastBit(data []byte) []byte {
	data[len(data)-1] ^= 1
	return data
}

func damagedRecordFailsAlone(f *fixture) {
	victim, before, after := Record(store.Pos{X: -3, Y: 4}, 1, 5), Record(store.Pos{X: -4}, 1, 5), Record(store.Pos{}, 1, 5)
	for name, damage := range map[string]func([]byte) []byte{
		"flipped": flipLastBit,
		"halved":  func(data []byte) []byte { return data[:len(data)/2] },
		"emptied": func([]byte) []byte { return []byte{} },
	} {
		f.create(name, victim, before)
		f.must(f.store.Close())
		f.must(f.site.RewriteRecord(name, victim.Pos, damage))
		f.start()
		world := f.open(name)
		f.must(world.Commit(store.Change{Revision: 2, Records: []store.Record{after}}))
		f.wantRecords(world, before, after)
		found := f.read(world, victim.Pos, before.Pos)
		f.wantDamaged(found[0].Err, "(-3, 4, 0)")
		if found[0].Record != nil || found[1].Record == nil {
			f.Errorf("%s: the read gave %+v", name, found)
		}
	}
}

func damagedHeaderIsNamed(f *fixture) {
	record := Record(store.Pos{}, 1, 2)
	f.create("hurt")
	f.create("sound", record)
	f.must(f.store.Close())
	f.must(f.site.RewriteHeader("hurt", flipLastBit))
	f.start()

	listed, err := f.store.Worlds(ctx)
	f.wantDamaged(err, `"hurt"`)
	if len(listed) != 1 || listed["sound"].Revision != 1 {
		f.Errorf("the worlds listed are %+v", listed)
	}
	_, _, err = f.store.Open(ctx, "hurt")
	f.wantDamaged(err, `"hurt"`)
	if f.store.Create("hurt", store.Header{}) == nil {
		f.Error("the damaged world was replaced")
	}
	f.wantRecords(f.open("sound"), record)
	f.must(f.store.Erase("hurt"))
	f.wantHeader("sound", store.Header{Revision: 1})
}

func closedStoreFails(f *fixture) {
	world := f.create("w")
	f.restart()
	if _, err := world.Read(ctx, []store.Pos{{}}); err == nil {
		f.Error("a closed store was read")
	}
	if world.Commit(store.Change{Revision: 2}) == nil {
		f.Error("a closed store took a commit")
	}
	f.wantHeader("w", store.Header{Revision: 1})
}

func shutdownLetsCallsFinish(f *fixture) {
	world, record := f.create("w"), Record(store.Pos{}, 2, 3)
	f.store.BeginShutdown()
	f.must(world.Commit(store.Change{Revision: 2, Records: []store.Record{record}}))
	f.wantRecords(world, record)
	f.restart()
	f.wantRecords(f.open("w"), record)
}

func cancelledCallsFail(f *fixture) {
	record := Record(store.Pos{}, 1, 3)
	world := f.create("w", record)
	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	_, read := world.Read(cancelled, []store.Pos{{}})
	_, listed := f.store.Worlds(cancelled)
	_, found := f.store.Header(cancelled, "w")
	_, _, opened := f.store.Open(cancelled, "w")
	for i, err := range []error{read, listed, found, opened, f.store.Backup(cancelled, "w", io.Discard)} {
		if !errors.Is(err, context.Canceled) {
			f.Errorf("call %d gave %v", i, err)
		}
	}
	f.wantRecords(world, record)
	if _, err := f.store.Header(ctx, "other"); !errors.Is(err, store.ErrNoWorld) {
		f.Errorf("an unknown world gave %v", err)
	}
}
