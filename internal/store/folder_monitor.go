package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"

	"go.etcd.io/bbolt"
)

var errOverwritten = errors.New("another program has overwritten " + databaseName + "; restart the server")

// A fileWatch tells whether the open database file is still the one that the next start would read.
// Writes to a file that has been removed, renamed or replaced go on succeeding. Only the folder's
// writer may call its methods.
type fileWatch struct {
	path     string
	identity os.FileInfo
	pages    pageChecker
	// written is the meta page of the last commit.
	written metaPage
	// verdict is the outcome of the last check, which any goroutine may read.
	verdict atomic.Pointer[error]
}

func watchFile(file *os.File, pageSize int) (w *fileWatch, err error) {
	w = &fileWatch{pages: pageChecker{file: file, pageSize: uint64(pageSize)}}
	w.verdict.Store(new(error))
	if w.path, err = filepath.Abs(file.Name()); err != nil {
		return nil, err
	}
	if w.identity, err = file.Stat(); err != nil {
		return nil, err
	}
	w.written, err = w.pages.latestMeta()
	return w, err
}

// check takes the id of a transaction that may just have been committed, or 0.
func (w *fileWatch) check(committed uint64) (err error) {
	defer func() { w.verdict.Store(&err) }()
	meta, err := w.pages.latestMeta()
	if err == nil && meta.TxID == committed {
		w.written = meta
	}
	if _, diskFailed := errors.AsType[*os.PathError](err); diskFailed {
		return err
	} else if err != nil || meta != w.written {
		return errOverwritten
	}
	const remedy = "put it back, or back up the running worlds before stopping the server"
	switch named, err := os.Stat(w.path); {
	case err != nil:
		return fmt.Errorf("the open database is no longer in the data folder (%w); %s", err, remedy)
	case !os.SameFile(named, w.identity):
		return fmt.Errorf("%s is no longer the open database; %s", w.path, remedy)
	}
	return nil
}

func (w *fileWatch) lastVerdict() error { return *w.verdict.Load() }

// write runs a write transaction for the folder's writer. The first check keeps it out of another
// program's data, and the second from being confirmed in a file that nothing will read.
func (f *Folder) write(do func(worlds *bbolt.Bucket) error) error {
	if err := f.watch.check(0); err != nil {
		return err
	}
	var id uint64
	failed := writeStamped(f.db, func(worlds *bbolt.Bucket) error {
		id = uint64(worlds.Tx().ID())
		return do(worlds)
	})
	return errors.Join(failed, f.watch.check(id))
}

// Check implements [Monitor].
func (f *Folder) Check(ctx context.Context) error {
	select {
	case f.writer <- struct{}{}:
		return await(ctx, func() error {
			defer f.writer.release()
			return f.watch.check(0)
		})
	default: // The write in progress has just checked.
		return f.watch.lastVerdict()
	}
}

// Bytes implements [Monitor].
func (f *Folder) Bytes(context.Context) (uint64, error) {
	info, err := f.watch.pages.file.Stat()
	if err != nil {
		return 0, err
	}
	return uint64(info.Size()), nil
}

// WorldBytes implements [Monitor].
func (f *Folder) WorldBytes(ctx context.Context, name string) (size uint64, err error) {
	err = f.view(ctx, func(worlds *bbolt.Bucket) error {
		world := worlds.Bucket([]byte(name))
		if world == nil {
			return ErrNoWorld
		}
		if _, current := readStamp(worlds.Tx()); current {
			size = tallyOf(world).Bytes
		} else {
			size = countRecords(world).Bytes
		}
		return nil
	})
	return size, inWorld(name, err)
}
