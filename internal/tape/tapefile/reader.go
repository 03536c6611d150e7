package tapefile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"

	"github.com/frametide/frametide/internal/tape"
)

// The errors of a file that cannot be read to its end, besides tape.ErrDamaged.
var (
	ErrForeign   = errors.New("it is not a Frametide recording")
	ErrNewer     = errors.New("the recording has a newer format than this build reads")
	ErrTruncated = errors.New("the recording is truncated")
)

// EndError says that all of a file is sound, but that its world went on for longer. It is an io.EOF.
type EndError struct{ Reason string }

func (e *EndError) Error() string { return "the recording ends before its world did: " + e.Reason }
func (e *EndError) Unwrap() error { return io.EOF }

// Reader reads a file. It is a tape.Source, and holds nothing that needs closing.
type Reader struct {
	Header Header

	file         io.Reader
	offset       int64
	chain        chain
	decompressor *zstd.Decoder
	payload      bytes.Buffer
	raw          []byte
}

// NewReader reads a file's header.
func NewReader(file io.Reader) (*Reader, error) {
	start := make([]byte, len(magic)+4)
	size, err := io.ReadFull(file, start)
	switch {
	case err != nil && !isEnd(err):
		return nil, err
	case size == 0:
		return nil, fmt.Errorf("%w: it is empty", ErrForeign)
	case !strings.HasPrefix(magic, string(start[:min(size, len(magic))])):
		return nil, ErrForeign
	case err != nil:
		return nil, fmt.Errorf("%w within its header", ErrTruncated)
	}
	if has := binary.LittleEndian.Uint32(start[len(magic):]); has > version {
		return nil, fmt.Errorf("%w: it has version %d, and this build reads up to %d; use a newer one", ErrNewer, has, version)
	} else if has == 0 {
		return nil, fmt.Errorf("%w: it has version 0", tape.ErrDamaged)
	}
	r := &Reader{file: file, offset: int64(size)}
	r.decompressor, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(mostRawBytes), zstd.WithDecodeAllCapLimit(true))
	if err != nil {
		return nil, err
	}
	kind, err := r.readBlock()
	if errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%w within its header", ErrTruncated)
	} else if err != nil {
		return nil, err
	}
	fields := tape.NewReader(r.raw)
	r.Header.code(fields)
	if kind != headerBlock || !fields.Complete() {
		return nil, fmt.Errorf("%w: its header is malformed", tape.ErrDamaged)
	}
	return r, nil
}

func isEnd(err error) bool { return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) }

// Next implements tape.Source. A sound file ends with io.EOF, or with an *EndError.
func (r *Reader) Next() ([]byte, error) {
	start := r.offset
	kind, err := r.readBlock()
	switch {
	case errors.Is(err, io.EOF):
		return nil, &EndError{"the server was killed or is still running, or the file was cut short"}
	case err != nil:
		return nil, err
	case kind == entriesBlock:
		return r.raw, nil
	case kind != endBlock:
		return nil, damagedAt(start, "is of an unknown kind")
	}
	if size, _ := io.ReadFull(r.file, make([]byte, 1)); size > 0 {
		return nil, fmt.Errorf("%w: more follows its end, at byte %d", tape.ErrDamaged, r.offset)
	}
	if len(r.raw) > 0 {
		return nil, &EndError{string(r.raw[:min(len(r.raw), mostReasonBytes)])}
	}
	return nil, io.EOF
}

func damagedAt(offset int64, what string) error {
	return fmt.Errorf("%w: the block at byte %d %s", tape.ErrDamaged, offset, what)
}

// readBlock fills r.raw. It returns io.EOF if the file ends between two blocks.
func (r *Reader) readBlock() (kind byte, _ error) {
	le, start := binary.LittleEndian, r.offset
	var head [blockHeadBytes]byte
	read, err := io.ReadFull(r.file, head[:])
	if read == 0 {
		return 0, err
	} else if err != nil {
		return 0, cutShort(start, err)
	}
	size, rawSize := int64(le.Uint32(head[1:])), int(le.Uint32(head[5:]))
	switch {
	case r.chain.add(head[:9]) != le.Uint32(head[9:]):
		return 0, damagedAt(start, "has a wrong checksum")
	case rawSize > mostRawBytes || size > int64(rawSize+rawSize/64+64):
		return 0, damagedAt(start, "is too large")
	}
	r.payload.Reset()
	_, err = io.CopyN(&r.payload, r.file, size+checksumBytes) // The buffer grows only with what is really there.
	if err != nil {
		return 0, cutShort(start, err)
	}
	payload := r.payload.Bytes()
	if r.chain.add(payload[:size]) != le.Uint32(payload[size:]) {
		return 0, damagedAt(start, "has a wrong checksum")
	}
	r.raw, err = r.decompressor.DecodeAll(payload[:size], slices.Grow(r.raw[:0], rawSize))
	if err != nil || len(r.raw) != rawSize {
		return 0, damagedAt(start, "cannot be decompressed")
	}
	r.offset += blockHeadBytes + size + checksumBytes
	return head[0], nil
}

func cutShort(offset int64, err error) error {
	if isEnd(err) {
		return fmt.Errorf("%w within the block at byte %d", ErrTruncated, offset)
	}
	return err
}
