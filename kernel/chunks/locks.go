package chunks

import "github.com/frametide/frametide/kernel/chunks/internal/plan"

// locks says which batch is being built on each chunk. It is indexed by core, because a frame cannot
// afford a map's entry for each chunk of a large edit. Its zero value is empty.
type locks struct {
	cores map[Pos]*coreLocks
	// last is the core of the last look-up, if it has any locks. The next is often in it too.
	last *coreLocks
	// mostCores is the peak, whose memory a map keeps.
	mostCores int
}

type coreLocks struct {
	core    Pos
	count   int
	holders [plan.CoreSide * plan.CoreSide * plan.CoreSide]*batch
}

func (l *locks) of(core Pos) *coreLocks {
	if l.last == nil || l.last.core != core {
		l.last = l.cores[core]
	}
	return l.last
}

// holder returns the batch that has locked a chunk, or nil.
func (l *locks) holder(chunk Pos) *batch {
	if c := l.of(plan.CoreOf(chunk)); c != nil {
		return c.holders[plan.SlotIn(c.core, chunk)]
	}
	return nil
}

// lock is for a chunk that has no holder.
func (l *locks) lock(chunk Pos, b *batch) {
	core := plan.CoreOf(chunk)
	c := l.of(core)
	if c == nil {
		if l.cores == nil {
			l.cores = map[Pos]*coreLocks{}
		}
		c = &coreLocks{core: core}
		l.cores[core] = c
		l.mostCores = max(l.mostCores, len(l.cores))
	}
	c.holders[plan.SlotIn(core, chunk)] = b
	c.count++
}

// unlock is for a chunk that has one.
func (l *locks) unlock(chunk Pos) {
	const keptCores = 64
	c := l.of(plan.CoreOf(chunk))
	c.holders[plan.SlotIn(c.core, chunk)] = nil
	c.count--
	if c.count > 0 {
		return
	}
	delete(l.cores, c.core)
	l.last = nil
	if len(l.cores) == 0 && l.mostCores > keptCores {
		*l = locks{}
	}
}
