package chunks

import (
	"context"

	"github.com/frametide/frametide/kernel"
)

// A persistent world's driver also saves the kernel's state, since that must be in the same commits as the cubes.

// SavedState returns what the store has of [Config.Journal], for kernel.Config.From, or nil if it has nothing.
// Call it once, before the world has a kernel.
func (d *Driver) SavedState(ctx context.Context) (*kernel.Snapshot, error) {
	if d.editor.saver == nil {
		return nil, nil
	}
	return d.editor.saver.ReadState(ctx)
}

// SaveSettings replaces the settings that a persistent world was created with, in the next commit. Call it on the
// world's goroutine, where done is then called with that commit's error. Settings that fail to be saved are retried.
func (d *Driver) SaveSettings(settings []byte, done func(error)) {
	if d.editor.saver == nil {
		done(ErrNoStore)
		return
	}
	d.editor.saver.SaveSettings(settings, done)
}

// Flush returns once all that a persistent world saves is on disk. Call it on the world's goroutine, before the
// first frame.
func (d *Driver) Flush() error {
	if d.editor.saver == nil {
		return nil
	}
	return d.editor.saver.Flush()
}
