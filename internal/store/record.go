package store

import (
	"bytes"
	"encoding/binary"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/frametide/frametide/internal/cube"
)

const (
	recordFormat = 1

	// A record's body is seven revisions and the palette's length, then the palette and
	// the indices.
	bodyFixedLen = 7*8 + 2
	maxBodyLen   = bodyFixedLen + 4*cube.Volume + 2*cube.Volume
	// zstdWindow is the least that spans any body, and bounds what the compressor holds.
	zstdWindow = 32 << 10
)

// A place is a position as bytes, which sort by x, then y, then z.
type place [12]byte

const sign = 1 << 31

func placeOf(pos Pos) (p place) {
	binary.BigEndian.PutUint32(p[0:], uint32(pos.X)^sign)
	binary.BigEndian.PutUint32(p[4:], uint32(pos.Y)^sign)
	binary.BigEndian.PutUint32(p[8:], uint32(pos.Z)^sign)
	return p
}

func (p place) pos() Pos {
	coordinate := func(at int) int32 { return int32(binary.BigEndian.Uint32(p[at:]) ^ sign) }
	return Pos{X: coordinate(0), Y: coordinate(4), Z: coordinate(8)}
}

func (p place) compare(q place) int { return bytes.Compare(p[:], q[:]) }

// A codec turns records into the bytes that any store keeps, and back. It is safe for
// concurrent use, and holds nothing that needs closing.
type codec struct {
	compressor   *zstd.Encoder
	decompressor *zstd.Decoder
}

func newCodec() (c codec, err error) {
	// Each concurrent use has tables of its own. Two keep ahead of a disk.
	c.compressor, err = zstd.NewWriter(nil, zstd.WithEncoderConcurrency(2), zstd.WithEncoderLevel(zstd.SpeedFastest),
		zstd.WithWindowSize(zstdWindow), zstd.WithLowerEncoderMem(true), zstd.WithEncoderCRC(false))
	if err != nil {
		return c, err
	}
	c.decompressor, err = zstd.NewReader(nil, zstd.WithDecoderLowmem(true),
		zstd.WithDecoderMaxMemory(zstdWindow), zstd.WithDecodeAllCapLimit(true))
	return c, err
}

var bodies = sync.Pool{New: func() any { return new([maxBodyLen]byte) }}

func (c codec) encode(r Record) []byte {
	buffer := bodies.Get().(*[maxBodyLen]byte)
	defer bodies.Put(buffer)

	le := binary.LittleEndian
	body := le.AppendUint64(buffer[:0], r.Revision)
	for _, revision := range r.Borders {
		body = le.AppendUint64(body, revision)
	}
	body = le.AppendUint16(body, uint16(len(r.Cubes.Palette)))
	body = append(appendUint32s(body, r.Cubes.Palette), r.Cubes.Indices...)

	at := placeOf(r.Pos)
	return seal(c.compressor.EncodeAll(body, append([]byte{recordFormat}, at[:]...)))
}

// unsealRecord returns where a record says that it belongs, and its compressed body.
func unsealRecord(sealed []byte) (at place, compressed []byte, err error) {
	data, err := unsealFormat(sealed, recordFormat)
	if err != nil {
		return at, nil, err
	}
	if len(data) < len(at) {
		return at, nil, damaged("it has no position")
	}
	return place(data), data[len(at):], nil
}

// decode returns the record of pos, which shares no memory with sealed.
func (c codec) decode(pos Pos, sealed []byte) (*Record, error) {
	at, compressed, err := unsealRecord(sealed)
	if err != nil {
		return nil, err
	}
	if at != placeOf(pos) {
		return nil, damaged("it belongs to another chunk")
	}
	buffer := bodies.Get().(*[maxBodyLen]byte)
	defer bodies.Put(buffer)
	body, err := c.decompressor.DecodeAll(compressed, buffer[:0])
	if err != nil {
		return nil, damaged("decompressing it: %v", err)
	}
	if len(body) < bodyFixedLen {
		return nil, damaged("it is cut short")
	}

	le := binary.LittleEndian
	r := &Record{Pos: pos, Revision: le.Uint64(body)}
	for side := range r.Borders {
		r.Borders[side] = le.Uint64(body[8+8*side:])
	}
	paletteBytes, cubes := 4*int(le.Uint16(body[bodyFixedLen-2:])), body[bodyFixedLen:]
	if len(cubes) < paletteBytes {
		return nil, damaged("its palette is cut short")
	}
	palette, indices := uint32s(cubes[:paletteBytes]), cubes[paletteBytes:]
	if err := cube.Validate(palette, indices); err != nil {
		return nil, damaged("%v", err)
	}
	r.Cubes = &Cubes{Palette: palette}
	if len(palette) > 1 {
		r.Cubes.Indices = bytes.Clone(indices)
	}
	return r, nil
}
