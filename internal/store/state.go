package store

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
)

// StateRecord is one part of what a world keeps beside its chunks, such as a variable. The store gives
// neither field a meaning. A key is not empty, and has any length.
type StateRecord struct {
	Key string
	// Value is nil in a Change that removes the record.
	Value []byte
}

const (
	stateFormat = 1
	// wholeKeyLen is the longest key that is indexed as it is. Both stores bound the keys of their indexes.
	wholeKeyLen = 64
)

// indexKey returns what a store files a state record under. The length tells the two forms apart.
func indexKey(key string) []byte {
	if len(key) <= wholeKeyLen {
		return []byte(key)
	}
	sum := sha256.Sum256([]byte(key))
	return append([]byte(key[:wholeKeyLen+1-len(sum)]), sum[:]...)
}

// stateEntry is a StateRecord in the bytes that any store keeps. sealed is nil for a removal.
type stateEntry struct{ key, sealed []byte }

func encodeState(r StateRecord) stateEntry {
	if r.Value == nil {
		return stateEntry{key: indexKey(r.Key)}
	}
	data := append(make([]byte, 0, 1+binary.MaxVarintLen32+len(r.Key)+len(r.Value)+checksumLen), stateFormat)
	data = append(binary.AppendUvarint(data, uint64(len(r.Key))), r.Key...)
	return stateEntry{indexKey(r.Key), seal(append(data, r.Value...))}
}

// decode returns a record that shares no memory with the entry.
func (e stateEntry) decode() (_ StateRecord, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("state record %q: %w", e.key[:min(len(e.key), wholeKeyLen)], err)
		}
	}()
	data, err := unsealFormat(e.sealed, stateFormat)
	if err != nil {
		return StateRecord{}, err
	}
	keyLen, n := binary.Uvarint(data)
	if n <= 0 || keyLen > uint64(len(data)-n) {
		return StateRecord{}, damaged("its lengths do not add up")
	}
	key, value := string(data[n:][:keyLen]), data[n:][keyLen:]
	if (len(key) > wholeKeyLen || key != string(e.key)) && !bytes.Equal(indexKey(key), e.key) {
		return StateRecord{}, damaged("it belongs under another key")
	}
	return StateRecord{key, bytes.Clone(value)}, nil
}

// encodeStateChange returns the last entry of each key, in the order of an index.
func (s *shutdown) encodeStateChange(records []StateRecord) ([]stateEntry, error) {
	// A state record takes about this many times less to encode than a chunk.
	const perChunk = 64
	type numbered struct {
		stateEntry
		n int
	}
	all := make([]numbered, len(records))
	for i, r := range records {
		if i%perChunk == 0 {
			if err := s.pace(i / perChunk); err != nil {
				return nil, err
			}
		}
		all[i] = numbered{encodeState(r), i}
	}
	slices.SortFunc(all, func(a, b numbered) int {
		if order := bytes.Compare(a.key, b.key); order != 0 {
			return order
		}
		return b.n - a.n
	})
	entries := make([]stateEntry, 0, len(all))
	for i, e := range all {
		if i == 0 || !bytes.Equal(e.key, all[i-1].key) {
			entries = append(entries, e.stateEntry)
		}
	}
	return entries, nil
}
