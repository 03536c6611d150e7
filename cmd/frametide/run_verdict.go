package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/frametide/frametide/cmd/frametide/internal/display"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// rootTask is what a run remembers of a root until it ends.
type rootTask struct {
	// forgotten says that only its failure is reported, and reads that it is a get.
	forgotten, reads bool
	// describe begins the message of its failure, given the path of the field at fault.
	describe func(path string) string
	order    int
}

// verdict follows the roots of a run. It is safe for concurrent use.
type verdict struct {
	mu sync.Mutex
	// running has several roots for an id only when a stream uses it again.
	running        map[uint64][]*rootTask
	started, ended int
	failure        error // the first
}

func newVerdict() *verdict { return &verdict{running: map[uint64][]*rootTask{}} }

func (v *verdict) start(task *pb.TaskSpec, describe func(path string) string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.started++
	root := &rootTask{forgotten: task.GetForget(), reads: task.GetGet() != "", describe: describe, order: v.started}
	v.running[task.GetId()] = append(v.running[task.GetId()], root)
}

// hear returns the root that a completion ends, or nil.
func (v *verdict) hear(c *pb.Completion) *rootTask {
	v.mu.Lock()
	defer v.mu.Unlock()
	roots := v.running[c.GetId()]
	if len(roots) == 0 {
		return nil
	}
	// A duplicate is refused while the first of its id still runs.
	at := 0
	if c.GetReason() == pb.Reason_REASON_DUPLICATE && len(roots) > 1 {
		at = 1
	}
	root := roots[at]
	v.ended++
	v.running[c.GetId()] = slices.Delete(roots, at, at+1)
	if len(roots) == 1 {
		delete(v.running, c.GetId())
	}
	if v.failure == nil && c.GetOutcome() != pb.Outcome_OUTCOME_SUCCEEDED && !root.hides(c) {
		// The contract puts the path of the field first in a malformed task's message. A raised message is a user's text.
		path, _, _ := strings.Cut(c.GetMessage(), ": ")
		if c.GetReason() == pb.Reason_REASON_RAISED {
			path = ""
		}
		v.failure = unsuccessfulError(root.describe(path) + " " + display.Completion(c))
	}
	return root
}

// hides reports whether forget leaves out a completion of this root, which may be nil.
func (r *rootTask) hides(c *pb.Completion) bool {
	return r != nil && r.forgotten && c.GetOutcome() != pb.Outcome_OUTCOME_FAILED
}

func (v *verdict) runningCount() int {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.started - v.ended
}

// runningIDs returns them in the order of their starts.
func (v *verdict) runningIDs() []uint64 {
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.SortedFunc(maps.Keys(v.running), func(a, b uint64) int { return cmp.Compare(v.running[a][0].order, v.running[b][0].order) })
}

// err returns the first failure. If the session has finished, a root that was never reported is one too.
func (v *verdict) err(finished bool) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.failure != nil || !finished {
		return v.failure
	}
	for id, roots := range v.running {
		if !roots[0].forgotten {
			return fmt.Errorf("the server ended the session without reporting task #%d", id)
		}
	}
	return nil
}
