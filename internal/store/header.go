package store

import (
	"bytes"
	"encoding/binary"
	"fmt"
)

// The two formats of a header have one layout. A world gets the second only once it needs it.
const (
	plainFormat    = 1
	extendedFormat = 2
)

// isExtended reports whether a sealed header is whole and of format 2.
func isExtended(sealed []byte) bool {
	data, ok := unseal(sealed)
	return ok && data[0] == extendedFormat
}

var errMisnamed = damaged("it belongs to another world")

// headerFields are the part of a header that has a fixed size. The name, the settings and
// the colours follow.
type headerFields struct {
	Revision                       uint64
	TerrainVersion                 uint32
	NameLen, SettingsLen, ColorLen uint32
}

// encodeHeader includes the world's name, so that the checksum covers that too.
func encodeHeader(name string, h Header) []byte {
	le, format := binary.LittleEndian, byte(plainFormat)
	if h.Extended {
		format = extendedFormat
	}
	data := le.AppendUint64([]byte{format}, h.Revision)
	for _, n := range []int{h.TerrainVersion, len(name), len(h.Settings), len(h.Colors)} {
		data = le.AppendUint32(data, uint32(n))
	}
	data = append(append(data, name...), h.Settings...)
	return seal(appendUint32s(data, h.Colors))
}

// decodeHeader returns a header that shares no memory with sealed.
func decodeHeader(name string, sealed []byte) (_ Header, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("header: %w", err)
		}
	}()
	data, err := unsealFormat(sealed, extendedFormat)
	if err != nil {
		return Header{}, err
	}
	var f headerFields
	n, err := binary.Decode(data, binary.LittleEndian, &f)
	if err != nil || uint64(len(data)-n) != uint64(f.NameLen)+uint64(f.SettingsLen)+4*uint64(f.ColorLen) {
		return Header{}, damaged("its lengths do not add up")
	}
	owner, data := data[n:][:f.NameLen], data[n:][f.NameLen:]
	if string(owner) != name {
		return Header{}, fmt.Errorf("%w, %q", errMisnamed, owner)
	}
	return Header{
		Extended:       sealed[0] == extendedFormat,
		Settings:       bytes.Clone(data[:f.SettingsLen]),
		TerrainVersion: int(f.TerrainVersion),
		Revision:       f.Revision,
		Colors:         uint32s(data[f.SettingsLen:]),
	}, nil
}

func appendUint32s(data []byte, values []uint32) []byte {
	for _, value := range values {
		data = binary.LittleEndian.AppendUint32(data, value)
	}
	return data
}

func uint32s(data []byte) []uint32 {
	if len(data) == 0 {
		return nil
	}
	values := make([]uint32, len(data)/4)
	for i := range values {
		values[i] = binary.LittleEndian.Uint32(data[4*i:])
	}
	return values
}
