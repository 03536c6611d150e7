// Package record frames the values in which a world's state is stored, and reads their numbers.
//
// A value is a version byte, a payload, and the CRC-32C of the key and those two, little-endian.
package record

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/frametide/frametide/kernel/internal/exact"
)

const (
	version       = 1
	checksumBytes = 4
)

// The errors of a value that cannot be read.
var (
	ErrDamaged = errors.New("the saved state is damaged")
	ErrNewer   = errors.New("the saved state has a newer format than this build reads")
)

func checksum(key, body []byte) uint32 {
	castagnoli := crc32.MakeTable(crc32.Castagnoli) // The package makes it once.
	return crc32.Update(crc32.Checksum(key, castagnoli), castagnoli, body)
}

// Seal returns the value whose payload is head and then tail.
func Seal(key, head []byte, tail string) []byte {
	value := make([]byte, 0, 1+len(head)+len(tail)+checksumBytes)
	value = append(append(append(value, version), head...), tail...)
	return binary.LittleEndian.AppendUint32(value, checksum(key, value))
}

// Open returns the payload of a value.
func Open(key, value []byte) (payload []byte, _ error) {
	end := len(value) - checksumBytes
	switch {
	case end < 1 || binary.LittleEndian.Uint32(value[end:]) != checksum(key, value[:end]):
		return nil, fmt.Errorf("%w: its checksum is wrong", ErrDamaged)
	case value[0] != version:
		return nil, fmt.Errorf("%w: it has version %d", ErrNewer, value[0])
	}
	return value[1:end], nil
}

// Append adds numbers to a payload, as varints.
func Append(payload []byte, numbers ...uint64) []byte {
	for _, number := range numbers {
		payload = binary.AppendUvarint(payload, number)
	}
	return payload
}

// AppendTime adds a time to a payload.
func AppendTime(payload []byte, t exact.Time) []byte {
	hi, lo := t.Words()
	return Append(payload, hi, lo)
}

// Reader reads a payload. Once it has failed, every number is 0.
type Reader struct {
	rest   []byte
	failed bool
}

// NewReader returns a Reader at the beginning of a payload.
func NewReader(payload []byte) Reader { return Reader{rest: payload} }

// Number reads a number, and fails if that is above most.
func (r *Reader) Number(most uint64) uint64 {
	number, size := binary.Uvarint(r.rest)
	if !r.Expect(size > 0 && number <= most) {
		return 0
	}
	r.rest = r.rest[size:]
	return number
}

// Time reads a time, and fails unless that fits in so many bits, which are more than 64.
func (r *Reader) Time(bits uint) exact.Time {
	hi := r.Number(1<<(bits-64) - 1)
	return exact.FromWords(hi, r.Number(1<<64-1))
}

// Rest reads all that is left.
func (r *Reader) Rest() string {
	rest := string(r.rest)
	r.rest = nil
	return rest
}

// Expect fails the Reader unless a condition holds, and reports whether it has yet to fail.
func (r *Reader) Expect(condition bool) bool {
	r.failed = r.failed || !condition
	return !r.failed
}

// Complete reports whether the whole payload has been read without a failure.
func (r *Reader) Complete() bool { return !r.failed && len(r.rest) == 0 }
