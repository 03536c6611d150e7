package vox

import (
	"errors"
	"fmt"
	"math"
)

const (
	// maxDepth bounds recursion. A group within a group costs two levels.
	maxDepth = 1024
	// countless is where counts saturate, since instancing can double them at every level.
	countless = math.MaxInt64 / 2
)

// part is a model with cells, or a group of two or more instances. Since what
// is hidden or empty is left out, and chains of single children are folded
// into one transform, a walk visits fewer than two parts for each cell.
type part struct {
	voxels   []byte      // x, y, z and colour of each
	children []*instance // shared, since a file can name one in four bytes
	count    int64
	bounds   box
}

// instance is a part in some position. With a nil part it is nothing.
type instance struct {
	transform transform
	part      *part
}

func (in instance) bounds() box {
	a, b := in.transform.apply(in.part.bounds.min), in.transform.apply(in.part.bounds.max)
	return box{a, a}.union(box{b, b})
}

func (p *part) place(t transform, yield func(Cell) bool) bool {
	for v := p.voxels; len(v) >= 4; v = v[4:] {
		at := t.apply(point{int64(v[0]), int64(v[1]), int64(v[2])})
		if !yield(Cell{int32(at[0]), int32(at[1]), int32(at[2]), v[3]}) {
			return false
		}
	}
	for _, child := range p.children {
		if !child.part.place(t.after(child.transform), yield) {
			return false
		}
	}
	return true
}

// newModel centres a model's voxels on the origin.
func newModel(size point, voxels []byte, steps *stepper) *instance {
	model := part{voxels: withoutEmpty(voxels, steps)}
	if len(model.voxels) == 0 {
		return &instance{}
	}
	model.count = int64(len(model.voxels) / 4)
	low, high := [3]byte(model.voxels), [3]byte(model.voxels)
	for block := range steps.blocks(model.voxels) {
		for v := block; len(v) >= 4; v = v[4:] {
			for i := range 3 {
				low[i], high[i] = min(low[i], v[i]), max(high[i], v[i])
			}
		}
	}
	centre := identity
	for i := range 3 {
		model.bounds.min[i], model.bounds.max[i] = int64(low[i]), int64(high[i])
		centre.offset[i] = -(size[i] / 2)
	}
	return &instance{centre, &model}
}

// withoutEmpty drops the voxels of colour 0, and copies only if there are some.
func withoutEmpty(voxels []byte, steps *stepper) []byte {
	var kept []byte // nil until the first empty voxel
	seen := 0
	for block := range steps.blocks(voxels) {
		for v := block; len(v) >= 4; v, seen = v[4:], seen+4 {
			if v[3] == 0 && kept == nil {
				kept = append(make([]byte, 0, len(voxels)), voxels[:seen]...)
			} else if v[3] != 0 && kept != nil {
				kept = append(kept, v[:4]...)
			}
		}
	}
	if kept == nil {
		return voxels
	}
	return kept
}

// add puts an instance in a group, unless it is nothing.
func (p *part) add(child *instance) {
	if child.part == nil {
		return
	}
	if len(p.children) == 0 {
		p.bounds = child.bounds()
	}
	p.children = append(p.children, child)
	p.count = min(p.count+child.part.count, countless)
	p.bounds = p.bounds.union(child.bounds())
}

// folded returns a group as an instance, which is its child's if it has only one.
func (p *part) folded() instance {
	switch len(p.children) {
	case 0:
		return instance{}
	case 1:
		return *p.children[0]
	}
	return instance{identity, new(*p)}
}

// node is an nTRN, nGRP or nSHP chunk.
type node struct {
	id        int32
	hidden    bool
	layer     int32 // -1 for none
	transform transform
	children  []byte // their ids, as in the file
	hasModel  bool
	model     int32

	entered  bool
	height   int // 0 until it is resolved
	resolved instance
}

// resolve reduces the scene graph to what it shows. Nodes that the root does
// not lead to are ignored: MagicaVoxel leaves such nodes behind.
func (f *file) resolve() (instance, error) {
	if len(f.nodes) == 0 {
		if len(f.models) == 0 {
			return instance{}, nil
		}
		return *f.models[0], nil
	}
	root := f.nodes[0]
	if root == nil {
		return instance{}, errors.New("the scene graph's root, node 0, is missing")
	}
	err := f.visit(root, 0)
	return root.resolved, err
}

// visit resolves each node once, however many parents it has.
func (f *file) visit(n *node, depth int) error {
	if depth+max(n.height, 1) > maxDepth {
		return fmt.Errorf("the scene graph is more than %d nodes deep", maxDepth)
	}
	if n.height > 0 {
		return nil
	}
	if n.entered {
		return fmt.Errorf("the scene graph has a cycle: node %d contains itself", n.id)
	}
	n.entered = true

	shown := part{children: make([]*instance, 0, max(len(n.children)/4, 1))}
	if n.hasModel {
		if n.model < 0 || int(n.model) >= len(f.models) {
			return fmt.Errorf("node %d shows model %d, which is missing: the file has %d", n.id, n.model, len(f.models))
		}
		shown.add(f.models[n.model])
	}
	below := 0
	for ids := (fields{rest: n.children}); len(ids.rest) > 0; {
		if !f.steps.spend(chunkWork) {
			return ErrStopped
		}
		id := ids.int32()
		child := f.nodes[id]
		if child == nil {
			return fmt.Errorf("node %d contains node %d, which is missing", n.id, id)
		}
		if err := f.visit(child, depth+1); err != nil {
			return err
		}
		below = max(below, child.height)
		shown.add(&child.resolved)
	}
	n.height = below + 1
	if !n.hidden && !f.hiddenLayers[n.layer] {
		n.resolved = shown.folded()
		n.resolved.transform = n.transform.after(n.resolved.transform)
	}
	return nil
}
