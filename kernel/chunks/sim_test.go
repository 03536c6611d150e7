package chunks_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks"
)

// The simulator runs a whole world, kernel and chunks, from one seed. sim_invariants_test.go has
// what must hold after each frame, and replay_test.go what must hold of the chunks that were sent.

var (
	firstSeed = flag.Uint64("sim.seed", 0, "the seed of the first simulation")
	seedCount = flag.Uint64("sim.seeds", 0, "how many simulations to run, in place of a few")
	simTime   = flag.Duration("sim.time", 0, "how long to go on starting simulations")
)

func eachSeed(t *testing.T, few uint64, test func(t *testing.T, seed uint64)) {
	count, began, name := few, time.Now(), t.Name()
	if *seedCount > 0 {
		count = *seedCount
	} else if *simTime > 0 {
		count = math.MaxUint64
	}
	var done uint64
	for ; done < count && !t.Failed() && (*simTime == 0 || time.Since(began) < *simTime); done++ {
		seed := *firstSeed + done
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Cleanup(func() {
				if t.Failed() {
					t.Logf("replay it with: go test ./kernel/chunks -run '^%s$' -sim.seed %d -sim.seeds 1", name, seed)
				}
			})
			test(t, seed)
		})
	}
	t.Logf("ran %d seeds from %d in %v", done, *firstSeed, time.Since(began).Round(time.Second))
}

func simSetup(seed uint64) setup {
	s := setup{manual: seed%8 == 0, volatile: seed%3 == 0, hills: seed%7 == 1, records: true}
	s.keeps = !s.volatile && seed%4 != 3
	s.limits.CacheBytes = []int{0, 1, 0, 64 << 10, 0}[seed%5]
	if seed%11 == 3 {
		s.limits.UnsavedBytes = 16 << 10
	}
	return s
}

func simulate(t *testing.T, s setup, config simConfig) (history []entry) {
	withWorld(t, s, func(f *fixture) { history = newSim(f, config).run() })
	return history
}

func TestSimulation(t *testing.T) {
	eachSeed(t, 12, func(t *testing.T, seed uint64) {
		simulate(t, simSetup(seed), simConfig{seed: seed, timingSeed: seed, faults: true})
	})
}

// This is for the race detector. Its seeds do not fix the order of the workers' results.
func TestRacingWorkers(t *testing.T) {
	eachSeed(t, 3, func(t *testing.T, seed uint64) {
		simulate(t, simSetup(seed+1), simConfig{seed: seed, timingSeed: seed, faults: true, racing: true})
	})
}

func TestASeedReplaysItsSimulation(t *testing.T) {
	eachSeed(t, 2, func(t *testing.T, seed uint64) {
		s, config := simSetup(seed+1), simConfig{seed: seed, timingSeed: seed, faults: true}
		wantSame(t, simulate(t, s, config), simulate(t, s, config))
	})
}

func TestAManualWorldRepeatsItselfWhateverTheTimingAndTheCap(t *testing.T) {
	eachSeed(t, 2, func(t *testing.T, seed uint64) {
		s := setup{manual: true, volatile: seed%3 == 0, keeps: seed%3 == 1}
		roomy := simulate(t, s, simConfig{seed: seed})
		s.limits.CacheBytes = 32 << 10
		wantSame(t, roomy, simulate(t, s, simConfig{seed: seed, timingSeed: 1}))
	})
}

func wantSame(t *testing.T, first, second []entry) {
	for i := range min(len(first), len(second)) {
		if a, b := first[i], second[i]; !reflect.DeepEqual(a, b) {
			t.Fatalf("event %d is %s in frame %d, and then %s in frame %d", i, describe(a.body), a.frame, describe(b.body), b.frame)
		}
	}
	if len(first) != len(second) {
		t.Fatalf("there were %d events, and then %d", len(first), len(second))
	}
}

type simConfig struct {
	// seed picks the requests, and timingSeed how the machine behaves.
	seed, timingSeed uint64
	// faults lets the disk fail, and racing lets the workers run during frames.
	faults, racing bool
}

// sim is some players who do random things to one world, on a machine that misbehaves.
type sim struct {
	*fixture
	simConfig
	rand, timing *rand.Rand
	// history is what the owners heard before the last restart.
	history []entry
	// delays counts those that the disk has had.
	delays atomic.Int64
	calm   bool

	kept
	life
}

// life is what a restart ends.
type life struct {
	players    []*player
	positions  map[*task]chunks.Vec3
	turnstiles []*gate
	budget     int
	// texts are values for variables. In some lives a watch needs several events for a few of them.
	texts [2]kernel.Value
	expected
	messages
}

// player is a client with what the simulator knows of it.
type player struct {
	*client
	name string
	// looks says that it keeps views, which are dear to check.
	looks         bool
	stalled, gone bool
	editRevisions map[*task]func() uint64
	// purchases has the ids of its transactions with an edit.
	purchases map[uint64]bool
	// scopeClock is that of its scope "timed", in periods.
	scopeClock, scopeScale float64
}

func newSim(f *fixture, config simConfig) *sim {
	s := &sim{fixture: f, simConfig: config, rand: rand.New(rand.NewPCG(config.seed, 1)), timing: rand.New(rand.NewPCG(config.timingSeed, 2))}
	f.runFrame, f.onSpawnFailure = s.frame, s.jobFailed
	s.begin()
	return s
}

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// begin fills a world that has just been opened.
func (s *sim) begin() {
	s.life = life{positions: map[*task]chunks.Vec3{}, players: make([]*player, oneOf(s.rand, 2, 3, 6, 16))}
	s.firstFrame = s.world.Now().Frame
	s.frameCount = s.firstFrame
	if budget := oneOf(s.rand, 0, 128, 500, 4000); !s.manual {
		s.budget = budget
		s.world.SetFrameBudget(budget)
		s.holdWorkers()
	}
	size := oneOf(s.rand, 1, 1, 1, 64<<10)
	s.texts = [...]kernel.Value{kernel.Text(strings.Repeat("a", size)), kernel.Text(strings.Repeat("b", size))}
	s.startBystander()
	for i := range s.players {
		s.players[i] = s.newPlayer(i < 3)
	}
}

func (s *sim) newPlayer(looks bool) *player {
	p := &player{client: s.join(), looks: looks, scopeScale: 1, editRevisions: map[*task]func() uint64{}, purchases: map[uint64]bool{}}
	p.name = fmt.Sprint(p.owner.ID())
	p.onEvent = func(event kernel.Event) { s.checkEvent(p, event) }
	p.onStart = func(t *task) { s.noteStart(p, t) }
	p.onChunk = func() {
		if !s.calm && !s.manual && s.timing.IntN(200) == 0 {
			s.sleep(5 * time.Millisecond) // On the fake clock, this spends the driver's share of the frame.
		}
	}
	return p
}

func (s *sim) everyone() []*player { return append([]*player{s.bystander}, s.players...) }

func (s *sim) run() []entry {
	for range 80 {
		for range s.rand.IntN(6 + len(s.players)/2) {
			s.act(s.rand.IntN(len(s.players)))
		}
		for range s.rand.IntN(4) {
			s.useMessages(oneOf(s.rand, s.players...))
		}
		if s.keeps && s.rand.IntN(3) == 0 {
			s.order(oneOf(s.rand, s.players...))
		}
		s.disturb()
		s.frames(oneOf(s.rand, 1, 1, 1, 2, 6))
		if !s.volatile && s.rand.IntN(60) == 0 {
			s.reboot()
		}
	}
	s.settle()
	s.remember()
	return s.history
}

func (s *sim) act(seat int) {
	switch p, n := s.players[seat], s.rand.IntN(100); {
	case n < 10:
		s.useAtomics(p)
	case n < 52:
		s.useChunks(p)
	case n < 90:
		s.useKernel(p)
	case n < 98:
		// A server pauses an owner whose outbox is full, but not in a manual world.
		s.stall(p, n < 93 && !s.manual)
	default:
		s.disconnect(p, s.rand.IntN(3) > 0)
		s.players[seat] = s.newPlayer(p.looks)
	}
}

func (s *sim) stall(p *player, stalled bool) {
	if p.stalled = stalled; stalled {
		p.owner.Pause()
	} else {
		p.owner.Resume()
	}
}

func (s *sim) disconnect(p *player, abrupt bool) {
	if p.stalled = false; abrupt {
		s.noteDrop(p)
		p.owner.Drop()
	} else {
		p.owner.Leave()
	}
	s.checkGone(p)
}

// settle ends the disturbances. Everything must then finish, and nothing stay.
func (s *sim) settle() {
	s.calm = true
	s.disk.beforeReads(nil)
	s.disk.beforeCommits(nil)
	s.sleep(time.Minute)
	for _, p := range s.players {
		s.stall(p, false)
		p.window = math.MaxInt
		for _, scope := range scopes {
			p.submit(kernel.CancelScope(scope))
		}
	}
	for _, p := range s.players {
		s.until("all but the views end", func() bool {
			return !slices.ContainsFunc(p.tasks, func(t *task) bool {
				_, isView := t.request.(chunks.View)
				return t.end == nil && !isView
			})
		})
	}
	for _, p := range s.players {
		for _, v := range running[chunks.View](p.client) {
			v.sent()
			want(s.fixture, "places done", v.progress.Done, v.progress.Total)
		}
	}
	s.finishOrders()
	for _, p := range s.everyone() {
		s.disconnect(p, false)
	}
	s.runFrame = nil
	s.drain()
	for range 2 * graceFrames {
		s.world.RunFrame(1)
	}
	if !s.volatile {
		want(s.fixture, "resident chunks", s.gauge(chunks.ResidentChunks), 0)
	}
	want(s.fixture, "resident chunks but for the pinned", s.gauge(chunks.ResidentChunks), s.gauge(chunks.PinnedChunks))
	want(s.fixture, "bytes cached", s.cachedBytes(), 0)
	want(s.fixture, "bytes reserved", s.memory.reserved(), 0)
	want(s.fixture, "tasks", s.world.Tasks(), 0)
	want(s.fixture, "idle frames", s.world.IdleFrames(10), 10)
}

// remember adds the clients' logs to the history, but for what need not repeat.
func (s *sim) remember() {
	for _, c := range s.clients {
		for _, e := range c.log {
			_, submitted := e.body.(*task)
			c, _ := e.body.(kernel.Completion)
			if _, hasCacheCounts := c.Detail.(*kernel.Report); !submitted && !hasCacheCounts {
				s.history = append(s.history, e)
			}
		}
	}
}
