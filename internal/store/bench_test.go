package store_test

import (
	"fmt"
	"testing"

	"github.com/frametide/frametide/internal/store"
	"github.com/frametide/frametide/internal/store/storetest"
)

const worldChunks = 10_000

func BenchmarkCommit(b *testing.B) {
	records := storetest.Surface(b, worldChunks)
	_, world := filled(b, records).world(b)
	for _, n := range []int{1, 27, 1000} {
		b.Run(fmt.Sprint(n, " chunks"), func(b *testing.B) {
			for b.Loop() {
				must(b, world.Commit(store.Change{Revision: 2, Records: records[:n]}))
			}
		})
	}
}

// BenchmarkRead reads 125 chunks at a time, as a merged core does.
func BenchmarkRead(b *testing.B) {
	records := storetest.Surface(b, worldChunks)
	_, world := filled(b, records).world(b)
	batches := map[string][]store.Pos{}
	for i := range int32(125) {
		box := store.Pos{X: i % 5, Y: i / 25, Z: i / 5 % 5}
		batches["edited"] = append(batches["edited"], records[i].Pos)
		batches["unedited above edits"] = append(batches["unedited above edits"], plus(box, store.Pos{Y: 5}))
		batches["unedited far away"] = append(batches["unedited far away"], plus(box, store.Pos{X: -50}))
	}
	for name, positions := range batches {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := world.Read(ctx, positions); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(positions)), "ns/chunk")
		})
	}
}

func BenchmarkBackup(b *testing.B) {
	folder, _ := filled(b, storetest.Surface(b, worldChunks)).world(b)
	var size counter
	for b.Loop() {
		must(b, folder.Backup(b.Context(), "w", &size))
	}
	b.ReportMetric(float64(size)/float64(b.N*worldChunks), "bytes/chunk")
}

type counter int

func (c *counter) Write(data []byte) (int, error) {
	*c += counter(len(data))
	return len(data), nil
}

func BenchmarkOpenFolder(b *testing.B) {
	s := filled(b, storetest.Surface(b, worldChunks))
	for b.Loop() {
		folder, err := s.Open()
		must(b, err)
		must(b, folder.Close())
	}
}

func plus(p, q store.Pos) store.Pos { return store.Pos{X: p.X + q.X, Y: p.Y + q.Y, Z: p.Z + q.Z} }
