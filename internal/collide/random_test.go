package collide_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/frametide/frametide/internal/collide"
	"github.com/frametide/frametide/internal/cube"
)

// scattered returns a world in which about one cube in so many is solid, water or a cut of those and air.
func scattered(seed uint64, oneIn uint64) *world {
	return &world{cube: func(at cell) uint32 {
		bits := rand.NewPCG(seed, uint64(at[0])*73856093^uint64(at[1])*19349663^uint64(at[2])*83492791).Uint64()
		if bits>>32%oneIn != 0 {
			return cube.Air
		}
		materials := [...]uint32{cube.Air, 1, 2, water}
		return cube.Make(cube.Cut(bits>>8%7), materials[bits&3], materials[bits>>2&3])
	}}
}

// cutSide is negative in a cut's first prism. It follows chunk.proto, and shares nothing with the package.
func cutSide(cut cube.Cut, x, y, z float64) float64 {
	return [...]float64{-1, x - y, x + y - 1, y - z, y + z - 1, z - x, z + x - 1}[cut]
}

func (w *world) materialAt(p vec) (cell, uint32) {
	x, y, z := math.Floor(p[0]), math.Floor(p[1]), math.Floor(p[2])
	at := cell{int32(x), int32(y), int32(z)}
	cut, first, second := cube.Split(w.cube(at))
	if cutSide(cut, p[0]-x, p[1]-y, p[2]-z) < 0 {
		return at, first
	}
	return at, second
}

func randomVec(random *rand.Rand, reach float64) vec {
	return vec{(2*random.Float64() - 1) * reach, (2*random.Float64() - 1) * reach, (2*random.Float64() - 1) * reach}
}

func plus(p, direction vec, times float64) vec {
	return vec{p[0] + direction[0]*times, p[1] + direction[1]*times, p[2] + direction[2]*times}
}

// Half of the rays run between multiples of a half, so that they go through many edges and corners.
// Those may hit what they only touch, but no ray may pass a solid point.
func TestRaysAgainstSampling(t *testing.T) {
	const samples, hair = 499, 1e-9
	random, hits := rand.New(rand.NewPCG(1, 2)), 0
	for i := range uint64(4000) {
		w, from, to, aligned := scattered(i, 4), randomVec(random, 4), randomVec(random, 4), i%2 == 0
		for axis := 0; aligned && axis < 3; axis++ {
			from[axis], to[axis] = math.Round(2*from[axis])/2, math.Round(2*to[axis])/2
		}
		end, err := collide.Cast(w, from, to)
		if err != nil {
			t.Fatal(err)
		}
		delta, open := plus(to, from, -1), 1.0
		solidAt := func(p vec) bool {
			_, material := w.materialAt(p)
			return !w.Passable(material)
		}
		if end.Outcome == collide.Hit {
			hits++
			open = collide.Length(from, end.Point) / collide.Length(from, to)
			at, material := w.materialAt(plus(end.Point, delta, hair))
			inside := end.Normal == vec{}
			// The normal is right if it leads out of the solid, and a step against it leads in.
			if !aligned && (at != end.Cube || material != end.Material || w.Passable(material) || inside != solidAt(from) ||
				!inside && !isFace(end.Point, end.Normal, solidAt)) {
				t.Fatalf("seed %d, from %v to %v: got %+v, and just past it is material %d of %v", i, from, to, end, material, at)
			}
		}
		for s := 0.5; s/samples < open-hair; s++ {
			p := plus(from, delta, s/samples)
			if skew := (vec{1, 0.37, 0.11}); solidAt(plus(p, skew, hair)) && solidAt(plus(p, skew, -hair)) {
				t.Fatalf("seed %d, from %v to %v: got %+v, past the solid point %v", i, from, to, end, p)
			}
		}
	}
	if hits < 1000 || hits > 3000 {
		t.Errorf("%d of 4,000 rays hit, which tests only one outcome well", hits)
	}
}

// isFace reports whether the solid near a point is exactly what lies behind a plane.
func isFace(point, normal vec, solidAt func(vec) bool) bool {
	for i := range 27 {
		step := vec{float64(i%3 - 1), float64(i/3%3 - 1), float64(i/9 - 1)}
		if side := step[0]*normal[0] + step[1]*normal[1] + step[2]*normal[2]; math.Abs(side) > 0.1 && solidAt(plus(point, step, 1e-9)) != (side < 0) {
			return false
		}
	}
	return math.Abs(collide.Length(vec{}, normal)-1) < 1e-15
}

// overlaps clips a box to each cube, and looks for a corner of that part within a solid prism.
func (w *world) overlaps(b collide.Box) bool {
	high := plus(b.Min, b.Size, 1)
	for x := math.Floor(b.Min[0]); x < high[0]; x++ {
		for y := math.Floor(b.Min[1]); y < high[1]; y++ {
			for z := math.Floor(b.Min[2]); z < high[2]; z++ {
				cut, first, second := cube.Split(w.cube(cell{int32(x), int32(y), int32(z)}))
				for corner := range 8 {
					local := func(axis int, origin float64) float64 {
						return min(max([]vec{b.Min, high}[corner>>axis&1][axis]-origin, 0), 1)
					}
					if side := cutSide(cut, local(0, x), local(1, y), local(2, z)); side < 0 && !w.Passable(first) || side > 0 && !w.Passable(second) {
						return true
					}
				}
			}
		}
	}
	return false
}

// move checks what holds of every move: the box ends in no prism, and is on the ground if it can go no lower.
func (w *world) move(t *testing.T, box collide.Box, motion vec) collide.BoxEnd {
	t.Helper()
	end, err := collide.Move(w, box, motion)
	if err != nil {
		t.Fatal(err)
	}
	lower := collide.Box{Min: plus(end.Box.Min, vec{0, -1, 0}, collide.Grid), Size: end.Box.Size}
	if w.overlaps(end.Box) != end.Stuck || !end.Stuck && end.OnGround != w.overlaps(lower) || end.OnGround != (end.Ground[1] > 0) {
		t.Fatalf("%v moved by %v gave %+v", box, motion, end)
	}
	return end
}

func TestBoxesAgainstBruteForce(t *testing.T) {
	random, stopped := rand.New(rand.NewPCG(3, 4)), 0
	for seed := range uint64(300) {
		w := scattered(seed, 5)
		end := w.move(t, collide.Box{Min: randomVec(random, 1e9), Size: plus(vec{0.8, 0.8, 0.8}, randomVec(random, 0.7), 1)}, vec{})
		for i := 0; i < 10 && !end.Stuck; i++ {
			// A fall never turns, so small steps find its end.
			box, fall := end.Box, 0.0
			for fall < 3 && !w.overlaps(collide.Box{Min: plus(box.Min, vec{0, -1, 0}, fall+1.0/16), Size: box.Size}) {
				fall += 1.0 / 16
			}
			end = w.move(t, box, vec{0, -3, 0})
			if fell := box.Min[1] - end.Box.Min[1]; fell < fall || fell >= fall+1.0/16 || fell < 3 && !end.OnGround {
				t.Fatalf("seed %d: %v can fall by %v, and gave %+v", seed, box, fall, end)
			}
			end = w.move(t, end.Box, randomVec(random, 3))
			if end.Stuck {
				t.Fatalf("seed %d: a free box got stuck: %+v", seed, end)
			}
			if end.Wall != (vec{}) {
				stopped++
			}
		}
	}
	if stopped < 500 {
		t.Errorf("only %d boxes met a wall", stopped)
	}
}

// The ground rises and falls along x by slopes alone, so nothing may hold up a box or lift it off.
func TestALongWalkOverHills(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	heights := make([]int32, 2048)
	for x := 1; x < len(heights); x++ {
		heights[x] = heights[x-1] + random.Int32N(3) - 1
	}
	const far = collide.WorldEdge - 4096
	w := &world{cube: func(at cell) uint32 {
		switch left, right := heights[at[0]-far], heights[at[0]-far+1]; {
		case at[1] < min(left, right):
			return 1
		case at[1] < right:
			return cube.Make(cube.XLessY, cube.Air, 2)
		case at[1] < left:
			return cube.Make(cube.XPlusY, 2, cube.Air)
		}
		return cube.Air
	}}
	box := w.move(t, collide.Box{Min: vec{far + 8, 20, -far}, Size: vec{0.6, 1.8, 0.6}}, vec{0, -40, 0}).Box
	for box.Min[0] < far+2000 {
		motion := vec{float64(random.IntN(30000)-10000) * collide.Grid, -0.5, float64(random.IntN(20000)-10000) * collide.Grid}
		end := w.move(t, box, motion)
		if want := plus(box.Min, motion, 1); end.Box.Min[0] != want[0] || end.Box.Min[2] != want[2] || !end.OnGround || end.Wall != (vec{}) {
			t.Fatalf("%v moved by %v gave %+v", box, motion, end)
		}
		box = end.Box
	}
}
