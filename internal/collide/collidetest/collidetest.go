// Package collidetest reads clients/conformance/geometry.json, which that folder's README defines.
package collidetest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"testing"

	"github.com/frametide/frametide/internal/collide"
	"github.com/frametide/frametide/internal/cube"
)

// Cases is the whole file, with each scene once for each of its offsets.
type Cases struct {
	Materials []Material
	Scenes    []Scene
}

// A Material is one that the world declares.
type Material struct {
	ID                    uint32
	Name                  string
	Transparent, Passable bool
}

// A Scene is an empty world after some fills.
type Scene struct {
	Name    string
	Fixed   bool
	Fills   []Fill
	Missing []collide.Cell
	Rays    []Ray
	Boxes   []Box
}

// A Fill sets the cubes from Min to Max, inclusive.
type Fill struct {
	Min, Max collide.Cell
	Cube     [3]uint32
}

// Value returns the fill's cube.
func (f Fill) Value() uint32 { return cube.Make(cube.Cut(f.Cube[0]), f.Cube[1], f.Cube[2]) }

// A Ray is one case of collide.Cast.
type Ray struct {
	Name, Outcome           string
	From, To, Point, Normal collide.Vec
	Position                collide.Cell
	Material                uint32
}

// Want returns the right answer.
func (r Ray) Want() collide.RayEnd {
	outcome := map[string]collide.Outcome{"hit": collide.Hit, "missing": collide.Missing}[r.Outcome]
	if outcome == collide.Clear {
		return collide.RayEnd{}
	}
	return collide.RayEnd{Outcome: outcome, Cube: r.Position, Point: r.Point, Material: r.Material, Normal: unit(r.Normal)}
}

// A Box is one case of collide.Move.
type Box struct {
	Name                   string
	Min, Size, Motion, End collide.Vec
	Ground, Wall, Ceiling  collide.Vec
	Missing, Stuck         bool
}

// Want returns the right answer.
func (b Box) Want() collide.BoxEnd {
	return collide.BoxEnd{
		Box: collide.Box{Min: b.End, Size: b.Size}, OnGround: b.Ground != collide.Vec{},
		Ground: unit(b.Ground), Wall: unit(b.Wall), Ceiling: unit(b.Ceiling), Missing: b.Missing, Stuck: b.Stuck,
	}
}

func unit(v collide.Vec) collide.Vec {
	if math.Abs(v[0])+math.Abs(v[1])+math.Abs(v[2]) == 2 {
		for axis := range v {
			v[axis] *= 0.7071067811865476
		}
	}
	return v
}

// Read reads the file at path.
func Read(t testing.TB, path string) Cases {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var file struct {
		Cases
		Offsets []collide.Cell
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&file)
	if err != nil || len(file.Scenes) == 0 || len(file.Offsets) == 0 {
		t.Fatalf("%s has no cases: %v", path, err)
	}
	cases := Cases{Materials: file.Materials}
	for _, scene := range file.Scenes {
		if scene.Fixed {
			cases.Scenes = append(cases.Scenes, scene)
			continue
		}
		for _, offset := range file.Offsets {
			cases.Scenes = append(cases.Scenes, scene.moved(offset))
		}
	}
	return cases
}

func (s Scene) moved(by collide.Cell) Scene {
	moved := Scene{Name: fmt.Sprint(s.Name, " at ", by)}
	for _, f := range s.Fills {
		moved.Fills = append(moved.Fills, Fill{add(f.Min, by), add(f.Max, by), f.Cube})
	}
	for _, chunk := range s.Missing {
		moved.Missing = append(moved.Missing, add(chunk, collide.Cell{by[0] / cube.Side, by[1] / cube.Side, by[2] / cube.Side}))
	}
	for _, r := range s.Rays {
		r.From, r.To, r.Point, r.Position = add(r.From, by), add(r.To, by), add(r.Point, by), add(r.Position, by)
		moved.Rays = append(moved.Rays, r)
	}
	for _, b := range s.Boxes {
		b.Min, b.End = add(b.Min, by), add(b.End, by)
		moved.Boxes = append(moved.Boxes, b)
	}
	return moved
}

func add[V ~[3]N, N int32 | float64](v V, by collide.Cell) V {
	return V{v[0] + N(by[0]), v[1] + N(by[1]), v[2] + N(by[2])}
}
