package store

import (
	"bytes"
	"encoding/binary"
	"hash/fnv"

	"go.etcd.io/bbolt"
)

var tallyKey = []byte("tally")

const tallyFormat = 1

// digest sums up a set of keys, in any order.
type digest struct{ Count, Sum uint64 }

func hashOf(bucket, key []byte) uint64 {
	hash := fnv.New64a()
	hash.Write(bucket)
	hash.Write(key[:min(len(key), bbolt.MaxKeySize)]) // Only damage makes one longer.
	return hash.Sum64()
}

func (d *digest) add(bucket, key []byte)    { d.Count, d.Sum = d.Count+1, d.Sum+hashOf(bucket, key) }
func (d *digest) remove(bucket, key []byte) { d.Count, d.Sum = d.Count-1, d.Sum-hashOf(bucket, key) }

// A tally says which records a world has. A record's checksum shows that the record has changed, but
// only the tally shows that damage to a page has hidden one.
type tally struct {
	// Chunks is of the chunks' places, and Others of the keys in the world's other buckets.
	Chunks, Others digest
	// Bytes is the size of all the records.
	Bytes uint64
	// Partial is set if some chunks' entries could not be read or placed. A finder notices that too,
	// and fails only the chunks that might have been there.
	Partial bool
}

// digestOf returns the digest that covers a key, and the part of the key that counts.
func (t *tally) digestOf(bucket, key []byte) (*digest, []byte) {
	if bytes.Equal(bucket, chunksBucket) {
		return &t.Chunks, key[:len(place{})]
	}
	return &t.Others, key
}

// countRecords reads every key of a world.
func countRecords(world *bbolt.Bucket) (t tally) {
	t.Partial = guard(func() error {
		chunks, err := chunksOf(world)
		if err != nil {
			return err
		}
		return chunks.ForEach(func(key, sealed []byte) error {
			at, ok := placeOfEntry(key, sealed)
			if !ok {
				return errLostKey
			}
			t.Chunks.add(chunksBucket, at[:])
			t.Bytes += uint64(len(sealed))
			return nil
		})
	}) != nil
	_ = guard(func() error { // The digest shows what could not be read.
		return world.ForEachBucket(func(name []byte) error {
			if bytes.Equal(name, chunksBucket) {
				return nil
			}
			return world.Bucket(name).ForEach(func(key, value []byte) error {
				t.Others.add(name, key)
				t.Bytes += uint64(len(value))
				return nil
			})
		})
	})
	return t
}

// tallyOf counts again if a world has no sound tally.
func tallyOf(world *bbolt.Bucket) (t tally) {
	if !unsealFields(world.Get(tallyKey), &t) {
		return countRecords(world)
	}
	return t
}

// checkTally fails if a world's records are not those that were written.
func checkTally(world *bbolt.Bucket) error {
	var written tally
	if !unsealFields(world.Get(tallyKey), &written) {
		return nil
	}
	switch found := countRecords(world); {
	case found.Chunks != written.Chunks && !found.Partial && !written.Partial:
		return damaged("its %d edited chunks are not the %d that were written", found.Chunks.Count, written.Chunks.Count)
	case found.Others != written.Others:
		return damaged("its %d records of saved state are not the %d that were written", found.Others.Count, written.Others.Count)
	}
	return nil
}

func sealFields(fields any) []byte {
	data, _ := binary.Append([]byte{tallyFormat}, binary.LittleEndian, fields) // Each has a fixed size.
	return seal(data)
}

func unsealFields(sealed []byte, fields any) bool {
	data, err := unsealFormat(sealed, tallyFormat)
	if err == nil {
		_, err = binary.Decode(data, binary.LittleEndian, fields)
	}
	return err == nil
}

// records is one of a world's buckets, whose changes keep the world's tally right.
type records struct {
	name   []byte
	bucket *bbolt.Bucket
	tally  tally
}

// changeRecords is the only way to change a bucket of a world. It makes the bucket if need be.
func changeRecords(world *bbolt.Bucket, name []byte, change func(*records) error) error {
	bucket, err := world.CreateBucketIfNotExists(name)
	if err != nil {
		return err
	}
	r := &records{name: name, bucket: bucket, tally: tallyOf(world)}
	if err := change(r); err != nil {
		return err
	}
	return world.Put(tallyKey, sealFields(&r.tally))
}

// put takes a value that is not nil.
func (r *records) put(key, value []byte) error {
	old := r.bucket.Get(key)
	if old == nil {
		sum, counted := r.tally.digestOf(r.name, key)
		sum.add(r.name, counted)
	}
	r.tally.Bytes += uint64(len(value) - len(old))
	return r.bucket.Put(key, value)
}

func (r *records) delete(key []byte) error {
	old := r.bucket.Get(key)
	if old == nil {
		return nil
	}
	sum, counted := r.tally.digestOf(r.name, key)
	sum.remove(r.name, counted)
	r.tally.Bytes -= uint64(len(old))
	return r.bucket.Delete(key)
}
