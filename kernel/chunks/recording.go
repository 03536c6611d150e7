package chunks

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/frametide/frametide/internal/cube"
	"github.com/frametide/frametide/internal/material"
	"github.com/frametide/frametide/internal/store"
	"github.com/frametide/frametide/internal/tape"
	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks/internal/cache"
	"github.com/frametide/frametide/kernel/chunks/internal/terrain"
	"github.com/frametide/frametide/kernel/chunks/internal/voxel"
)

// mostRecordedStartBytes bounds the edited chunks that a recording begins with, and so the time to open its world.
const mostRecordedStartBytes = 32 << 20

// cubesNote is the chunks that a recorded world began with, or those that one edit changed. Its fields are stored
// in recordings, so their order must not change.
type cubesNote struct {
	revision uint64
	// missing says why the recording lacks the chunks that the world began with.
	missing string
	// colors are all that scenes have added, or none if they are as before.
	colors  []uint32
	records []*store.Record
}

func (n *cubesNote) code(c *tape.Coder) {
	number := func(field *uint32) { tape.Uint(c, field) }
	tape.Uint(c, &n.revision)
	c.Text(&n.missing)
	tape.List(c, &n.colors, number)
	tape.List(c, &n.records, func(field **store.Record) {
		if c.Reading() {
			*field = &store.Record{Cubes: new(store.Cubes)}
		}
		r := *field
		tape.Int(c, &r.Pos.X)
		tape.Int(c, &r.Pos.Y)
		tape.Int(c, &r.Pos.Z)
		tape.Uint(c, &r.Revision)
		for side := range r.Borders {
			tape.Uint(c, &r.Borders[side])
		}
		tape.List(c, &r.Cubes.Palette, number)
		c.Bytes(&r.Cubes.Indices)
		if c.Reading() {
			c.Expect(cube.Validate(r.Cubes.Palette, r.Cubes.Indices) == nil)
		}
	})
}

func (n *cubesNote) addTo(t *tape.Tape) { t.Note(tape.CubesNote, n.code) }

// Record adds the world's edited chunks to its kernel's tape: those that it has, and then those of each edit. Call it
// before the first frame. It may read the store. It is for package server.
func (d *Driver) Record(t *tape.Tape) {
	ed := d.editor
	ed.tape = t
	if ed.revision == 0 {
		return
	}
	s := d.Snapshot()
	s.limitBytes = mostRecordedStartBytes
	note := cubesNote{revision: s.revision, colors: s.materials.Added()}
	switch err := s.Load(context.Background(), freeAccount{}); {
	case errors.Is(err, ErrTooLargeToCopy):
		note.missing = fmt.Sprint("the world began with more than ", mostRecordedStartBytes>>20, " MiB of edited chunks")
	case err != nil:
		note.missing = "the chunks that the world began with could not be read: " + err.Error()
	default:
		note.records = s.records
	}
	note.addTo(t)
}

// freeAccount refuses nothing, since mostRecordedStartBytes bounds the memory. Only its Reserve may be called.
type freeAccount struct{ kernel.Account }

func (freeAccount) Reserve(int) *kernel.Problem { return nil }

// recordEdit is for an edit that has just been applied.
func (ed *editor) recordEdit(e *edit, p *part) {
	note := cubesNote{revision: ed.revision, records: make([]*store.Record, len(p.changes))}
	if e.scene != nil {
		note.colors = ed.materials.Added()
	}
	for i, change := range p.changes {
		note.records[i] = ed.cache.Cell(change.Pos).Record()
	}
	note.addTo(ed.tape)
}

// Replayed gathers the edited chunks of a recording. It is for package server.
type Replayed struct {
	// LimitBytes bounds their memory.
	LimitBytes int

	revision  uint64
	colors    []uint32
	records   map[store.Pos]*store.Record
	sizeBytes int
	// missing says why there can be no Snapshot.
	missing error
}

// Add takes the next of the notes that [Driver.Record] made.
func (r *Replayed) Add(c *tape.Coder) {
	var note cubesNote
	note.code(c)
	if !c.Expect(len(note.colors) <= cube.MaxMaterial) || r.missing != nil {
		return
	}
	r.revision = note.revision
	if len(note.colors) > 0 {
		r.colors = note.colors
	}
	if r.records == nil {
		r.records = map[store.Pos]*store.Record{}
	}
	for _, record := range note.records {
		if old := r.records[record.Pos]; old != nil {
			r.sizeBytes -= cache.EditedBytes((*voxel.Chunk)(old.Cubes))
		}
		r.records[record.Pos] = record
		r.sizeBytes += cache.EditedBytes((*voxel.Chunk)(record.Cubes))
	}
	switch {
	case note.missing != "":
		r.missing, r.records = fmt.Errorf("the recording lacks the world's cubes: %.256q", note.missing), nil
	case r.sizeBytes > r.LimitBytes:
		r.missing, r.records = errTooManyEdits(r.LimitBytes), nil
	}
}

// Snapshot returns the chunks so far, for a world that declares these materials.
func (r *Replayed) Snapshot(declared []Material) (*Snapshot, error) {
	if r.missing != nil {
		return nil, r.missing
	}
	return &Snapshot{
		revision: r.revision, materials: material.NewTable(terrain.Materials, declared).WithColors(r.colors),
		records: slices.Collect(maps.Values(r.records)), limitBytes: r.LimitBytes,
	}, nil
}
