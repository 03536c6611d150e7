package storetest

import (
	"math/rand/v2"
	"testing"

	"github.com/frametide/frametide/internal/cube"
	"github.com/frametide/frametide/internal/store"
	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks"
)

// Record returns a record whose cubes have the given number of values, in an order that
// depends on its revision.
func Record(pos store.Pos, revision uint64, values int) store.Record {
	cubes := &store.Cubes{}
	for v := range uint32(values) {
		cubes.Palette = append(cubes.Palette, cube.Make(cube.Cut(v%7), v, (v+1)%cube.Volume))
	}
	if bits := cube.IndexBits(values); bits > 0 {
		cubes.Indices = make([]byte, cube.IndicesLen(values))
		for i, n := range rand.New(rand.NewPCG(revision, 0)).Perm(cube.Volume) {
			for bit := range bits {
				at := i*bits + bit
				cubes.Indices[at/8] |= byte(n%values>>bit&1) << (at % 8)
			}
		}
	}
	return store.Record{
		Pos: pos, Cubes: cubes, Revision: revision,
		Borders: [6]uint64{revision, 0, revision / 2, revision / 3, 1, revision - 1},
	}
}

// Surface returns chunks of hills that have both ground and air, as edited ones tend to.
func Surface(t testing.TB, count int) (records []store.Record) {
	t.Helper()
	engine, err := chunks.NewEngine(chunks.EngineConfig{})
	if err != nil {
		t.Fatal(err)
	}
	defer engine.Close()
	hills, err := engine.NewDriver(chunks.Config{Seed: 1, Manual: true})
	if err != nil {
		t.Fatal(err)
	}
	defer hills.Close()
	world, err := kernel.New(kernel.Config{Manual: true, Drivers: []kernel.Driver{hills}})
	if err != nil {
		t.Fatal(err)
	}
	defer world.Close()
	owner := world.Join(kernel.OwnerConfig{OnEvent: func(e kernel.Event) {
		if c, ok := e.Body.(*chunks.Chunk); ok && len(c.Indices) > 0 {
			cubes := &store.Cubes{Palette: c.Palette, Indices: c.Indices}
			records = append(records, store.Record{Pos: store.Pos(c.Position), Cubes: cubes, Revision: 1})
		} else if end, ok := e.Body.(*kernel.Completion); ok && end.Outcome != kernel.Succeeded {
			t.Fatal(e)
		}
	}})
	for i := int32(0); len(records) < count; i++ {
		owner.Submit(hills.Load(chunks.Pos{X: i / 256, Y: i%4 - 2, Z: i / 4 % 64}, 0, chunks.Cubes).WithID(1))
		owner.Submit(kernel.StepUntil(1).Forget())
	}
	return records
}
