package kernel_test

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/frametide/frametide/kernel"
)

// TestAgainstModel runs random programs on the kernel and on the model, and wants
// the same events from both, in the same order.
func TestAgainstModel(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		d := newDice(t)
		p := newPair(t, d.config())
		for range 1 + d.below(3) {
			p.join(d.oneIn(10))
		}
		for range d.below(50) {
			p.act(d)
			p.compare()
		}
		p.finish(d)
	})
}

// pair is a world and its model, which are given the same calls.
type pair struct {
	t      *rapid.T
	world  *kernel.World
	model  *model
	log    []string
	owners []*pairOwner
	joined int
}

type pairOwner struct {
	real  *kernel.Owner
	model *modelOwner
	// open counts the roots that have yet to be reported, by name.
	open map[string]int
}

func newPair(t *rapid.T, config kernel.Config) *pair {
	t.Logf("world %+v", config)
	p := &pair{t: t, model: newModel(config)}
	config.Spawns.OnFailure = func(key string, c *kernel.Completion) {
		p.log = append(p.log, failureLine(p.world.Now().Frame, key, c))
	}
	p.world = newWorld(t, withTape(t, config))
	return p
}

func (p *pair) join(denied bool) {
	p.joined++
	name := p.joined
	o := &pairOwner{model: p.model.join(name, denied), open: map[string]int{}}
	o.real = p.world.Join(kernel.OwnerConfig{DenyTimeControl: denied, NotAdmin: denied, OnEvent: func(e kernel.Event) {
		p.log = append(p.log, logLines(name, e)...)
		if c, ok := e.Body.(*kernel.Completion); ok && c.Name != "" {
			o.open[c.Name]--
		}
	}})
	p.owners = append(p.owners, o)
}

func (p *pair) act(d *dice) {
	i := d.below(len(p.owners))
	o := p.owners[i]
	switch calls := p.model.find((*modelTask).awaitsReply); {
	case calls != nil && d.oneIn(4):
		p.replyToSome(d, calls)
	case d.oneIn(30):
		p.leave(o, d.oneIn(2))
		p.owners = append(p.owners[:i], p.owners[i+1:]...)
		p.join(false)
	case !d.oneIn(4):
		p.submit(o, d.root())
	case p.model.config.Manual || d.oneIn(20):
		p.submit(o, p.affordable(d.step()))
	default:
		p.pace(d)
	}
}

// affordable shortens a step in which the model would run too many passes.
func (p *pair) affordable(s *spec) *spec {
	if p.model.passes > 50_000 || p.busy() {
		s.n, s.max, s.d = min(s.n, 30), min(s.max, 30), min(s.d, 50*time.Millisecond)
	}
	return s
}

func (p *pair) busy() bool {
	return p.world.Now().TimeScale > 4 || p.model.find(func(t *modelTask) bool { return t.kind == "repeat" }) != nil
}

func (p *pair) submit(o *pairOwner, s *spec) {
	p.t.Logf("%d: submit %v", o.model.name, s)
	task := s.build()
	if !s.forget {
		name := "root " + s.kind
		task = task.WithName(name)
		o.open[name]++
	}
	o.real.Submit(task)
	p.model.submit(o.model, s)
}

// pace moves a real-time world on as a pacer would. The model runs every frame
// that the kernel skips, so it shows whatever skipping makes late.
func (p *pair) pace(d *dice) {
	m := p.model
	switch d.below(4) {
	case 1:
		wall := p.world.Now().Unscaled.Duration() + time.Duration(d.below(120)-20)*time.Millisecond
		p.t.Logf("wall time %v", wall)
		p.world.SetWallTime(wall)
		if seconds(wall).Cmp(m.wall) > 0 {
			m.wall = seconds(wall)
		}
	case 2:
		periods := uint64(1 + d.below(40))
		p.t.Logf("a frame of %d periods", periods)
		p.world.RunFrame(periods)
		m.runFrame(m.periods(periods))
	default:
		frames := p.affordable(&spec{n: d.frames()}).n
		p.t.Logf("%d frames", frames)
		for range frames {
			m.runFrame(m.periods(1))
		}
		for frames > 0 {
			idle := p.world.IdleFrames(frames)
			p.world.SkipFrames(idle)
			if frames -= idle; frames > 0 {
				p.world.RunFrame(1)
				frames--
			}
		}
	}
}

func (p *pair) leave(o *pairOwner, drop bool) {
	p.t.Logf("%d: leave, dropped=%t", o.model.name, drop)
	o.model.deaf = drop
	p.model.leave(o.model, kernel.ReasonOwnerLeft)
	if drop {
		o.real.Drop()
		return
	}
	o.real.Leave()
	p.wantEachRootEndedOnce(o)
}

func (p *pair) compare() {
	wantLines(p.t, p.log, p.model.log)
	p.log, p.model.log = nil, nil
	if got, want := p.world.Summary().LiveTasks, p.model.liveTasks(); got != want {
		p.t.Fatalf("%d tasks are live, want %d", got, want)
	}
	now := p.world.Now()
	if now.Frame != p.model.frame || !isReading(now.Scaled, p.model.scaled) || !isReading(now.Unscaled, p.model.unscaled) {
		p.t.Fatalf("now is %+v, want frame %d, scaled %v, unscaled %v", now, p.model.frame, p.model.scaled, p.model.unscaled)
	}
}

// finish ends every task. Cancelling keeps the owners, so that their tables are
// checked for leaks too.
func (p *pair) finish(d *dice) {
	if d.oneIn(2) {
		for _, o := range p.owners {
			p.submit(o, &spec{kind: "cancel_all"})
		}
		if len(p.model.self.roots) == 0 {
			wantNoLeaks(p.t, p.world)
		}
	}
	p.model.leave(p.model.self, kernel.ReasonWorldClosed)
	p.world.Close()
	for _, o := range p.owners {
		p.model.leave(o.model, kernel.ReasonWorldClosed)
		p.wantEachRootEndedOnce(o)
	}
	p.compare()
}

func (p *pair) wantEachRootEndedOnce(o *pairOwner) {
	for name, open := range o.open {
		if open != 0 {
			p.t.Fatalf("%q was submitted %d times more than it ended", name, open)
		}
	}
}
