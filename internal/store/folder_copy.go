package store

import (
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
		if err != nil {
			return err
		}
		return use(image{header: world.Get(headerKey), entries: func(yield func(entry, error) bool) {
			// The guard is here because the entries may be pulled on another goroutine.
			if err := guard(func() error { return eachEntry(ctx, chunks.Cursor(), yield) }); err != nil {
				yield(entry{}, err)
			}
		}})
	})
}

// eachEntry goes by a record's own place where its key is damaged, so a copy mends that key.
func eachEntry(ctx context.Context, from *bbolt.Cursor, yield func(entry, error) bool) error {
	var last place
	for key, sealed := from.First(); key != nil && ctx.Err() == nil; key, sealed = from.Next() {
		at, ok := placeOfEntry(key, sealed)
		if !ok || at.compare(last) <= 0 || len(sealed) > copyBatch {
			return corrupt("an entry among the chunks cannot be identified")
		}
		last = at
		if !yield(entry{at, append([]byte{}, sealed...)}, nil) {
			return nil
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
	if err := writeImage(f.db, incomingBucket, name, from); err != nil {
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

// writeImage makes a world in a top-level bucket, in transactions that each hold about copyBatch
// bytes of records in memory.
func writeImage(to *bbolt.DB, bucket []byte, name string, from image) error {
	next, stop := iter.Pull2(from.entries)
	defer stop()
	for first, more := true, true; more; first = false {
		err := transact(to.Update, func(worlds *bbolt.Bucket) error {
			parent := worlds.Tx().Bucket(bucket)
			if first {
				if err := createWorld(parent, name, from.header); err != nil {
					return err
				}
			}
			chunks := parent.Bucket([]byte(name)).Bucket(chunksBucket)
			chunks.FillPercent = 1 // The keys come in order.
			for held := 0; held < copyBatch; {
				e, err, ok := next()
				more = ok
				if !ok || err != nil {
					return err
				}
				if err := chunks.Put(keyOf(e.at), e.sealed); err != nil {
					return err
				}
				held += keyLen + len(e.sealed)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
