package store_test

import (
	"bytes"
	"context"
	"errors"
	"path/filepath"
	"testing"

	"go.etcd.io/bbolt"

	"github.com/frametide/frametide/internal/store"
	"github.com/frametide/frametide/internal/store/storetest"
)

var ctx = context.Background()

func TestFolderConforms(t *testing.T) {
	storetest.Run(t, func(t *testing.T) storetest.Site { return site(filepath.Join(t.TempDir(), "not", "yet")) })
}

// site is the path of a data folder.
type site string

func (s site) Open() (store.Store, error) { return store.OpenFolder(string(s)) }

func (s site) file() string { return filepath.Join(string(s), "worlds.db") }

func (s site) RewriteRecord(world string, pos store.Pos, change func([]byte) []byte) error {
	return s.rewrite(change, store.Key(pos), "worlds", world, "chunks")
}

func (s site) RewriteHeader(world string, change func([]byte) []byte) error {
	return s.rewrite(change, []byte("header"), "worlds", world)
}

func (s site) rewrite(change func([]byte) []byte, key []byte, buckets ...string) error {
	db, err := bbolt.Open(s.file(), 0o600, nil)
	if err != nil {
		return err
	}
	return errors.Join(db.Update(func(tx *bbolt.Tx) error {
		bucket := tx.Bucket([]byte(buckets[0]))
		for _, name := range buckets[1:] {
			bucket = bucket.Bucket([]byte(name))
		}
		return bucket.Put(key, change(bytes.Clone(bucket.Get(key))))
	}), db.Close())
}
