package store

import (
	"context"
	"io"
	"iter"
	"math"

	"go.etcd.io/bbolt"
)

// Backup implements [Store].
func (f *Folder) Backup(ctx context.Context, name string, w io.Writer) error {
	return f.backups.write(ctx, f, name, w)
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
		if last = at; !yield(entry{at, append([]byte{}, sealed...)}, nil) {
			return nil
		}
	}
	return ctx.Err()
}

func (f *Folder) adopt(_ context.Context, name string, from image) error {
	return writeImage(f.db, name, from, math.MaxInt)
}

// writeImage makes a world, in transactions that each hold about batchBytes of records in memory.
func writeImage(to *bbolt.DB, name string, from image, batchBytes int) error {
	next, stop := iter.Pull2(from.entries)
	defer stop()
	for first, more := true, true; more; first = false {
		err := transact(to.Update, func(worlds *bbolt.Bucket) error {
			if first {
				if err := createWorld(worlds, name, from.header); err != nil {
					return err
				}
			}
			chunks := worlds.Bucket([]byte(name)).Bucket(chunksBucket)
			chunks.FillPercent = 1 // The keys come in order.
			for held := 0; held < batchBytes; {
				e, err, ok := next()
				if more = ok; !ok || err != nil {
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
