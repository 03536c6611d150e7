package wire

import "slices"

// sharedLists keeps the encodings of the lists that the kernel gives to many owners in one frame.
// The kernel never changes such a list.
type sharedLists[T any] struct {
	encoded   map[listKey[T]][]byte
	sizeBytes int
}

// listKey identifies a slice. Since it keeps the slice alive, no other gets its address.
type listKey[T any] struct {
	first *T
	count int
}

// append adds the elements of a list, each as appendOne does.
func (s *sharedLists[T]) append(b []byte, list []T, appendOne func([]byte, *T) []byte) []byte {
	const mostBytes, entryBytes = 4 << 20, 128
	if len(list) == 0 {
		return b
	}
	key := listKey[T]{&list[0], len(list)}
	if encoded, ok := s.encoded[key]; ok {
		return append(b, encoded...)
	}
	start := len(b)
	for i := range list {
		b = appendOne(b, &list[i])
	}
	if s.encoded == nil || s.sizeBytes > mostBytes {
		*s = sharedLists[T]{encoded: map[listKey[T]][]byte{}}
	}
	s.encoded[key] = slices.Clone(b[start:])
	s.sizeBytes += entryBytes + len(b) - start
	return b
}
