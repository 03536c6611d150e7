package chunks

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/frametide/frametide/internal/material"
	"github.com/frametide/frametide/internal/store"
	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks/internal/cache"
	"github.com/frametide/frametide/kernel/chunks/internal/voxel"
)

// ErrTooLargeToCopy is wrapped by the error of a Snapshot that there is no memory for.
var ErrTooLargeToCopy = errors.New("the world is too large to copy")

func errTooManyEdits(limitBytes int) error {
	return fmt.Errorf("%w: %s", ErrTooLargeToCopy, overLimit("", "its edited chunks have too many bytes", limitBytes, "max-unsaved-bytes").Message)
}

// Snapshot is a world's edited chunks and materials as of one instant.
type Snapshot struct {
	revision  uint64
	materials *material.Table
	// records never change, so worlds share them.
	records    []*store.Record
	limitBytes int

	// scan is nil unless the world is persistent. The world's commits wait until resume is called.
	scan   store.Scan
	resume func()
}

// Snapshot returns the world as it is now. Call it on the world's goroutine, between frames, where it
// costs a step for each cached chunk. Then call [Snapshot.Load] at once, on any goroutine: a
// persistent world saves nothing until that has begun.
func (d *Driver) Snapshot() *Snapshot {
	ed := d.editor
	s := &Snapshot{revision: ed.revision, materials: ed.materials, limitBytes: ed.limits.UnsavedBytes, records: d.cache.Records()}
	if ed.saver != nil {
		resumed := make(chan struct{})
		s.scan, s.resume = ed.saver.Hold(resumed), sync.OnceFunc(func() { close(resumed) })
	}
	return s
}

// Load reads the chunks that are only in the store. It reserves the memory of all the chunks in an
// account, which the caller must release once the new world has them.
func (s *Snapshot) Load(ctx context.Context, account kernel.Account) error {
	if s.resume != nil {
		defer s.resume()
	}
	totalBytes := 0
	reserve := func(records ...*store.Record) error {
		sizeBytes := 0
		for _, record := range records {
			sizeBytes += cache.EditedBytes((*voxel.Chunk)(record.Cubes))
		}
		totalBytes += sizeBytes
		if totalBytes > s.limitBytes {
			return errTooManyEdits(s.limitBytes)
		}
		if problem := account.Reserve(sizeBytes); problem != nil {
			return fmt.Errorf("%w: %s", ErrTooLargeToCopy, problem.Message)
		}
		return nil
	}
	if err := reserve(s.records...); err != nil || s.scan == nil {
		return err
	}
	inMemory := make(map[store.Pos]bool, len(s.records))
	for _, record := range s.records {
		inMemory[record.Pos] = true
	}
	return s.scan(ctx, inMemory, s.resume, func(record *store.Record) error {
		s.records = append(s.records, record)
		return reserve(record)
	})
}

// Restore gives a new world the chunks of a Snapshot that has been loaded. The world must have the same
// terrain or generator, seed and materials, and no kernel yet. If it is persistent, Restore returns once the chunks are on disk,
// unless it has a Journal: then call [Driver.Flush] once it has a kernel, so that one commit has both.
func (d *Driver) Restore(s *Snapshot) error {
	ed := d.editor
	ed.revision, ed.materials = s.revision, s.materials
	for _, record := range s.records {
		cell := d.cache.Insert(record)
		if ed.saver != nil {
			ed.saver.AddCell(cell)
		}
	}
	if ed.saver == nil {
		return nil
	}
	ed.saver.AddEdit(s.revision, s.materials.Added())
	if d.config.Journal != nil {
		return nil
	}
	return d.Flush()
}
