package mesh

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/frametide/frametide/internal/cube"
	"github.com/frametide/frametide/internal/face"
)

// This file holds the reference: a mesher that knows only which prism holds a
// point, and shares no table with the real one.

// unit is a cube's edge in the reference's coordinates, which are whole numbers.
const unit = 16

type vec [3]int

func (a vec) plus(b vec, times int) vec {
	return vec{a[0] + times*b[0], a[1] + times*b[1], a[2] + times*b[2]}
}
func (a vec) dot(b vec) int { return a[0]*b[0] + a[1]*b[1] + a[2]*b[2] }
func (a vec) cross(b vec) vec {
	return vec{a[1]*b[2] - a[2]*b[1], a[2]*b[0] - a[0]*b[2], a[0]*b[1] - a[1]*b[0]}
}
func (a vec) signs() vec {
	return vec{max(-1, min(a[0], 1)), max(-1, min(a[1], 1)), max(-1, min(a[2], 1))}
}

// A tile is a quarter of a side or a slope: a point inside it, its normal and its
// material. Any face is a whole number of tiles.
type tile uint64

func newTile(at, normal vec, material uint32) tile {
	t := tile(0)
	for axis := range 3 {
		t = t<<12 | tile(at[axis])<<2 | tile(normal[axis]+1)
	}
	return t<<12 | tile(material)
}

func (t tile) split() (at, normal vec, material uint32) {
	for axis := range 3 {
		field := int(t >> (12 * (3 - axis)) & 0xfff)
		at[axis], normal[axis] = field>>2, field&3-1
	}
	return at, normal, uint32(t & 0xfff)
}

func (t tile) String() string {
	at, normal, material := t.split()
	return fmt.Sprintf("material %d at %v/%d facing %v", material, at, unit, normal)
}

// samples holds, for each normal, a point in each tile of the plane through a
// cube: its low side, or its cut.
var samples = func() map[vec][]vec {
	all := map[vec][]vec{}
	for r := range 3 {
		p, q := (r+1)%3, (r+2)%3
		for _, s := range [][2]int{{8, 4}, {12, 8}, {8, 12}, {4, 8}} {
			add := func(np, nq, nr, atP, atQ, atR int) {
				var n, at vec
				n[p], n[q], n[r], at[p], at[q], at[r] = np, nq, nr, atP, atQ, atR
				all[n] = append(all[n], at)
				all[vec{}.plus(n, -1)] = all[n]
			}
			add(0, 0, 1, s[0], s[1], 0)
			add(1, -1, 0, s[0], s[0], s[1])
			add(1, 1, 0, s[0], unit-s[0], s[1])
		}
	}
	return all
}()

// cutNormals points from the first prism of each cut to the second.
var cutNormals = [...]vec{
	cube.XLessY: {1, -1, 0}, cube.XPlusY: {1, 1, 0},
	cube.YLessZ: {0, 1, -1}, cube.YPlusZ: {0, 1, 1},
	cube.ZLessX: {-1, 0, 1}, cube.ZPlusX: {1, 0, 1},
}

func cubeAt(box *Box, x, y, z int) uint32 {
	return box[BoxIndex(x>>4, y>>4, z>>4)].At(x&15, y&15, z&15)
}

// prismAt returns the material at a point of a cube that is not on its cut.
func prismAt(value uint32, p vec) uint32 {
	cut, first, second := cube.Split(value)
	x, y, z := p[0]&(unit-1), p[1]&(unit-1), p[2]&(unit-1)
	if [...]bool{true, x < y, x+y < unit, y < z, y+z < unit, z < x, z+x < unit}[cut] {
		return first
	}
	return second
}

// wantTiles returns the tiles that have one of the place's prisms behind them
// and in front air or another material that is transparent, sorted.
func wantTiles(side int, box *Box, transparent []uint32) (tiles []tile) {
	n := side * cube.Side
	for i := range n * n * n {
		c := vec{i % n, i / n % n, i / n / n}
		value := cubeAt(box, c[0], c[1], c[2])
		if value == cube.Air {
			continue
		}
		try := func(origin, normal vec, front uint32) {
			if front != cube.Air && front <= cube.MaxMaterial && !slices.Contains(transparent, front) {
				return
			}
			for _, s := range samples[normal] {
				p := s.plus(origin, unit)
				material, before := prismAt(value, p.plus(normal, -1)), prismAt(front, p.plus(normal, 1))
				if material != cube.Air && (before == cube.Air || before != material && slices.Contains(transparent, before)) {
					tiles = append(tiles, newTile(p, normal, material))
				}
			}
		}
		for axis := range 3 {
			var up vec
			up[axis] = 1
			above, below := c.plus(up, 1), c.plus(up, -1)
			try(above, up, cubeAt(box, above[0], above[1], above[2]))
			try(c, vec{}.plus(up, -1), cubeAt(box, below[0], below[1], below[2]))
		}
		if cut, _, _ := cube.Split(value); cut != cube.Whole {
			try(c, cutNormals[cut], value)
			try(c, vec{}.plus(cutNormals[cut], -1), value)
		}
	}
	slices.Sort(tiles)
	return tiles
}

// polygons expands a mesh, and calls visit with each face's corners.
func polygons(t *testing.T, packed []byte, visit func(corners []vec, normal vec, material uint32)) {
	t.Helper()
	var g face.Geometry
	if err := g.Append(packed); err != nil {
		t.Fatal(err)
	}
	var corners []vec
	for i := 0; i < len(g.Indices); i += 3 {
		first, last := g.Indices[i], g.Indices[i+2]
		if i+3 < len(g.Indices) && g.Indices[i+3] == first {
			continue // The rectangle goes on in the next triangle.
		}
		corners = corners[:0]
		for v := first; v <= last; v++ {
			p := g.Positions[3*v:]
			corners = append(corners, vec{int(p[0] * unit), int(p[1] * unit), int(p[2] * unit)})
		}
		wound := corners[1].plus(corners[0], -1).cross(corners[2].plus(corners[0], -1)).signs()
		for axis, n := range g.Normals[3*first:][:3] {
			if int(math.Round(float64(n))) != wound[axis] {
				t.Fatalf("face %v is wound towards %v, and its normal is %v", corners, wound, g.Normals[3*first:][:3])
			}
		}
		visit(corners, wound, g.Materials[first])
	}
}

// gotTiles returns the tiles of a mesh moved by some cubes, sorted. A tile that
// two faces cover is there twice.
func gotTiles(t *testing.T, packed []byte, by vec) (tiles []tile) {
	t.Helper()
	polygons(t, packed, func(corners []vec, normal vec, material uint32) {
		low, high := corners[0], corners[0]
		for _, c := range corners {
			for axis := range 3 {
				low[axis], high[axis] = min(low[axis], c[axis]), max(high[axis], c[axis])
			}
		}
		points := samples[normal]
		for x := low[0] / unit; x*unit < max(high[0], low[0]+1); x++ {
			for y := low[1] / unit; y*unit < max(high[1], low[1]+1); y++ {
				for z := low[2] / unit; z*unit < max(high[2], low[2]+1); z++ {
					for _, s := range points {
						if p := s.plus(vec{x, y, z}, unit); contains(corners, normal, p) {
							tiles = append(tiles, newTile(p.plus(by, unit), normal, material))
						}
					}
				}
			}
		}
	})
	slices.Sort(tiles)
	return tiles
}

func contains(corners []vec, normal, p vec) bool {
	if p.plus(corners[0], -1).dot(normal) != 0 {
		return false
	}
	a := corners[len(corners)-1]
	for _, b := range corners {
		if b.plus(a, -1).cross(p.plus(a, -1)).dot(normal) <= 0 {
			return false
		}
		a = b
	}
	return true
}

func sameTiles(t *testing.T, got, want []tile) {
	t.Helper()
	for i := range max(len(got), len(want)) {
		switch {
		case i == len(got) || i < len(want) && want[i] < got[i]:
			t.Fatalf("the mesh lacks %v", want[i])
		case i == len(want) || got[i] < want[i]:
			t.Fatalf("the mesh has a stray or doubled %v", got[i])
		}
	}
}

// checkSurface holds a place's mesh to the reference, and returns it.
func checkSurface(t *testing.T, side int, box *Box, transparent ...uint32) []byte {
	t.Helper()
	packed := Build(side, box, setOf(transparent...))
	sameTiles(t, gotTiles(t, packed, vec{}), wantTiles(side, box, transparent))
	return packed
}
