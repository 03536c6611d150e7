package kernel

import "github.com/frametide/frametide/kernel/internal/node"

// handoffs is how one owner's cascade reaches another's tasks: a call reaches its serve, and a reply
// its call. The task is only listed, and is fired once the cascade is done or paused. So nothing
// recurses, no run of actions is split, and the work is its own owner's, which may put it off.
type handoffs struct {
	tasks   node.Queue
	running bool
}

func (h *handoffs) add(task node.Handle) { h.tasks = append(h.tasks, task) }

// run fires the listed tasks in order, and those that they add. It begins no pass, so a repeat cannot
// keep it going.
func (h *handoffs) run(w *World) {
	if h.running {
		return
	}
	h.running = true
	for i := 0; i < len(h.tasks); i++ { //nolint:intrange // Firing one can add more.
		if n := w.nodes.Find(h.tasks[i]); n != nil {
			w.fireOrPostpone(h.tasks[i], n)
		}
	}
	h.tasks, h.running = h.tasks[:0], false
}

// runInOwnPass is run for what no task has caused, such as an owner's leaving.
func (h *handoffs) runInOwnPass(w *World) {
	w.passes.BeginExtra()
	h.run(w)
}

// runAfterDrivers is run for what drivers have caused: the spawns that they committed, and the
// transactions that they saved.
func (h *handoffs) runAfterDrivers(w *World) {
	if len(h.tasks) > 0 {
		h.runInOwnPass(w)
	}
}
