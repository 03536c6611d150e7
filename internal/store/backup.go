package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"

	"go.etcd.io/bbolt"
)

// ErrBusy is the error of asking for a backup while too many are being read.
var ErrBusy = fmt.Errorf("%d backups are in progress, which is the limit", maxBackups)

const (
	// maxBackups bounds the disk space that slow readers can hold.
	maxBackups = 4
	// copyBatch is how many bytes of records a backup or a copy holds in memory.
	copyBatch = 1 << 20
	// sendBytes is the most that a backup writes at once.
	sendBytes = 32 << 10
)

// backups are those of one store.
type backups struct {
	// scratch is the folder to try before the system's temporary one, if any.
	scratch string
	running atomic.Int32
}

// write goes through a temporary file, since an open transaction keeps bbolt from reusing pages and
// from growing its memory map, and PostgreSQL from vacuuming.
func (b *backups) write(wanted context.Context, s *shutdown, from porter, name string, w io.Writer) error {
	defer b.running.Add(-1)
	if b.running.Add(1) > maxBackups {
		return ErrBusy
	}
	ctx, cancel := s.bound(wanted)
	defer cancel(nil)
	file, err := snapshot(ctx, from, name, b.scratch)
	if _, ours := errors.AsType[scratchError](err); ours && b.scratch != "" && ctx.Err() == nil {
		// A full disk is just when a backup is wanted, and another may have room.
		file, err = snapshot(ctx, from, name, os.TempDir())
	}
	if err != nil {
		return inWorld(name, err)
	}
	defer file.Close()
	for piece := make([]byte, sendBytes); ; {
		// The file does not need the store, so a Close is no reason to stop.
		if wanted.Err() != nil || errors.Is(context.Cause(s.cutoff), ErrCutOff) {
			return inWorld(name, s.interruption(wanted))
		}
		n, err := io.CopyBuffer(w, io.LimitReader(file, sendBytes), piece)
		if n == 0 || err != nil {
			return err
		}
	}
}

// scratchError is a failure to write the temporary file, as opposed to one to read the world.
type scratchError struct{ error }

func (e scratchError) Unwrap() error { return e.error }

// scratch reads a temporary file, which goes when it is closed.
type scratch struct {
	io.Reader
	file *os.File
}

func (s scratch) Close() error {
	defer os.Remove(s.file.Name()) // For Windows, which cannot remove an open file.
	return s.file.Close()
}

// snapshot copies a world to a temporary database in a folder.
func snapshot(ctx context.Context, from porter, name, folder string) (io.ReadCloser, error) {
	file, err := os.CreateTemp(folder, "frametide-backup-*")
	if err != nil {
		return nil, scratchError{err}
	}
	forBolt, err := os.OpenFile(file.Name(), os.O_RDWR, 0)
	_ = os.Remove(file.Name()) // Without a name, not even a crash leaves it behind.
	var size int64
	if err == nil {
		size, err = copyWorld(ctx, from, name, forBolt)
	}
	s := scratch{io.LimitReader(file, size), file}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// copyWorld takes over an empty file, and returns how much of it the copy fills.
func copyWorld(ctx context.Context, from porter, name string, file *os.File) (size int64, err error) {
	to, err := initDatabase(file)
	if err != nil {
		return 0, scratchError{err}
	}
	defer func() { err = errors.Join(err, to.Close()) }()
	to.NoSync, to.AllocSize = true, growStep

	err = from.export(ctx, name, func(world image) error {
		var read reading
		write := func(do func(*bbolt.Bucket) error) error { return writeStamped(to, do) }
		err := writeImage(write, worldsBucket, name, read.watch(world))
		if err != nil && read.err == nil {
			return scratchError{err}
		}
		return err
	})
	if err != nil {
		return 0, err
	}
	err = to.View(func(tx *bbolt.Tx) error {
		size = tx.Size()
		return nil
	})
	return size, err
}
