// Package tapefile keeps tapes in files.
//
// A file is the 8 bytes of magic, a version, and blocks: a header, any number with entries, and an end. A block is
//
//	kind      1 byte
//	size      of the payload
//	raw size  of the payload once zstd has expanded it
//	checksum  of those 9 bytes
//	payload
//	checksum  of the payload
//
// Numbers have 4 bytes, little-endian. Each checksum is a CRC-32C that goes on from the one before, so a block is sound
// only in its own place. Every block of entries ends with a check, at which the world is at rest.
package tapefile

import (
	"encoding/binary"
	"hash/crc32"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/frametide/frametide/internal/tape"
)

// extension ends the name of a recording.
const extension = ".ftrec"

const (
	magic = "\x89FTREC\r\n"
	// version rises when a file may hold something that an older build would misread. Readers keep all versions.
	version = 1

	blockHeadBytes = 13
	checksumBytes  = 4
	// mostRawBytes bounds what reading a block allocates.
	mostRawBytes = tape.MostEntryBytes + 1<<10
)

// The kinds of block.
const (
	headerBlock  = 'h'
	entriesBlock = 't'
	// endBlock has the reason why the recording ended before its world did, or nothing.
	endBlock = 'e'
)

// Header says what a recording is of.
type Header struct {
	World string
	// Build is the version of the program that recorded it.
	Build string
	Began time.Time
}

func (h *Header) code(c *tape.Coder) {
	began := h.Began.UnixMilli()
	c.Text(&h.World)
	c.Text(&h.Build)
	tape.Int(c, &began)
	if c.Reading() {
		h.Began = time.UnixMilli(began).UTC()
	}
}

// chain is the last checksum of a file.
type chain uint32

func (c *chain) add(data []byte) uint32 {
	*c = chain(crc32.Update(uint32(*c), crc32.MakeTable(crc32.Castagnoli), data))
	return uint32(*c)
}

func newCompressor() (*zstd.Encoder, error) {
	return zstd.NewWriter(nil, zstd.WithEncoderConcurrency(2), zstd.WithEncoderLevel(zstd.SpeedFastest),
		zstd.WithWindowSize(1<<20), zstd.WithLowerEncoderMem(true), zstd.WithEncoderCRC(false))
}

func (c *chain) appendBlock(b []byte, compressor *zstd.Encoder, kind byte, raw []byte) []byte {
	le, start := binary.LittleEndian, len(b)
	b = compressor.EncodeAll(raw, append(b, make([]byte, blockHeadBytes)...))
	head, payload := b[start:start+blockHeadBytes], b[start+blockHeadBytes:]
	head[0] = kind
	le.PutUint32(head[1:], uint32(len(payload)))
	le.PutUint32(head[5:], uint32(len(raw)))
	le.PutUint32(head[9:], c.add(head[:9]))
	return le.AppendUint32(b, c.add(payload))
}

func (c *chain) appendStart(b []byte, compressor *zstd.Encoder, header Header) []byte {
	var fields tape.Coder
	header.code(&fields)
	return c.appendBlock(binary.LittleEndian.AppendUint32(append(b, magic...), version), compressor, headerBlock, fields.Data())
}
