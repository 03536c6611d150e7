package store

import (
	"bytes"
	"context"

	"go.etcd.io/bbolt"
)

// stateOf returns the bucket of a world's state records, or nil if the world needs none. The first release
// backs up a world of format 2 without that bucket, and the result must not pass for a world with no state.
func stateOf(world *bbolt.Bucket) (*bbolt.Bucket, error) {
	state := world.Bucket(stateBucket)
	if state == nil && isExtended(world.Get(headerKey)) {
		return nil, damaged("its saved state is missing, as it is from a backup that an older server took")
	}
	return state, nil
}

// putState applies entries that are in order. It must come before the header is rewritten.
func putState(world *bbolt.Bucket, entries []stateEntry) error {
	if _, err := stateOf(world); err != nil {
		return err
	}
	return changeRecords(world, stateBucket, func(state *records) (err error) {
		for i := 0; i < len(entries) && err == nil; i++ {
			if e := entries[i]; e.sealed == nil {
				err = state.delete(e.key)
			} else {
				err = state.put(e.key, e.sealed)
			}
		}
		return err
	})
}

// eachState visits a world's state, until that fails. An entry is good until the transaction ends.
func eachState(ctx context.Context, world *bbolt.Bucket, visit func(stateEntry) error) error {
	state, err := stateOf(world)
	if state == nil {
		return err
	}
	var last []byte
	return state.ForEach(func(key, sealed []byte) error {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if len(key) > wholeKeyLen+1 || bytes.Compare(key, last) <= 0 || int64(len(sealed)) > world.Tx().Size() {
			return corrupt("an entry of the saved state cannot be identified")
		}
		last = key
		return visit(stateEntry{key, sealed})
	})
}

func (w *folderWorld) ReadState(ctx context.Context) (records []StateRecord, err error) {
	err = w.folder.view(ctx, func(worlds *bbolt.Bucket) error {
		world, _, err := w.buckets(worlds)
		if err != nil {
			return err
		}
		records = make([]StateRecord, 0, tallyOf(world).Others.Count)
		return eachState(ctx, world, func(e stateEntry) error {
			record, err := e.decode()
			records = append(records, record)
			return err
		})
	})
	if err != nil {
		return nil, inWorld(w.name, err)
	}
	return records, nil
}
