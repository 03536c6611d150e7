package collide_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/frametide/frametide/internal/collide"
	"github.com/frametide/frametide/internal/collide/collidetest"
	"github.com/frametide/frametide/internal/cube"
)

type (
	vec  = collide.Vec
	cell = collide.Cell
)

const water = 100

// world is a Source whose cubes come from a function.
type world struct {
	cube    func(cell) uint32
	missing []cell
}

type chunk struct {
	world    *world
	position cell
}

func (w *world) Chunk(position cell) collide.Cubes {
	if slices.Contains(w.missing, position) {
		return nil
	}
	return chunk{w, position}
}

func (*world) Passable(material uint32) bool { return material == cube.Air || material == water }

func (c chunk) At(x, y, z int) uint32 {
	return c.world.cube(cell{c.position[0]*cube.Side + int32(x), c.position[1]*cube.Side + int32(y), c.position[2]*cube.Side + int32(z)})
}

func filled(fills []collidetest.Fill) func(cell) uint32 {
	return func(at cell) uint32 {
		for _, f := range slices.Backward(fills) {
			if min(at[0]-f.Min[0], at[1]-f.Min[1], at[2]-f.Min[2], f.Max[0]-at[0], f.Max[1]-at[1], f.Max[2]-at[2]) >= 0 {
				return f.Value()
			}
		}
		return cube.Air
	}
}

func TestCases(t *testing.T) {
	for _, scene := range collidetest.Read(t, "../../clients/conformance/geometry.json").Scenes {
		w := &world{filled(scene.Fills), scene.Missing}
		for _, r := range scene.Rays {
			got, err := collide.Cast(w, r.From, r.To)
			if err != nil || got != r.Want() {
				t.Errorf("%s, ray %q:\n got %+v, %v\nwant %+v", scene.Name, r.Name, got, err, r.Want())
			}
		}
		for _, b := range scene.Boxes {
			got, err := collide.Move(w, collide.Box{Min: b.Min, Size: b.Size}, b.Motion)
			if err != nil || got != b.Want() {
				t.Errorf("%s, box %q:\n got %+v, %v\nwant %+v", scene.Name, b.Name, got, err, b.Want())
			}
		}
	}
}

func TestBadArgumentsAreNamed(t *testing.T) {
	w, one := &world{cube: filled(nil)}, vec{1, 1, 1}
	cast := func(from, to vec) error {
		_, err := collide.Cast(w, from, to)
		return err
	}
	move := func(corner, size, motion vec) error {
		_, err := collide.Move(w, collide.Box{Min: corner, Size: size}, motion)
		return err
	}
	for want, err := range map[string]error{
		"from is (NaN, 0, 0)": cast(vec{math.NaN()}, one),
		"to is (0, -Inf, 0); each coordinate must be from -1073741824 to 1073741824": cast(one, vec{0, math.Inf(-1)}),
		"to is (0, 0, 1e+300)":                 cast(one, vec{0, 0, 1e300}),
		"65537 cubes long; the limit is 65536": cast(vec{}, vec{65537}),
		"corner is (NaN, 0, 0)":                move(vec{math.NaN()}, one, one),
		"size is (1, 0, 1)":                    move(one, vec{1, 0, 1}, one),
		"size is (1, 17, 1)":                   move(one, vec{1, 17, 1}, one),
		"motion is (0, -257, 0)":               move(one, one, vec{0, -257}),
		"motion is (+Inf, 0, 0)":               move(one, one, vec{math.Inf(1)}),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
