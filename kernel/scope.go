package kernel

import (
	"cmp"
	"slices"

	"github.com/frametide/frametide/kernel/internal/clock"
	"github.com/frametide/frametide/kernel/internal/node"
	"github.com/frametide/frametide/kernel/internal/slab"
	"github.com/frametide/frametide/kernel/internal/spare"
)

// scope is a set of an owner's roots. It exists while it has any, or a scale.
type scope struct {
	owner *Owner
	clock clock.Local
	name  string
	roots node.List
}

// scopePool holds the scopes of all a world's owners. A node reaches its owner through its scope.
type scopePool struct {
	slab slab.Slab[scope]
	// rescaled has the scopes whose scale has changed since the last frame, each with the number of its last change.
	rescaled map[index]uint64
	changes  uint64
	// inOrder is the buffer of applyScales.
	inOrder []index
	// anyDiverged spares each timer a look at its scope, in a world where none has had a speed of its own.
	anyDiverged bool
}

func (p *scopePool) at(i index) *scope             { return p.slab.At(i) }
func (p *scopePool) ownerOf(n *node.Node) *Owner   { return p.slab.At(n.Scope).owner }
func (p *scopePool) idTable(i index) *node.IDTable { return &p.at(i).owner.roots.byID }
func (p *scopePool) anyRescaled() bool             { return len(p.rescaled) > 0 }
func (p *scopePool) trim()                         { p.slab.Trim() }

// applyScales makes the changes to scopes' scales count from now on. They go in the order in which they
// were made, since under overload that decides who is paused.
func (p *scopePool) applyScales(clocks *clock.Set) {
	if !p.anyRescaled() {
		return
	}
	p.inOrder = spare.Slice(p.inOrder[:0])
	for i := range p.rescaled {
		p.inOrder = append(p.inOrder, i)
	}
	slices.SortFunc(p.inOrder, func(a, b index) int { return cmp.Compare(p.rescaled[a], p.rescaled[b]) })
	for _, i := range p.inOrder {
		s := p.at(i)
		o := s.owner
		if o.member.left {
			continue
		}
		o.work.charge(1 + s.clock.Scale().Held()/8)
		changed := s.clock.Apply(clocks.Now(clock.Scaled))
		p.anyDiverged = p.anyDiverged || changed
		if changed && s.roots.First() != 0 {
			o.work.pushForNextFrame(continuation{resume: retimeRoots, task: o.task(s.roots.First()).handle()})
		}
	}
	clear(p.rescaled)
}

// scopeTable is one owner's scopes, by name.
type scopeTable struct {
	pool      *scopePool
	byName    map[string]index
	unnamed   index // exists as long as the owner does
	scaled    int   // how many have a scale that is not normal
	heldBytes int
}

func (t *scopeTable) open(o *Owner, pool *scopePool) {
	t.pool, t.byName = pool, map[string]index{}
	t.unnamed = t.create(o, "")
}

func (t *scopeTable) close() {
	for _, i := range t.byName {
		t.free(i)
	}
}

// find returns the scope of this name, or 0.
func (t *scopeTable) find(name string) index { return t.byName[name] }

// get returns the scope of this name, making it if need be.
func (t *scopeTable) get(name string) index {
	if name == "" {
		return t.unnamed
	}
	if i := t.find(name); i != 0 {
		return i
	}
	return t.create(t.pool.at(t.unnamed).owner, name)
}

func (t *scopeTable) create(o *Owner, name string) index {
	i, s := t.pool.slab.New()
	s.owner, s.name, s.clock = o, name, clock.NewLocal()
	t.byName[name] = i
	t.heldBytes += scopeBytes + len(name)
	return i
}

// freeIfUnused frees a scope that has nothing left to remember.
func (t *scopeTable) freeIfUnused(i index) {
	if i == t.unnamed {
		return
	}
	if s := t.pool.at(i); s.roots.First() == 0 && s.clock.Scale().Normal() {
		t.free(i)
	}
}

func (t *scopeTable) free(i index) {
	name := t.pool.at(i).name
	t.heldBytes -= scopeBytes + len(name)
	delete(t.byName, name)
	delete(t.pool.rescaled, i)
	t.pool.slab.Free(i)
}

// hasRoomToScale reports whether a scope may have a scale of its own, within a limit on those that do.
func (t *scopeTable) hasRoomToScale(i index, limit int) bool {
	return t.scaled < limit || !t.pool.at(i).clock.Scale().Normal()
}

// rescale changes a scope's scale, from the next frame on. It may free the scope.
func (t *scopeTable) rescale(i index, change func(*clock.Scale)) {
	scale := t.pool.at(i).clock.Scale()
	if !scale.Normal() {
		t.scaled--
	}
	change(scale)
	if !scale.Normal() {
		t.scaled++
	}
	t.pool.changes++
	t.pool.rescaled[i] = t.pool.changes
	t.freeIfUnused(i)
}

func (t *scopeTable) shrink() { t.byName = spare.Map(t.byName) }
