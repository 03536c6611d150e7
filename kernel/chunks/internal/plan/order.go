package plan

import (
	"slices"

	"github.com/frametide/frametide/kernel/chunks/internal/voxel"
)

// key is a place of a shape, packed so that keys sort by squared distance from its centre, then
// by y, z and x. A merged core counts as its middle chunk.
type key uint64

const keyBias = 128

func keyOf(p Place, center voxel.Pos) (k key) {
	x, y, z := p.Pos.X-center.X, p.Pos.Y-center.Y, p.Pos.Z-center.Z
	if p.Merged {
		x, y, z, k = x+1, y+1, z+1, 1
	}
	return k | key(x*x+y*y+z*z)<<32 | key(y+keyBias)<<24 | key(z+keyBias)<<16 | key(x+keyBias)<<8
}

func (k key) place(center voxel.Pos) Place {
	merged := int32(k & 1)
	offset := voxel.Pos{X: int32(uint8(k >> 8)), Y: int32(uint8(k >> 24)), Z: int32(uint8(k >> 16))}
	return Place{center.Add(offset).Add(diagonal(-keyBias - merged)), merged == 1}
}

// Sort orders the places of a shape nearest first, as a Plan does.
func Sort(places []Place, center voxel.Pos) {
	keys := make([]key, len(places))
	for i, p := range places {
		keys[i] = keyOf(p, center)
	}
	slices.Sort(keys)
	for i, k := range keys {
		places[i] = k.place(center)
	}
}

func comparePlaces(a, b Place) int {
	switch {
	case a.Pos.Y != b.Pos.Y:
		return int(a.Pos.Y - b.Pos.Y)
	case a.Pos.Z != b.Pos.Z:
		return int(a.Pos.Z - b.Pos.Z)
	case a.Pos.X != b.Pos.X:
		return int(a.Pos.X - b.Pos.X)
	case a.Merged == b.Merged:
		return 0
	case a.Merged:
		return 1
	default:
		return -1
	}
}

// pacer calls proceed once in so many steps, and remembers a refusal.
type pacer struct {
	proceed func() bool
	steps   int
	stopped bool
}

const stepsPerCall = 1024

func (p *pacer) step() bool {
	p.steps++
	return p.steps%stepsPerCall != 0 && !p.stopped || p.ask()
}

func (p *pacer) ask() bool {
	p.stopped = p.stopped || !p.proceed()
	return !p.stopped
}

// sortPaced sorts distinct elements in short steps, which the library's sort cannot: it partitions
// them, as quicksort does, until the parts are small enough for sortSmall.
func sortPaced[T any](s []T, pace *pacer, sortSmall func([]T), less func(a, b T) bool) {
	const small, samples = 2048, 31
	for len(s) > small {
		var sample [samples]T
		for i := range sample {
			sample[i] = s[i*len(s)/samples]
		}
		sortSmall(sample[:])
		pivot, below := sample[samples/2], 0
		for i := range s {
			if !pace.step() {
				return
			}
			if less(s[i], pivot) {
				s[i], s[below] = s[below], s[i]
				below++
			}
		}
		sortPaced(s[:below], pace, sortSmall, less)
		s = s[below:]
	}
	if pace.ask() {
		sortSmall(s)
	}
}
