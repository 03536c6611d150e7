package store

import (
	"bytes"
	"errors"
	"reflect"
	"slices"
	"testing"
)

func testCodec(t testing.TB) codec {
	c, err := newCodec()
	if err != nil {
		t.Fatal(err)
	}
	return c
}

var (
	examplePos   = Pos{X: -1, Y: 2, Z: 256}
	exampleStart = []byte("\x01" + "\x7f\xff\xff\xff" + "\x80\x00\x00\x02" + "\x80\x00\x01\x00")
	exampleBody  = slices.Concat([]byte{9, 7: 0, 8: 1, 48: 6, 56: 2, 58: 0, 62: 5, 65: 0}, []byte{1, 511: 0})
)

// withBody returns a record of examplePos whose checksum is right.
func (c codec) withBody(body []byte) []byte {
	return seal(c.compressor.EncodeAll(body, slices.Clone(exampleStart)))
}

func TestTheRecordLayout(t *testing.T) {
	c := testCodec(t)
	record := Record{
		Pos: examplePos, Revision: 9, Borders: [6]uint64{0: 1, 5: 6},
		Cubes: &Cubes{Palette: []uint32{0, 5}, Indices: []byte{1, 511: 0}},
	}
	if got, want := c.encode(record), c.withBody(exampleBody); !bytes.Equal(got, want) {
		t.Errorf("got %x, want %x", got, want)
	}
}

func TestTheHeaderLayout(t *testing.T) {
	header := Header{Settings: []byte("ab"), TerrainVersion: 3, Revision: 9, Colors: []uint32{0x11223344}}
	sealed := seal([]byte("\x01" + "\x09\x00\x00\x00\x00\x00\x00\x00" + "\x03\x00\x00\x00" +
		"\x01\x00\x00\x00" + "\x02\x00\x00\x00" + "\x01\x00\x00\x00" + "w" + "ab" + "\x44\x33\x22\x11"))
	if got := encodeHeader("w", header); !bytes.Equal(got, sealed) {
		t.Errorf("got %x, want %x", got, sealed)
	}
	if got, err := decodeHeader("w", sealed); err != nil || !reflect.DeepEqual(got, header) {
		t.Errorf("got %+v, %v", got, err)
	}
	if _, err := decodeHeader("v", sealed); !errors.Is(err, ErrDamaged) {
		t.Errorf("another world's header gave %v", err)
	}
	for n := range len(sealed) - checksumLen {
		if _, err := decodeHeader("w", seal(slices.Clone(sealed[:n]))); !errors.Is(err, ErrDamaged) {
			t.Errorf("its first %d bytes gave %v", n, err)
		}
	}
}

func TestBadRecordsAreDamaged(t *testing.T) {
	c := testCodec(t)
	bad := map[string][]byte{
		"another chunk's": c.encode(Record{Cubes: &Cubes{Palette: []uint32{1}}}),
		"no position":     seal([]byte{recordFormat}),
		"not compressed":  seal(slices.Concat(exampleStart, exampleBody)),
		"short":           c.withBody(exampleBody[:10]),
		"short palette":   c.withBody(exampleBody[:60]),
		"short indices":   c.withBody(exampleBody[:100]),
		"huge":            c.withBody(make([]byte, 1<<20)),
	}
	for name, sealed := range bad {
		if _, err := c.decode(examplePos, sealed); !errors.Is(err, ErrDamaged) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	sound := c.withBody(exampleBody)
	for bit := range 8 * len(sound) {
		sealed := slices.Clone(sound)
		sealed[bit/8] ^= 1 << (bit % 8)
		if _, err := c.decode(examplePos, sealed); !errors.Is(err, ErrDamaged) {
			t.Errorf("flipping bit %d gave %v", bit, err)
		}
	}
}

func TestANewerFormatIsNotDamage(t *testing.T) {
	sealed := seal([]byte("\x03anything"))
	_, recordErr := testCodec(t).decode(examplePos, sealed)
	_, headerErr := decodeHeader("w", sealed)
	for _, err := range []error{recordErr, headerErr} {
		if !errors.Is(err, ErrNewer) || errors.Is(err, ErrDamaged) {
			t.Errorf("got %v", err)
		}
	}
}
