package workers

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

type jobFunc func(*Worker)

func (f jobFunc) Run(w *Worker) { f(w) }

func add(q *Queue, job jobFunc) *Ticket {
	t := new(Ticket)
	q.Add(t, job)
	return t
}

type payer struct{ atomic.Int64 }

func (p *payer) Spend(took time.Duration) { p.Add(int64(took)) }

// withPool runs a test on a fake clock, on which a job works by sleeping.
func withPool(t *testing.T, workers int, test func(*testing.T, *Pool)) {
	synctest.Test(t, func(t *testing.T) {
		p := NewPool(Config{Workers: workers})
		defer p.Close()
		test(t, p)
	})
}

func endless(w *Worker) {
	for w.Yield() {
		time.Sleep(sliceTime / 5)
	}
}

func wantAbout(t *testing.T, what string, p *payer, want time.Duration) {
	t.Helper()
	if got := time.Duration(p.Load()); (got - want).Abs() > want/20 {
		t.Errorf("%s had %v, want about %v", what, got, want)
	}
}

func TestTimeIsSharedEquallyAtEachLevelWhateverTheJobs(t *testing.T) {
	withPool(t, 1, func(t *testing.T, p *Pool) {
		var alone, long, short payer
		crowded := p.NewQueue(0, nil)
		add(p.NewQueue(0, nil).NewQueueFor(&alone), endless)
		for q, i := crowded.NewQueueFor(&long), 0; i < 1000; i++ {
			add(q, func(*Worker) { time.Sleep(5 * time.Millisecond) })
		}
		for q, i := crowded.NewQueueFor(&short), 0; i < 10_000; i++ {
			add(q, func(*Worker) { time.Sleep(50 * time.Microsecond) })
		}
		time.Sleep(time.Second)
		wantAbout(t, "the owner with a world to itself", &alone, time.Second/2)
		wantAbout(t, "the owner of long jobs", &long, time.Second/4)
		wantAbout(t, "the owner of short jobs", &short, time.Second/4)
	})
}

func TestANewcomerWaitsForOneSliceHoweverManyAreBusy(t *testing.T) {
	withPool(t, 2, func(t *testing.T, p *Pool) {
		for range 100 {
			add(p.NewQueue(0, nil), endless)
		}
		for range 20 {
			time.Sleep(103*time.Millisecond + 30*time.Microsecond)
			queued, ran := time.Now(), make(chan time.Time)
			add(p.NewQueue(0, nil), func(*Worker) { ran <- time.Now() })
			if waited := (<-ran).Sub(queued); waited > sliceTime {
				t.Fatalf("it waited %v", waited)
			}
		}
	})
}

func TestBeingIdleOrNewEarnsOnlyAHeadStart(t *testing.T) {
	withPool(t, 1, func(t *testing.T, p *Pool) {
		var early, late payer
		add(p.NewQueue(0, nil).NewQueueFor(&early), endless)
		time.Sleep(time.Second)
		add(p.NewQueue(0, nil).NewQueueFor(&late), endless)
		time.Sleep(time.Second)
		wantAbout(t, "the late one", &late, time.Second/2)

		var renew jobFunc
		renew = func(*Worker) {
			time.Sleep(sliceTime)
			add(p.NewQueue(0, nil), renew)
		}
		add(p.NewQueue(0, nil), renew)
		late.Store(0)
		time.Sleep(time.Second)
		if got := time.Duration(late.Load()); got < time.Second/8 {
			t.Errorf("beside a stream of newcomers a busy queue had %v of a second", got)
		}
	})
}

func TestALimitLeavesWorkersToOthers(t *testing.T) {
	withPool(t, 4, func(t *testing.T, p *Pool) {
		stuck, q := make(chan struct{}), p.NewQueue(2, nil)
		for range 10 {
			add(q.NewQueue(), func(*Worker) { <-stuck })
		}
		removed := add(q.NewQueue(), func(*Worker) { t.Error("a job that was removed has run") })
		removed.Remove()
		ran := make(chan struct{})
		add(p.NewQueue(2, nil), func(*Worker) { close(ran) })
		<-ran
		time.Sleep(time.Second)
		if got, want := p.Stats(), (Stats{Queued: 8, Running: 2, OldestQueued: time.Second, OldestRunning: time.Second}); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
		close(stuck)
		synctest.Wait()
		if got, want := p.Stats(), (Stats{Spent: 2 * time.Second}); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	})
}

func TestAPanicIsReportedAndTheWorkerGoesOn(t *testing.T) {
	withPool(t, 1, func(t *testing.T, p *Pool) {
		heard := make(chan string, 2)
		q := p.NewQueue(0, func(err error) { heard <- fmt.Sprint(err) })
		add(q, func(*Worker) { panic("the cause") })
		add(q, func(*Worker) { heard <- "the next job" })
		if first, second := <-heard, <-heard; !strings.Contains(first, "the cause") || second != "the next job" {
			t.Errorf("got %q and %q", first, second)
		}
	})
}

func TestAJobThatAwaitsLeavesItsWorkerAndIsNotCharged(t *testing.T) {
	for _, stopped := range []bool{false, true} {
		withPool(t, 1, func(t *testing.T, p *Pool) {
			var paid payer
			q := p.NewQueue(0, nil).NewQueueFor(&paid)
			other, returned := make(chan struct{}), make(chan struct{})
			add(q, func(w *Worker) {
				w.Await(func() {
					<-other
					time.Sleep(time.Second)
				})
				time.Sleep(time.Millisecond)
				close(returned)
			})
			add(q, func(*Worker) {
				if stopped {
					p.Stop()
				}
				close(other)
			})
			<-returned
			synctest.Wait()
			wantAbout(t, "the job", &paid, time.Millisecond)
		})
	}
}

func TestAPoolAtRestKeepsNoGoroutineAndStillWorks(t *testing.T) {
	withPool(t, 2, func(t *testing.T, p *Pool) {
		var ran atomic.Int64
		q := p.NewQueue(0, nil)
		// One of the pauses ends at the very moment at which the goroutines give up.
		for _, pause := range []time.Duration{longestPark / 2, longestPark, 2 * longestPark} {
			add(q, func(*Worker) { ran.Add(1) })
			add(q, func(*Worker) { ran.Add(1) })
			time.Sleep(pause)
		}
		p.goroutines.Wait()
		if ran.Load() != 6 || p.parked != 0 {
			t.Errorf("%d jobs ran, and %d goroutines count as parked", ran.Load(), p.parked)
		}
	})
}
