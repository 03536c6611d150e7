package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
)

// ErrNewer is wrapped by the error of anything whose format is past the one that this
// program writes.
var ErrNewer = errors.New("a newer Frametide wrote it")

func newer(found, known uint32) error {
	return fmt.Errorf("%w, in format %d; this one reads up to format %d", ErrNewer, found, known)
}

func damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrDamaged, fmt.Sprintf(format, args...))
}

const checksumLen = 4

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// seal appends the checksum of data.
func seal(data []byte) []byte {
	return binary.LittleEndian.AppendUint32(data, crc32.Checksum(data, castagnoli))
}

// unseal returns what was sealed, and whether it still matches its checksum.
func unseal(sealed []byte) (data []byte, ok bool) {
	n := len(sealed) - checksumLen
	if n <= 0 {
		return nil, false
	}
	return sealed[:n], crc32.Checksum(sealed[:n], castagnoli) == binary.LittleEndian.Uint32(sealed[n:])
}

// unsealFormat returns what follows the format byte of a sealed value, whose format may be any up
// to the one given. Every format must keep that byte first and the checksum last: that is what
// tells a newer value from a damaged one.
func unsealFormat(sealed []byte, format byte) ([]byte, error) {
	switch data, ok := unseal(sealed); {
	case !ok:
		return nil, damaged("the checksum does not match")
	case data[0] > format:
		return nil, newer(uint32(data[0]), uint32(format))
	case data[0] == 0:
		return nil, damaged("there is no format %d", data[0])
	default:
		return data[1:], nil
	}
}
