package session

import (
	"slices"
	"sync"
)

// leastPooledBytes is the size of the smallest response whose buffer grpc-go returns to a pool.
const leastPooledBytes = 1<<10 + 1

// bufferSizes are the capacities of pooled buffers. The last has room for a response that has passed cutBytes.
var bufferSizes = [...]int{2 << 10, 4 << 10, 8 << 10, 16 << 10, 32 << 10, 64 << 10, 128 << 10, 272 << 10}

var bufferPools [len(bufferSizes)]sync.Pool

// newBuffer returns an empty buffer with room for a response, or else the largest that is pooled.
func newBuffer(sizeBytes int) []byte {
	i, _ := slices.BinarySearch(bufferSizes[:len(bufferSizes)-1], sizeBytes)
	if buffer, ok := bufferPools[i].Get().(*[]byte); ok {
		return (*buffer)[:0]
	}
	return make([]byte, 0, bufferSizes[i])
}

// Recycle pools the buffer of a response that a Stream is done with. Calling it is optional.
func Recycle(response *[]byte) {
	if i, pooled := slices.BinarySearch(bufferSizes[:], cap(*response)); pooled {
		bufferPools[i].Put(response)
	}
}

// copyToKeep copies a response into a buffer that [Recycle] does not take.
func copyToKeep(data []byte) []byte {
	return append(make([]byte, 0, len(data)|1), data...) // No pooled size is odd.
}
