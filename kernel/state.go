package kernel

import (
	"math"
	"slices"

	"github.com/frametide/frametide/kernel/internal/exact"
	"github.com/frametide/frametide/kernel/internal/node"
	"github.com/frametide/frametide/kernel/internal/record"
)

// The state of a spawn is its nodes, each before its children and a noMoreChildren. Every kind saves the
// same few numbers, and its Task says the rest. That is enough because nobody gets a spawned task's
// results, so none are kept, and because the world's own cascades are never paused half-way.

// role is what a saved node is to its parent. The numbers are on disks.
type role uint8

const (
	noMoreChildren role = 0
	roleTask       role = 1
	// roleTookEffect is a task that has only to succeed.
	roleTookEffect role = 2
	roleUnstarted  role = 3
	roleTimeout    role = 4
	roleNextPeriod role = 5
	roleHeldRound  role = 6
)

// roleKinds has the kinds of the nodes that are not tasks.
var roleKinds = []kind{roleUnstarted: kindUnstarted, roleTimeout: kindTimeout, roleNextPeriod: kindNextPeriod, roleHeldRound: kindHeldRound}

type savedNode struct {
	role               role
	serial, startFrame uint64
	place              uint32
	// count is detail.started: a repeat's rounds, or the reading of a tally.
	count    uint64
	deadline exact.Time
}

// appendState adds the state of a node and of all below it, and counts them.
func appendState(state []byte, r running) (_ []byte, nodes int) {
	is, count := roleTask, uint64(0)
	if r.Detail != 0 {
		d := r.detail()
		count = d.started
		if d.committed {
			is = roleTookEffect
		}
	} else if i := slices.Index(roleKinds, r.kind()); i >= 0 {
		is = role(i)
	}
	state = record.AppendTime(record.Append(state, uint64(is), r.Serial(), r.StartFrame, uint64(r.Place), count), r.Deadline)
	for i := r.Children().First(); i != 0; i = r.owner.task(i).Next(node.Siblings) {
		child := r.owner.task(i)
		// A job or a call is saved as if it had not begun, or else as if it had only to succeed.
		if child.kind() == kindTimeout || is != roleTookEffect && r.kind() != kindJob && r.kind() != kindCall {
			var more int
			state, more = appendState(state, child)
			nodes += more
		}
	}
	return append(state, byte(noMoreChildren)), nodes + 1
}

// readNode returns a node whose role is noMoreChildren once in has failed.
func readNode(in *record.Reader) (n savedNode) {
	n.role = role(in.Number(uint64(roleHeldRound)))
	if n.role == noMoreChildren {
		return n
	}
	n.serial, n.startFrame, n.place = in.Number(mostCount), in.Number(mostCount), uint32(in.Number(math.MaxUint32))
	n.count, n.deadline = in.Number(mostCount), in.Time(deadlineBits)
	if !in.Expect(n.serial > 0) {
		return savedNode{}
	}
	return n
}
