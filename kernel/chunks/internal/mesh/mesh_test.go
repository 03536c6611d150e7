package mesh

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/frametide/frametide/internal/cube"
	"github.com/frametide/frametide/internal/face"
	"github.com/frametide/frametide/kernel/chunks/internal/voxel"
)

func TestRandomChunks(t *testing.T) {
	for _, bits := range widths {
		for _, density := range []float64{.1, .6, 1} {
			t.Run(fmt.Sprintf("%d bits, density %v", bits, density), func(t *testing.T) {
				rng := rand.New(rand.NewPCG(uint64(bits), uint64(100*density)))
				checkSurface(t, 1, newBox(1, func(_, _, _ int) *voxel.Chunk { return randomChunk(rng, bits, density) }))
				checkSurface(t, 1, mixedBox(rng, 1))
			})
		}
	}
}

// Runs of equal cubes are passed over a word of indices at a time, and may end
// anywhere in a word of any width.
func TestRunsOfEqualCubes(t *testing.T) {
	for _, bits := range widths[1:] {
		rng := rand.New(rand.NewPCG(uint64(bits), 9))
		box := newBox(1, func(_, _, _ int) *voxel.Chunk {
			var cubes [cube.Volume]uint32
			randomChunk(rng, bits, .6).Unpack(&cubes)
			for i := 1; i < len(cubes); i++ {
				switch n := rng.IntN(6); {
				case n == 0:
				case i/cube.Side%2 == 1:
					cubes[i] = cubes[i-cube.Side]
				default:
					cubes[i] = cubes[i-1]
				}
			}
			return voxel.Pack(&cubes)
		})
		if got := cube.IndexBits(len(box[BoxIndex(0, 0, 0)].Palette)); got != bits {
			t.Fatalf("the chunk has indices of %d bits, want %d", got, bits)
		}
		checkSurface(t, 1, box)
	}
}

// Every kind of cube meets every other along each axis: inside a chunk, and
// across both of its borders.
func TestEveryPairOfCubes(t *testing.T) {
	kinds := []uint32{cube.Air, 1}
	for cut := cube.XLessY; cut <= cube.ZPlusX; cut++ {
		kinds = append(kinds, cube.Make(cut, 1, cube.Air), cube.Make(cut, cube.Air, 2), cube.Make(cut, 1, 2))
	}
	for axis := range 3 {
		for skipped := 0; skipped < len(kinds)*len(kinds); skipped += cube.Side * cube.Side {
			checkSurface(t, 1, boxOf(1, func(x, y, z int) uint32 {
				at := vec{x, y, z}
				pair := skipped + at[(axis+1)%3]&15 + at[(axis+2)%3]&15*cube.Side
				switch at[axis] {
				case -1, 7, 15:
					return kinds[pair%len(kinds)]
				case 0, 8, 16:
					return kinds[pair/len(kinds)%len(kinds)]
				}
				return cube.Air
			}))
		}
	}
}

func TestCoreIsTheUnionOfItsChunks(t *testing.T) {
	for name, box := range map[string]*Box{
		"random": mixedBox(rand.New(rand.NewPCG(1, 2)), 3),
		"hills":  newHills(1).box(3, 0, -2, 0),
	} {
		t.Run(name, func(t *testing.T) {
			var singles []tile
			for i := range 27 {
				at := vec{i % 3, i / 3 % 3, i / 9}
				single := newBox(1, func(x, y, z int) *voxel.Chunk { return box[BoxIndex(at[0]+x, at[1]+y, at[2]+z)] })
				singles = append(singles, gotTiles(t, Build(1, single, nil), vec{}.plus(at, cube.Side))...)
			}
			slices.Sort(singles)
			sameTiles(t, singles, wantTiles(3, box, nil))
			sameTiles(t, gotTiles(t, Build(3, box, nil), vec{}), singles)
		})
	}
}

func TestHills(t *testing.T) {
	var merged, unmerged int
	for seed := range uint64(3) {
		h := newHills(seed)
		for i := range 40 {
			box := h.box(1, 7*(i/8)-14, i%8-4, 5*(i/8))
			merged += len(checkSurface(t, 1, box))
			unmerged += len(new(culler).build(1, box))
		}
	}
	if merged == 0 || 2*merged > unmerged {
		t.Errorf("the meshes have %d bytes, and %d unmerged: want under half", merged, unmerged)
	}
}

// With air all around, each edge is walked as often one way as the other, and the
// faces enclose the volume of the prisms. Faces wound inwards would subtract it.
func TestSurfaceIsClosedAndWoundOutwards(t *testing.T) {
	rng, h := rand.New(rand.NewPCG(3, 4)), newHills(2)
	for side, inner := range map[int]*Box{1: newBox(1, func(_, _, _ int) *voxel.Chunk {
		return randomChunk(rng, 8, .6)
	}), 3: h.box(3, 0, -2, 0)} {
		halves := 0
		box := boxOf(side, func(x, y, z int) uint32 {
			if min(x, y, z) < 0 || max(x, y, z) >= side*cube.Side {
				return cube.Air
			}
			value := cubeAt(inner, x, y, z)
			_, first, second := cube.Split(value)
			halves += int(min(first, 1) + min(second, 1))
			return value
		})

		// Edges are counted in steps of half a cube, as long ones meet short ones.
		walked, sixVolumes := map[[2]vec]int{}, 0
		polygons(t, Build(side, box, nil), func(corners []vec, _ vec, _ uint32) {
			for i, from := range corners {
				to := corners[(i+1)%len(corners)]
				sixVolumes += corners[0].dot(from.cross(to))
				for step := to.plus(from, -1).signs(); from != to; {
					next := from.plus(step, unit/2)
					walked[[2]vec{from, next}]++
					from = next
				}
			}
		})
		for edge, n := range walked {
			if back := walked[[2]vec{edge[1], edge[0]}]; back != n {
				t.Fatalf("side %d: edge %v is walked %d times, and back %d times", side, edge, n, back)
			}
		}
		if want := 3 * halves * unit * unit * unit; sixVolumes != want || want == 0 {
			t.Errorf("side %d: six times the enclosed volume is %d, want %d", side, sixVolumes, want)
		}
	}
}

func TestMerging(t *testing.T) {
	type shape struct {
		value func(x, y, z int) uint32
		faces int
	}
	ground := func(top func(x, z int) uint32) func(x, y, z int) uint32 {
		return func(x, y, z int) uint32 {
			if y > 5 {
				return cube.Air
			}
			return top(x, z)
		}
	}
	for _, side := range []int{1, 3} {
		n := side * cube.Side
		shapes := map[string]shape{
			"block": {func(x, y, z int) uint32 {
				if min(x, y, z) < 0 || max(x, y, z) >= n {
					return cube.Air
				}
				return 1
			}, 6},
			"plain":   {ground(func(_, _ int) uint32 { return 1 }), 1},
			"stripes": {ground(func(x, _ int) uint32 { return 1 + uint32(x&1) }), n},
			"whole sides of cut cubes": {ground(func(x, z int) uint32 {
				return []uint32{1, cube.Make(cube.XLessY, 1, 2), cube.Make(cube.YPlusZ, 3, 1)}[(x+z+n+n)%3]
			}), 1},
		}
		for cut := cube.XLessY; cut <= cube.ZPlusX; cut++ {
			for i, prisms := range [][2]uint32{{1, cube.Air}, {cube.Air, 1}} {
				// One slope runs through the middle of the place, from edge to edge.
				shapes[fmt.Sprintf("slope of cut %d, prism %d", cut, i)] = shape{func(x, y, z int) uint32 {
					beyond := vec{2*x + 1 - n, 2*y + 1 - n, 2*z + 1 - n}.dot(cutNormals[cut])
					if beyond == 0 {
						return cube.Make(cut, prisms[0], prisms[1])
					}
					return prisms[max(0, min(beyond, 1))]
				}, 1}
			}
		}
		for name, s := range shapes {
			t.Run(fmt.Sprintf("%s, side %d", name, side), func(t *testing.T) {
				if got := len(checkSurface(t, side, boxOf(side, s.value))) / face.Size; got != s.faces {
					t.Errorf("%d faces, want %d", got, s.faces)
				}
			})
		}
	}
}

// A cube has the most faces when it has two materials and air all around: 8, as
// the contract promises. A chequerboard has the most such cubes.
func TestLargestMesh(t *testing.T) {
	for _, side := range []int{1, 3} {
		box := boxOf(side, func(x, y, z int) uint32 {
			if (x+y+z)&1 == 0 {
				return cube.Air
			}
			return cube.Make(cube.XLessY, 1, 2)
		})
		cubes := side * side * side * cube.Volume / 2
		if got := len(Build(side, box, nil)) / face.Size; got != 8*cubes {
			t.Errorf("side %d: %d lone cubes of two materials have %d faces, want 8 each", side, cubes, got)
		}
	}
}

func TestEmptyMeshIsNil(t *testing.T) {
	for name, value := range map[string]func(x, y, z int) uint32{
		"air":            func(_, _, _ int) uint32 { return cube.Air },
		"stone":          func(_, _, _ int) uint32 { return 1 },
		"solid prisms":   func(x, _, _ int) uint32 { return cube.Make(cube.ZPlusX, 1, 1+uint32(x&1)) },
		"air over stone": func(_, y, _ int) uint32 { return uint32(y>>4) >> 31 },
		"a cave nearby":  func(x, _, _ int) uint32 { return uint32(min(max(x+3, 0), 1)) },
	} {
		for _, side := range []int{1, 3} {
			if packed := Build(side, boxOf(side, value), nil); packed != nil {
				t.Errorf("%s, side %d: got %d bytes, want nil", name, side, len(packed))
			}
		}
	}
}

func TestConcurrentBuildsAgree(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 8))
	var boxes [8]*Box
	var want [len(boxes)][]byte
	for i := range boxes {
		boxes[i] = mixedBox(rng, 1)
		want[i] = Build(1, boxes[i], nil)
	}
	var wg sync.WaitGroup
	for seed := range uint64(4) {
		wg.Go(func() {
			for _, i := range rand.New(rand.NewPCG(seed, 0)).Perm(len(boxes)) {
				if !bytes.Equal(Build(1, boxes[i], nil), want[i]) {
					t.Errorf("box %d: the mesh depends on what was built before", i)
				}
			}
		})
	}
	wg.Wait()
}

func TestBuildAllocatesOnlyItsResult(t *testing.T) {
	h := newHills(1)
	for _, c := range []struct {
		side, y int
		want    float64
	}{{1, -1, 1}, {3, -2, 1}, {3, 6, 0}, {3, -9, 0}} {
		box := h.box(c.side, 0, c.y, 0)
		// A pool may drop a mesher, and under the race detector often does.
		least := testing.AllocsPerRun(1, func() { runtime.KeepAlive(Build(c.side, box, nil)) })
		for range 20 {
			least = min(least, testing.AllocsPerRun(1, func() { runtime.KeepAlive(Build(c.side, box, nil)) }))
		}
		if least != c.want {
			t.Errorf("side %d at y = %d: %v allocations, want %v", c.side, c.y, least, c.want)
		}
	}
}
