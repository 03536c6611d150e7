package tape

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// Coder writes values or reads them. One function that names each field then does both, so the two cannot
// disagree. The zero Coder writes, and changes nothing that it is given. Once a read has failed, every value is zero.
type Coder struct {
	data            []byte
	reading, failed bool
}

// NewReader returns a Coder that reads data. What it returns shares no memory with data.
func NewReader(data []byte) *Coder { return &Coder{data: data, reading: true} }

// Reading reports whether the Coder reads.
func (c *Coder) Reading() bool { return c.reading }

// Data is what has been written, or what is left to read.
func (c *Coder) Data() []byte { return c.data }

// Expect fails the Coder unless a condition holds, and reports whether it has yet to fail.
func (c *Coder) Expect(condition bool) bool {
	if !condition {
		c.failed, c.data = true, nil
	}
	return !c.failed
}

// Complete reports whether all has been read without a failure.
func (c *Coder) Complete() bool { return !c.failed && len(c.data) == 0 }

// Number writes a number and returns it, or returns the one that it reads.
func (c *Coder) Number(number uint64) uint64 {
	if !c.reading {
		c.data = binary.AppendUvarint(c.data, number)
		return number
	}
	number, size := binary.Uvarint(c.data)
	if !c.Expect(size > 0) {
		return 0
	}
	c.data = c.data[size:]
	return number
}

// Count is Number for the length of a list whose elements take a byte or more.
func (c *Coder) Count(count int) int {
	number := c.Number(uint64(count))
	if c.reading && !c.Expect(number <= uint64(len(c.data))) {
		return 0
	}
	return int(number)
}

// Uint codes an unsigned field.
func Uint[T ~uint8 | ~uint32 | ~uint64](c *Coder, field *T) {
	number := c.Number(uint64(*field))
	if c.reading && c.Expect(uint64(T(number)) == number) {
		*field = T(number)
	}
}

// Int codes a signed field.
func Int[T ~int | ~int32 | ~int64](c *Coder, field *T) {
	zigzag := c.Number(uint64(*field)<<1 ^ uint64(int64(*field)>>63))
	if number := int64(zigzag>>1) ^ -int64(zigzag&1); c.reading && c.Expect(int64(T(number)) == number) {
		*field = T(number)
	}
}

// Float codes a field with its bytes reversed, so that a round number is short.
func (c *Coder) Float(field *float64) {
	reversed := c.Number(bits.ReverseBytes64(math.Float64bits(*field)))
	if c.reading {
		*field = math.Float64frombits(bits.ReverseBytes64(reversed))
	}
}

// Flags codes some fields as one number. More may be added at the end.
func (c *Coder) Flags(fields ...*bool) {
	var set uint64
	for i, field := range fields {
		if *field {
			set |= 1 << i
		}
	}
	set = c.Number(set)
	if c.reading && c.Expect(set>>len(fields) == 0) {
		for i, field := range fields {
			*field = set>>i&1 != 0
		}
	}
}

// Text codes a string.
func (c *Coder) Text(field *string) {
	size := c.Count(len(*field))
	if c.reading {
		*field, c.data = string(c.data[:size]), c.data[size:]
	} else {
		c.data = append(c.data, *field...)
	}
}

// Bytes codes a slice of bytes. An empty one is read as nil.
func (c *Coder) Bytes(field *[]byte) {
	size := c.Count(len(*field))
	if c.reading {
		*field, c.data = append([]byte(nil), c.data[:size]...), c.data[size:]
	} else {
		c.data = append(c.data, *field...)
	}
}

// List codes a slice. It grows as elements are read, so a false length allocates nothing.
func List[T any](c *Coder, list *[]T, code func(*T)) {
	count := c.Count(len(*list))
	for i := 0; i < count && !c.failed; i++ {
		if c.reading {
			*list = append(*list, *new(T))
		}
		code(&(*list)[i])
	}
}
