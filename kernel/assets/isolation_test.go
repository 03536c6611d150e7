package assets_test

import (
	"bytes"
	"context"
	"math"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/assets"
)

// account is a kernel.Account. A read reserves with its file open, so a gate here hangs the read
// as a dead disk would.
type account struct {
	held, waiting atomic.Int64
	limit         int64
	gate          chan struct{}
}

func (a *account) Reserve(sizeBytes int) *kernel.Problem {
	if a.gate != nil {
		a.waiting.Add(1)
		<-a.gate
	}
	if a.held.Add(int64(sizeBytes)) > a.limit && a.limit > 0 {
		a.Release(sizeBytes)
		return &kernel.Problem{Reason: kernel.ReasonLimit, Message: "memory is full"}
	}
	return nil
}

func (a *account) Release(sizeBytes int) { a.held.Add(-int64(sizeBytes)) }
func (*account) Spend(time.Duration)     {}
func (*account) Done() <-chan struct{}   { return nil }

func (f *fixture) wantHeld(sizeBytes int) {
	f.Helper()
	synctest.Wait()
	f.want("bytes reserved", int(f.account.held.Load()), sizeBytes)
}

// hang makes the owner's reads hang, until the function that it returns is called.
func (f *fixture) hang() (mend func()) {
	f.account.gate = make(chan struct{})
	mend = sync.OnceFunc(func() { close(f.account.gate) })
	f.Cleanup(mend)
	return mend
}

func TestCancellingGivesMemoryBackWithoutAFrame(t *testing.T) {
	for _, manual := range []bool{false, true} {
		withFolder(t, manual, func(f *fixture) {
			f.write("large", 9*pieceBytes)
			f.write("small", 10)
			large := f.load("large", 0)
			f.load("small", 0)
			f.load("missing", 0)
			f.wantHeld(pieceBytes + 10)
			f.submit(kernel.Cancel(large.id))
			f.wantHeld(10)
			for range 100 {
				f.load("large", 0)
			}
			f.wantHeld(2*pieceBytes + 10)
			f.owner.Leave()
			f.wantHeld(0)
			f.world.Tend()
			f.want("owners kept", f.driver.Owners(), 0)
		})
	}
}

func TestARefusedBufferFailsOnlyItsLoad(t *testing.T) {
	withFolder(t, false, func(f *fixture) {
		f.account.limit = 1000
		f.write("large", pieceBytes)
		f.load("large", 0).ends(kernel.ReasonLimit, "load_asset: memory is full")
		small := f.write("small", 1000)
		f.load("small", 0).delivers(small, 0)
	})
}

func TestAHungDiskHoldsABoundedNumberOfReads(t *testing.T) {
	withFolder(t, false, func(f *fixture) {
		file := f.write("file", pieceBytes)
		mend := f.hang()
		restart := func(owner *kernel.Owner) {
			for range 20 {
				owner.Submit(f.driver.Load("file", 0).WithID(1))
				synctest.Wait()
				owner.Submit(kernel.Cancel(1).Forget())
				f.frames(1)
			}
		}
		config := kernel.OwnerConfig{Account: &f.account, OnEvent: func(kernel.Event) {}}
		restart(f.world.Join(config))
		f.want("reads of one owner", f.account.waiting.Load(), int64(4))
		for range 20 {
			owner := f.world.Join(config)
			restart(owner)
			owner.Leave()
		}
		f.want("reads of all owners", f.account.waiting.Load(), int64(8))
		stacks := make([]byte, 1<<20)
		f.want("goroutines in a read", bytes.Count(stacks[:runtime.Stack(stacks, true)], []byte("assets.File.read(")), 8)
		l := f.load("file", 0)
		mend()
		l.delivers(file, 0)
	})
}

func TestAManualWorldCanStopWaitingForTheDisk(t *testing.T) {
	withFolder(t, true, func(f *fixture) {
		f.write("file", 1)
		mend, l := f.hang(), f.load("file", 0)
		f.closing = true
		f.frames(1)
		f.want("ended", l.end != nil, false)
		f.owner.Leave()
		mend()
		f.wantHeld(0)
	})
}

func TestAManualFrameIsTheSameHoweverLongCancelledReadsTake(t *testing.T) {
	for _, slow := range []bool{false, true} {
		withFolder(t, true, func(f *fixture) {
			f.write("file", 20*pieceBytes)
			mend := f.hang()
			if !slow {
				mend()
			}
			for range 4 {
				l := f.load("file", 0)
				synctest.Wait()
				f.submit(kernel.Cancel(l.id))
			}
			l := f.load("file", 0)
			time.AfterFunc(time.Second, mend)
			f.frames(1)
			f.want("bytes in the first frame", len(l.data), 16*pieceBytes)
		})
	}
}

func TestADriverWakesItsWorldToDeliver(t *testing.T) {
	withFolder(t, false, func(f *fixture) {
		file := f.write("file", 6*pieceBytes)
		l := f.load("file", 0)
		for len(l.data) < len(file) {
			<-f.woken
			f.world.Tend()
		}
		l.delivers(file, 0)
	})
}

func TestADeliveryPollsABoundedNumberOfFullWindows(t *testing.T) {
	withFolder(t, false, func(f *fixture) {
		f.write("file", 1)
		polls, ended := 0, 0
		f.window = 0
		for range 1000 {
			f.world.Join(kernel.OwnerConfig{
				HasRoom: func(int) bool { polls++; return f.window > 0 },
				OnEvent: func(e kernel.Event) {
					if end, ok := e.Body.(*kernel.Completion); ok && end.Outcome == kernel.Succeeded {
						ended++
					}
				},
			}).Submit(f.driver.Load("file", 0).WithID(1))
		}
		f.frames(1)
		polls = 0
		f.frames(1)
		f.want("polls in a frame", polls, 256)
		f.window = math.MaxInt
		f.frames(4)
		f.want("loads ended", ended, 1000)
	})
}

func TestAWholeFileIsReservedBeforeItIsRead(t *testing.T) {
	withFolder(t, false, func(f *fixture) {
		want := f.write("file", 2*pieceBytes+1)
		folder, err := assets.OpenFolder(f.dir)
		f.must(err)
		defer folder.Close()
		file := folder.File("file")
		data, problem := file.ReadCharged(f.Context(), &f.account, math.MaxInt, "")
		f.want("the right bytes", problem == nil && bytes.Equal(data, want), true)
		f.wantHeld(len(want))

		f.account.limit = int64(len(want))
		_, problem = file.ReadCharged(f.Context(), &f.account, math.MaxInt, "")
		f.want("the refusal", problem.Message, "memory is full")
		f.account.Release(len(data))

		ctx, cancel := context.WithCancel(f.Context())
		mend := f.hang()
		time.AfterFunc(time.Second, func() { cancel(); mend() })
		_, problem = file.ReadCharged(ctx, &f.account, math.MaxInt, "")
		f.want("a cancelled read's reason", problem.Reason, kernel.ReasonStorage)
	})
}
