package frametide

import (
	"math"
	"slices"
	"testing"

	"github.com/frametide/frametide/internal/collide"
	"github.com/frametide/frametide/internal/collide/collidetest"
	"github.com/frametide/frametide/internal/cube"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// viewOf returns a view that has the chunks of a scene within a radius of each of some points.
func viewOf(t testing.TB, scene collidetest.Scene, materials *Materials, radius int32, points ...collide.Vec) *View {
	v := &View{}
	v.solids = solids{held: &v.held, materials: materials}
	for _, point := range points {
		for i := range (2*radius + 1) * (2*radius + 1) * (2*radius + 1) {
			var position collide.Cell
			for axis, rest := 0, i; axis < 3; axis, rest = axis+1, rest/(2*radius+1) {
				position[axis] = int32(point[axis])>>4 + rest%(2*radius+1) - radius
			}
			place := Place{Position: Int3{position[0], position[1], position[2]}}
			if v.held.get(place).HasCubes() || slices.Contains(scene.Missing, position) {
				continue
			}
			err := v.held.receive(&pb.Chunk{Position: place.Position.encode(), Cubes: cubesOf(scene.Fills, position)}, "")
			if err != nil {
				t.Fatal(err)
			}
		}
	}
	return v
}

func cubesOf(fills []collidetest.Fill, chunk collide.Cell) *pb.Cubes {
	palette, entries := []uint32{cube.Air}, [cube.Volume]int{}
	for _, f := range fills {
		var low, high [3]int
		for axis := range 3 {
			origin := int(chunk[axis]) * cube.Side
			low[axis], high[axis] = max(int(f.Min[axis])-origin, 0), min(int(f.Max[axis])-origin, cube.Side-1)
		}
		if low[0] <= high[0] && low[1] <= high[1] && low[2] <= high[2] {
			palette = append(palette, f.Value())
		}
		for x := low[0]; x <= high[0]; x++ {
			for y := low[1]; y <= high[1]; y++ {
				for z := low[2]; z <= high[2]; z++ {
					entries[cube.Index(x, y, z)] = len(palette) - 1
				}
			}
		}
	}
	bits := cube.IndexBits(len(palette))
	if bits == 0 {
		return &pb.Cubes{Palette: palette}
	}
	indices := make([]byte, cube.IndicesLen(len(palette)))
	for i, entry := range entries {
		indices[i*bits/8] |= byte(entry << (i * bits % 8))
	}
	return &pb.Cubes{Palette: palette, Indices: indices}
}

// wayOf returns points along a line, one or more in each chunk's length.
func wayOf(from, by collide.Vec) (points []collide.Vec) {
	steps := float64(int(collide.Length(collide.Vec{}, by))/cube.Side + 1)
	for i := 0.0; i <= steps; i++ {
		points = append(points, collide.Vec{from[0] + by[0]*i/steps, from[1] + by[1]*i/steps, from[2] + by[2]*i/steps})
	}
	return points
}

func TestAViewPassesTheGeometryCases(t *testing.T) {
	cases := collidetest.Read(t, "../conformance/geometry.json")
	materials := NewMaterials(convert(cases.Materials, func(m collidetest.Material) Material {
		return Material{ID: int(m.ID), Transparent: m.Transparent, Passable: m.Passable}
	})...)
	for _, scene := range cases.Scenes {
		var points []collide.Vec
		for _, r := range scene.Rays {
			points = append(points, wayOf(r.From, collide.Vec{r.To[0] - r.From[0], r.To[1] - r.From[1], r.To[2] - r.From[2]})...)
		}
		for _, b := range scene.Boxes {
			points = append(points, wayOf(b.Min, b.Motion)...)
		}
		view := viewOf(t, scene, materials, 1, points...)
		for _, r := range scene.Rays {
			end := r.Want()
			want := RayResult{
				map[string]RayOutcome{"clear": RayClear, "hit": RayHit, "missing": RayMissing}[r.Outcome],
				Hit{Int3{end.Cube[0], end.Cube[1], end.Cube[2]}, int(end.Material), vec3Of(end.Point), vec3Of(end.Normal)},
			}
			got, err := view.Raycast(vec3Of(r.From), vec3Of(r.To))
			if err != nil || got != want {
				t.Errorf("%s, ray %q:\n got %+v, %v\nwant %+v", scene.Name, r.Name, got, err, want)
			}
		}
		for _, b := range scene.Boxes {
			end := b.Want()
			want := BoxResult{
				Box{vec3Of(b.End), vec3Of(b.Size)}, end.OnGround, vec3Of(end.Ground), vec3Of(end.Wall), vec3Of(end.Ceiling), b.Missing, b.Stuck,
			}
			got, err := view.MoveBox(Box{vec3Of(b.Min), vec3Of(b.Size)}, vec3Of(b.Motion))
			if err != nil || got != want {
				t.Errorf("%s, box %q:\n got %+v, %v\nwant %+v", scene.Name, b.Name, got, err, want)
			}
		}
	}
}

// BenchmarkRayOf100Cubes goes through chunks that all have some solid ones. The target is
// that exact is 5 times quicker than sampled, which looks up a cube every tenth of a cube.
func BenchmarkRayOf100Cubes(b *testing.B) {
	from, to := Vec3{-23.7, -29.6, -31.8}, Vec3{24.3, 30.4, 32.2}
	var scene collidetest.Scene
	for x := int32(-32); x < 48; x += cube.Side {
		for y := int32(-32); y < 48; y += cube.Side {
			scene.Fills = append(scene.Fills, collidetest.Fill{Min: collide.Cell{x, y + 8, -48}, Max: collide.Cell{x, y + 8, 47}, Cube: [3]uint32{0, 1, 0}})
		}
	}
	view := viewOf(b, scene, nil, 2, collide.Vec{})
	b.Run("exact", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			result, err := view.Raycast(from, to)
			if err != nil || result.Outcome != RayClear {
				b.Fatal(result, err)
			}
		}
	})
	b.Run("sampled", func(b *testing.B) {
		for b.Loop() {
			for i := range 1000 {
				at := func(from, to float64) int32 { return int32(math.Floor(from + (to-from)*float64(i)/1000)) }
				c, held := view.Cube(Int3{at(from.X, to.X), at(from.Y, to.Y), at(from.Z, to.Z)})
				if !held || c != Air {
					b.Fatal(i, c, held)
				}
			}
		}
	})
}
