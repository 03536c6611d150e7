//go:build !race

package costs_test

// bystander is a light player, who must never be refused. It has a session in each world.
type bystander struct {
	t           *trial
	same, other *owner
}

func (t *trial) newBystander() bystander {
	return bystander{t: t, same: t.join(attackedWorld, false), other: t.join(otherWorld, false)}
}

const (
	dig       = `edit {fills {min {x: -9000} cube: ${material}}}`
	smallLoad = `load_chunks {center {x: -${far}} radius: 1 content: CONTENT_MESHES}`
	score     = `add {variable: "score" amount: 1}`
)

// play joins, digs and loads in each world, as far as that takes no step.
func (b bystander) play(loopIsHeld bool) {
	b.t.Helper()
	b.promptly(otherWorld, b.other, score, dig, smallLoad)
	switch {
	case loopIsHeld:
	case b.t.config.GetManual():
		b.promptly(attackedWorld, b.same, score)
	case b.t.config.GetPersistent():
		b.promptly(attackedWorld, b.same, score, smallLoad)
		b.same.finish(dig, false) // Others may use any amount of CPU time while this waits for the disk.
	default:
		b.promptly(attackedWorld, b.same, score, dig, smallLoad)
	}
}

// promptly checks that a join and some tasks succeed without waiting behind much work of others.
func (b bystander) promptly(world string, o *owner, tasks ...string) {
	b.t.Helper()
	began := cpuTime()
	b.t.join(world, false).disconnect()
	for _, task := range tasks {
		o.finish(task, false)
	}
	if spent := cpuTime() - began; spent > mostCPUAhead {
		b.t.Errorf("a bystander in the %s world waited behind %v of CPU time", world, spent)
	}
}
