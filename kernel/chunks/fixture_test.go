package chunks_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"go.uber.org/goleak"

	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type (
	pos   = chunks.Pos
	point = chunks.Point
)

const (
	air, stone  = 0, 1
	graceFrames = chunks.GraceSeconds * 60
)

// workerCount is that of a fixture's engine, and how many reads a world may have at once.
const workerCount = 2

// setup describes a world. Its zero value is flat, persistent and real-time.
type setup struct {
	hills, manual, volatile bool
	// keeps gives the world a journal, of the variables that the simulator keeps.
	keeps bool
	// records has each life of the world recorded, and replayed when it closes.
	records   bool
	limits    chunks.Limits
	dataDir   string
	materials []chunks.Material
	// generator must give the cubes of the terrain that it takes the place of.
	generator chunks.Generator
	// memoryBytes, unless it is 0, is what all owners together may reserve.
	memoryBytes int
}

// fixture is one world on a fake clock. When the test ends, every event that its clients
// heard is checked against the model, and the driver must hold nothing.
type fixture struct {
	*testing.T
	setup
	*host
	disk     *disk
	driver   *chunks.Driver
	world    *kernel.World
	clients  []*client
	edits    []*task // in start order
	gates    []*gate
	others   []*fixture
	recorded *recorded
	// woken says that the driver has asked for Tend, and closing interrupts a manual world's wait.
	woken   atomic.Bool
	closing chan struct{}
	// runFrame, if set, runs each frame that the test waits through.
	runFrame func()
	// onSpawnFailure hears of the world's own tasks that fail.
	onSpawnFailure func(key string, failure *kernel.Completion)
}

func newFixture(t *testing.T, s setup) *fixture {
	f := &fixture{T: t, setup: s, host: &host{memory: &memory{limitBytes: s.memoryBytes}}, disk: newDisk(), closing: make(chan struct{})}
	f.open()
	return f
}

func withWorld(t *testing.T, s setup, test func(*fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, s)
		defer func() {
			f.must(f.close())
			want(f, "bytes reserved once all worlds are closed", f.memory.reserved(), 0)
		}()
		test(f)
		f.drain()
		f.verify()
	})
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) config() chunks.Config {
	config := chunks.Config{Terrain: chunks.Flat, Seed: 7, Manual: f.manual, SavedAs: "world", Materials: f.materials}
	if f.hills {
		config.Terrain = chunks.Hills
	}
	if f.volatile {
		config.SavedAs = ""
	}
	return config
}

func (f *fixture) open() {
	f.Helper()
	var err error
	f.engine, err = chunks.NewEngine(chunks.EngineConfig{Limits: f.limits, DataDir: f.dataDir})
	f.must(err)
	if saved, _ := f.engine.SavedWorlds(); f.dataDir != "" && len(saved) == 0 {
		f.must(f.engine.CreateWorld("world", nil))
	}
	f.machine = &machine{}
	f.machine.install(f.engine)
	f.disk.install(f.engine)
	f.openWorld()
}

func (f *fixture) openWorld() {
	f.Helper()
	var (
		config = f.config()
		from   *kernel.Snapshot
		err    error
	)
	if f.generator != nil {
		config.Terrain, config.Generator, config.GeneratorName = 0, f.generator, "imitator"
	}
	if f.keeps {
		config.Journal = kernel.NewJournal(isKept)
	}
	f.driver, err = f.engine.NewDriver(config)
	f.must(err)
	if f.keeps {
		from, err = f.driver.SavedState(f.Context())
		f.must(err)
	}
	f.world, err = kernel.New(kernel.Config{
		Journal: config.Journal, From: from, Tape: f.newTape(),
		Spawns: kernel.SpawnConfig{Decode: f.job, OnFailure: func(key string, failure *kernel.Completion) { f.onSpawnFailure(key, failure) }},
		Manual: f.manual, Drivers: []kernel.Driver{f.driver}, Limits: kernel.Limits{ReportBytes: 1 << 20},
		Wake: func() { f.woken.Store(true) },
		Await: func(ready <-chan struct{}) bool {
			select {
			case <-ready:
				return true
			case <-f.closing:
				return false
			}
		},
	})
	f.must(err)
}

// another opens a world that saves nothing, on the same engine. It is closed before the engine.
func (f *fixture) another(s setup) *fixture {
	s.volatile = true
	other := &fixture{T: f.T, setup: s, host: f.host, disk: newDisk(), closing: make(chan struct{})}
	other.openWorld()
	f.others = append(f.others, other)
	return other
}

// tend does what the world's loop would between frames, until the workers have done all they can.
func (f *fixture) tend() {
	for synctest.Wait(); f.woken.Swap(false); synctest.Wait() {
		f.world.Tend()
	}
}

func (f *fixture) close() error {
	f.openGates()
	for _, other := range f.others {
		other.world.Close()
		f.must(other.driver.Close())
	}
	f.world.Close()
	f.checkReplay()
	return errors.Join(f.driver.Close(), f.engine.Close())
}

func (f *fixture) restart() {
	f.Helper()
	f.must(f.close())
	f.open()
}

func (f *fixture) openGates() {
	for _, g := range f.gates {
		g.open()
	}
}

// drain disconnects everyone, mends the disk, and checks that nothing stays.
func (f *fixture) drain() {
	f.Helper()
	for _, c := range f.clients {
		c.owner.Leave()
	}
	f.openGates()
	f.disk.beforeReads(nil)
	f.disk.beforeCommits(nil)
	f.until("the driver lets go", func() bool {
		return f.driver.Leftovers() == nil && !f.driver.Unsaved()
	})
	if !f.volatile {
		want(f, "the revision on disk", f.disk.saved(), f.driver.Revision())
	}
	f.must(f.driver.Audit())
	for i, c := range f.clients {
		want(f, fmt.Sprint("bytes in the account of client ", i), c.account.reserved(), 0)
	}
}

// frames runs some, letting the workers do all they can before each.
func (f *fixture) frames(count int) {
	for range count {
		if synctest.Wait(); f.runFrame != nil {
			f.runFrame()
		} else {
			f.world.RunFrame(1)
		}
	}
}

func (f *fixture) until(what string, done func() bool) {
	f.Helper()
	for frames := 0; !done(); frames++ {
		if frames == 5000 {
			f.Fatalf("gave up waiting until %s; %v", what, f.driver.Leftovers())
		}
		f.frames(1)
	}
}

func (f *fixture) gauge(name string) int {
	report := map[string]uint64{}
	f.driver.Gauges(report)
	return int(report[name])
}

func want[T comparable](f *fixture, what string, got, want T) {
	f.Helper()
	if got != want {
		f.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

// client is an owner that keeps a log.
type client struct {
	f       *fixture
	owner   *kernel.Owner
	account *account
	log     []entry
	tasks   []*task // by id, from 1
	// window is how many items of bulk it takes in a frame.
	window, taken int
	takenIn       uint64
	onChunk       func()
	// onEvent hears each event first, and onStart each task that the world has taken.
	onEvent func(kernel.Event)
	onStart func(*task)
	// unread are the tasks that a pause holds back, as a server's session keeps them.
	unread []*task
}

// entry is an event, or a *task when that was submitted.
type entry struct {
	frame    uint64
	timing   kernel.Timing
	revision uint64 // the world's
	body     any
}

type task struct {
	c  *client
	id uint64
	// request is a load, a chunks.View, a chunks.Move, an edit's fills, a get_cube's point, a
	// simulator's *rule or nil.
	request  any
	chunks   []chunks.Chunk
	progress kernel.Progress
	end      *kernel.Completion

	spec    kernel.Task
	ticket  kernel.Ticket
	started bool
}

type load struct {
	center  pos
	radius  uint32
	content chunks.Content
}

func (f *fixture) join() *client {
	c := &client{f: f, window: math.MaxInt, account: f.memory.newAccount()}
	c.owner = f.world.Join(kernel.OwnerConfig{OnEvent: c.hear, Account: c.account, HasRoom: func(int) bool {
		if frame := f.world.Now().Frame; frame != c.takenIn {
			c.taken, c.takenIn = 0, frame
		}
		return c.taken < c.window
	}})
	f.clients = append(f.clients, c)
	return c
}

func (c *client) hear(event kernel.Event) {
	c.f.recorded.hear(c.owner, event)
	if c.onEvent != nil {
		c.onEvent(event)
	}
	e := entry{frame: event.Frame, timing: event.Timing, revision: c.f.driver.Revision()}
	switch body := event.Body.(type) {
	case *chunks.Chunk:
		t := c.tasks[body.ID-1]
		e.body, t.chunks = *body, append(t.chunks, *body)
		if c.taken++; c.onChunk != nil {
			c.onChunk()
		}
	case *kernel.Changes:
		e.body = *body
	case *kernel.Progress:
		e.body, c.tasks[body.ID-1].progress = *body, *body
	case *kernel.Completion:
		e.body, c.tasks[body.ID-1].end = *body, new(*body)
	}
	c.log = append(c.log, e)
}

func (c *client) start(request any, spec kernel.Task) *task {
	t := &task{c: c, id: uint64(len(c.tasks) + 1), request: request}
	t.spec, t.ticket = spec.WithID(t.id), c.owner.Ticket()
	c.tasks, c.unread = append(c.tasks, t), append(c.unread, t)
	c.admit()
	return t
}

// admit starts the client's tasks in order, as far as no pause prevents it.
func (c *client) admit() {
	for ; len(c.unread) > 0; c.unread = c.unread[1:] {
		t, at := c.unread[0], len(c.log)
		c.log = append(c.log, entry{revision: c.f.driver.Revision(), body: t})
		if t.started = c.owner.TrySubmit(t.spec, t.ticket); !t.started {
			c.log = slices.Delete(c.log, at, at+1)
			return
		}
		if _, isEdit := t.request.([]chunks.Fill); isEdit {
			c.f.edits = append(c.f.edits, t)
		}
		if c.onStart != nil {
			c.onStart(t)
		}
	}
}

func (c *client) submit(spec kernel.Task) *task { return c.start(nil, spec) }
func (c *client) view(v chunks.View) *task      { return c.start(v, c.f.driver.View(v)) }
func (c *client) getCube(at point) *task        { return c.start(at, c.f.driver.GetCube(at)) }

func (c *client) load(center pos, radius uint32, content chunks.Content) *task {
	return c.start(load{center, radius, content}, c.f.driver.Load(center, radius, content))
}

func (c *client) edit(fills ...chunks.Fill) *task { return c.start(fills, c.f.driver.Edit(fills...)) }

func set(at point, value uint32) chunks.Fill { return chunks.Fill{Min: at, Max: at, Cube: value} }

func swap(at point, from, to uint32) chunks.Fill {
	return chunks.Fill{Min: at, Max: at, Cube: to, Expect: &from}
}

func middleOf(p pos) chunks.Vec3 {
	return chunks.Vec3{X: float64(p.X)*16 + 8, Y: float64(p.Y)*16 + 8, Z: float64(p.Z)*16 + 8}
}

func (t *task) move(m chunks.Move) *task {
	m.ID = t.id
	return t.c.start(m, t.c.f.driver.MoveView(m))
}

// moveTo goes a little past the middle of a chunk, which is enough to leave the next one.
func (t *task) moveTo(p pos) *task {
	to := middleOf(p)
	to.Y++
	return t.move(chunks.Move{Position: &to})
}

func (t *task) cancel() { t.c.submit(kernel.Cancel(t.id)) }

// ends waits for the task to end for a reason, where 0 is success, with some text in its message.
func (t *task) ends(reason kernel.Reason, texts ...string) *kernel.Completion {
	f := t.c.f
	f.Helper()
	f.until("a task ends", func() bool { return t.end != nil })
	if t.end.Reason != reason {
		f.Fatalf("got %v: %s; want the reason %v", t.end, t.end.Message, reason)
	}
	for _, text := range texts {
		if !strings.Contains(t.end.Message, text) {
			f.Fatalf("%q does not say %q", t.end.Message, text)
		}
	}
	return t.end
}

func (t *task) succeeds() *kernel.Completion {
	t.c.f.Helper()
	return t.ends(0)
}

// sent waits until a view is current, and returns what it has sent since the last call.
func (t *task) sent() []chunks.Chunk {
	t.c.f.Helper()
	t.move(chunks.Move{}).succeeds()
	sent := t.chunks
	t.chunks = nil
	return sent
}

func (c *client) wantCube(at point, value uint32) {
	c.f.Helper()
	want(c.f, "the cube at "+at.String(), c.getCube(at).succeeds().Value.String(), kernel.Number(float64(value)).String())
}

// waitingFor returns what a report says of the client's tasks, sorted.
func (c *client) waitingFor() (reasons []string) {
	for _, owner := range c.submit(kernel.Inspect()).succeeds().Detail.(*kernel.Report).Owners {
		for _, task := range owner.Tasks {
			if owner.ID == c.owner.ID() {
				reasons = append(reasons, task.WaitingFor)
			}
		}
	}
	slices.Sort(reasons)
	return reasons
}

func count(events []chunks.Chunk) (sent, dropped int) {
	for _, e := range events {
		if e.Dropped {
			dropped++
		}
	}
	return len(events) - dropped, dropped
}
