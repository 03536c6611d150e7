package functions

import (
	"math"

	"github.com/frametide/frametide/internal/list"
	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks"
)

// cubeRead is a run's request for cubes.
type cubeRead struct {
	low, high chunks.Point
	// The loop sets box or problem, and then closes done.
	box     *chunks.Box
	problem *kernel.Problem
	done    chan struct{}

	// The rest is the loop's own.
	call    *call
	loading *chunks.BoxRead
	inQueue list.Node[cubeRead]
}

// cubeReads is a world's requests for cubes that have no answer yet, oldest first.
type cubeReads struct {
	source *chunks.Driver
	queue  list.List[cubeRead]
}

// budget is the number of chunks after which a frame starts no more reads, for all owners and for one.
type budget struct{ all, owner int }

var (
	withinFrameBudget = budget{all: 2048, owner: 512}
	withoutBudget     = budget{all: math.MaxInt, owner: math.MaxInt}
)

func (rs *cubeReads) add(c *call, r *cubeRead) {
	r.call, c.reading = c, r
	rs.queue.PushBack(&r.inQueue, r)
}

// serve starts reads within a budget, and answers those that have loaded.
func (rs *cubeReads) serve(b budget) {
	if rs.queue.Len() == 0 {
		return
	}
	all, byOwner := 0, map[*caller]int{}
	for r := range rs.queue.All() {
		c := r.call
		if r.loading == nil && all < b.all && byOwner[c.caller] < b.owner {
			started := rs.start(r)
			all += started
			byOwner[c.caller] += started
		}
		if r.loading != nil {
			r.box, r.problem = r.loading.Result()
		}
		if r.box != nil || r.problem != nil {
			rs.remove(c)
			close(r.done)
		}
	}
}

// start takes the snapshot of a read, and returns how many chunks that has.
func (rs *cubeReads) start(r *cubeRead) int {
	r.loading, r.problem = rs.source.ReadBox(r.call.caller.owner, r.low, r.high)
	if r.problem != nil {
		return 0
	}
	r.call.boxes = append(r.call.boxes, r.loading)
	return r.loading.Chunks()
}

func (rs *cubeReads) remove(c *call) {
	if c.reading != nil {
		rs.queue.Remove(&c.reading.inQueue)
		c.reading = nil
	}
}

// release stops a call's reads, and ends the charge for its boxes.
func (rs *cubeReads) release(c *call) {
	rs.remove(c)
	for _, box := range c.boxes {
		box.Close()
	}
	c.boxes = nil
}
