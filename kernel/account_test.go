package kernel_test

import (
	"math"
	"testing"
	"time"

	k "github.com/frametide/frametide/kernel"
)

// boundedAccount refuses what would take it past a limit.
type boundedAccount struct{ reserved, limit int }

func (a *boundedAccount) Reserve(sizeBytes int) *k.Problem {
	if a.reserved+sizeBytes > a.limit {
		return &k.Problem{Reason: k.ReasonLimit, Message: "no memory"}
	}
	a.reserved += sizeBytes
	return nil
}

func (a *boundedAccount) Release(sizeBytes int) { a.reserved -= sizeBytes }
func (*boundedAccount) Spend(time.Duration)     {}
func (*boundedAccount) Done() <-chan struct{}   { return nil }

func (a *boundedAccount) want(t *testing.T, reserved int) {
	t.Helper()
	if a.reserved != reserved {
		t.Errorf("%d bytes are reserved, want %d", a.reserved, reserved)
	}
}

func TestReservationGoesBackHoweverAJobEnds(t *testing.T) {
	for name, end := range map[string]func(*k.World, *client, k.Job){
		"success":   func(w *k.World, _ *client, job k.Job) { job.Succeed(k.Value{}, nil); w.RunFrame(1) },
		"failure":   func(w *k.World, _ *client, job k.Job) { job.Fail(k.ReasonStorage, ""); w.RunFrame(1) },
		"cancel":    func(_ *k.World, c *client, _ k.Job) { c.submit(k.CancelAll()) },
		"lost race": func(_ *k.World, c *client, _ k.Job) { c.submit(k.Resolve(1, k.Value{})) },
		"timeout":   func(w *k.World, _ *client, _ k.Job) { runFrames(w, 60) },
		"leave":     func(_ *k.World, c *client, _ k.Job) { c.Leave() },
		"drop":      func(_ *k.World, c *client, _ k.Job) { c.Drop() },
		"close":     func(w *k.World, _ *client, _ k.Job) { w.Close() },
		"drop of a large owner": func(_ *k.World, c *client, _ k.Job) {
			c.submit(copies(k.FreedPerFrame, k.NextFrame())...)
			c.Drop()
		},
		"drop of a large owner after the driver's end": func(_ *k.World, c *client, job k.Job) {
			c.submit(copies(k.FreedPerFrame, k.NextFrame())...)
			job.Succeed(k.Value{}, nil)
			c.Drop()
		},
	} {
		t.Run(name, func(t *testing.T) {
			d, account := &fakeDriver{}, &boundedAccount{limit: 100}
			w := newWorld(t, k.Config{Drivers: []k.Driver{d}})
			c := join(t, w, k.OwnerConfig{Account: account})
			c.submit(k.WhenAny(k.Drive(d, fakeRequest{}).WithTimeout(time.Second), k.Promise().WithID(1)))
			job := d.jobs[0]
			granted, refused := job.Reserve(80), job.Reserve(80)
			if granted != nil || refused == nil {
				t.Fatalf("80 of 100 bytes gave %v, and 80 more %v", granted, refused)
			}
			job.Release(30)
			job.Reserve(-5)
			job.Release(-5)
			account.want(t, 50)
			end(w, c, job)
			account.want(t, 0)
			job.Reserve(10)
			job.Release(20)
			w.Close()
			account.want(t, 0)
		})
	}
}

func TestWhenAllReservesTheLargeResultsThatItKeeps(t *testing.T) {
	account := &boundedAccount{limit: 25_000}
	c := join(t, newWorld(t, k.Config{}), k.OwnerConfig{Account: account})
	c.submit(k.Set("v", k.Data(make([]byte, 10_000))))
	keeper := k.WhenAll(k.Get("v"), k.NextFrame())
	c.submit(keeper, keeper)
	account.want(t, 20_000)
	wantFailure(t, c.run(keeper), k.ReasonLimit, "no memory")
	c.submit(k.CancelAll())
	account.want(t, 0)
}

func TestOwnersAdmitAndPermitRefuseWholeRoots(t *testing.T) {
	d := &fakeDriver{}
	c := join(t, newWorld(t, k.Config{Drivers: []k.Driver{d}}), k.OwnerConfig{
		Admit: func(int) *k.Problem { return &k.Problem{Reason: k.ReasonLimit, Message: "full"} },
		Permit: func(r k.Request) *k.Problem {
			return &k.Problem{Reason: k.ReasonDenied, Field: r.Kind(), Message: "no"}
		},
	})
	wantFailure(t, c.run(k.NextFrame()), k.ReasonLimit, "full")
	wantFailure(t, c.run(k.Sequence(k.Drive(d, fakeRequest{}))), k.ReasonDenied, "sequence.tasks[0].fake: no")
	if got := c.run(k.CancelAll()); got.Outcome != k.Succeeded || len(d.jobs) != 0 {
		t.Errorf("a cancel gave %v, and %d jobs started", &got, len(d.jobs))
	}
}

type tendingDriver struct {
	fakeDriver
	loop   k.Loop
	onTend func()
}

func (d *tendingDriver) Attach(loop k.Loop) { d.loop = loop }
func (d *tendingDriver) Tend()              { d.onTend() }

func TestTenderReachesItsLoop(t *testing.T) {
	d, wakes := &tendingDriver{}, 0
	w, c := alone(t, k.Config{
		Drivers: []k.Driver{d}, Wake: func() { wakes++ }, Await: func(<-chan struct{}) bool { return false },
	})
	d.loop.Wake()
	ready := d.loop.Await(nil)
	if wakes != 1 || ready {
		t.Errorf("%d wakes, and Await gave %v; want 1, and Config.Await's false", wakes, ready)
	}
	c.submit(k.Drive(d, fakeRequest{}).WithID(1))
	w.RunFrame(1)
	d.onTend = func() {
		d.jobs[0].Emit("bytes")
		d.jobs[0].Succeed(k.Value{}, nil)
	}
	w.Tend()
	if idle := w.IdleFrames(10); idle != 0 {
		t.Errorf("%d frames are idle, though a job has ended", idle)
	}
	w.RunFrame(1)
	c.want("1 - bytes", "2 EARLY_UPDATE #1 succeeded")
}

func TestADriverCanAskForOneLaterFrame(t *testing.T) {
	d := &tendingDriver{}
	w := newWorld(t, k.Config{Drivers: []k.Driver{d}})
	wantIdle := func(when string, want uint64) {
		t.Helper()
		if idle := w.IdleFrames(100); idle != want {
			t.Errorf("%s, %d frames are idle; want %d", when, idle, want)
		}
	}
	d.onPump = func() {
		d.loop.NeedFrame(d.loop.Frame() + 10)
		d.loop.NeedFrame(d.loop.Frame() + 20)
	}
	w.RunFrame(1)
	wantIdle("with frames 11 and 21 needed", 9)
	w.SkipFrames(4)
	wantIdle("in frame 5", 5)
	d.onTend = func() { d.loop.NeedFrame(2) }
	w.Tend()
	wantIdle("with a frame needed that has passed", 0)
	w.RunFrame(1)
	wantIdle("after a pump that needs none", 100)
	if d.loop.Frame() != 6 || d.loop.CanWake() {
		t.Errorf("the loop is in frame %d, and can wake: %t; want 6, and false", d.loop.Frame(), d.loop.CanWake())
	}
}

func TestLoopWithoutAHostJustWaits(t *testing.T) {
	d, ready := &tendingDriver{}, make(chan struct{}, 1)
	newWorld(t, k.Config{Drivers: []k.Driver{d}})
	d.loop.Wake()
	ready <- struct{}{}
	received := d.loop.Await(ready)
	if !received || len(ready) != 0 {
		t.Errorf("Await gave %v, and left %d in the channel", received, len(ready))
	}
}

func TestDriverThatBreaksARuleFailsOnlyItsJob(t *testing.T) {
	for message, test := range map[string]struct {
		misbehave func(k.Job)
		cancels   int
	}{
		"odd (given with the unknown reason 200)": {func(j k.Job) { j.Fail(200, "odd") }, 0},
		"odd (given with the unknown reason 0)":   {func(j k.Job) { j.Fail(0, "odd") }, 0},
		"fake: its driver gave a number":          {func(j k.Job) { j.Succeed(k.Number(math.NaN()), nil) }, 0},
		"fake: its driver gave a detail":          {func(j k.Job) { j.Succeed(k.Value{}, sized(-1)) }, 0},
		"fake: its driver emitted a <nil>":        {func(j k.Job) { j.Emit(nil) }, 1},
		"fake: its driver emitted a *kernel":      {func(j k.Job) { j.Emit(&k.Completion{ID: 2}) }, 1},
	} {
		w, c, d, task := driven(t)
		c.submit(task.WithID(1), task.WithID(2))
		d.onPump = func() {
			k.Job{}.Succeed(k.Value{}, nil)
			test.misbehave(d.jobs[0])
		}
		w.RunFrame(1)
		wantFailure(t, c.last, k.ReasonWrongState, message)
		c.want("1 EARLY_UPDATE #1 failed WRONG_STATE")
		if d.cancels != test.cancels {
			t.Errorf("%s: the driver heard of %d cancels, want %d", message, d.cancels, test.cancels)
		}
	}
}

type panickingDriver struct{ fakeDriver }

func (*panickingDriver) WaitingFor(k.Job) string { panic("lost") }

func TestWorldOutlivesAPanicThatChangedNothing(t *testing.T) {
	d := &panickingDriver{}
	w, c := alone(t, k.Config{Drivers: []k.Driver{d}})
	// fakeDriver.Check asserts that a request is a fakeRequest.
	wantFailure(t, c.run(k.Drive(d, struct{ fakeRequest }{})), k.ReasonWrongState, "fake: its driver panicked in Check")
	wantFailure(t, c.run(k.Drive(d, fakeRequest{atCheck: &k.Problem{Reason: 99, Message: "odd"}})), k.ReasonWrongState, "odd")
	c.submit(k.Drive(d, fakeRequest{}))
	if got := w.Report().Owners[0].Tasks[0].WaitingFor; got != "its driver, which panicked in WaitingFor: lost" {
		t.Errorf("the job waits for %q", got)
	}
}
