package frametide

import (
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// Edit applies fills in order, all or none. In a persistent world it ends once
// they are on disk. [Result.Revision] is set if they were applied, even if the
// task then failed or was cancelled.
func Edit(fills ...Fill) Task {
	for _, fill := range fills {
		if fill.expectsTwo {
			return invalid(twoExpects)
		}
	}
	edit := &pb.Edit{Fills: convert(fills, Fill.encode)}
	return Task{spec: &pb.TaskSpec{Kind: &pb.TaskSpec_Edit{Edit: edit}}}
}

// A Fill is one step of an [Edit]. It is immutable. Make one with [FillCube] or
// [FillBox].
type Fill struct {
	low, high    Int3
	cube, expect Cube
	conditional  bool
	expectsTwo   bool // which is an error
}

const twoExpects = "a fill expects one cube, and this has two; to accept either, use a Fallback of two edits"

// FillCube sets the cube at a position.
func FillCube(position Int3, c Cube) Fill { return FillBox(position, position, c) }

// FillBox sets every cube from the corner low to the corner high, inclusive.
func FillBox(low, high Int3, c Cube) Fill { return Fill{low: low, high: high, cube: c} }

// Expect makes the whole edit fail with [ErrCondition] unless every cube that
// the fill covers is c, so that two players cannot dig the same ore. A fill
// that expects two different cubes fails its edit with [ErrInvalid].
func (f Fill) Expect(c Cube) Fill {
	f.expectsTwo = f.expectsTwo || f.conditional && f.expect != c
	f.expect, f.conditional = c, true
	return f
}

func (f Fill) encode() *pb.Fill {
	fill := &pb.Fill{Min: f.low.encode(), Cube: uint32(f.cube)}
	if f.high != f.low {
		fill.Max = f.high.encode()
	}
	if f.conditional {
		fill.Expect = new(uint32(f.expect))
	}
	return fill
}

// GetCube reads the cube at a position, after the session's earlier edits. Its
// value is for [Value.Cube].
func GetCube(position Int3) Task {
	return Task{spec: &pb.TaskSpec{Kind: &pb.TaskSpec_GetCube{GetCube: position.encode()}}}
}
