package kernel

import (
	"github.com/frametide/frametide/kernel/internal/node"
	"github.com/frametide/frametide/kernel/internal/spare"
)

// rootSet lists an owner's running roots, and finds its tasks by id and by key.
type rootSet struct {
	list node.List
	byID node.IDTable
	// innerIDs has the ids that are taken by tasks below roots: 0 while such a task is not running.
	innerIDs map[uint64]index
	keys     map[string]index
}

func newRootSet(nodes *node.Pool) rootSet {
	return rootSet{byID: node.NewIDTable(nodes), innerIDs: map[uint64]index{}, keys: map[string]index{}}
}

// These four return 0 if there is no such task.

func (s *rootSet) oldest() index            { return s.list.First() }
func (s *rootSet) withID(id uint64) index   { return s.byID.Find(id) }
func (s *rootSet) withKey(key string) index { return s.keys[key] }

// anyWithID also finds a running task below a root.
func (s *rootSet) anyWithID(id uint64) index {
	if i := s.withID(id); i != 0 {
		return i
	}
	return s.innerIDs[id]
}

func (s *rootSet) idTaken(id uint64) bool {
	if len(s.innerIDs) > 0 {
		if _, taken := s.innerIDs[id]; taken {
			return true
		}
	}
	return s.withID(id) != 0
}

func (s *rootSet) add(root running, key string) {
	root.world().nodes.Append(&s.list, root.index, root.Node, node.Siblings)
	if root.ID != 0 {
		s.byID.Add(root.index, root.Node)
	}
	if key != "" {
		s.keys[key] = root.index
	}
}

func (s *rootSet) remove(root running, key string) {
	root.world().nodes.Remove(&s.list, root.index, root.Node, node.Siblings)
	if root.ID != 0 {
		s.byID.Remove(root.index, root.Node)
	}
	if key != "" {
		delete(s.keys, key)
	}
}

// setInnerID takes an id for a task below a root. i is the task's node, or 0 if it is not running.
func (s *rootSet) setInnerID(id uint64, i index) { s.innerIDs[id] = i }

// releaseInnerIDs frees the ids of some tasks and of all below them.
func (s *rootSet) releaseInnerIDs(tasks []Task) {
	for i := range tasks {
		delete(s.innerIDs, tasks[i].id)
		s.releaseInnerIDs(tasks[i].children)
	}
}

// shrink gives back the memory of a peak.
func (s *rootSet) shrink(w *World) {
	s.byID.Trim()
	s.innerIDs, s.keys = spare.Map(s.innerIDs), spare.Map(s.keys)
	for i := s.oldest(); i != 0; i = w.nodes.At(i).Next(node.Siblings) {
		if shared := w.extras.sharedResult(w.nodes.At(i)); shared != nil {
			w.nodes.Shrink(&shared.waiters)
		}
	}
}
