package plan

import (
	"cmp"
	"math"
	"slices"
)

// Volume counts the positions that are in any of some boxes, which it reorders. It sweeps over the
// boxes' edges, so its time depends on how they cut each other and not on their sizes.
func Volume(boxes []Box) int {
	var s sweep
	return s.volume(boxes, 0)
}

// sweep has, for each axis, the boxes that the plane being swept along it is in.
type sweep [3][]Box

func (b *Box) along(axis int) (from, end int32) {
	switch axis {
	case 0:
		return b.Min.X, b.End.X
	case 1:
		return b.Min.Y, b.End.Y
	}
	return b.Min.Z, b.End.Z
}

// volume measures the union of boxes along one axis and those after it.
func (s *sweep) volume(boxes []Box, axis int) (total int) {
	start := func(b Box) int32 {
		from, _ := b.along(axis)
		return from
	}
	slices.SortFunc(boxes, func(a, b Box) int { return cmp.Compare(start(a), start(b)) })
	at := int32(math.MinInt32)
	if axis == len(s)-1 {
		for _, b := range boxes {
			from, end := b.along(axis)
			total += int(max(end, at) - max(from, at))
			at = max(end, at)
		}
		return total
	}
	open := s[axis][:0]
	for len(boxes)+len(open) > 0 {
		if len(open) == 0 {
			at = start(boxes[0])
		}
		for ; len(boxes) > 0 && start(boxes[0]) == at; boxes = boxes[1:] {
			open = append(open, boxes[0])
		}
		next := int32(math.MaxInt32)
		if len(boxes) > 0 {
			next = start(boxes[0])
		}
		for _, b := range open {
			_, end := b.along(axis)
			next = min(next, end)
		}
		total += int(next-at) * s.volume(open, axis+1)
		at = next
		open = slices.DeleteFunc(open, func(b Box) bool {
			_, end := b.along(axis)
			return end == at
		})
	}
	s[axis] = open
	return total
}
