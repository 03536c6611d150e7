package vox

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strconv"
)

const (
	magic           = "VOX "
	fileHeaderSize  = 8
	chunkHeaderSize = 12
)

// file is what the chunks say, before the scene graph is followed.
type file struct {
	steps        *stepper
	palette      [256]uint32
	models       []*instance
	size         *point // of the model whose XYZI comes next
	nodes        map[int32]*node
	hiddenLayers map[int32]bool
}

func parse(data []byte, steps *stepper) (*file, error) {
	f := &file{steps: steps, palette: defaultPalette(), nodes: map[int32]*node{}, hiddenLayers: map[int32]bool{}}
	err := eachChunk(data, func(at int64, id, content []byte) error {
		if !steps.spend(chunkWork) {
			return ErrStopped
		}
		r := fields{rest: content, steps: steps}
		err := f.readChunk(id, &r)
		switch {
		case errors.Is(err, errTeardown):
			return err
		case r.short:
			return fmt.Errorf("the %s chunk at byte %d is truncated: its %d bytes do not hold all that it lists", id, at, len(content))
		case err != nil:
			return fmt.Errorf("the %s chunk at byte %d: %w", id, at, err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if f.size != nil {
		return nil, fmt.Errorf("model %d has a SIZE chunk but no XYZI chunk", len(f.models))
	}
	return f, nil
}

// eachChunk visits the chunks within MAIN, until the first error.
func eachChunk(data []byte, visit func(at int64, id, content []byte) error) error {
	if !bytes.HasPrefix(data, []byte(magic)) {
		return otherFormat(data)
	}
	if len(data) < fileHeaderSize+chunkHeaderSize {
		return fmt.Errorf("the file is truncated: it ends at byte %d, within its header", len(data))
	}
	header := fields{rest: data[fileHeaderSize:]}
	if id := header.take(4); string(id) != "MAIN" {
		return fmt.Errorf("not a MagicaVoxel file: its first chunk is %q, not MAIN", id)
	}
	length := int64(len(data))
	at := fileHeaderSize + chunkHeaderSize + header.count()
	end := at + header.count()
	if end == at {
		// A writer that cannot seek back leaves MAIN's length at 0.
		end = max(at, length)
	}

	for at < end && at+chunkHeaderSize <= length {
		r := fields{rest: data[at:]}
		id, content, children := r.take(4), r.count(), r.count()
		next := at + chunkHeaderSize + content + children
		if next > length {
			return fmt.Errorf("the file is truncated: it ends at byte %d, within the %q chunk that runs from byte %d to %d",
				length, id, at, next)
		}
		if err := visit(at, id, r.take(content)); err != nil {
			return err
		}
		at = next
	}
	if at < end || at > length {
		return fmt.Errorf("the file is truncated: it ends at byte %d, where it needs at least %d", length, max(end, at+chunkHeaderSize))
	}
	return nil
}

var errTeardown = errors.New("this is a Teardown file, whose models are compressed (TDCZ chunks); only MagicaVoxel's .vox is read")

func (f *file) readChunk(id []byte, r *fields) error {
	switch string(id) {
	case "SIZE":
		if f.size != nil {
			return fmt.Errorf("model %d before it has no XYZI chunk", len(f.models))
		}
		f.size = &point{int64(r.int32()), int64(r.int32()), int64(r.int32())}
		if min(f.size[0], f.size[1], f.size[2]) < 0 {
			return fmt.Errorf("the size %v is negative", *f.size)
		}
	case "XYZI":
		if f.size == nil {
			return errors.New("no SIZE chunk comes before it")
		}
		f.models = append(f.models, newModel(*f.size, r.take(4*r.count()), f.steps))
		f.size = nil
	case "TDCZ":
		return errTeardown
	case "RGBA":
		// Entry i is colour i + 1, so the 256th is of no use.
		for i := 1; i < len(f.palette); i++ {
			if entry := r.take(4); entry != nil {
				f.palette[i] = binary.BigEndian.Uint32(entry)
			}
		}
	case "LAYR":
		if layer, hidden := r.int32(), r.dict().hidden; hidden && layer >= 0 {
			f.hiddenLayers[layer] = true
		}
	case "nTRN", "nGRP", "nSHP":
		return f.readNode(string(id), r)
	}
	return nil
}

func (f *file) readNode(kind string, r *fields) error {
	n := &node{id: r.int32(), hidden: r.dict().hidden, layer: -1, transform: identity}
	if f.nodes[n.id] != nil {
		return fmt.Errorf("there is already a node %d", n.id)
	}
	f.nodes[n.id] = n

	var first firstFrame
	switch kind {
	case "nGRP":
		n.children = r.take(4 * r.count())
	case "nSHP":
		for models := r.count(); models > 0 && !r.short; models-- {
			if model := r.int32(); first.offer(r.dict()) {
				n.model, n.hasModel = model, true
			}
		}
	case "nTRN":
		n.children = r.take(4)
		r.int32() // reserved
		n.layer = r.int32()
		for frames := r.count(); frames > 0 && !r.short; frames-- {
			first.offer(r.dict())
		}
		var err error
		if n.transform, err = parseTransform(first.rotation, first.translation); err != nil {
			return fmt.Errorf("node %d: %w", n.id, err)
		}
	}
	return nil
}

// firstFrame picks the keyframe with the lowest _f, since nothing promises that they are in order.
type firstFrame struct {
	attributes
	number int64
	found  bool
}

// offer reports whether a is the earliest so far.
func (f *firstFrame) offer(a attributes) bool {
	number := int64(0)
	if a.frame != "" {
		var err error
		if number, err = strconv.ParseInt(a.frame, 10, 64); err != nil {
			number = math.MaxInt64
		}
	}
	if f.found && number >= f.number {
		return false
	}
	*f = firstFrame{a, number, true}
	return true
}
