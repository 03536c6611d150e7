// Package spare gives back the unused memory of buffers and maps.
package spare

import "maps"

// Kept is how many unused entries a buffer, a map or a free list may keep.
const Kept = 1024

// Slice returns s, or nil if s is large and empty.
func Slice[S ~[]E, E any](s S) S {
	if len(s) == 0 && cap(s) > Kept {
		return nil
	}
	return s
}

// Map copies a map that is nearly empty, because a map never shrinks.
func Map[K comparable, V any](m map[K]V) map[K]V {
	if len(m) > Kept {
		return m
	}
	small := make(map[K]V, len(m))
	maps.Copy(small, m)
	return small
}
