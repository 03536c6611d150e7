package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// The buckets and keys of a folder's database, which docs/stored-format.md lays out.
var (
	folderBucket   = []byte("frametide")
	formatKey      = []byte("format")
	worldsBucket   = []byte("worlds")
	incomingBucket = []byte("incoming")
	headerKey      = []byte("header")
	chunksBucket   = []byte("chunks")
	stateBucket    = []byte("state")
)

// Folder is a Store in a folder, which one process uses at a time.
type Folder struct {
	unshared
	*shutdown
	path    string
	db      *bbolt.DB
	codec   codec
	backups backups
	watch   *fileWatch
	audit   audit
	// writer is the one write transaction, which worlds get in the order in which they ask.
	writer slots
}

// OpenFolder opens a data folder, making it if need be. It does not change one that it
// refuses.
func OpenFolder(path string) (*Folder, error) {
	codec, err := newCodec()
	if err != nil {
		return nil, err
	}
	f := &Folder{shutdown: newShutdown(), writer: make(slots, 1), path: path, codec: codec, backups: backups{scratch: path}}
	err = f.open()
	if errors.Is(err, bolterrors.ErrTimeout) {
		return nil, fmt.Errorf("data folder %s is in use by another server", path)
	} else if err != nil {
		return nil, fmt.Errorf("data folder %s: %w", path, err)
	}
	return f, nil
}

func (f *Folder) open() error {
	db, file, err := openDatabase(f.path)
	if err != nil {
		return err
	}
	f.db = db
	if f.watch, err = watchFile(file, db.Info().PageSize); err == nil {
		f.audit, err = auditWorlds(db)
	}
	if err != nil {
		return errors.Join(err, db.Close())
	}
	return nil
}

// Close implements [Store].
func (f *Folder) Close() error {
	return f.close(func() error {
		f.writer <- struct{}{}
		defer f.writer.release()
		return f.db.Close()
	})
}

// Worlds returns the header of every world. If some cannot be read, the error names each
// of those worlds, and the map holds the others.
func (f *Folder) Worlds(ctx context.Context) (map[string]Header, error) {
	headers := map[string]Header{}
	var unreadable []error
	err := f.view(ctx, func(worlds *bbolt.Bucket) error {
		return worlds.ForEach(func(key, _ []byte) error {
			if len(key) > bbolt.MaxKeySize {
				return corrupt("a world's name has %d bytes", len(key))
			}
			name := string(key)
			unreadable = append(unreadable, inWorld(name, guard(func() error {
				_, header, err := f.findWorld(worlds, name)
				if err == nil {
					headers[name] = header
				}
				return err
			})))
			return nil
		})
	})
	if err = errors.Join(append(unreadable, err)...); err != nil {
		return headers, fmt.Errorf("data folder %s: %w", f.path, err)
	}
	return headers, nil
}

// Create saves a new world, and fails if the name is taken.
func (f *Folder) Create(name string, header Header) error {
	return inWorld(name, f.update(func(worlds *bbolt.Bucket) error {
		return createWorld(worlds, name, encodeHeader(name, header))
	}))
}

func createWorld(worlds *bbolt.Bucket, name string, header []byte) error {
	world, err := worlds.CreateBucket([]byte(name))
	if errors.Is(err, bolterrors.ErrBucketExists) {
		return errTaken
	} else if err != nil {
		return err
	}
	serial, err := worlds.NextSequence()
	if err != nil {
		return err
	}
	_, err = world.CreateBucket(chunksBucket)
	if err == nil && isExtended(header) {
		_, err = world.CreateBucket(stateBucket)
	}
	return errors.Join(err, world.SetSequence(serial), world.Put(headerKey, header))
}

// Open returns a world and its header as of now.
func (f *Folder) Open(ctx context.Context, name string) (world World, header Header, err error) {
	err = f.view(ctx, func(worlds *bbolt.Bucket) error {
		bucket, found, err := f.findWorld(worlds, name)
		if err == nil {
			world, header = &folderWorld{folder: f, name: name, serial: bucket.Sequence()}, found
		}
		return err
	})
	return world, header, inWorld(name, err)
}

// Header implements [Store].
func (f *Folder) Header(ctx context.Context, name string) (Header, error) {
	_, header, err := f.Open(ctx, name)
	return header, err
}

func (f *Folder) findWorld(worlds *bbolt.Bucket, name string) (*bbolt.Bucket, Header, error) {
	world := worlds.Bucket([]byte(name))
	if world == nil {
		return nil, Header{}, ErrNoWorld
	}
	header, err := decodeHeader(name, world.Get(headerKey))
	return world, header, cmp.Or(err, f.audit.check(name, world))
}

// Erase removes a world and all its records, even if its header is damaged.
func (f *Folder) Erase(name string) error {
	return inWorld(name, f.update(func(worlds *bbolt.Bucket) error {
		err := worlds.DeleteBucket([]byte(name))
		if errors.Is(err, bolterrors.ErrBucketNotFound) {
			return ErrNoWorld
		} else if err == nil {
			_, err = worlds.NextSequence() // For the stamp.
		}
		return err
	}))
}

func (f *Folder) view(ctx context.Context, do func(worlds *bbolt.Bucket) error) error {
	if err := f.interruption(ctx); err != nil {
		return err
	}
	if err := f.watch.lastVerdict(); errors.Is(err, errOverwritten) {
		return err
	}
	return transact(f.db.View, do)
}

// update may return before its transaction has, since a write to a hung disk cannot be interrupted.
func (f *Folder) update(do func(worlds *bbolt.Bucket) error) error {
	if err := f.writer.take(f.cutoff); err != nil {
		return err
	}
	return await(f.cutoff, func() error {
		defer f.writer.release()
		return f.write(do)
	})
}

func transact(run func(func(*bbolt.Tx) error) error, do func(worlds *bbolt.Bucket) error) error {
	return guard(func() error {
		return run(func(tx *bbolt.Tx) error {
			worlds := tx.Bucket(worldsBucket)
			if worlds == nil {
				return corrupt("the list of worlds is missing")
			}
			return do(worlds)
		})
	})
}
