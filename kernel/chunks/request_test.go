package chunks_test

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks"
	"github.com/frametide/frametide/kernel/chunks/internal/voxel"
)

const (
	lastCube  = 1<<30 - 1
	firstCube = -1 << 30
)

func TestInvalidFieldsAreNamed(t *testing.T) {
	withWorld(t, setup{}, func(f *fixture) {
		c, d := f.join(), f.driver
		const past = "chunks run from -67108864 to 67108863"
		edge := c.view(chunks.View{Position: chunks.Vec3{X: lastCube + 0.5}})
		for _, test := range []struct {
			task        kernel.Task
			field, text string
		}{
			{d.Load(pos{X: voxel.MaxCoord + 1}, 0, 0), "load_chunks.center", past},
			{d.Load(pos{Y: math.MinInt32}, 1, 0), "load_chunks.center", past},
			{d.Load(pos{Z: voxel.MinCoord}, 1, 0), "load_chunks.center", past},
			{d.Load(pos{}, 999, 4), "load_chunks.content", "CONTENT_MESHES"},
			{d.View(chunks.View{Content: 4}), "view.content", "CONTENT_MESHES"},
			{d.View(chunks.View{Position: chunks.Vec3{X: math.NaN()}, Radius: 999}), "view.position", past},
			{d.View(chunks.View{Position: chunks.Vec3{Y: math.Inf(1)}}), "view.position", past},
			{d.View(chunks.View{Position: chunks.Vec3{Z: lastCube + 1}}), "view.position", past},
			{d.View(chunks.View{Position: chunks.Vec3{Z: firstCube - 0.5}}), "view.position", past},
			{d.View(chunks.View{Position: chunks.Vec3{X: firstCube + 20}, FarRadius: 1}), "view.position", past},
			{d.MoveView(chunks.Move{}), "move_view.id", "is 0"},
			{d.MoveView(chunks.Move{ID: edge.id, Position: &chunks.Vec3{X: math.NaN()}}), "move_view.position", past},
			{d.MoveView(chunks.Move{ID: edge.id, Radius: new(uint32(1))}), "move_view.position", past},
			{d.GetCube(point{X: lastCube + 1}), "get_cube", past},
			{d.Edit(), "edit.fills", "is empty"},
			{d.Edit(chunks.Fill{}, set(point{Y: firstCube - 1}, 1)), "edit.fills[1].min", past},
			{d.Edit(chunks.Fill{Max: point{Z: math.MaxInt32}}), "edit.fills[0].max", past},
			{d.Edit(chunks.Fill{Max: point{X: 1, Y: -1}}), "edit.fills[0].max", "below min"},
			{d.Edit(set(point{}, 1<<27)), "edit.fills[0].cube", ""},
			{d.Edit(swap(point{}, 7<<24, 1)), "edit.fills[0].expect", ""},
		} {
			c.submit(test.task).ends(kernel.ReasonInvalid, test.field+": ", test.text)
		}
		want(f, "the generation after refused moves", edge.sent()[0].Generation, 1)
		c.edit(set(point{X: firstCube, Y: lastCube, Z: firstCube}, 5)).succeeds()
		c.wantCube(point{X: firstCube, Y: lastCube, Z: firstCube}, 5)
	})
}

func TestEachLimitOnBothSides(t *testing.T) {
	through := func(count int32) chunks.Fill { return chunks.Fill{Max: point{X: 16*count - 1}, Cube: 5} }
	moved := func(c *client, m chunks.Move) *task { return c.view(chunks.View{}).move(m) }
	waited := func(v *task) *task {
		if v.end != nil {
			return v
		}
		return v.move(chunks.Move{})
	}
	for name, test := range map[string]struct {
		limits chunks.Limits
		text   string
		// start goes as far as the limit, or one past it.
		start func(c *client, past uint32) *task
	}{
		"a load's radius": {chunks.Limits{Radius: 1}, "load_chunks.radius: is 2; the limit is 1 (max-radius)", func(c *client, past uint32) *task {
			return c.load(pos{}, 1+past, 0)
		}},
		"a view's radius": {chunks.Limits{Radius: 1}, "view.radius: is 2; the limit is 1 (max-radius)", func(c *client, past uint32) *task {
			return waited(c.view(chunks.View{Radius: 1 + past}))
		}},
		"a move's radius": {chunks.Limits{Radius: 1}, "move_view.radius: is 2; the limit is 1 (max-radius)", func(c *client, past uint32) *task {
			return moved(c, chunks.Move{Radius: new(1 + past)})
		}},
		"a view's far radius": {chunks.Limits{FarRadius: 1}, "view.far_radius: is 2; the limit is 1 (max-far-radius)", func(c *client, past uint32) *task {
			return waited(c.view(chunks.View{FarRadius: 1 + past}))
		}},
		"a move's far radius": {chunks.Limits{FarRadius: 1}, "move_view.far_radius: is 2; the limit is 1 (max-far-radius)", func(c *client, past uint32) *task {
			return moved(c, chunks.Move{FarRadius: new(1 + past)})
		}},
		"places in loads": {chunks.Limits{OwnerPlaces: 28}, "29 places; the limit is 28 (max-owner-places)", func(c *client, past uint32) *task {
			c.view(chunks.View{})
			c.load(pos{}, 1, 0).succeeds()
			for range past {
				c.view(chunks.View{})
			}
			return c.load(pos{}, 1, 0)
		}},
		"places after a move": {chunks.Limits{OwnerPlaces: 27}, "28 places; the limit is 27 (max-owner-places)", func(c *client, past uint32) *task {
			for range past {
				c.view(chunks.View{})
			}
			return moved(c, chunks.Move{Radius: new(uint32(1))})
		}},
		"an edit's chunks": {chunks.Limits{EditChunks: 3}, "4 chunks; the limit is 3 (max-edit-chunks)", func(c *client, past uint32) *task {
			return c.edit(through(3), through(3+int32(past)))
		}},
		"an edit's pairs": {chunks.Limits{EditPairs: 5}, "the limit is 5 (max-edit-pairs)", func(c *client, past uint32) *task {
			return c.edit(through(3), through(2+int32(past)))
		}},
		"unsaved bytes": {chunks.Limits{UnsavedBytes: 2200}, "the limit is 2200 (max-unsaved-bytes)", func(c *client, past uint32) *task {
			c.edit(through(2), set(point{}, 6)).succeeds()
			return c.edit(chunks.Fill{Max: point{X: 31 + int32(past)}, Cube: 6})
		}},
	} {
		t.Run(name, func(t *testing.T) {
			withWorld(t, setup{limits: test.limits}, func(f *fixture) { test.start(f.join(), 0).succeeds() })
			withWorld(t, setup{limits: test.limits}, func(f *fixture) { test.start(f.join(), 1).ends(kernel.ReasonLimit, test.text) })
		})
	}
}

func TestTheLargestRequestsAreRefusedAtOnce(t *testing.T) {
	withWorld(t, setup{limits: chunks.Limits{Radius: math.MaxInt, FarRadius: math.MaxInt}}, func(f *fixture) {
		c := f.join()
		c.load(pos{}, math.MaxUint32, 0).ends(kernel.ReasonLimit, "the limit is 100 (max-radius)")
		c.view(chunks.View{FarRadius: math.MaxUint32}).ends(kernel.ReasonLimit, "the limit is 32 (max-far-radius)")
		c.edit(chunks.Fill{Min: point{X: firstCube, Y: firstCube, Z: firstCube}, Max: point{X: lastCube, Y: lastCube, Z: lastCube}}).
			ends(kernel.ReasonLimit, "max-edit-pairs")
	})
}

var builtInColors = []uint32{0, 0x8b8d92ff, 0x80603fff, 0x79ad4cff, 0x4f8a45ff, 0xdfd09aff, 0xf4f7faff, 0x4689c4ff, 0x33353bff, 0xe6b93cff}

func TestGetMaterials(t *testing.T) {
	withWorld(t, setup{}, func(f *fixture) {
		got := f.join().submit(f.driver.GetMaterials()).succeeds().Detail.(chunks.Materials)
		want(f, "the terrain's colours", slices.Equal(got, builtInColors), true)
	})
}

func TestAnEngineWithoutAFolderSavesNothing(t *testing.T) {
	engine, err := chunks.NewEngine(chunks.EngineConfig{})
	if err != nil {
		t.Fatal(err)
	}
	defer engine.Close()
	_, err = engine.NewDriver(chunks.Config{SavedAs: "world"})
	for _, err := range []error{err, engine.CreateWorld("world", nil), engine.EraseWorld("world")} {
		if !errors.Is(err, chunks.ErrNoStore) {
			t.Errorf("got %v, want ErrNoStore", err)
		}
	}
}
