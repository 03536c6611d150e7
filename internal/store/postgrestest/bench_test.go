//go:build linux

package postgrestest_test

import (
	"fmt"
	"sync"
	"testing"

	"github.com/frametide/frametide/internal/servicetest"
	"github.com/frametide/frametide/internal/store"
	"github.com/frametide/frametide/internal/store/storetest"
)

// BenchmarkStores has both on one disk, each with a world of 10,000 edited chunks.
func BenchmarkStores(b *testing.B) {
	records := storetest.Surface(b, 10_000)
	folder, err := store.OpenFolder(b.TempDir())
	must(b, err)
	defer folder.Close()
	database := site{b, servicetest.StartPostgres(b, nil).NewSchema(b)}
	stores := []store.Store{folder, database.connect(nil)}
	worlds := []store.World{create(b, stores[0], records...), create(b, stores[1], records...)}
	b.Run("size", func(b *testing.B) {
		b.ReportMetric(value[float64](database, `SELECT pg_total_relation_size('frametide_chunks')::float8`)/float64(len(records)), "bytes/chunk")
		b.ReportMetric(0, "ns/op")
	})

	compare := func(name string, do func(i int) error) {
		var baseline float64
		for i, kind := range []string{"bbolt", "postgres"} {
			b.Run(name+"/"+kind, func(b *testing.B) {
				for b.Loop() {
					must(b, do(i))
				}
				if each := float64(b.Elapsed()) / float64(b.N); i == 0 {
					baseline = each
				} else if baseline > 0 {
					b.ReportMetric(each/baseline, "x-bbolt")
				}
			})
		}
	}
	for _, n := range []int{1, 27, 1000} {
		compare(fmt.Sprint("commit ", n), func(i int) error { return worlds[i].Commit(store.Change{Revision: 2, Records: records[:n]}) })
	}
	var edited, unedited []store.Pos
	for _, r := range records[:125] {
		edited, unedited = append(edited, r.Pos), append(unedited, store.Pos{X: r.Pos.X, Y: r.Pos.Y + 8, Z: r.Pos.Z})
	}
	compare("read 1 edited", func(i int) error { _, err := worlds[i].Read(ctx, edited[:1]); return err })
	compare("read 125 edited", func(i int) error { _, err := worlds[i].Read(ctx, edited); return err })
	compare("read 125 unedited", func(i int) error { _, err := worlds[i].Read(ctx, unedited); return err })
	compare("open", func(i int) error { _, _, err := stores[i].Open(ctx, "w"); return err })
}

// BenchmarkManyWorlds commits a chunk at a time in as many worlds as a server saves at once.
func BenchmarkManyWorlds(b *testing.B) {
	const savers = 8
	records := storetest.Surface(b, 1000)
	p := site{b, servicetest.StartPostgres(b, nil).NewSchema(b)}.connect(nil)
	var worlds []store.World
	for i := range savers {
		must(b, p.Create(fmt.Sprint(i), store.Header{}))
		worlds = append(worlds, open(b, p, fmt.Sprint(i)))
	}
	const commits = 100
	for b.Loop() {
		var saving sync.WaitGroup
		for _, world := range worlds {
			saving.Go(func() {
				for i := range commits {
					if err := world.Commit(store.Change{Revision: 1, Records: records[i*10:][:1]}); err != nil {
						b.Error(err)
					}
				}
			})
		}
		saving.Wait()
	}
	b.ReportMetric(float64(b.N*savers*commits)/b.Elapsed().Seconds(), "commits/s")
}
