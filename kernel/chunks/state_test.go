package chunks_test

import (
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/frametide/frametide/internal/store"
	"github.com/frametide/frametide/kernel"
)

func TestTransactionsShareACommitThatHoldsOnlyWhatChanged(t *testing.T) {
	withWorld(t, setup{keeps: true}, func(f *fixture) {
		c := f.join()
		for i := range 1000 {
			c.submit(kernel.Set(orderVariable(i), kernel.Flag(true)))
		}
		c.submit(kernel.Transaction(kernel.Add(bricks, 1))).succeeds()
		disk, before := f.gateCommits(), f.disk.state().commits
		var last *task
		for range 50 {
			last = c.submit(kernel.Transaction(kernel.Add(bricks, 1)))
			f.world.Tend()
		}
		f.frames(3)
		want(f, "a transaction has ended before its commit", last.end != nil, false)
		disk.open()
		f.tend()
		want(f, "the last has succeeded without a frame", last.end != nil && last.end.Outcome == kernel.Succeeded, true)
		want(f, "commits", f.disk.state().commits-before, 2)
		want(f, "records in the last: the time, the clocks and the variable", len(f.disk.state().last.State), 3)
	})
}

func TestSettingsThatFailToBeSavedAreRetried(t *testing.T) {
	for _, manual := range []bool{false, true} {
		withWorld(t, setup{keeps: true, manual: manual}, func(f *fixture) {
			var told []error
			f.disk.beforeCommits(broken)
			f.driver.SaveSettings([]byte("new"), func(err error) { told = append(told, err) })
			f.tend()
			f.disk.beforeCommits(nil)
			time.Sleep(time.Second)
			f.tend()
			if len(told) != 1 || !errors.Is(told[0], errDisk) || string(f.disk.state().last.Settings) != "new" {
				t.Errorf("the caller was told %v, and the last commit is %+v", told, f.disk.state().last)
			}
			f.join().submit(kernel.Transaction(kernel.Add(bricks, 1))).succeeds()
		})
	}
}

func TestACommitOfStateAloneKeepsTheWorldsColours(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, colors := newFixture(t, setup{keeps: true}), []uint32{7, 8}
		f.disk.set(func(s *diskState) { s.last = store.Change{Colors: colors} })
		f.world.Close()
		f.must(f.engine.Close()) // The driver is left out, since it would save.
		f.open()
		f.join().submit(kernel.Transaction(kernel.Add(bricks, 1))).succeeds()
		f.must(f.close())
		want(f, "the colours are the same", slices.Equal(f.disk.state().last.Colors, colors), true)
	})
}

func TestAWorldThatPanicsSavesNoCubesWithoutItsState(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, setup{keeps: true})
		c, disk := f.join(), f.gateCommits()
		purchase := func(x int32) kernel.Task {
			return kernel.Transaction(kernel.Add(built, 1), f.driver.Edit(set(point{X: x}, stone)))
		}
		c.submit(purchase(0))
		f.frames(3)
		c.submit(purchase(1))
		f.frames(3)
		c.submit(kernel.NextFrame())
		c.onEvent = func(kernel.Event) { panic("on purpose") }
		func() {
			defer func() { want(f, "the panic", recover(), any("on purpose")) }()
			f.world.RunFrame(1)
		}()
		disk.open()
		if err := errors.Join(f.driver.Close(), f.engine.Close()); err == nil {
			t.Error("the unsaved edit was not reported")
		}
		f.open()
		want(f, "the revision", f.driver.Revision(), 1)
		want(f, "what was built", f.join().submit(kernel.Get(built)).succeeds().Value, kernel.Number(1))
		f.must(f.close())
	})
}
