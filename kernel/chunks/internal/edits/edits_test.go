package edits

import (
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/frametide/frametide/kernel/chunks/internal/voxel"
)

// cubeByCube hides that an edit covers a chunk.
type cubeByCube struct{ Edit }

func (cubeByCube) covers(int) (uint32, bool) { return 0, false }

func TestACoveredChunkIsBuiltAsItWouldBeCubeByCube(t *testing.T) {
	random, proceed := rand.New(rand.NewPCG(1, 2)), func(int) bool { return true }
	// Corners lie on a chunk's edge, or one cube to either side.
	near := func(edge int32) int32 { return edge + random.Int32N(3) - 1 }
	layers := func(pos voxel.Pos) *voxel.Chunk { return voxel.Uniform(uint32(pos.Y & 1)) }
	covered := 0
	for range 100 {
		all := make([]Fill, 1+random.IntN(2))
		for i := range all {
			x := 16 * random.Int32N(3)
			all[i] = Fill{Min: Point{near(x - 16), near(-16), near(0)}, Max: Point{near(x + 15), near(15), near(15)}, Cube: random.Uint32N(3)}
			if random.IntN(8) == 0 {
				all[i].Expect = new(uint32(0))
			}
		}
		edit := Expand(all, CountChunks(all), proceed)
		got, err := new(Builder).Build(edit, layers, proceed)
		want, wantErr := new(Builder).Build(cubeByCube{edit}, layers, proceed)
		if !reflect.DeepEqual(got, want) || !reflect.DeepEqual(err, wantErr) {
			t.Fatalf("%+v gave %v and %v, want %v and %v", all, got, err, want, wantErr)
		}
		for i := range edit.Chunks() {
			if _, whole := edit.covers(i); whole {
				covered++
			}
		}
	}
	if covered == 0 {
		t.Error("no chunk was covered")
	}
}
