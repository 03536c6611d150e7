package tapefile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/frametide/frametide/internal/tape"
)

// readAll returns a file's blocks of entries, and the error that follows them.
func readAll(file []byte) (blocks [][]byte, _ error) {
	r, err := NewReader(bytes.NewReader(file))
	for err == nil {
		var entries []byte
		entries, err = r.Next()
		if err == nil {
			blocks = append(blocks, slices.Clone(entries))
		}
	}
	return blocks, err
}

var sampleBlocks = [][]byte{[]byte("first"), bytes.Repeat([]byte("second"), 50), noise(40)}

// sample returns a file of the sampleBlocks, and the offsets at which its header and each of those end.
func sample(t testing.TB) (file []byte, ends []int) {
	compressor, err := newCompressor()
	if err != nil {
		t.Fatal(err)
	}
	var c chain
	file = c.appendStart(nil, compressor, Header{World: "arena"})
	ends = []int{len(file)}
	for _, block := range sampleBlocks {
		file = c.appendBlock(file, compressor, entriesBlock, block)
		ends = append(ends, len(file))
	}
	return c.appendBlock(file, compressor, endBlock, nil), ends
}

// wantBlocksBefore checks that a file gives the blocks that end by an offset, and returns the error that follows.
func wantBlocksBefore(t *testing.T, file []byte, ends []int, offset int) error {
	t.Helper()
	count, _ := slices.BinarySearch(ends[1:], offset+1)
	blocks, err := readAll(file)
	if !slices.EqualFunc(blocks, sampleBlocks[:count], bytes.Equal) {
		t.Fatalf("with a fault at byte %d, %d blocks were read, want %d", offset, len(blocks), count)
	}
	return err
}

func TestAFileCutAnywhereGivesItsWholeBlocks(t *testing.T) {
	file, ends := sample(t)
	for size := 1; size < len(file); size++ {
		err := wantBlocksBefore(t, file[:size], ends, size)
		_, betweenBlocks := errors.AsType[*EndError](err)
		if want := slices.Contains(ends, size); betweenBlocks != want || errors.Is(err, ErrTruncated) == want {
			t.Errorf("cut at %d: %v", size, err)
		}
	}
}

func TestAnyWrongBitIsNoticed(t *testing.T) {
	file, ends := sample(t)
	for offset := range file {
		damaged := slices.Clone(file)
		damaged[offset] ^= 1 << (offset % 8)
		err, want := wantBlocksBefore(t, damaged, ends, offset), tape.ErrDamaged
		if offset < len(magic) {
			want = ErrForeign
		} else if offset < len(magic)+4 && binary.LittleEndian.Uint32(damaged[len(magic):]) > version {
			want = ErrNewer
		}
		if !errors.Is(err, want) {
			t.Errorf("byte %d: got %v, want %v", offset, err, want)
		}
	}
}

func TestFilesThatAreNotWhatWasWritten(t *testing.T) {
	file, ends := sample(t)
	for want, data := range map[string][]byte{
		"it is empty":                  nil,
		"not a Frametide recording":    []byte("PK\x03\x04 and so on, for a while"),
		"version 2, and this build":    []byte(magic + "\x02\x00\x00\x00"),
		"more follows its end":         slices.Concat(file, file),
		"has a wrong checksum":         slices.Concat(file[:ends[1]], file[ends[2]:]),
		"truncated within its header":  file[:len(magic)+4],
		"truncated within the block a": file[:len(file)-1],
	} {
		if _, err := readAll(data); errors.Is(err, io.EOF) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// withBlock returns a file whose one block has any head and payload, under good checksums.
func withBlock(start []byte, kind byte, rawSize uint32, payload []byte) []byte {
	le := binary.LittleEndian
	c := chain(le.Uint32(start[len(start)-checksumBytes:]))
	head := le.AppendUint32(le.AppendUint32([]byte{kind}, uint32(len(payload))), rawSize)
	head = le.AppendUint32(head, c.add(head))
	return le.AppendUint32(slices.Concat(start, head, payload), c.add(payload))
}

func TestABlockCannotExpandBeyondWhatItDeclares(t *testing.T) {
	file, ends := sample(t)
	compressor, err := newCompressor()
	if err != nil {
		t.Fatal(err)
	}
	bomb := compressor.EncodeAll(make([]byte, 32<<20), nil)
	for _, declared := range []uint32{uint32(len(bomb)), mostRawBytes + 1, 1<<32 - 1} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := readAll(withBlock(file[:ends[0]], entriesBlock, declared, bomb))
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, tape.ErrDamaged) || allocated > 4<<20 {
			t.Errorf("declaring %d bytes: %v, after allocating %d", declared, err, allocated)
		}
	}
}

// FuzzReader reads its input as a file, and as a payload under good checksums.
func FuzzReader(f *testing.F) {
	file, ends := sample(f)
	f.Add(file, uint16(0))
	f.Add(file[ends[1]+blockHeadBytes:ends[2]-checksumBytes], uint16(len(sampleBlocks[1])))
	f.Fuzz(func(t *testing.T, data []byte, rawSize uint16) {
		for _, candidate := range [][]byte{data, withBlock(file[:ends[0]], entriesBlock, uint32(rawSize), data)} {
			_, err := readAll(candidate)
			is := func(known error) bool { return errors.Is(err, known) }
			if !slices.ContainsFunc([]error{io.EOF, tape.ErrDamaged, ErrTruncated, ErrForeign, ErrNewer}, is) {
				t.Errorf("the error is of no known kind: %v", err)
			}
		}
	})
}
