package terrain

import (
	"reflect"
	"slices"
	"testing"

	"github.com/frametide/frametide/internal/cube"
	"github.com/frametide/frametide/kernel/chunks/internal/voxel"
)

func TestHillsHaveEveryFeatureNearAndFar(t *testing.T) {
	const side = 48
	for _, corner := range []int32{-side / 2, voxel.MinCoord, voxel.MaxCoord - side + 1} {
		g := New(Hills, 0)
		var materials [gold + 1]bool
		var cuts [cube.ZPlusX + 1]bool
		deepCave := false
		for p := range band(corner, corner, side) {
			c := g.Generate(p)
			if err := cube.Validate(c.Palette, c.Indices); err != nil {
				t.Fatalf("chunk %v: %v", p, err)
			}
			for _, v := range c.Palette {
				cut, first, second := cube.Split(v)
				cuts[cut], materials[first], materials[second] = true, true, true
				// Up to the water level, air can only be a cave.
				deepCave = deepCave || v == cube.Air && (p.Y+1)*cube.Side <= waterLevel
			}
		}
		if slices.Contains(materials[:], false) || slices.Contains(cuts[:], false) || !deepCave {
			t.Errorf("from chunk %d: materials %v, cuts %v, caves %t", corner, materials, cuts, deepCave)
		}
	}
}

func TestOriginHasSurfaceForAnySeed(t *testing.T) {
	for seed := range uint64(50) {
		g := New(Hills, seed)
		under, over := g.Generate(voxel.Pos{Y: -1}).At(0, 14, 0), g.Generate(voxel.Pos{}).At(0, 4, 0)
		if under == cube.Air || over != cube.Air {
			t.Errorf("seed %d: the origin has %#x under it and %#x over it", seed, under, over)
		}
	}
}

// The short cuts to air and stone, the band's edges among them, must give what
// building the chunk in full does.
func TestShortCutsChangeNothing(t *testing.T) {
	g := New(Hills, 0)
	h := &g.hills
	for i := range int32(500) {
		for y := int32(bandBottom/cube.Side - 1); y <= bandTop/cube.Side; y++ {
			p := voxel.Pos{X: i % 25 * 5, Y: y, Z: i / 25 * 5}
			at := origin{int64(p.X) * cube.Side, int64(p.Y) * cube.Side, int64(p.Z) * cube.Side}

			var want block
			var column column
			h.sample(&column, at.x, at.z)
			column.surface.raise(&want, at)
			if vein, ok := h.ore.veinIn(at); ok && at.y >= bandBottom {
				vein.deposit(&want)
			}
			column.tunnel.carve(&want, at)
			var cubes [cube.Volume]uint32
			for i, c := range want {
				cubes[i] = cubeOf[c]
			}

			if !reflect.DeepEqual(g.Generate(p), voxel.Pack(&cubes)) {
				t.Fatalf("chunk %v differs from one built in full", p)
			}
		}
	}
}

func TestFieldsAgreeOnBorders(t *testing.T) {
	height := New(Hills, 5).hills.land.height
	gridAt := func(x, z int64) (g grid) {
		f := sampleField(x, z, height)
		f.interpolate(&g)
		return g
	}
	here, east, south := gridAt(-16, -16), gridAt(0, -16), gridAt(-16, 0)
	for i := range corners {
		if here[i][cube.Side] != east[i][0] || here[cube.Side][i] != south[0][i] {
			t.Errorf("corner %d of a border differs between its chunks", i)
		}
	}
}

func TestSlopesAreSolidUnderTheirHighCorners(t *testing.T) {
	for set := range cornerSet(16) {
		var h [4]int64
		raised := 0
		for i := range h {
			h[i] = int64(set >> i & 1)
			raised += int(h[i])
		}
		height, high := summit(h[0], h[1], h[2], h[3])
		if want := int64(min(raised/2, 1)); height != want {
			t.Errorf("corners %v: height = %d, want %d", h, height, want)
		}
		cut, first, second := cube.Split(slope(high, grass))
		saddle := set == x0z0|x1z1 || set == x1z0|x0z1
		if wantCut := (raised == 2 || raised == 3) && !saddle; (cut != cube.Whole) != wantCut {
			t.Errorf("corners %v: cut = %d", h, cut)
		}
		if cut == cube.Whole {
			continue
		}
		// In tenths of a cube, probe under each corner. A wedge's face runs through
		// two of its high corners, so only the other two tell anything.
		for i := range h {
			if raised == 3 && h[i] == h[3-i] {
				continue
			}
			x, y, z := 1+8*(i&1), 5, 1+8*(i>>1)
			material := second
			if [...]bool{1: x < y, x+y < 10, y < z, y+z < 10, z < x, z+x < 10}[cut] {
				material = first
			}
			if solid := material != cube.Air; solid != (h[i] == 1) {
				t.Errorf("corners %v: solid under corner %d = %t", h, i, solid)
			}
		}
	}
}
