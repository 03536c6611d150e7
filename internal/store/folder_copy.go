package store

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"iter"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// Backup implements [Store].
func (f *Folder) Backup(ctx context.Context, name string, w io.Writer) error {
	return f.backups.write(ctx, f.shutdown, f, name, w)
}

func (f *Folder) export(ctx context.Context, name string, use func(image) error) error {
	return f.view(ctx, func(worlds *bbolt.Bucket) error {
		world := worlds.Bucket([]byte(name))
		if world == nil {
			return ErrNoWorld
		}
		chunks, err := chunksOf(world)
		// A copy would get a tally of its own, and so hide the loss.
		if err = cmp.Or(err, f.audit.check(name, world)); err != nil {
			return err
		}
		// The guards are here because the entries may be pulled on another goroutine.
		return use(image{
			header: world.Get(headerKey),
			entries: visiting(func(visit func(entry) error) error {
				return guard(func() error { return eachEntry(ctx, chunks.Cursor(), visit) })
			}),
			state: visiting(func(visit func(stateEntry) error) error {
				return guard(func() error {
					return eachState(ctx, world, func(e stateEntry) error {
						return visit(stateEntry{bytes.Clone(e.key), append([]byte{}, e.sealed...)})
					})
				})
			}),
		})
	})
}

// eachEntry goes by a record's own place where its key is damaged, so a copy mends that key.
func eachEntry(ctx context.Context, from *bbolt.Cursor, visit func(entry) error) error {
	var last place
	for key, sealed := from.First(); key != nil && ctx.Err() == nil; key, sealed = from.Next() {
		at, ok := placeOfEntry(key, sealed)
		if !ok || at.compare(last) <= 0 || len(sealed) > copyBatch {
			return corrupt("an entry among the chunks cannot be identified")
		}
		last = at
		if err := visit(entry{at, append([]byte{}, sealed...)}); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

// adopt builds the world in incomingBucket, so that it need not fit one transaction, and then moves
// it among the worlds. Nothing else may be using the folder.
func (f *Folder) adopt(_ context.Context, name string, from image) error {
	key := []byte(name)
	err := f.update(func(worlds *bbolt.Bucket) error {
		if worlds.Bucket(key) != nil {
			return errTaken
		}
		if err := dropIncoming(worlds); err != nil { // A copy that was killed leaves one.
			return err
		}
		_, err := worlds.Tx().CreateBucket(incomingBucket)
		return err
	})
	if err != nil {
		return err
	}
	if err := writeImage(f.write, incomingBucket, name, from); err != nil {
		return errors.Join(err, f.update(dropIncoming))
	}
	return f.update(func(worlds *bbolt.Bucket) error {
		if err := worlds.Tx().Bucket(incomingBucket).MoveBucket(key, worlds); err != nil {
			return err
		}
		serial, err := worlds.NextSequence()
		return errors.Join(err, worlds.Bucket(key).SetSequence(serial), dropIncoming(worlds))
	})
}

func dropIncoming(worlds *bbolt.Bucket) error {
	err := worlds.Tx().DeleteBucket(incomingBucket)
	if errors.Is(err, bolterrors.ErrBucketNotFound) {
		return nil
	}
	return err
}

// writeFunc runs a write transaction.
type writeFunc func(do func(worlds *bbolt.Bucket) error) error

// writeImage makes a world in a top-level bucket.
func writeImage(write writeFunc, bucket []byte, name string, from image) error {
	err := write(func(worlds *bbolt.Bucket) error {
		return createWorld(worlds.Tx().Bucket(bucket), name, from.header)
	})
	if err != nil {
		return err
	}
	world := func(tx *bbolt.Tx) *bbolt.Bucket { return tx.Bucket(bucket).Bucket([]byte(name)) }
	err = fill(write, world, chunksBucket, from.entries, func(e entry) (key, sealed []byte) { return keyOf(e.at), e.sealed })
	if err != nil {
		return err
	}
	return fill(write, world, stateBucket, from.state, func(e stateEntry) (key, sealed []byte) { return e.key, e.sealed })
}

// fill puts entries that come in order in one of a world's buckets, in transactions that each hold about
// copyBatch bytes of them in memory.
func fill[T any](write writeFunc, world func(*bbolt.Tx) *bbolt.Bucket, bucket []byte, entries iter.Seq2[T, error], stored func(T) (key, sealed []byte)) error {
	next, stop := iter.Pull2(entries)
	defer stop()
	e, err, more := next()
	for more && err == nil {
		err = write(func(worlds *bbolt.Bucket) error {
			return changeRecords(world(worlds.Tx()), bucket, func(into *records) error {
				into.bucket.FillPercent = 1
				for held := 0; held < copyBatch && more && err == nil; e, err, more = next() {
					key, sealed := stored(e)
					if err := into.put(key, sealed); err != nil {
						return err
					}
					held += len(key) + len(sealed)
				}
				return err
			})
		})
	}
	return err
}
