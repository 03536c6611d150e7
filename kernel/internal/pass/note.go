package pass

import "github.com/frametide/frametide/kernel/internal/node"

const idBits = 6

// Note packs a pass and a task's serial into a word that its timer carries. With it the task can be
// made due without reading its node, which would be a cache miss. It is 0 if the serial does not fit.
func Note(id ID, serial uint64) uint64 {
	if serial>>(64-idBits) != 0 {
		return 0
	}
	return serial<<idBits | uint64(id)
}

// AddNoted is Add for the task at i, whose Note is not 0.
func (q *Queues) AddNoted(note uint64, i node.Index) {
	q.Add(ID(note%(1<<idBits)), node.HandleOf(note>>idBits, i))
}
