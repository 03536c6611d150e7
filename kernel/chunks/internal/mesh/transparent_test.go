package mesh

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/frametide/frametide/internal/cube"
	"github.com/frametide/frametide/internal/face"
	"github.com/frametide/frametide/internal/material"
	"github.com/frametide/frametide/kernel/chunks/internal/voxel"
)

const stone, water, gold, glass = 1, 7, 9, 20

func setOf(materials ...uint32) (set *material.Set) {
	for _, m := range materials {
		if set == nil {
			set = new(material.Set)
		}
		set.Add(m)
	}
	return set
}

// Every kind of cube meets every other along each axis: inside a chunk, and across both of its
// borders. One transparent material and two take different paths.
func TestEveryPairOfCubesWithTransparentPrisms(t *testing.T) {
	t.Parallel()
	materials := []uint32{cube.Air, stone, water, glass}
	kinds := materials
	for cut := cube.XLessY; cut <= cube.ZPlusX; cut++ {
		for _, first := range materials {
			for _, second := range materials {
				if first != second {
					kinds = append(kinds, cube.Make(cut, first, second))
				}
			}
		}
	}
	for axis := range 3 {
		for skipped := 0; skipped < len(kinds)*len(kinds); skipped += cube.Side * cube.Side {
			box := boxOf(1, func(x, y, z int) uint32 {
				at := vec{x, y, z}
				pair := skipped + at[(axis+1)%3]&15 + at[(axis+2)%3]&15*cube.Side
				switch at[axis] {
				case -1, 7, 15:
					return kinds[pair%len(kinds)]
				case 0, 8, 16:
					return kinds[pair/len(kinds)%len(kinds)]
				}
				return cube.Air
			})
			checkSurface(t, 1, box, water)
			checkSurface(t, 1, box, water, glass)
		}
	}
}

// Each chunk has a few cubes of its own, so that many are uniform, lack air, or have just one
// transparent material, which their neighbour may lack.
func TestRandomTransparentChunks(t *testing.T) {
	t.Parallel()
	for seed := range uint64(60) {
		rng, side := rand.New(rand.NewPCG(seed, 11)), 1
		if seed%30 == 0 {
			side = 3
		}
		prism := func() uint32 { return []uint32{cube.Air, stone, stone, water, water, water, glass}[rng.IntN(7)] }
		checkSurface(t, side, newBox(side, func(_, _, _ int) *voxel.Chunk {
			values := make([]uint32, 1+rng.IntN(3))
			for i := range values {
				values[i] = cube.Make(cube.Cut(max(rng.IntN(14)-7, 0)), prism(), prism())
			}
			var cubes [cube.Volume]uint32
			for i := range cubes {
				cubes[i] = values[rng.IntN(len(values))]
			}
			return voxel.Pack(&cubes)
		}), water, glass)
	}
}

func TestTransparentChunksOfEveryWidth(t *testing.T) {
	t.Parallel()
	var transparent []uint32
	for m := uint32(cube.MaxMaterial); m > cube.MaxMaterial-100; m -= 2 {
		transparent = append(transparent, m)
	}
	for _, bits := range widths {
		rng := rand.New(rand.NewPCG(uint64(bits), 12))
		checkSurface(t, 1, newBox(1, func(_, _, _ int) *voxel.Chunk { return randomChunk(rng, bits, .9) }), transparent...)
	}
}

func TestLakesShowTheirBeds(t *testing.T) {
	t.Parallel()
	for _, side := range []int{1, 3} {
		left := 12 / side / side
		for _, box := range landscape(newHills(1), side, everyPlace) {
			opaque := Build(side, box, nil)
			if !bytes.Equal(Build(side, box, setOf(glass)), opaque) {
				t.Fatal("a transparent material that the hills do not have changes their mesh")
			}
			if left > 0 && len(Build(side, box, setOf(water))) > len(opaque) {
				checkSurface(t, side, box, water)
				left--
			}
		}
		if left > 0 {
			t.Errorf("side %d: too few places have more faces with transparent water", side)
		}
	}
}

func TestFacesAtTransparentPrisms(t *testing.T) {
	inside := func(inner, outer uint32) func(x, y, z int) uint32 {
		return func(x, y, z int) uint32 {
			if (vec{x, y, z}) == (vec{15, 0, 3}) {
				return inner
			}
			return outer
		}
	}
	under := func(above uint32) func(x, y, z int) uint32 {
		return func(_, y, _ int) uint32 {
			if y > 15 {
				return above
			}
			return stone
		}
	}
	for name, c := range map[string]struct {
		value func(x, y, z int) uint32
		faces int
	}{
		"a sea":                      {inside(water, water), 0},
		"gold in glass":              {inside(gold, glass), 6},
		"glass in gold":              {inside(glass, gold), 4}, // Two are the neighbours'.
		"glass in water":             {inside(glass, water), 6 + 4},
		"a bed":                      {under(water), 1},
		"a bed under divided sides":  {under(cube.Make(cube.ZLessX, water, glass)), 1},
		"two transparent prisms":     {inside(cube.Make(cube.XLessY, water, glass), cube.Air), 10},
		"an opaque and a glass half": {inside(cube.Make(cube.XLessY, gold, glass), cube.Air), 9},
	} {
		if got := len(checkSurface(t, 1, boxOf(1, c.value), water, glass)) / face.Size; got != c.faces {
			t.Errorf("%s: %d faces, want %d", name, got, c.faces)
		}
	}
}

func TestTheInsideOfASeaIsSkipped(t *testing.T) {
	box := newBox(1, func(_, y, _ int) *voxel.Chunk { return voxel.Uniform([]uint32{stone, water, glass}[y+1]) })
	if got := openSides(box, BoxIndex(0, 0, 0), setOf(water, glass)); got != 1<<face.PosY {
		t.Errorf("water between stone and glass is open in the facings %06b, want only upwards", got)
	}
}
