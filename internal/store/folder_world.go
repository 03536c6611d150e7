package store

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"go.etcd.io/bbolt"
)

// folderWorld is a World in a Folder.
type folderWorld struct {
	folder *Folder
	name   string
	// serial tells this world from a later one of the same name.
	serial uint64
}

func (w *folderWorld) buckets(worlds *bbolt.Bucket) (world, chunks *bbolt.Bucket, err error) {
	if world = worlds.Bucket([]byte(w.name)); world == nil || world.Sequence() != w.serial {
		return nil, nil, ErrNoWorld
	}
	chunks, err = chunksOf(world)
	return world, chunks, err
}

func chunksOf(world *bbolt.Bucket) (*bbolt.Bucket, error) {
	if chunks := world.Bucket(chunksBucket); chunks != nil {
		return chunks, nil
	}
	return nil, corrupt("the list of chunks is missing")
}

func (w *folderWorld) Read(ctx context.Context, positions []Pos) ([]Found, error) {
	found := make([]Found, len(positions))
	err := w.folder.view(ctx, func(worlds *bbolt.Bucket) error {
		_, chunks, err := w.buckets(worlds)
		if err != nil {
			return err
		}
		search := finder{cursor: chunks.Cursor()}
		for i, pos := range positions {
			// A guard for each, so that a corrupt page fails only the chunks that need it.
			err := guard(func() error {
				sealed, err := search.find(placeOf(pos))
				if sealed != nil {
					found[i].Record, err = w.folder.codec.decode(pos, sealed)
				}
				return err
			})
			if err != nil {
				found[i].Err = fmt.Errorf("chunk %v: %w", pos, err)
			}
			if found[i].Record != nil { // Only decoding takes long.
				if err := w.folder.interruption(ctx); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err != nil {
		return nil, inWorld(w.name, err)
	}
	return found, nil
}

func (w *folderWorld) Commit(change Change) error {
	// Compressing comes first, since all worlds share the one write transaction.
	type entry struct{ key, sealed []byte }
	entries := make([]entry, len(change.Records))
	for i, r := range change.Records {
		if err := w.folder.pace(i); err != nil {
			return inWorld(w.name, err)
		}
		entries[i] = entry{keyOf(placeOf(r.Pos)), w.folder.codec.encode(r)}
	}
	// bbolt splits no page until it commits, so keys out of order take quadratic time.
	slices.SortStableFunc(entries, func(a, b entry) int { return bytes.Compare(a.key, b.key) })
	state, err := w.folder.encodeStateChange(change.State)
	if err != nil {
		return inWorld(w.name, err)
	}

	return inWorld(w.name, w.folder.update(func(worlds *bbolt.Bucket) error {
		world, _, err := w.buckets(worlds)
		if err != nil {
			return err
		}
		header, err := decodeHeader(w.name, world.Get(headerKey))
		if err != nil {
			return err
		}
		err = changeRecords(world, chunksBucket, func(chunks *records) error {
			for _, e := range entries {
				if err := chunks.put(e.key, e.sealed); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
		if change.extends() {
			if err := putState(world, state); err != nil {
				return err
			}
		}
		change.applyTo(&header)
		return world.Put(headerKey, encodeHeader(w.name, header))
	}))
}
