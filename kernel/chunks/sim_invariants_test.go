package chunks_test

import (
	"fmt"
	"maps"
	"strings"

	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks"
)

// expected is the simulator's own account of a world.
type expected struct {
	// bystander asks for one tick a frame, and nothing else.
	bystander *player
	ticker    *task

	// firstFrame is the one that the world was opened at.
	firstFrame, frameCount, periods, count uint64
	// spun is what floods had counted after the last frame, and departures how many owners have gone since.
	spun       float64
	departures int
	// overrun is the rounds that floods have made beyond their budgets and not yet paid for, and
	// debtors how many owners have gone since there were none.
	overrun, debtors int
	// purchases reads the revision of each edit that costs a brick.
	purchases []func() uint64
	// locker is the hold that last wrote the lock.
	locker *task
	// dropped counts the tasks that hung-up owners may still have, to be freed over some frames.
	dropped int
	// breach is the first invariant that an event broke. The world cannot be left from within an event.
	breach error
}

func (s *sim) breachf(p *player, format string, args ...any) {
	if s.breach == nil {
		s.breach = fmt.Errorf("frame %d, owner %s: %s", s.frameCount, p.name, fmt.Sprintf(format, args...))
	}
}

func (s *sim) startBystander() {
	s.bystander = s.newPlayer(false)
	s.ticker = s.bystander.start(&rule{size: 2}, kernel.Repeat(0, kernel.NextFrame()))
}

func (s *sim) noteStart(p *player, t *task) {
	switch r := t.request.(type) {
	case []chunks.Fill:
		if revision := s.driver.FollowEdit(p.owner, t.id); revision != nil {
			p.editRevisions[t] = revision
			if p.purchases[t.id] {
				s.purchases = append(s.purchases, revision)
			}
		}
	case *rule:
		r.frames, r.periods = r.frames+s.frameCount, r.periods+s.periods
		r.heard = s.signals
		if r.scoped > 0 {
			r.scoped += p.scopeClock
		}
		if r.scopeScale != nil {
			p.scopeScale = *r.scopeScale
		}
		if r.holds == lock {
			s.locker = t
		}
	}
}

// noteDrop ends, in the simulator's account, the tasks of an owner that will not hear of it.
func (s *sim) noteDrop(p *player) {
	p.gone = true
	for _, t := range p.tasks {
		if t.end != nil {
			continue
		}
		t.end = &kernel.Completion{ID: t.id, Outcome: kernel.Cancelled, Reason: kernel.ReasonOwnerLeft}
		if revision := p.editRevisions[t]; revision != nil {
			t.end.Revision = revision()
		}
		s.dropped += p.sizeOf(t)
	}
}

func ruleOf(t *task) *rule {
	if r, is := t.request.(*rule); is {
		return r
	}
	return &rule{size: 1}
}

func (s *sim) isDue(p *player, t *task) bool {
	r := ruleOf(t)
	return r.waits && t.started && s.frameCount >= r.frames && s.periods >= r.periods && p.scopeClock >= r.scoped && s.count >= r.counter
}

func (s *sim) checkEvent(p *player, event kernel.Event) {
	var (
		id     uint64
		isLast bool // A stream that has been sent says so, once, even to an owner that is paused.
	)
	switch body := event.Body.(type) {
	case *chunks.Chunk:
		id = body.ID
	case *kernel.Progress:
		id, isLast = body.ID, body.Done == body.Total
	case *kernel.Changes:
		id = body.ID
		s.checkChanges(p, ruleOf(p.tasks[id-1]), body)
	case *kernel.IncomingCall:
		id, isLast = body.ID, body.Cancelled // A call has one such notice, so they are bounded too.
		s.checkCall(p, body)
	case *kernel.Signals:
		id = body.ID
		s.checkSignals(p, ruleOf(p.tasks[id-1]), body)
	case *kernel.Completion:
		id = body.ID
		s.checkEnd(p, p.tasks[id-1], body)
	}
	switch {
	case p.gone || p.tasks[id-1].end != nil:
		s.breachf(p, "%v came after its task or its owner had ended", event)
	case p.stalled && !isLast:
		s.breachf(p, "%v came while the owner was paused, so its outbox has no bound", event)
	case event.Frame != s.frameCount:
		s.breachf(p, "%v has the wrong frame", event)
	}
}

func (s *sim) checkChanges(p *player, r *rule, changes *kernel.Changes) {
	for _, v := range changes.Variables {
		if v.Name == midRun && v.Value.Number() != 0 {
			s.breachf(p, "%v shows the middle of a run", changes)
		}
		if r.seen[v.Name] == v.Value {
			s.breachf(p, "%v repeats what the watch has sent", changes)
		}
		if r.seen[v.Name] = v.Value; v.Value.Kind() == kernel.NoValue {
			delete(r.seen, v.Name)
		}
	}
}

func (s *sim) checkEnd(p *player, t *task, c *kernel.Completion) {
	r := ruleOf(t)
	s.checkMessageEnd(p, r, c)
	if r.order != nil {
		s.checkOrderEnd(p, r.order, c)
	}
	if r.adds {
		s.count++
	}
	switch revision := p.editRevisions[t]; {
	case r.adds && c.Value != kernel.Number(float64(s.count)):
		s.breachf(p, "add number %d gave %v", s.count, c)
	case r.waits && c.Outcome != kernel.Cancelled && (c.Reason != r.reason || !s.isDue(p, t)):
		s.breachf(p, "%v is early or wrong for %+v", c, r)
	case c.Reason == kernel.ReasonInvalid || c.Reason == kernel.ReasonStorage && !s.faults:
		s.breachf(p, "%v: %s", c, c.Message)
	case revision != nil && c.Revision != revision():
		s.breachf(p, "%v has revision %d, and its edit was applied as %d", c, c.Revision, revision())
	case c.Outcome == kernel.Succeeded && !s.volatile && c.Revision > s.disk.saved():
		s.breachf(p, "edit %d succeeded while the disk had only %d", c.Revision, s.disk.saved())
	}
}

// checkGone checks that an owner has heard each of its roots end, and holds nothing.
func (s *sim) checkGone(p *player) {
	p.gone, p.unread = true, nil
	s.departures++
	for _, t := range p.tasks {
		if t.started && t.end == nil {
			s.breachf(p, "root %d, %+v, never ended", t.id, t.request)
		}
	}
	if held := s.variables(heldBy(p)); len(held) > 0 {
		s.breachf(p, "it has gone, and still holds %v", held)
	}
	s.must(s.breach)
}

// variables asks as a new owner, since a report of the others' tasks would leave them no room.
func (s *sim) variables(prefix string) map[string]kernel.Value {
	values := map[string]kernel.Value{}
	var asker *kernel.Owner
	asker = s.world.Join(kernel.OwnerConfig{InspectOwnOnly: true, OnEvent: func(event kernel.Event) {
		s.recorded.hear(asker, event)
		for _, v := range event.Body.(*kernel.Completion).Detail.(*kernel.Report).Variables {
			values[v.Name] = v.Value
		}
	}})
	defer asker.Leave()
	asker.Submit(kernel.InspectVariables(prefix))
	return values
}

// checkFrame runs a frame, and checks the world after it.
func (s *sim) checkFrame(periods uint64) {
	s.frameCount++
	s.periods += periods
	for _, p := range s.players {
		const maxDeltaPeriods = 20
		p.scopeClock += float64(min(periods, maxDeltaPeriods)) * s.world.Now().TimeScale * p.scopeScale
	}
	s.world.RunFrame(periods)
	if s.ticker.progress.Done != s.frameCount-s.firstFrame {
		s.breachf(s.bystander, "others have made it late: it has had %d ticks", s.ticker.progress.Done)
	}
	// Before the variables are read, which is work that others would have to share the budget with.
	ready := map[*player]bool{}
	for _, p := range s.players {
		ready[p] = p.owner.Ready()
	}
	variables := s.variables("")
	s.checkBudget(variables[spins].Number())
	s.checkAtomic(variables)
	s.checkOrders(variables)
	for _, p := range s.players {
		if ready[p] {
			s.checkUpToDate(p, variables)
		}
	}
	s.must(s.breach)
	s.checkHoldings(variables)
	s.must(s.driver.Audit())
}

// checkBudget bounds the rounds that floods have made in a frame and the gap before it. Those have three
// budgets, and as much again in the shares of owners that come late. No share is less than 64.
// Each owner may also finish one run of actions, which later frames must make up for.
func (s *sim) checkBudget(total float64) {
	const leastWorkOfARound = 6
	most := (6*s.budget + 2*64*(len(s.players)+s.departures)) / leastWorkOfARound
	s.overrun, s.debtors = max(s.overrun+int(total-s.spun)-most, 0), s.debtors+s.departures
	if s.budget > 0 && s.overrun > longestRun*(len(s.players)+s.debtors) {
		s.breachf(s.bystander, "floods have made %d rounds beyond a budget of %d", s.overrun, s.budget)
	}
	if s.overrun == 0 {
		s.debtors = 0
	}
	s.spun, s.departures = total, 0
}

// checkUpToDate is for an owner that no pause holds back.
func (s *sim) checkUpToDate(p *player, variables map[string]kernel.Value) {
	unfinished := 0
	for _, t := range p.tasks {
		if !t.started || t.end != nil {
			continue
		}
		unfinished++
		if r := ruleOf(t); s.isDue(p, t) {
			s.breachf(p, "root %d is late for %+v", t.id, r)
		} else if r.listens && r.heard != s.signals {
			s.breachf(p, "listen %d has had signal %v of %v", t.id, r.heard, s.signals)
		} else if r.watches != nil {
			watched := maps.Clone(variables)
			maps.DeleteFunc(watched, func(name string, _ kernel.Value) bool { return !strings.HasPrefix(name, *r.watches) })
			if !maps.Equal(r.seen, watched) {
				s.breachf(p, "watch %d shows %.20v, and the world has %.20v", t.id, r.seen, watched)
			}
		}
	}
	if live := p.owner.LiveTasks(); live < unfinished || unfinished == 0 && live > 0 {
		s.breachf(p, "it has %d live tasks in %d unfinished roots", live, unfinished)
	}
}

// checkHoldings compares what the running roots hold with what the world has.
func (s *sim) checkHoldings(variables map[string]kernel.Value) {
	scale, least, most := 1.0, 0, s.dropped+jobTasks*s.world.Self().LiveTasks()
	for _, p := range s.everyone() {
		for _, t := range p.tasks {
			r, runs := ruleOf(t), t.started && t.end == nil
			if runs {
				most += p.sizeOf(t)
			}
			if runs && p.owner.Ready() { // Or else it may wait for the holder of its key to end.
				least += p.sizeOf(t)
			}
			if runs && r.scale != nil {
				scale *= *r.scale
			}
			if _, held := variables[r.holds]; r.holds != "" && r.holds != lock && held != runs {
				s.Fatalf("frame %d: %s is held: %t, and its hold runs: %t", s.frameCount, r.holds, held, runs)
			}
		}
	}
	var locked kernel.Value
	if t := s.locker; t != nil && t.end == nil {
		locked = kernel.Text(fmt.Sprint(t.c.owner.ID(), "/", t.id))
	}
	want(s.fixture, "the lock", variables[lock], locked)
	want(s.fixture, "the time scale", s.world.Now().TimeScale, min(scale, 100))
	if tasks := s.world.Tasks(); tasks < least || tasks > most {
		s.Fatalf("frame %d: the world counts %d tasks, and the unfinished trees have %d to %d", s.frameCount, tasks, least, most)
	}
	const leastFreedPerFrame = 4096
	s.dropped = max(s.dropped-leastFreedPerFrame, 0)
}
