package vox

import (
	"errors"
	"iter"
	"slices"
)

// MemoryToRead returns a bound on the bytes that Read allocates for a file, from its chunk headers.
// It allocates nothing that grows with the file.
func MemoryToRead(data []byte) int {
	// These include the tables that the parts are kept in, and what those leave behind as they grow.
	const fixedBytes, modelBytes, nodeBytes, layerBytes = 16 << 10, 256, 384, 64
	sum := fixedBytes
	_ = eachChunk(data, func(_ int64, id, content []byte) error { // Read stops at the same error.
		// The allocator rounds a size up by at most a quarter.
		switch copied := len(content) + len(content)/4; string(id) {
		case "XYZI":
			sum += modelBytes + copied
		case "nTRN", "nSHP":
			sum += nodeBytes + 5*len(content) // A frame whose number is malformed makes an error value.
		case "nGRP":
			sum += nodeBytes + 2*copied
		case "LAYR":
			sum += layerBytes + copied
		}
		return nil
	})
	return sum
}

// ErrStopped is the error of a read whose caller did not let it proceed.
var ErrStopped = errors.New("reading the scene was stopped")

// Work is counted in the time that it takes to scan a byte of a model.
const (
	itemWork  = 16
	chunkWork = 128
	// stepWork is a fraction of a millisecond.
	stepWork = 64 << 10
)

// stepper splits a read into steps.
type stepper struct {
	proceed func() bool
	work    int
	stopped bool
}

// spend counts work, and reports whether to go on.
func (s *stepper) spend(work int) bool {
	s.work += work
	if s.work >= stepWork && !s.stopped {
		s.work, s.stopped = 0, !s.proceed()
	}
	return !s.stopped
}

// blocks yields whole voxels, a step's worth at a time, until the read is stopped.
func (s *stepper) blocks(voxels []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for block := range slices.Chunk(voxels, stepWork) {
			if !s.spend(len(block)) || !yield(block) {
				return
			}
		}
	}
}
